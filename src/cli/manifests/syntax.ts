/** From text to YAML syntax trees, within the limits. JSON is read as the YAML that it is. */
import { Composer, Lexer, Parser, type CST, type Document, type LineCounter, type YAMLError } from 'yaml';
import { MAX_DEPTH, MAX_DOCUMENT_TOKENS, tooDeep, Unreadable } from './limits.ts';

const INDENTATION = 'check the indentation here and on the line above, and quote a value that holds ": "';

const FIXES: Partial<Record<YAMLError['code'], string>> = {
  TAB_AS_INDENT: 'indent with spaces',
  BAD_INDENT: 'check the indentation, and that each bracket is closed',
  BLOCK_AS_IMPLICIT_KEY: INDENTATION,
  MULTILINE_IMPLICIT_KEY: 'check the indentation, and that each key ends with a colon and a space',
  BAD_SCALAR_START: 'quote the value',
};

export const TEMPLATE_FIX = 'if this is a template, render it first, as in: helm template . | poolbinder validate -';

/** The documents of `text`, one at a time. `lines` learns where each line starts. */
export function parseDocuments(text: string, lines: LineCounter): Iterable<Document.Parsed> {
  // Scalars stay text and keys may repeat here, since values.ts reads both as kubectl does.
  const composer = new Composer({ schema: 'failsafe', resolveKnownTags: false, merge: false, uniqueKeys: false });
  return composer.compose(boundedTokens(text, lines), true, text.length);
}

/** The parser is fed by hand, to stop it at a limit before it has built the tree. */
function* boundedTokens(text: string, lines: LineCounter): Generator<CST.Token> {
  const parser = new Parser(lines.addNewLine);
  lines.addNewLine(0);
  const isJSON = /^\s*\{\s*"/.test(text);
  let braces = 0;
  let count = 0;
  let closed = false;
  for (const lexeme of new Lexer().lex(text)) {
    // kubectl takes JSON objects that simply follow one another, as jq prints them.
    if (isJSON && lexeme === '{' && braces === 0 && closed) yield* parser.end();
    braces += lexeme === '{' ? 1 : lexeme === '}' ? -1 : 0;
    if (lexeme.trim() !== '') closed = lexeme === '}';
    if (lexeme === '---' || (isJSON && closed && braces === 0)) count = 0;
    yield* parser.next(lexeme);
    if (parser.stack.length > MAX_DEPTH + 2) throw tooDeep(parser.offset);
    if (++count > MAX_DOCUMENT_TOKENS) {
      const limit = MAX_DOCUMENT_TOKENS.toLocaleString('en');
      throw new Unreadable(`one document passes the limit of ${limit} tokens: split it`, parser.offset);
    }
  }
  yield* parser.end();
}

export function describeSyntaxError(error: YAMLError, text: string): string {
  if (/^<{7} /m.test(text)) return 'not valid YAML: resolve the merge conflict in this file';
  const fix = /\{\{[-\s.]/.test(text) ? TEMPLATE_FIX : FIXES[error.code];
  return `not valid YAML or JSON: ${error.message.slice(0, 200)}${fix === undefined ? '' : `: ${fix}`}`;
}

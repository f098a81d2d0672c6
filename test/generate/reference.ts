import { API_VERSION, FINALIZER, KIND } from '../../src/api/binding.ts';
import { resource, type SchemaNode } from '../../src/api/schema/resource.ts';

const code = (text: unknown) => `\`${String(text)}\``;

/** Kubernetes' own types, whose fields every reader knows. */
const STANDARD = ['nodeSelector', 'conditions'];

function fieldsOf(node: SchemaNode): [string, SchemaNode][] {
  return Object.entries((node.items ?? node).properties ?? {});
}

function summaryOf({ description = '' }: SchemaNode): string {
  return description.split('\n\n')[0]!;
}

function typeOf(node: SchemaNode): string {
  if (node.enum) return node.enum.map(code).join(' or ');
  if (node.items) return 'list';
  if (node.additionalProperties) return 'map';
  return String(node.type ?? 'integer or string');
}

/** A nested list, with an item for each field. */
function specItems(parent: SchemaNode, indent = ''): string[] {
  return fieldsOf(parent).flatMap(([name, field]) => {
    const facts = [
      typeOf(field),
      ...((parent.items ?? parent).required?.includes(name) ? ['required'] : []),
      ...(field.default === undefined || field.properties ? [] : [`default ${code(field.default)}`]),
    ];
    const item = `${indent}- ${code(name)} (${facts.join(', ')}): ${summaryOf(field)}`;
    return [item, ...(STANDARD.includes(name) ? [] : specItems(field, `${indent}  `))];
  });
}

/** The fields of a list's entries are only named. */
function statusItems(status: SchemaNode): string[] {
  return fieldsOf(status).map(([name, field]) => {
    const inner = STANDARD.includes(name) ? [] : fieldsOf(field).map(([each]) => code(each));
    return `- ${code(name)}: ${summaryOf(field)}${inner.length > 0 ? ` Each entry has ${inner.join(', ')}.` : ''}`;
  });
}

export function reference(editorSchema: string): string {
  const { spec, status } = resource.properties!;
  return [
    '<!-- Generated from src/api by `npm run generate`. -->',
    '# API reference',
    `A ${code(KIND)} (${code(API_VERSION)}, short name \`bpb\`) is cluster-scoped. Its name has at most 63 characters, and it gets the finalizer ${code(FINALIZER)}.`,
    'This page has a line for each field. The cluster has the details and the rare cases:',
    '```sh\nkubectl explain bpb.spec.removal.drainSeconds\n```',
    `[The JSON Schema](../${editorSchema}) has the same text, and each field's bounds. For completion in an editor, start a manifest with \`# yaml-language-server: $schema=<path to that file>\`. \`poolbinder validate\` also applies the rules that span fields, and each refusal names its fix.`,
    '## spec',
    specItems(spec!).join('\n'),
    '## status',
    statusItems(status!).join('\n'),
  ].join('\n\n');
}

/** From a syntax tree to the plain data that kubectl would send. The YAML library expands aliases and merges. */
import {
  type Alias,
  type Document,
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  type ParsedNode,
  type Scalar,
  type YAMLMap,
} from 'yaml';
import { isObject, type Path, type Violation } from '../../api/violation.ts';
import { cut } from '../../text/cut.ts';
import { MAX_ALIASED_MIB, MAX_ANCHORS_AND_ALIASES, MAX_DEPTH, MIB, tooDeep, Unreadable } from './limits.ts';
import { readPlain } from './scalars.ts';
import { TEMPLATE_FIX } from './syntax.ts';

/** YAML that tools read in different ways, such as a repeated key. It is an error only inside a binding. */
interface Ambiguity extends Violation {
  readonly offset: number;
}

/** What a node would be once its aliases are expanded. */
interface Outline {
  readonly bytes: number;
  readonly depth: number;
  readonly scalar?: Scalar<ReturnType<typeof readPlain>>;
  /** Present for a map. */
  readonly keys?: readonly string[];
}

/** What each value counts towards the alias limit, besides its text. */
const VALUE_BYTES = 8;
const RESOLVED_TAG = /^tag:yaml\.org,2002:(int|float|bool|null)$/;

/** Reads the documents of one file, which share the limits on aliases. */
export class ValueReader {
  /** `outline` is absent while the anchor's own value is being read. The ambiguity's path starts at the anchor. */
  readonly #anchors = new Map<string, { outline?: Outline; ambiguity?: Ambiguity }>();
  #references = 0;
  #aliasedBytes = 0;
  #ambiguities: Ambiguity[] = [];

  read(document: Document.Parsed): { readonly value: unknown; readonly ambiguities: readonly Ambiguity[] } {
    this.#anchors.clear();
    this.#ambiguities = [];
    this.#prepare(document.contents, []);
    // The library's own limit is off: it counts no bytes, and searches the whole document for each nested alias.
    return { value: unshared(document.toJS({ maxAliasCount: -1 })), ambiguities: this.#ambiguities };
  }

  /** Gives each scalar the value that kubectl reads, and refuses what would exceed a limit. Visits each node once. */
  #prepare(node: unknown, path: Path): Outline {
    if (!isNode(node)) return { bytes: VALUE_BYTES, depth: 0 };
    if ((isAlias(node) || node.anchor) && ++this.#references > MAX_ANCHORS_AND_ALIASES) {
      const limit = `${MAX_ANCHORS_AND_ALIASES.toLocaleString('en')} anchors and aliases`;
      throw new Unreadable(`the file passes the limit of ${limit}: split it`, offsetOf(node));
    }
    const anchor: { outline?: Outline; ambiguity?: Ambiguity } = {};
    if (node.anchor) this.#anchors.set(node.anchor, anchor);
    const earlier = this.#ambiguities.length;
    if (isAlias(node)) anchor.outline = this.#alias(node, path);
    else if (isMap(node)) anchor.outline = this.#map(node, path);
    else if (isSeq(node)) anchor.outline = around(node.items.map((item, at) => this.#prepare(item, [...path, at])));
    else anchor.outline = prepareScalar(node);
    const found = this.#ambiguities[earlier];
    anchor.ambiguity = found && { ...found, path: found.path.slice(path.length) };
    if (path.length + anchor.outline.depth > MAX_DEPTH) throw tooDeep(offsetOf(node));
    return anchor.outline;
  }

  #alias(alias: Alias, path: Path): Outline {
    const anchor = this.#anchors.get(alias.source);
    if (!anchor?.outline) {
      const cause = anchor
        ? 'refers to a value that holds it: write the value out'
        : 'has no anchor: define one earlier in the same document, or quote the value';
      throw new Unreadable(`the alias *${cut(alias.source, 60)} ${cause}`, offsetOf(alias));
    }
    if ((this.#aliasedBytes += anchor.outline.bytes) > MAX_ALIASED_MIB * MIB) {
      throw new Unreadable(`aliases expand past the limit of ${MAX_ALIASED_MIB} MiB: use fewer`, offsetOf(alias));
    }
    if (anchor.ambiguity) this.#ambiguities.push({ ...anchor.ambiguity, path: [...path, ...anchor.ambiguity.path] });
    return anchor.outline;
  }

  #map(map: YAMLMap, path: Path): Outline {
    const [written, keys] = [new Set<string>(), new Set<string>()];
    const parts: Outline[] = [];
    for (const pair of map.items) {
      const offset = offsetOf(pair.key);
      const note = (key: string, message: string): void => {
        this.#ambiguities.push({ path: [...path, key], offset, message });
      };
      if (isScalar(pair.key) && pair.key.type === 'PLAIN' && pair.key.source === '<<') {
        const sources = (isSeq(pair.value) ? pair.value.items : [pair.value]).map((item) => this.#prepare(item, path));
        if (sources.some((each) => !each.keys))
          throw new Unreadable('<< merges maps only: give it the alias of a map', offset);
        for (const key of new Set(sources.flatMap((each) => each.keys ?? []))) {
          if (keys.has(key)) note(key, 'kubectl lets this merge override the key above it: put << first, and once');
          keys.add(key);
        }
        parts.push(around(sources));
        continue;
      }
      const outline = this.#prepare(pair.key, path);
      const [key, typed] = [keyOf(outline, offset), outline.scalar?.source];
      if (typed !== key) note(typed ?? key, `YAML reads this key as ${key}: quote it`);
      if (written.has(key)) note(key, 'is given twice: remove one, or start a new document with ---');
      written.add(key);
      keys.add(key);
      parts.push(outline, this.#prepare(pair.value, [...path, key]));
    }
    return { ...around(parts), keys: [...keys] };
  }
}

/** Where `path` was written, and a scalar's text. An absent, aliased or merged field gets its parent's offset. */
export function originOf(document: Document.Parsed, path: Path): { offset?: number; text?: string } {
  let node: unknown = document.contents;
  let offset: number | undefined;
  for (const step of path) {
    const pair = isMap(node)
      ? node.items.findLast(({ key }) => isScalar(key) && String(key.value) === step)
      : undefined;
    const item = isSeq(node) ? node.items[Number(step)] : undefined;
    if (!pair && !item) return { offset };
    [node, offset] = [pair ? pair.value : item, offsetOf(pair?.key ?? item)];
  }
  return { offset, text: isScalar(node) ? node.source : undefined };
}

function offsetOf(node: unknown): number {
  return (node as ParsedNode | null | undefined)?.range?.[0] ?? 0;
}

function prepareScalar(scalar: Scalar): Outline {
  const { source = '', tag, type } = scalar;
  scalar.value = (tag === undefined ? type === 'PLAIN' : RESOLVED_TAG.test(tag)) ? readPlain(source) : source;
  return { bytes: VALUE_BYTES + source.length, depth: 0, scalar: scalar as Outline['scalar'] };
}

function keyOf({ scalar, depth }: Outline, offset: number): string {
  if (scalar && scalar.value !== null) return String(scalar.value);
  throw new Unreadable(
    depth === 0 ? 'a key is empty or null: quote it' : `a key is a map or a list: ${TEMPLATE_FIX}`,
    offset,
  );
}

function around(parts: readonly Outline[]): Outline {
  return {
    bytes: parts.reduce((sum, { bytes }) => sum + bytes, VALUE_BYTES),
    depth: 1 + parts.reduce((most, { depth }) => Math.max(most, depth), 0),
  };
}

/** A deep copy. The library gives an alias the same object as its anchor, so one's defaults would change both. */
function unshared(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(unshared);
  return isObject(value)
    ? Object.fromEntries(Object.entries(value).map(([key, item]) => [key, unshared(item)]))
    : value;
}

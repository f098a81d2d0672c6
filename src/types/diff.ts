/** What differs between two versions of a collection. Items are immutable, so they are compared by identity. */
import { memoizedByObject } from './memoized.ts';

interface Diff<Item> {
  readonly gone: readonly Item[];
  readonly added: readonly Item[];
}

/** Many parts of a pass ask about the same two lists, which are compared only once. */
const comparisons = memoizedByObject((after: readonly unknown[]) =>
  memoizedByObject((before: readonly unknown[]) => compare(before, after)),
);

/** A changed item is in both parts, as its old and its new version. Items that keep their place cost one comparison. */
export function diff<Item>(before: readonly Item[], after: readonly Item[]): Diff<Item> {
  return before === after ? { gone: [], added: [] } : (comparisons(after)(before) as Diff<Item>);
}

function compare<Item>(before: readonly Item[], after: readonly Item[]): Diff<Item> {
  const [gone, moved] = [new Set<Item>(), [] as Item[]];
  for (let at = 0; at < before.length || at < after.length; at++) {
    if (before[at] === after[at]) continue;
    if (at < before.length) gone.add(before[at] as Item);
    if (at < after.length) moved.push(after[at] as Item);
  }
  const added = moved.filter((item) => !gone.delete(item));
  return { gone: [...gone], added };
}

/** Each item that differs, in its old version and its new one. */
export function bothVersions<Item>(before: readonly Item[], after: readonly Item[]): Item[] {
  const { gone, added } = diff(before, after);
  return gone.concat(added);
}

export function sameItems(a: readonly unknown[], b: readonly unknown[]): boolean {
  return a.length === b.length && a.every((item, at) => item === b[at]);
}

export function changedKeys(before: ReadonlyMap<string, unknown>, after: ReadonlyMap<string, unknown>): string[] {
  if (before === after) return [];
  const changed = [...after.keys()].filter((key) => after.get(key) !== before.get(key));
  return changed.concat([...before.keys()].filter((key) => !after.has(key)));
}

const listOf = memoizedByObject((map: ReadonlyMap<string, unknown>) => [...map.values()]);

/** The same array for the same map, which must never change. */
export function valuesOf<Item>(map: ReadonlyMap<string, Item>): readonly Item[] {
  return listOf(map) as Item[];
}

/** Like `Map.groupBy`, for items that have any number of keys. */
export function indexBy<Item>(items: Iterable<Item>, keysOf: (item: Item) => Iterable<string>): Map<string, Item[]> {
  const index = new Map<string, Item[]>();
  for (const item of items) {
    for (const key of keysOf(item)) if (!index.get(key)?.push(item)) index.set(key, [item]);
  }
  return index;
}

/** An index of a list that changes little. It catches up with each new version at the cost of the items that differ. */
export class ListIndex<Item> {
  readonly #keysOf: (item: Item) => readonly string[];
  readonly #compare: (a: Item, b: Item) => number;
  readonly #byKey = new Map<string, readonly Item[]>();
  #items: readonly Item[] = [];

  constructor(keysOf: (item: Item) => readonly string[], compare: (a: Item, b: Item) => number) {
    [this.#keysOf, this.#compare] = [keysOf, compare];
  }

  /** Those of `items` that have the key, sorted. A list that has been returned is never changed. */
  find(items: readonly Item[], key: string): readonly Item[] {
    return this.of(items).get(key) ?? [];
  }

  /** The whole index. It is valid until it is asked about another list. */
  of(items: readonly Item[]): ReadonlyMap<string, readonly Item[]> {
    if (items === this.#items) return this.#byKey;
    const { gone, added } = diff(this.#items, items);
    const [leaving, joining] = [new Set(gone), indexBy(added, this.#keysOf)];
    for (const key of new Set([...gone.flatMap(this.#keysOf), ...joining.keys()])) {
      const found = (this.#byKey.get(key) ?? []).filter((item) => !leaving.has(item)).concat(joining.get(key) ?? []);
      if (found.length > 0) this.#byKey.set(key, found.sort(this.#compare));
      else this.#byKey.delete(key);
    }
    this.#items = items;
    return this.#byKey;
  }
}

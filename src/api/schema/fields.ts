/** The CRD's field types. Strings, lists and maps are bounded, to keep the rules within the cost limit for CEL. */
import type { TArray, TSchema, TUnsafe } from 'typebox';
import { array, mapOf, typed } from '../../json/schema.ts';

export const text = (maxLength: number): TUnsafe<string> => typed({ type: 'string', maxLength });
export const integer = (minimum: number, maximum?: number): TUnsafe<number> =>
  typed({ type: 'integer', minimum, maximum });

export function stringMap(maxLength: number): TUnsafe<Record<string, string>> {
  return typed({ ...mapOf(text(maxLength)), maxProperties: 32 });
}

/** Server-side apply replaces such a list whole. */
export function list<S extends TSchema>(items: S, maxItems?: number): TArray<S> {
  return { ...array(items), maxItems, 'x-kubernetes-list-type': 'atomic' } as TArray<S>;
}

/** Server-side apply merges such a list item by item, and the API server refuses a repeated key. */
export function keyedList<S extends TSchema>(items: S, keys: readonly string[], maxItems?: number): TArray<S> {
  return { ...list(items, maxItems), 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': keys } as TArray<S>;
}

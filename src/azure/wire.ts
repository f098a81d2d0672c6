import { isIP } from 'node:net';
import { canonical, canonicalIP, isWithin, nameOf } from '../types/ids.ts';

/** The fields that Azure keeps beside `properties`, not inside it. */
type Envelope = 'id' | 'name' | 'etag' | 'location' | 'extendedLocation' | 'sku' | 'tags';

type WireFields<Model> = { readonly [Key in keyof Model]?: Wire<Model[Key]> };

/**
 * The raw JSON of an SDK model. The SDK flattens `properties` into each object that has an id or a name, and this nests
 * it again. So an SDK upgrade that renames or retypes a field that we use fails the type check.
 */
export type Wire<Model> = Model extends readonly (infer Item)[]
  ? readonly Wire<Item>[]
  : keyof Model & ('id' | 'name') extends never
    ? WireFields<Model>
    : Readonly<Partial<Pick<Model, keyof Model & Envelope>>> & {
        readonly properties?: WireFields<Omit<Model, Envelope>>;
      };

/** A resource in full, as opposed to a reference to one. */
export interface Resource {
  readonly id: string;
  readonly etag?: string;
  readonly properties: { readonly provisioningState?: string };
}

export interface ResourceStatus {
  readonly etag: string | undefined;
  readonly updating: boolean;
  readonly deleting: boolean;
  /** Its last operation failed, so it may show what was asked for rather than what is so. */
  readonly failed: boolean;
}

export function statusOf({ etag, properties: { provisioningState: state = '' } }: Resource): ResourceStatus {
  const updating = ['Creating', 'Updating', 'Migrating'].includes(state);
  return { etag, updating, deleting: state === 'Deleting', failed: state === 'Failed' };
}

/** The items of a list in an answer, except nulls. A list that is absent or null has none. */
export function itemsOf<Item>(list: readonly Item[] | null | undefined): Item[] {
  return Array.isArray(list) ? list.filter((item) => typeof item === 'object' && item !== null) : [];
}

export type Reference = { readonly id?: string } | null | undefined;

/** Empty for anything but a string. */
export function textOf(value: unknown): string {
  return typeof value === 'string' ? value : '';
}

export function idOf(reference: Reference): string | undefined {
  return textOf(reference?.id) || undefined;
}

export function nameIn(json: { readonly name?: string; readonly id?: string } | undefined): string {
  return textOf(json?.name) || nameOf(idOf(json) ?? '');
}

/** The distinct ids that can be identified, in lower case. */
export function idsOf(references: readonly Reference[]): string[] {
  return [...new Set(references.flatMap((reference) => idOf(reference) ?? []).map(canonical))];
}

function collect(json: unknown, ids: Set<string>): Set<string> {
  if (typeof json !== 'object' || json === null) return ids;
  for (const [key, value] of Object.entries(json)) {
    if (key === 'id' && typeof value === 'string') ids.add(canonical(value));
    else collect(value, ids);
  }
  return ids;
}

/** The network resources that a write would send back, except `owner` and its children. Azure checks a right on each. */
export function referencesIn(json: unknown, owner: string): string[] {
  return [...collect(json, new Set())]
    .filter((id) => id.includes('/providers/microsoft.network/') && !isWithin(id, owner))
    .toSorted();
}

/** Undefined for anything but an IP address, since the value may be written to a Service. */
export function addressIn(value: unknown): string | undefined {
  return typeof value === 'string' && isIP(value) !== 0 ? canonicalIP(value) : undefined;
}

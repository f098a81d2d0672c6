/**
 * Builds the JSON Schemas of all that is stored or sent: typebox infers their types, and ajv checks values against them.
 * They are plain objects, because loading typebox's own builders costs each process 14 MiB.
 */
import type { Static, TArray, TObject, TOptional, TProperties, TRecord, TSchema, TUnsafe } from 'typebox';

type Frozen<T> = T extends object ? { readonly [K in keyof T]: Frozen<T[K]> } : T;

/** The read-only type of the values that fit a schema. */
export type Infer<Schema extends TSchema> = Schema extends unknown ? Frozen<Static<Schema>> : never;

/** Paragraphs. docs/api.md shows only the first, and `kubectl explain` shows them all. */
type Description = string | readonly string[];

/** A symbol, so that ajv does not take it for a keyword. */
const OPTIONAL = Symbol('optional');

export const string = { type: 'string' } as const;
export const number = { type: 'number' } as const;
export const boolean = { type: 'boolean' } as const;

/** A schema whose TypeScript type is stated, not inferred. */
export const typed = <T>(schema: object): TUnsafe<T> => schema as TUnsafe<T>;
export const choice = <const T extends string>(...values: T[]): TUnsafe<T> => typed({ type: 'string', enum: values });
export const array = <S extends TSchema>(items: S): TArray<S> => ({ type: 'array', items }) as TArray<S>;
export const flag = optional(typed<true>({ enum: [true] }));

export function mapOf<S extends TSchema>(values: S): TRecord<'^.*$', S> {
  return { type: 'object', additionalProperties: values } as never;
}

export function required<S extends TSchema>(schema: S, description?: Description): S {
  return { ...schema, description: description && [description].flat().join('\n\n') };
}

export function optional<S extends TSchema>(schema: S, description?: Description): TOptional<S> {
  return { ...required(schema, description), [OPTIONAL]: true } as never;
}

/** A manifest may leave the field out. Its type is not optional, since the API server fills the value in. */
export function defaulted<S extends TSchema>(schema: S, value: unknown, description: Description): S {
  return { ...optional(schema, description), default: value } as never;
}

/** Unknown fields pass, since a later release may have written them. */
export function object<P extends TProperties>(properties: P): TObject<P> {
  const names = Object.entries(properties).flatMap(([name, schema]) => (OPTIONAL in schema ? [] : [name]));
  return { type: 'object', ...(names.length > 0 && { required: names }), properties } as TObject<P>;
}

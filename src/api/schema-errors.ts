/** Checks a manifest against the schema, and words ajv's errors as a cause and a fix. */
import { Ajv, type ErrorObject } from 'ajv';
import { cut } from '../text/cut.ts';
import { manifestSchema } from './schema/manifest.ts';
import { mapSchema, type SchemaNode } from './schema/resource.ts';
import { closest, overlapping } from './spelling.ts';
import { isObject, type Path, valueAt, type Violation } from './violation.ts';

export const MAX_SCHEMA_ERRORS = 100;

const ajv = new Ajv({ allErrors: true, useDefaults: true, verbose: true, allowUnionTypes: true, ownProperties: true });
const defaultAndValidate = ajv.compile(manifestSchema);

const TYPE_NAMES: Readonly<Record<string, string>> = {
  object: 'a map',
  array: 'a list',
  string: 'a string',
  integer: 'a whole number',
  boolean: 'true or false',
};

/** Applies the defaults to `manifest`, in place, and lists the first places where it does not fit the schema. */
export function applySchema(manifest: unknown): readonly Violation[] {
  if (defaultAndValidate(manifest)) return [];
  return Iterator.from(defaultAndValidate.errors ?? [])
    .map((error) => describe(error, pathOf(manifest, error.instancePath)))
    .filter((violation) => violation !== undefined)
    .take(MAX_SCHEMA_ERRORS)
    .toArray();
}

function pathOf(root: unknown, pointer: string): Path {
  const path: (string | number)[] = [];
  for (const step of pointer.split('/').slice(1)) {
    const key = step.replaceAll('~1', '/').replaceAll('~0', '~');
    path.push(Array.isArray(valueAt(root, path)) ? Number(key) : key);
  }
  return path;
}

/** Undefined for an error that another one already explains. */
function describe({ keyword, params, data, parentSchema, message }: ErrorObject, path: Path): Violation | undefined {
  const schema: SchemaNode = parentSchema ?? {};
  const at = (text: string): Violation => ({ path, message: text });
  switch (keyword) {
    case 'additionalProperties': {
      const field = String(params.additionalProperty);
      return { path: [...path, field], message: `unknown field: ${fixForUnknown(field, schema)}` };
    }
    case 'required':
      return missing(String(params.missingProperty), data, schema, path);
    case 'type':
      return wrongType(data, schema, path);
    case 'enum': {
      if (typeof data !== 'string') return undefined;
      const allowed = schema.enum ?? [];
      const meant = allowed.length > 1 ? closest(data, allowed) : undefined;
      return at(`must be ${either(allowed)}, not ${quote(data)}${meant ? `: did you mean ${meant}?` : ''}`);
    }
    case 'minimum':
    case 'maximum':
      return at(`must be from ${schema.minimum} to ${schema.maximum}, not ${String(data)}`);
    case 'maxLength':
      return at(`is too long: shorten it to ${schema.maxLength} characters`);
    case 'maxItems':
    case 'maxProperties':
      return at(`has too many entries: keep it to ${String(params.limit)}`);
    default:
      return at(message ?? 'is not valid');
  }
}

function either(words: readonly string[]): string {
  return new Intl.ListFormat('en-GB', { type: 'disjunction' }).format(words);
}

function quote(text: string): string {
  return JSON.stringify(text.length > 60 ? `${cut(text, 60)}...` : text);
}

const fieldsOf = (schema: SchemaNode): string[] => Object.keys(schema.properties ?? {});

/** Where each field name belongs, to recognise one at the wrong indentation. */
const PARENTS = new Map<string, string[]>();
mapSchema(manifestSchema, (node, at) => {
  const parent = at === '' ? 'at the top level' : `under ${at.replaceAll('.*', '[]')}`;
  for (const field of fieldsOf(node)) PARENTS.set(field, [...(PARENTS.get(field) ?? []), parent]);
  return node;
});

function intendedField(field: string, schema: SchemaNode): string | undefined {
  if (PARENTS.has(field)) return undefined;
  return closest(field, fieldsOf(schema)) ?? overlapping(field, fieldsOf(schema));
}

function fixForUnknown(field: string, schema: SchemaNode): string {
  const meant = intendedField(field, schema);
  if (meant !== undefined) return `did you mean ${meant}?`;
  if (fieldsOf(schema).includes('matchLabels') && !PARENTS.has(field)) return 'put labels under matchLabels';
  const parents = PARENTS.get(field);
  return parents ? `it belongs ${either(parents)}` : `remove it, or use ${either(fieldsOf(schema))}`;
}

function missing(field: string, parent: unknown, schema: SchemaNode, path: Path): Violation | undefined {
  if (isObject(parent) && Object.keys(parent).some((key) => intendedField(key, schema) === field)) return undefined;
  const allowed = schema.properties?.[field]?.enum;
  return { path: [...path, field], message: `is required: ${allowed ? `set it to ${either(allowed)}` : 'add it'}` };
}

function wrongType(value: unknown, schema: SchemaNode, path: Path): Violation {
  const types = [schema.type ?? []].flat();
  const wanted = `must be ${either(schema.enum ?? types.map((type) => TYPE_NAMES[type] ?? type))}`;
  const at = (message: string): Violation => ({ path, message });
  // kubectl apply drops a null silently, which can widen a selector. Server-side apply, as in Flux, refuses it.
  if (value === null) return at(`has no value, but ${wanted}: give it one, or remove it`);
  if (Array.isArray(value)) return at(`${wanted}, not a list${schema.type === 'object' ? ': write key: value' : ''}`);
  if (schema.type === 'array') return at(`${wanted}: start each item with "- "`);
  if (typeof value === 'string') {
    const literal = schema.type === 'boolean' ? /^(true|false)$/i : /^-?\d+$/;
    const fix = schema.type !== 'object' && literal.test(value) ? ': remove the quotes' : '';
    return at(`${wanted}, not ${quote(value)}${fix}`);
  }
  if (typeof value !== 'number' && typeof value !== 'boolean') return at(`${wanted}, not a map`);
  if (schema.type === 'string' && !schema.enum) return { ...at(`${wanted}: quote it`), unquoted: true };
  return at(`${wanted}, not ${value}`);
}

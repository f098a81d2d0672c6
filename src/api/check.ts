/** Validates a manifest offline, as the API server would. This compiles the schema, so import it lazily. */
import { APPROVAL_ANNOTATION, type Binding, type BindingSpec } from './binding.ts';
import { RULES } from './rules.ts';
import { METADATA_RULES } from './rules/names.ts';
import { placesAt, violationsOf } from './rules/rule.ts';
import { manifestSchema } from './schema/manifest.ts';
import type { SchemaNode } from './schema/resource.ts';
import { applySchema, MAX_SCHEMA_ERRORS } from './schema-errors.ts';
import { isObject, type Path, type Violation } from './violation.ts';

type CheckResult =
  | { readonly valid: true; readonly name: string; readonly spec: BindingSpec; readonly approval?: string }
  | { readonly valid: false; readonly violations: readonly Violation[] };

/** Checks a manifest as a new binding. A valid one comes back with its defaults applied. */
export function checkBinding(manifest: unknown): CheckResult {
  const binding = structuredClone(manifest);
  dropHarmlessNulls(binding, manifestSchema);
  const schemaErrors = applySchema(binding);
  if (schemaErrors.length === MAX_SCHEMA_ERRORS) return { valid: false, violations: schemaErrors };
  // A rule relies on the types of what it reads, so it runs only where the schema found nothing.
  const fits = (path: Path): boolean => !schemaErrors.some((error) => nested(error.path, path));
  const broken = [...METADATA_RULES, ...RULES].flatMap((rule) =>
    placesAt(binding, rule.at).flatMap((place) => (fits(place.path) ? violationsOf(rule, place) : [])),
  );
  const violations = [...schemaErrors, ...broken];
  if (violations.length > 0) return { valid: false, violations };
  const { metadata, spec } = binding as Pick<Binding, 'metadata' | 'spec'>;
  return { valid: true, name: metadata.name, spec, approval: metadata.annotations?.[APPROVAL_ANNOTATION] };
}

/** Whether one of the paths lies within the other. */
function nested(a: Path, b: Path): boolean {
  return a.every((step, index) => index >= b.length || b[index] === step);
}

/** Drops the nulls that any apply treats as absent: in metadata, as `status`, and in a field with a default. */
function dropHarmlessNulls(value: unknown, schema: SchemaNode, parent = ''): void {
  if (!isObject(value)) return;
  for (const [name, field] of Object.entries(schema.properties ?? {})) {
    const harmless = field.default !== undefined || parent === 'metadata' || name === 'status';
    if (value[name] === null && harmless) delete value[name];
    else dropHarmlessNulls(value[name], field, name);
  }
}

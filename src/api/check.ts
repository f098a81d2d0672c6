/** The API server's verdict on a manifest, given offline. This loads ajv and the schema, so import it lazily. */
import type { BindingSpec } from './binding.ts';
import { RULES } from './rules.ts';
import { METADATA_RULES } from './rules/metadata.ts';
import { placesAt, violationsOf } from './rules/rule.ts';
import type { SchemaNode } from './schema/fields.ts';
import { manifestSchema } from './schema/manifest.ts';
import { checkShape, MAX_MISFITS } from './shape.ts';
import { isRecord, type Path, type Violation } from './violation.ts';

export type Verdict =
  | { readonly valid: true; readonly name: string; readonly spec: BindingSpec }
  | { readonly valid: false; readonly violations: readonly Violation[] };

/** Judges a manifest as a new binding. A valid one comes back with its defaults applied. */
export function checkBinding(manifest: unknown): Verdict {
  const binding = structuredClone(manifest);
  dropHarmlessNulls(binding, manifestSchema);
  const misfits = checkShape(binding);
  if (misfits.length === MAX_MISFITS) return { valid: false, violations: misfits };
  // A rule relies on the types of what it reads, so it runs only where the schema found nothing.
  const fits = (path: Path): boolean => !misfits.some((misfit) => nested(misfit.path, path));
  const broken = [...METADATA_RULES, ...RULES].flatMap((rule) =>
    placesAt(binding, rule.at).flatMap((place) => (fits(place.path) ? violationsOf(rule, place) : [])),
  );
  const violations = [...misfits, ...broken];
  if (violations.length > 0) return { valid: false, violations };
  const { metadata, spec } = binding as { metadata: { name: string }; spec: BindingSpec };
  return { valid: true, name: metadata.name, spec };
}

/** Whether one of the paths lies within the other. */
function nested(a: Path, b: Path): boolean {
  return a.every((step, index) => index >= b.length || b[index] === step);
}

/** A null is taken as absent, however it is applied, in metadata, as the status, and where there is a default. */
function dropHarmlessNulls(value: unknown, schema: SchemaNode, parent = ''): void {
  if (!isRecord(value)) return;
  for (const [name, field] of Object.entries(schema.properties ?? {})) {
    const harmless = field.default !== undefined || parent === 'metadata' || name === 'status';
    if (value[name] === null && harmless) delete value[name];
    else dropHarmlessNulls(value[name], field, name);
  }
}

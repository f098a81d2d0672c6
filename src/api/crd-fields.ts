/** Whether an installed CRD has every field of this release. The API server silently drops a field that it lacks. */
import { VERSION } from './binding.ts';
import { resource, type SchemaNode } from './schema/resource.ts';

interface Definition {
  readonly spec: {
    readonly versions: readonly { readonly name: string; readonly schema?: { readonly openAPIV3Schema?: object } }[];
  };
}

/** The path of every field, such as `spec.backendPools[].id`. */
function fieldsOf({ properties = {}, items }: SchemaNode, at = ''): string[] {
  if (items) return fieldsOf(items, `${at}[]`);
  return Object.entries(properties).flatMap(([name, field]) => {
    const path = at === '' ? name : `${at}.${name}`;
    return [path, ...fieldsOf(field, path)];
  });
}

export function fieldsMissingFrom({ spec }: Definition): string[] {
  const schema = spec.versions.find(({ name }) => name === VERSION)?.schema?.openAPIV3Schema;
  const installed = new Set(fieldsOf({ ...schema }));
  return fieldsOf(resource).filter((field) => !installed.has(field));
}

import { Ajv, type ValidateFunction } from 'ajv';

// Optimizing the generated code would slow each start.
const ajv = new Ajv({ meta: false, validateSchema: false, code: { optimize: false } });

/** A check that returns the path to a value's first fault, such as `.entries.a.bindings`, if it has one. */
export function faultFinder(schema: object): (value: unknown) => string | undefined {
  let validate: ValidateFunction | undefined;
  return (value) => {
    // A controller and a worker each use only some of the schemas.
    validate ??= ajv.compile(schema);
    if (validate(value)) return undefined;
    const { instancePath = '', params } = validate.errors?.[0] ?? {};
    const path = instancePath.replaceAll('/', '.').replaceAll('~1', '/').replaceAll('~0', '~');
    return params?.missingProperty ? `${path}.${params.missingProperty}` : path;
  };
}

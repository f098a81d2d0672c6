/** Whether two values would mean the same as JSON: key order and undefined fields do not matter. */
export function sameJSON(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (!isObject(a) || !isObject(b) || Array.isArray(a) !== Array.isArray(b)) return false;
  // `for…in` is slow on arrays.
  if (Array.isArray(a)) return a.length === b['length'] && a.every((item, index) => sameJSON(item, b[index]));
  for (const key in a) if (a[key] !== b[key] && !sameJSON(a[key], b[key])) return false;
  for (const key in b) if (b[key] !== undefined && a[key] === undefined) return false;
  return true;
}

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null;
}

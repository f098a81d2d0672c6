import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { mapSchema, resource } from '../../src/api/schema/resource.ts';
import { generatedFiles, ROOT } from './files.ts';

test.each(Object.entries(await generatedFiles()))('%s is up to date', (path, text) => {
  expect(readFileSync(join(ROOT, path), 'utf8'), 'run `npm run generate`').toBe(text);
});

test('every field is described, and none inside a list has a default, which Argo CD would show as drift', () => {
  mapSchema(resource, (node, at) => {
    if (at.includes('*')) expect(node.default, at).toBeUndefined();
    if (!at.endsWith('*') && !at.startsWith('metadata')) expect(node.description, at).toBeTruthy();
    return node;
  });
});

import { expect, test } from 'vitest';
import { run } from '../sandbox/process.ts';

/** Which of the heavy libraries a fresh process loads when it imports `module`. */
async function librariesOf(module: string): Promise<string[]> {
  const script = `
    import { registerHooks } from 'node:module';
    registerHooks({ resolve: (name, context, next) => (console.log(name), next(name, context)) });
    await import(${JSON.stringify(new URL(`../../src/${module}`, import.meta.url))});`;
  const names = (await run(process.execPath, ['--input-type=module', '-e', script])).stdout.split('\n');
  return ['ajv', 'typebox', 'yaml'].filter((library) => names.some((name) => name.split('/')[0] === library));
}

test.each(['api/binding.ts', 'api/rules.ts', 'cli/commands.ts', 'plan/plan.ts'])(
  '%s loads no library',
  async (module) => {
    expect(await librariesOf(module)).toEqual([]);
  },
);

test.each(['controller/loop.ts', 'worker/loop.ts'])('%s does without typebox, which takes 14 MiB', async (module) => {
  expect(await librariesOf(module)).not.toContain('typebox');
});

test('reading manifests loads ajv and yaml', async () => {
  expect(await librariesOf('cli/manifests/load.ts')).toEqual(['ajv', 'yaml']);
});

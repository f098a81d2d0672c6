import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Child, run } from '../sandbox/process.ts';
import { isolatedEnv } from '../sandbox/product.ts';

const LIMIT_MS = 360_000;

test('the demo passes its checks, stays for another shell, and leaves nothing', { timeout: LIMIT_MS }, async () => {
  const env = { ...isolatedEnv(), NO_COLOR: '1', FORCE_COLOR: undefined };
  const demo = new Child(process.execPath, [join(import.meta.dirname, 'demo.ts'), '--stay'], { env });
  onTestFinished(async () => {
    await demo.stop();
  });
  const [, file = ''] = await demo.waitForOutput(/source (.+)\n/, LIMIT_MS);
  expect(demo.output).toMatch(/All \d+ checks passed/);

  const shell = (line: string) => run('bash', ['-c', `source "$0"; ${line}`, file], { env, allowFailure: true });
  expect((await shell('kubectl get bpb edge')).stdout).toMatch(/edge +True +4\/4 +Converged/);
  expect((await shell('azure wipe edge')).stdout).toContain('pool edge/web: empty');
  await expect.poll(async () => (await shell('azure')).stdout, { interval: 1000 }).toContain('edge/web: edge000000');
  expect(await shell('azure wipe nothing')).toMatchObject({ code: 1, stdout: expect.stringContaining('Name one of') });

  expect(await demo.stop('SIGINT')).toEqual({ code: 0, signal: null });
  expect(existsSync(file)).toBe(false);
});

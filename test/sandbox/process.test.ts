import { existsSync } from 'node:fs';
import { createServer } from 'node:net';
import { Redis } from 'ioredis';
import { expect, test } from 'vitest';
import { onFreePort } from './ports.ts';
import { Child, run } from './process.ts';
import { LocalRedis } from './redis.ts';

const PARENT = `
  import { Child, tempDir } from ${JSON.stringify(new URL('process.ts', import.meta.url).href)};
  const child = new Child('sleep', ['600']);
  process.on('SIGUSR2', () => process.exit(0));
  console.log(child.pid, tempDir(), 'ready');`;

async function isAlive(pid: string): Promise<boolean> {
  const { stdout } = await run('ps', ['-o', 'stat=', '-p', pid], { allowFailure: true });
  return /^\s*[^Z\s]/.test(stdout);
}

test.each(['SIGINT', 'SIGTERM', 'SIGKILL', 'SIGUSR2'] as const)(
  'a parent ended by %s leaves nothing',
  async (signal) => {
    const parent = new Child(process.execPath, ['--input-type=module', '-e', PARENT], {
      env: { NO_COLOR: '1', FORCE_COLOR: undefined },
    });
    const [, pid = '', dir = ''] = await parent.waitForOutput(/(\d+) (.+) ready/);
    expect([await isAlive(pid), existsSync(dir)]).toEqual([true, true]);
    await parent.stop(signal);
    await expect.poll(async () => [await isAlive(pid), existsSync(dir)]).toEqual([false, false]);
  },
);

test('only the end of a long output is kept', async () => {
  const { stdout } = await run('seq', ['100000'], { keep: 13 });
  expect(stdout).toBe('99999\n100000\n');
});

test('a missing program is named', async () => {
  await expect(new Child('no-such-program').waitForOutput('ready')).rejects.toThrow('is no-such-program on PATH?');
});

test('a server that loses the race for its port gets another', async () => {
  const rival = createServer();
  const ports: number[] = [];
  const server = await onFreePort(async (port) => {
    if (ports.push(port) === 1) await new Promise<void>((resolve) => rival.listen(port, '127.0.0.1', resolve));
    const child = new Child('redis-server', ['--bind', '127.0.0.1', '--port', `${port}`, '--save', '']);
    await child.waitForOutput('Ready to accept');
    return child;
  });
  await server.stop();
  rival.close();
  expect(ports.length).toBeGreaterThan(1);
});

test('Redis forgets everything on a flush and on a restart', async () => {
  const redis = await LocalRedis.start({ password: 'p@ss word' });
  const client = new Redis(redis.url, { maxRetriesPerRequest: null }).on('error', () => {});
  for (const forget of [() => redis.flush(), () => redis.restart()]) {
    await client.set('key', 'value');
    await forget();
    expect(await client.get('key')).toBeNull();
  }
  client.disconnect();
  await redis.stop();
});

import { setDefaultCACertificates } from 'node:tls';
import { Redis } from 'ioredis';
import { expect, onTestFinished, test } from 'vitest';
import { canonical, parentOf } from '../../src/types/ids.ts';
import type { Change, Order } from '../../src/types/order.ts';
import { runWorker } from '../../src/worker/loop.ts';
import { read, recordedLog, startLeader, startRedis } from '../queue/fleet.ts';
import { AzureSimulator, type SimulatorOptions } from '../sandbox/azure/simulator.ts';

async function startFleet(workers: number, options: SimulatorOptions = {}, allowedPools?: string[]) {
  const [redis, azure] = await Promise.all([startRedis(), AzureSimulator.start(options)]);
  onTestFinished(() => azure.stop());
  setDefaultCACertificates([azure.ca]);
  const stopping = new AbortController();
  const readiness: boolean[] = [];
  const { log, lines } = recordedLog();
  const running = Array.from({ length: workers }, () =>
    runWorker({
      redisURL: redis.url,
      azureAuth: 'client-secret',
      azureCloud: 'public',
      armEndpoint: azure.url,
      armShare: 0.5,
      env: azure.env,
      log,
      allowedPools,
      signal: stopping.signal,
      onReady: (ready) => readiness.push(ready),
    }),
  );
  const stop = async (): Promise<void> => {
    stopping.abort();
    await Promise.all(running);
  };
  onTestFinished(stop);
  const leader = await startLeader(redis.url);
  const answers = () => leader.seen.filter(({ deferred }) => !deferred);
  const web = azure.addLoadBalancer({ name: 'edge', pools: { web: { virtualNetwork: true }, nics: {} } });
  return { redis, azure, leader, answers, readiness, stop, lines, web: web.pool('web'), nics: web.pool('nics') };
}

function order(target: string, sequence: number, pool: string, changes: readonly Change[]): Order {
  return { target, stamp: { epoch: 1, sequence }, pools: [{ pool, family: 'IPv4', bindings: ['web'], changes }] };
}

function addAddress(pool: string, sequence: number): Order {
  return order(parentOf(pool), sequence, pool, [
    { action: 'add', member: `10.0.0.${sequence}`, name: `pb-${sequence}` },
  ]);
}

test('an order is carried out in four calls, and its answer shows the pool', async () => {
  const { azure, leader, answers, web, readiness, stop } = await startFleet(1, { operationMs: 0 });

  await leader.publisher.publish([addAddress(web, 1)]);

  await expect.poll(answers).toHaveLength(1);
  expect(answers()[0]?.state).toMatchObject({ pools: [{ addresses: [{ ip: '10.0.0.1' }] }, {}] });
  expect(azure.count()).toBeLessThanOrEqual(4);
  expect(azure.violations).toEqual([]);
  await stop();
  expect(readiness).toEqual([false, true, false]);
});

test('writes to one pool are debounced, and a debounced job runs again by itself', async () => {
  const { azure, leader, answers, web } = await startFleet(2, { operationMs: 0 });
  const start = performance.now();

  for (let sequence = 1; sequence <= 6; sequence++) {
    await leader.publisher.publish([addAddress(web, sequence)]);
    await expect.poll(answers).toHaveLength(sequence);
  }

  expect(azure.writes).toHaveLength(6);
  expect(azure.writes.length).toBeLessThanOrEqual(4 + (performance.now() - start) / 3000);
});

test('three workers attach more instances than a burst allows, each once and none throttled', async () => {
  const { azure, leader, answers, nics } = await startFleet(3);
  const sets = Array.from({ length: 10 }, (_, index) => azure.addScaleSet({ name: `set-${index}`, capacity: 24 }));

  await leader.publisher.publish(
    sets.map(({ id, machines }) =>
      order(
        canonical(id),
        1,
        nics,
        [id, ...machines.map((machine) => machine.id)].map((member) => ({ action: 'add', member: canonical(member) })),
      ),
    ),
  );

  await expect.poll(answers).toHaveLength(10);
  expect(azure.members(nics)).toHaveLength(240);
  expect(azure.writes).toHaveLength(250);
  expect(azure.count({ status: 429 })).toBe(0);
  expect(azure.violations).toEqual([]);
});

test('a throttled write is reported, and made once the quota reopens', async () => {
  const { azure, leader, answers, web } = await startFleet(2);
  azure.inject({ match: { operation: 'pool.put' }, times: 1, fault: { kind: 'throttle', retryAfterSeconds: 1 } });

  await leader.publisher.publish([addAddress(web, 1)]);

  await expect.poll(answers).toHaveLength(1);
  expect(leader.seen[0]).toMatchObject({ deferred: true, failure: { kind: 'throttled' } });
  expect(azure.members(web)).toEqual(['10.0.0.1']);
  expect(azure.writes).toHaveLength(2);
});

test('a worker is unready while Redis is down, and works again after its restart', async () => {
  const { redis, azure, leader, answers, web, readiness } = await startFleet(1);
  await expect.poll(() => readiness).toEqual([false, true]);

  await redis.restart();
  await expect.poll(() => readiness).toEqual([false, true, false, true]);
  await expect.poll(() => leader.losses).toBeGreaterThan(0);
  await leader.publisher.publish([addAddress(web, 1)]);

  await expect.poll(answers).toHaveLength(1);
  expect(azure.members(web)).toEqual(['10.0.0.1']);
});

test("no job believes a read from before another job's write", async () => {
  const { azure, leader, web } = await startFleet(2, { operationMs: 0 });
  const states = () => leader.seen.filter(({ state }) => state);
  azure.lag.addresses = 600_000;
  await leader.publisher.publish([addAddress(web, 1)]);
  await expect.poll(() => azure.members(web)).toEqual(['10.0.0.1']);

  await leader.publisher.publish([order(parentOf(web), 2, web, [{ action: 'remove', member: '10.0.0.1' }])]);
  await expect.poll(() => leader.seen.length, { timeout: 15_000 }).toBeGreaterThan(1);
  expect(states()).toEqual([]);

  azure.lag.addresses = 0;
  azure.catchUp();
  await expect.poll(states, { timeout: 15_000 }).toHaveLength(1);
  expect(azure.members(web)).toEqual([]);
});

test('a refused read is logged once, and so is its end', async () => {
  const { azure, leader, answers, web, lines } = await startFleet(1);
  azure.inject({
    match: { operation: 'loadBalancer.get' },
    times: 3,
    fault: { kind: 'error', status: 403, code: 'AuthorizationFailed' },
  });

  for (const sequence of [1, 2, 3, 4]) {
    await leader.publisher.publish([read(parentOf(web), sequence)]);
    await expect.poll(answers).toHaveLength(sequence);
  }

  expect(lines.map((line) => JSON.parse(line))).toMatchObject([
    { level: 40, code: 'AuthorizationFailed', resource: parentOf(web) },
    { level: 30, msg: 'Azure can be read again' },
  ]);
});

test('a worker writes nothing to a pool outside its --allowed-pools, and says so', async () => {
  const { azure, leader, answers, web, lines } = await startFleet(1, {}, ['/subscriptions/another']);

  await leader.publisher.publish([addAddress(web, 1)]);

  await expect.poll(answers).toMatchObject([{ state: {}, writeFailures: [{ code: 'PoolNotAllowed' }] }]);
  expect(azure.writes).toEqual([]);
  expect(lines).toEqual([expect.stringContaining('--allowed-pools')]);
});

test('workers share which instances Azure has refused, and forget that in time', async () => {
  const { redis, azure, leader, answers, nics } = await startFleet(2, { operationMs: 0 });
  const set = azure.addScaleSet({ name: 'edge', capacity: 12 });
  const fault = { kind: 'error', status: 400, code: 'NotThisOne' } as const;
  azure.inject({ match: { operation: 'instance.put', path: /\/\d$/ }, fault });
  const additions = set.machines.map(({ id }) => ({ action: 'add', member: canonical(id) }) as const);

  for (const sequence of [1, 2]) {
    await leader.publisher.publish([order(canonical(set.id), sequence, nics, additions)]);
    await expect.poll(answers).toHaveLength(sequence);
  }

  expect(azure.members(nics)).toHaveLength(2);
  const client = new Redis(redis.url);
  onTestFinished(() => client.disconnect());
  const keys = await client.keys('*:refused:*');
  expect(await client.pttl(keys[0]!)).toBeGreaterThan(0);
});

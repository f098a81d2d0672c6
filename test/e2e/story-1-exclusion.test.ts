// Story 1: a scale set's model, its instances and the pool follow the exclusion label both ways, and stay that way.
import { describe, expect, vi } from 'vitest';
import type { Machine } from '../sandbox/azure/simulator.ts';
import { byNIC, EXCLUDE, names, sandboxTest, type NodePool, type Sandbox, type Scene } from '../sandbox/fixture.ts';

// These tests change a scale set more often in a minute than half of Azure's limit on instance lists allows.
const test = sandboxTest({ operator: { flags: { 'arm-share': 0.9 } } });
vi.setConfig({ maxConcurrency: 10 });

type SetSpec = Parameters<Scene['nodePool']>[1];

/** Two node pools, converged in one pool by NIC. `spec` is that of `batch`, the one to be excluded. */
async function twoNodePools(sandbox: Sandbox, scene: Scene, spec: SetSpec = {}) {
  const pool = scene.pool();
  const web = await scene.nodePool('web', { capacity: 2 });
  const batch = await scene.nodePool('batch', spec);
  const binding = await scene.bind('apps', { backendPools: [byNIC(pool)] });
  const all = [...web.machines, ...batch.machines];
  /** Waits until the pool, the model of `batch` and the status all agree on this. */
  const settle = async (machines: readonly Machine[], model: 'in' | 'out') => {
    const look = () => ({ members: sandbox.azure.members(pool), model: batch.set.modelPools() });
    await sandbox.untilEqual(binding, look, { members: names(machines), model: model === 'in' ? [pool] : [] });
    await sandbox.untilSummary(binding, `${machines.length}/${machines.length}`);
    await sandbox.untilReady(binding);
  };
  await settle(all, 'in');
  return { pool, web, batch, binding, all, settle };
}

function acceptedWrites(scene: Scene, { set }: NodePool): string[] {
  return scene.writes
    .filter(({ path, status }) => status < 300 && path.includes(set.name))
    .map(({ operation }) => operation);
}

describe.concurrent.for([
  { kind: 'Manual upgrades', spec: {} },
  { kind: 'Automatic upgrades', spec: { upgradePolicy: 'Automatic' } },
  { kind: 'Rolling upgrades', spec: { upgradePolicy: 'Rolling' } },
  { kind: 'Flexible orchestration', spec: { orchestration: 'Flexible' } },
] satisfies { kind: string; spec: SetSpec }[])('a scale set with $kind', ({ spec }) => {
  test('leaves whole when excluded, and returns on false and when the label goes', async ({
    sandbox,
    azure,
    scene,
  }) => {
    const { pool, web, batch, all, settle } = await twoNodePools(sandbox, scene, spec);
    scene.always(() => expect(azure.members(pool)).toEqual(expect.arrayContaining(names(web.machines))));

    for (const wayBack of ['false', null]) {
      await sandbox.label(batch.machines, { [EXCLUDE]: 'true' });
      await settle(web.machines, 'out');
      await sandbox.label(batch.machines, { [EXCLUDE]: wayBack });
      await settle(all, 'in');
    }
    expect(await scene.writesDuringResyncs()).toEqual([]);
    expect(azure.count({ operation: 'scaleSet.manualUpgrade' })).toBe(0);
  });

  test('loses one excluded node and keeps its model, even after an upgrade', async ({ sandbox, azure, scene }) => {
    const { pool, batch, all, settle } = await twoNodePools(sandbox, scene, spec);
    const excluded = batch.machines[1]!;
    const others = all.filter((machine) => machine !== excluded);
    scene.always(() => expect(batch.set.modelPools()).toEqual([pool]));

    await sandbox.label(excluded, { [EXCLUDE]: 'true' });
    await settle(others, 'in');

    batch.set.upgradeInstances();
    expect(azure.members(pool)).toContain(excluded.name);
    await settle(others, 'in');

    await sandbox.label(excluded, { [EXCLUDE]: 'false' });
    await settle(all, 'in');
    expect(await scene.writesDuringResyncs()).toEqual([]);
  });

  test('is put back after a template wipes it', async ({ sandbox, azure, scene }) => {
    const { pool, web, batch, all, settle } = await twoNodePools(sandbox, scene, spec);
    batch.set.setModelPools([]);
    batch.set.upgradeInstances();
    expect(azure.members(pool)).toEqual(names(web.machines));
    await settle(all, 'in');
    expect(await scene.writesDuringResyncs()).toEqual([]);
  });

  test('is taken out again when it drifts back in while excluded', async ({ sandbox, azure, scene }) => {
    const { pool, web, batch, all, settle } = await twoNodePools(sandbox, scene, spec);
    await sandbox.label(batch.machines, { [EXCLUDE]: 'true' });
    await settle(web.machines, 'out');

    batch.set.setModelPools([pool]);
    batch.set.upgradeInstances();
    expect(azure.members(pool)).toEqual(names(all));
    await settle(web.machines, 'out');
    expect(await scene.writesDuringResyncs()).toEqual([]);
  });
});

describe.concurrent('the writes to a scale set', () => {
  test('are its model first, then each instance once', async ({ sandbox, scene }) => {
    const { batch } = await twoNodePools(sandbox, scene);
    expect(acceptedWrites(scene, batch)).toEqual(['scaleSet.put', 'instance.put', 'instance.put', 'instance.put']);
  });

  test.for(['Automatic', 'Rolling'] as const)('are the model alone under %s', async (policy, { sandbox, scene }) => {
    const { batch } = await twoNodePools(sandbox, scene, { upgradePolicy: policy });
    await scene.resyncs();
    expect(acceptedWrites(scene, batch)).toEqual(['scaleSet.put']);
  });

  test('are none when it grows or is upgraded: instances are born in the pool', async ({ sandbox, azure, scene }) => {
    const { pool, batch, all, settle } = await twoNodePools(sandbox, scene);
    const before = scene.writes;
    batch.set.upgradeInstances();
    const born = batch.set.scaleOut(2);
    await scene.resyncs();
    expect(azure.members(pool)).toEqual(names([...all, ...born]));

    await sandbox.addNodes(born, { labels: batch.labels });
    await settle([...all, ...born], 'in');
    expect(scene.writes).toEqual(before);
  });
});

describe.concurrent('an excluded node pool', () => {
  test('stays out when it grows and when it is upgraded', async ({ sandbox, azure, scene }) => {
    const { pool, web, batch, settle } = await twoNodePools(sandbox, scene);
    await sandbox.label(batch.machines, { [EXCLUDE]: 'true' });
    await settle(web.machines, 'out');
    scene.always(() => expect(azure.members(pool)).toEqual(names(web.machines)));

    await batch.scaleOut(2, { labels: { [EXCLUDE]: 'true' } });
    batch.set.upgradeInstances();
    expect(await scene.writesDuringResyncs()).toEqual([]);
  });

  test('takes along an instance that has no Node yet', async ({ sandbox, azure, scene }) => {
    const { pool, web, batch, settle } = await twoNodePools(sandbox, scene);
    const [booting] = batch.set.scaleOut(1);
    expect(azure.members(pool)).toContain(booting!.name);
    await sandbox.label(batch.machines, { [EXCLUDE]: 'true' });
    await settle(web.machines, 'out');
  });

  test('is cleaned out of a pool that it was in before the binding came', async ({ sandbox, azure, scene }) => {
    const pool = scene.pool();
    const web = await scene.nodePool('web', { pools: [pool] });
    const batch = await scene.nodePool('batch', { pools: [pool], labels: { [EXCLUDE]: 'true' } });
    await sandbox.untilReady(await scene.bind('apps', { backendPools: [byNIC(pool)] }));
    expect(azure.members(pool)).toEqual(names(web.machines));
    expect(batch.set.modelPools()).toEqual([]);
    expect(acceptedWrites(scene, web)).toEqual([]);
  });

  test('leaves past every guard, even as the last members', async ({ sandbox, scene }) => {
    const pool = scene.pool();
    const { machines, set } = await scene.nodePool();
    const removal = { minMembers: 2, maxPerWindow: 1 };
    const binding = await scene.bind('apps', { backendPools: [byNIC(pool)], removal });
    await sandbox.untilReady(binding);

    await sandbox.label(machines, { [EXCLUDE]: 'true' });
    await sandbox.untilMembers(pool, []);
    await sandbox.untilSummary(binding, '0/0');
    await sandbox.eventually(() => expect(set.modelPools()).toEqual([]));
    const listed = async () => (await sandbox.binding(binding)).status?.nodes;
    const excluded = names(machines).map((name) => ({ name, reason: 'Excluded' }));
    await sandbox.eventually(async () => expect(await listed()).toMatchObject(excluded));
  });

  test('keeps the pools that the binding does not name', async ({ sandbox, azure, scene }) => {
    const theirs = scene.pool({}, { name: 'theirs', type: 'internal' });
    const pool = scene.pool();
    const web = await scene.nodePool('web');
    const batch = await scene.nodePool('batch', { pools: [theirs] });
    for (const member of [batch.set, ...batch.machines]) azure.markForeign(theirs, member);
    await sandbox.untilReady(await scene.bind('apps', { backendPools: [byNIC(pool)] }));
    expect(batch.set.modelPools()).toEqual([pool, theirs]);

    await sandbox.label(batch.machines, { [EXCLUDE]: 'true' });
    await sandbox.untilMembers(pool, web.machines);
    await sandbox.eventually(() => expect(batch.set.modelPools()).toEqual([theirs]));
    expect(azure.members(theirs)).toEqual(names(batch.machines));
  });

  test('returns when the label changes while its removal is still running', async ({ sandbox, azure, scene }) => {
    const { batch, all, settle } = await twoNodePools(sandbox, scene);
    const running = azure.inject({ match: { path: batch.set.id }, fault: 'hold' });
    await sandbox.label(batch.machines, { [EXCLUDE]: 'true' });
    await sandbox.until('a removal is running', () => running.hits > 0);
    await sandbox.label(batch.machines, { [EXCLUDE]: 'false' });
    await scene.resyncs(1);
    running.release();
    await scene.resyncs(1);
    await settle(all, 'in');
    expect(await scene.writesDuringResyncs()).toEqual([]);
  });
});

test.concurrent('only a value that parses as false leaves a node in', async ({ sandbox, azure, scene }) => {
  const pool = scene.pool();
  const staying = ['false', 'False', 'FALSE', 'f', '0'];
  const values = [...staying, 'true', '', 'no', 'fAlSe', 'karpenter'];
  const { machines } = await scene.nodePool('web', { capacity: values.length });
  for (const [index, value] of values.entries()) await sandbox.label(machines[index]!, { [EXCLUDE]: value });
  await scene.bind('apps', { backendPools: [byNIC(pool)] });
  await sandbox.untilMembers(pool, machines.slice(0, staying.length));
  await scene.resyncs();
  expect(azure.members(pool)).toEqual(names(machines.slice(0, staying.length)));
});

test('a label that changed while the operator was down is followed', async ({ sandbox, scene }) => {
  const { web, batch, all, settle } = await twoNodePools(sandbox, scene);
  await sandbox.label(batch.machines, { [EXCLUDE]: 'true' });
  await settle(web.machines, 'out');

  await sandbox.operator.stop();
  await sandbox.label(batch.machines, { [EXCLUDE]: 'false' });
  await sandbox.label(web.machines[0]!, { [EXCLUDE]: 'true' });
  await sandbox.startOperator();
  await settle(all.slice(1), 'in');
});

// Who is wanted, who leaves at once, and what holds every other removal back.
import { describe, expect, vi } from 'vitest';
import type { Address } from '../sandbox/azure/simulator.ts';
import { byNIC, EXCLUDE, names, readinessOf, sandboxTest } from '../sandbox/fixture.ts';
import { converged, MEMBERSHIPS, nodeReasons, stateOf, tier, TIER, untilCounts } from '../sandbox/given.ts';

vi.setConfig({ maxConcurrency: 10 });
const test = sandboxTest();

const AUTOSCALER = 'ToBeDeletedByClusterAutoscaler';
const STRICT = { removal: { minMembers: 3, maxPerWindow: 1, windowSeconds: 3600 } };

describe.concurrent('who is wanted', () => {
  test.for(MEMBERSHIPS)('NotReady and cordoned nodes stay, by $membership', async ({ by }, { sandbox, scene }) => {
    const { binding, machines } = await converged(sandbox, scene, { by, spec: { removal: { minMembers: 0 } } });
    const writes = scene.writes.length;
    const versions = await sandbox.until(
      `the watch shows ${binding} Ready`,
      () => sandbox.history(binding).findIndex((version) => readinessOf(version).status === 'True') + 1,
    );
    await sandbox.setReady(machines, false);
    await scene.resyncs(1);
    await sandbox.setReady(machines, true);
    await sandbox.cordon(machines);
    await scene.resyncs();
    expect(scene.writes).toHaveLength(writes);
    // A machine too busy to keep up with the resyncs may show NotVerified.
    for (const version of sandbox.history(binding).slice(versions)) {
      expect(readinessOf(version).reason).toMatch(/^(Converged|NotVerified)$/);
    }
    expect((await sandbox.binding(binding)).status?.membersSummary).toBe('3/3');
  });

  test.for(MEMBERSHIPS)('odd nodes are listed and skipped, by $membership', async ({ by }, { sandbox, scene }) => {
    const pool = scene.pool();
    const { machines, labels } = await scene.nodePool();
    const [virtual, elsewhere, garbled] = [scene.name('virtual'), scene.name('elsewhere'), scene.name('garbled')];
    const odd = [
      { name: virtual, ipv4: '10.8.0.1' },
      { name: elsewhere, ipv4: '10.8.0.2', providerID: 'aws:///eu-west-1a/i-0123' },
      { name: garbled, ipv4: '10.8.0.3', providerID: 'azure:///subscriptions//virtualMachines' },
    ];
    await sandbox.addNodes(odd, { labels });
    const binding = await scene.bind('web', { backendPools: [by(pool)] });
    await sandbox.untilReady(binding);
    expect(sandbox.azure.members(pool)).toEqual(names(machines));
    expect(await nodeReasons(sandbox, binding)).toEqual({
      [virtual]: 'NoProviderID',
      [elsewhere]: 'NotAzure',
      [garbled]: 'NotAzure',
    });
  });

  test('nodes without IPv6 are listed for the IPv6 pool, and join the other', async ({ sandbox, azure, scene }) => {
    const balancer = scene.loadBalancer({ pools: { v4: {}, v6: {} } });
    const linux = await scene.nodePool('linux', { ipv6: true, capacity: 2 });
    const windows = await scene.nodePool('windows', { capacity: 1 });
    const backendPools = [byNIC(balancer.pool('v4')), byNIC(balancer.pool('v6'), { ipFamily: 'IPv6' })];
    const binding = await scene.bind('web', { backendPools });
    await sandbox.untilReady(binding);
    expect(azure.members(balancer.pool('v4'))).toEqual(names([...linux.machines, ...windows.machines]));
    expect(azure.members(balancer.pool('v6'))).toEqual(names(linux.machines));
    expect((await sandbox.binding(binding)).status?.nodes).toEqual([
      { name: windows.machines[0]!.name, reason: 'NoAddress', message: expect.stringContaining('IPv6') },
    ]);
  });

  test('a node that takes over the address of a deleted one keeps it in the pool', async ({ sandbox, scene }) => {
    const { binding, machines, labels } = await converged(sandbox, scene);
    await sandbox.addNodes({ ...machines[0]!, name: scene.name('successor') }, { labels });
    await sandbox.deleteNode(machines[0]!);
    await scene.resyncs();
    expect(scene.writes).toHaveLength(1);
    await sandbox.untilSummary(binding, '3/3');
  });

  test('a node that loses its address stays, until it shows another', async ({ sandbox, scene }) => {
    const { pool, machines } = await converged(sandbox, scene, { capacity: 1 });
    const report = (addresses: object[]) =>
      sandbox.cluster.request('PATCH', `/api/v1/nodes/${machines[0]!.name}/status`, { status: { addresses } });
    await report([]);
    expect(await scene.writesDuringResyncs()).toEqual([]);
    await report([{ type: 'InternalIP', address: '10.7.7.7' }]);
    await sandbox.untilMembers(pool, '10.7.7.7');
  });

  test('a node that comes back under its name with another address is replaced', async ({ sandbox, scene }) => {
    const { pool, set, machines, labels } = await converged(sandbox, scene);
    const [replacement] = set.scaleOut(1);
    await sandbox.deleteNode(machines[0]!);
    await sandbox.addNodes({ ...replacement!, name: machines[0]!.name }, { labels });
    await sandbox.untilMembers(pool, [...machines.slice(1), replacement!]);
  });
});

describe.concurrent('urgent removals', () => {
  test.for(MEMBERSHIPS)('follow each signal both ways, by $membership', async ({ by }, { sandbox, scene }) => {
    const spec = { removal: { maxPerWindow: 1, windowSeconds: 3600 } };
    const { pool, binding, machines } = await converged(sandbox, scene, { by, capacity: 5, spec });
    await sandbox.taint(machines[0]!, AUTOSCALER);
    await sandbox.taint(machines[1]!, 'karpenter.sh/disrupted');
    await sandbox.taint(machines[2]!, 'node.kubernetes.io/out-of-service');
    await sandbox.setCondition(machines[3]!, 'PreemptionScheduled', true);
    await sandbox.taint(machines[4]!, 'DeletionCandidateOfClusterAutoscaler');
    await sandbox.untilMembers(pool, machines[4]!);
    const reasons = async () => Object.values(await nodeReasons(sandbox, binding));
    await sandbox.untilEqual(binding, reasons, ['Terminating', 'Terminating', 'OutOfService', 'Terminating']);

    await sandbox.taint(machines, []);
    await sandbox.setCondition(machines[3]!, 'PreemptionScheduled', false);
    await sandbox.untilMembers(pool, machines);
  });

  test('for a termination keep the last minMembers, and say so', async ({ sandbox, azure, scene }) => {
    const spec = { removal: { minMembers: 2 } };
    const { pool, binding, machines, scaleOut } = await converged(sandbox, scene, { spec });
    scene.always(() => expect(azure.members(pool).length).toBeGreaterThanOrEqual(2));
    await sandbox.taint(machines, AUTOSCALER);
    await untilCounts(sandbox, binding, { held: 2, removing: 0 });
    expect(azure.members(pool)).toHaveLength(2);
    expect((await sandbox.untilReason(binding, 'RemovalHeld')).message).toContain('minMembers');
    await sandbox.untilMembers(pool, await scaleOut(2));
    await sandbox.untilReady(binding);
  });

  test('for nodes that are out of service pass every guard', async ({ sandbox, scene }) => {
    const { pool, machines } = await converged(sandbox, scene, { spec: STRICT });
    await sandbox.taint(machines, 'node.kubernetes.io/out-of-service');
    await sandbox.untilMembers(pool, []);
  });

  test('for deleted nodes pass every guard', async ({ sandbox, scene }) => {
    const { pool, binding, set, machines } = await converged(sandbox, scene, { spec: STRICT });
    set.scaleIn(machines);
    await sandbox.deleteNode(machines);
    await sandbox.untilMembers(pool, []);
    await sandbox.untilSummary(binding, '0/0');
  });

  test('free a node whose removal was held', async ({ sandbox, scene }) => {
    const { pool, binding, machines } = await converged(sandbox, scene);
    await sandbox.label(machines, { [TIER]: null });
    await untilCounts(sandbox, binding, { held: 3 });
    await sandbox.label(machines[0]!, { [EXCLUDE]: 'true' });
    await sandbox.untilMembers(pool, machines.slice(1));
  });

  test('overtake the additions that wait on the same scale set', async ({ sandbox, azure, scene }) => {
    const pool = scene.pool();
    const { set, machines } = await scene.nodePool('blue', { capacity: 30 });
    const [leaver, stayer] = machines.slice(-2);
    for (const machine of [leaver!, stayer!]) azure.attach(machine, pool);
    const running = azure.inject({
      match: ({ operation, path }) =>
        operation === 'instance.put' && path.includes(set.name) && path.toLowerCase() !== leaver!.id.toLowerCase(),
      fault: 'hold',
    });
    const binding = await scene.bind('web', { backendPools: [byNIC(pool)] });
    await sandbox.until(`${binding} is adding`, () => running.hits > 0);
    await sandbox.taint(leaver!, AUTOSCALER);
    await sandbox.untilMembers(pool, stayer!);

    running.release();
    await sandbox.untilMembers(pool, [...machines.slice(0, -2), stayer!]);
  });
});

describe.concurrent('minMembers', () => {
  test.for(MEMBERSHIPS)('holds a mistyped selector, by $membership', async ({ by }, { sandbox, scene }) => {
    const { pool, binding, set, machines } = await converged(sandbox, scene, { by });
    const writes = scene.writes.length;
    await sandbox.edit(binding, { nodeSelector: tier(scene, 'wbe') });
    expect((await sandbox.untilReason(binding, 'RemovalHeld')).message).toContain('minMembers');
    expect(await stateOf(sandbox, binding)).toBe('Stalled');
    expect(await nodeReasons(sandbox, binding)).toEqual(
      Object.fromEntries(machines.map(({ name }) => [name, 'RemovalHeld'])),
    );
    await scene.resyncs();
    expect(scene.writes).toHaveLength(writes);

    await sandbox.edit(binding, { removal: { minMembers: 0 } });
    await sandbox.untilReady(binding);
    expect([sandbox.azure.members(pool), set.modelPools()]).toEqual([[], []]);
  });

  test('counts no member that somebody has set Down', async ({ sandbox, azure, scene }) => {
    const { pool, binding, machines } = await converged(sandbox, scene);
    const down = (address: Address): Address => ({ ...address, adminState: 'Down' });
    azure.setAddresses(
      pool,
      azure.addresses(pool).map((each) => (each.ip === machines[0]!.ipv4 ? down(each) : each)),
    );
    await sandbox.label(machines.slice(1), { [TIER]: null });
    await sandbox.untilReason(binding, 'RemovalHeld');
    await scene.resyncs(1);
    expect(scene.writes).toHaveLength(1);
  });

  test('lets none go if not all can, and counts no foreign member', async ({ sandbox, azure, scene }) => {
    const { pool, binding, machines } = await converged(sandbox, scene, { spec: { removal: { minMembers: 2 } } });
    azure.setAddresses(pool, [...azure.addresses(pool), '10.9.9.8', '10.9.9.9']);
    await sandbox.label(machines[0]!, { 'example.com/keep': 'true' });
    await sandbox.edit(binding, { nodeSelector: { matchLabels: { 'example.com/keep': 'true' } } });
    await sandbox.untilReason(binding, 'RemovalHeld');
    await untilCounts(sandbox, binding, { wanted: 1, held: 2, foreign: 2 });
    expect(await scene.writesDuringResyncs(1)).toEqual([]);

    await sandbox.label(machines[1]!, { 'example.com/keep': 'true' });
    await sandbox.untilMembers(pool, [...machines.slice(0, 2), '10.9.9.8', '10.9.9.9']);
  });
});

describe.concurrent('additions come first', () => {
  test.for(MEMBERSHIPS)('while they fail or run, by $membership', async ({ by }, { sandbox, azure, scene }) => {
    const { pool, binding } = await converged(sandbox, scene, { by, spec: { removal: { minMembers: 0 } } });
    const green = await scene.nodePool('green', { labels: { [TIER]: 'next' } });
    scene.always(() => expect(azure.members(pool).length).toBeGreaterThanOrEqual(3));
    const match = { operation: ['pool.put', 'instance.put'], path: scene.prefix } as const;
    const failing = azure.inject({ match, fault: 'fail-operation' });
    await sandbox.edit(binding, { nodeSelector: tier(scene, 'next') });
    await sandbox.until(`the additions of ${binding} have failed`, () => failing.hits >= 2);
    await untilCounts(sandbox, binding, { adding: 3, held: 3 });

    const running = azure.inject({ match, fault: 'hold' });
    failing.remove();
    await sandbox.until(`the additions of ${binding} run`, () => running.hits > 0);
    expect((await sandbox.ready(binding)).status).toBe('False');
    running.release();
    await sandbox.untilReady(binding);
    expect(azure.members(pool)).toEqual(names(green.machines));
  });

  test('also those of nodes that are about to be ready', async ({ sandbox, scene }) => {
    const { pool, binding } = await converged(sandbox, scene, { spec: { removal: { minMembers: 0 } } });
    const green = await scene.nodePool('green', { labels: { [TIER]: 'next' }, ready: false });
    await sandbox.edit(binding, { nodeSelector: tier(scene, 'next') });
    await untilCounts(sandbox, binding, { held: 3 });
    await scene.resyncs();
    expect(scene.writes).toHaveLength(1);
    await sandbox.setReady(green.machines, true);
    await sandbox.untilMembers(pool, green.machines);
  });
});

describe.concurrent('maxPerWindow', () => {
  test('lets the next node go when the next window opens', async ({ sandbox, scene }) => {
    const spec = { removal: { maxPerWindow: 1, windowSeconds: 3 } };
    const { pool, machines } = await converged(sandbox, scene, { spec });
    await sandbox.label(machines.slice(1), { [TIER]: null });
    await sandbox.untilMembers(pool, machines[0]!);
    expect(scene.writes.map(({ body }) => body?.properties.loadBalancerBackendAddresses.length)).toEqual([3, 2, 1]);
  });

  test('keeps the model until the last instance may go', async ({ sandbox, azure, scene }) => {
    const spec = { removal: { minMembers: 0, maxPerWindow: '34%', windowSeconds: 3600 } };
    const { pool, binding, set } = await converged(sandbox, scene, { by: byNIC, spec });
    await sandbox.edit(binding, { nodeSelector: tier(scene, 'next') });
    await sandbox.untilReason(binding, 'RemovalPaced');
    expect(await stateOf(sandbox, binding)).toBe('Reconciling');
    await untilCounts(sandbox, binding, { held: 1, removing: 0 });
    expect([azure.members(pool).length, set.modelPools()]).toEqual([1, [pool]]);
  });
});

test('labels that vanish bit by bit cost one window, across a restart too', async ({ sandbox, azure, scene }) => {
  const spec = { removal: { maxPerWindow: '10%', windowSeconds: 3600 } };
  const { pool, binding, machines } = await converged(sandbox, scene, { capacity: 200, spec });
  scene.always(() => expect(azure.members(pool).length).toBeGreaterThanOrEqual(180));
  await sandbox.label(machines.slice(0, 15), { [TIER]: null });
  await sandbox.untilMembers(pool, machines.slice(15));
  await sandbox.label(machines.slice(15, 100), { [TIER]: null });
  await untilCounts(sandbox, binding, { held: 80, removing: 0 });

  await sandbox.restartOperator();
  await sandbox.label(machines.slice(100, 150), { [TIER]: null });
  await untilCounts(sandbox, binding, { held: 130, removing: 0 });
  const { status } = await sandbox.binding(binding);
  expect([status?.nodes?.length, status?.nodesOmitted]).toEqual([50, 80]);

  await sandbox.label(machines.slice(0, 150), { [TIER]: 'web' });
  await sandbox.untilMembers(pool, machines);
});

// When a scale set's model holds a pool, and what happens to a pool that a binding stops naming.
import { describe, expect, vi } from 'vitest';
import { byIP, byNIC, EXCLUDE, names, sandboxTest } from '../sandbox/fixture.ts';
import { converged, MEMBERSHIPS, nodeReasons, stateOf, tier, TIER, untilCounts } from '../sandbox/given.ts';

vi.setConfig({ maxConcurrency: 10 });
const test = sandboxTest();

const WEB = { labels: { [TIER]: 'web' } };

describe.concurrent('the model', () => {
  test('of a partly selected set stays out, and its members are put back', async ({ sandbox, azure, scene }) => {
    const pool = scene.pool();
    const whole = await scene.nodePool('whole', { capacity: 2, ...WEB });
    const half = await scene.nodePool('half', { capacity: 4 });
    const selected = [...whole.machines, ...half.machines.slice(0, 2)];
    await sandbox.label(selected, WEB.labels);
    scene.always(() => expect(names(selected)).toEqual(expect.arrayContaining(azure.members(pool))));
    const binding = await scene.bind('web', { nodeSelector: tier(scene, 'web'), backendPools: [byNIC(pool)] });
    await sandbox.untilReady(binding);
    expect([whole.set.modelPools(), half.set.modelPools()]).toEqual([[pool], []]);
    await sandbox.eventually(async () => {
      const warnings = (await sandbox.events(binding)).filter(({ type }) => type === 'Warning');
      expect(warnings).toMatchObject([{ message: expect.stringContaining(half.set.name), count: 1 }]);
    });

    whole.set.upgradeInstances();
    half.set.upgradeInstances();
    expect(azure.members(pool)).toEqual(names(whole.machines));
    await half.scaleOut(1);
    await sandbox.untilMembers(pool, selected);
  });

  test('loses the pool when one node is deselected, and gains it on its return', async ({ sandbox, azure, scene }) => {
    const { pool, set, machines } = await converged(sandbox, scene, { by: byNIC });
    scene.always(() => expect(azure.members(pool)).toEqual(expect.arrayContaining(names(machines.slice(1)))));
    await sandbox.label(machines[0]!, { [TIER]: null });
    await sandbox.untilMembers(pool, machines.slice(1));
    await sandbox.untilEqual(set.name, () => set.modelPools(), []);
    await sandbox.label(machines[0]!, WEB.labels);
    await sandbox.untilMembers(pool, machines);
    await sandbox.untilEqual(set.name, () => set.modelPools(), [pool]);
  });

  test('keeps the pool while the labels of a new node are late', async ({ sandbox, azure, scene }) => {
    const { pool, set } = await converged(sandbox, scene, { by: byNIC });
    await sandbox.addNodes(set.scaleOut(1), { labels: scene.nodeSelector.matchLabels });
    expect(await scene.writesDuringResyncs()).toEqual([]);
    expect([azure.members(pool), set.modelPools()]).toEqual([names(set.machines), [pool]]);
  });

  test('stays out under a readiness rule', async ({ sandbox, scene }) => {
    const { set } = await converged(sandbox, scene, { by: byNIC, spec: { readiness: { minReadySeconds: 30 } } });
    expect(set.modelPools()).toEqual([]);
  });

  test('gains the pool, and leaves an instance with no Node alone', async ({ sandbox, azure, scene }) => {
    const pool = scene.pool();
    const { set, machines } = await scene.nodePool();
    set.scaleOut(1);
    await sandbox.untilReady(await scene.bind('web', { backendPools: [byNIC(pool)] }));
    await scene.resyncs(1);
    expect([azure.members(pool), set.modelPools()]).toEqual([names(machines), [pool]]);
  });

  test('of a set that starts from zero gains the pool once a providerID is set', async ({ sandbox, scene }) => {
    const { pool, binding, set, labels } = await converged(sandbox, scene, { by: byNIC, capacity: 0 });
    const { name, ipv4, providerID } = set.scaleOut(1)[0]!;
    await sandbox.addNodes({ name, ipv4 }, { labels });
    await sandbox.untilEqual(binding, () => nodeReasons(sandbox, binding), { [name]: 'NoProviderID' });
    await sandbox.cluster.request('PATCH', `/api/v1/nodes/${name}`, { spec: { providerID } });
    await sandbox.untilMembers(pool, name);
    await sandbox.untilEqual(set.name, () => set.modelPools(), [pool]);
  });

  test('of a set with no Nodes keeps the pool, and is repaired if wiped', async ({ sandbox, scene }) => {
    const { pool, binding, set, machines } = await converged(sandbox, scene, { by: byNIC });
    set.scaleIn(machines);
    await sandbox.deleteNode(machines);
    await sandbox.untilSummary(binding, '0/0');
    expect(await scene.writesDuringResyncs(1)).toEqual([]);
    set.setModelPools([]);
    await sandbox.untilEqual(set.name, () => set.modelPools(), [pool]);
  });

  test('of a deleted set is forgotten', async ({ sandbox, scene }) => {
    const { pool, binding, set, machines } = await converged(sandbox, scene, { by: byNIC });
    set.delete();
    await sandbox.deleteNode(machines);
    await sandbox.untilEqual(binding, async () => (await sandbox.ledger(pool))?.entries ?? {}, {});
    await sandbox.edit(binding, { removal: { minMembers: 2 } });
    await sandbox.untilReady(binding);
  });

  test.for(['Automatic', 'Rolling'] as const)(
    'of a partly selected set is refused under %s, that set only',
    async (upgradePolicy, { sandbox, azure, scene }) => {
      const pool = scene.pool();
      const whole = await scene.nodePool('whole', WEB);
      const half = await scene.nodePool('half', { upgradePolicy });
      await sandbox.label(half.machines[0]!, WEB.labels);
      const binding = await scene.bind('web', { nodeSelector: tier(scene, 'web'), backendPools: [byNIC(pool)] });
      expect((await sandbox.untilReason(binding, 'PartialScaleSet')).message).toContain(half.set.name);
      await sandbox.untilMembers(pool, whole.machines);
      expect(scene.writes.filter(({ path }) => path.includes(half.set.name))).toEqual([]);

      await sandbox.label(half.machines, WEB.labels);
      await sandbox.untilReady(binding);
      expect(azure.members(pool)).toEqual(names([...whole.machines, ...half.machines]));
    },
  );

  test('is not written for a pool that holds addresses', async ({ sandbox, scene }) => {
    const pool = scene.pool({ addresses: ['10.9.9.9'] });
    await scene.nodePool();
    const binding = await scene.bind('web', { backendPools: [byNIC(pool)] });
    expect((await sandbox.untilReason(binding, 'PoolKindMismatch')).message).toContain('membership: IP');
    await scene.resyncs(1);
    expect(scene.writes).toEqual([]);
  });
});

describe.concurrent('one bad machine or binding blocks no other', () => {
  test('a scale set that is being deleted is skipped', async ({ sandbox, azure, scene }) => {
    const pool = scene.pool();
    const good = await scene.nodePool('good');
    const leaving = await scene.nodePool('leaving', { capacity: 1 });
    leaving.set.markDeleting();
    const binding = await scene.bind('web', { backendPools: [byNIC(pool)] });
    await sandbox.untilReady(binding);
    expect(azure.members(pool)).toEqual(names(good.machines));
    expect(Object.keys(await nodeReasons(sandbox, binding))).toEqual(names(leaving.machines));
  });

  test('Nodes whose machines are gone are skipped', async ({ sandbox, azure, scene }) => {
    const pool = scene.pool();
    const [good, gone] = [await scene.nodePool('good'), await scene.nodePool('gone', { capacity: 1 })];
    const lone = await scene.virtualMachine('lone');
    gone.set.delete();
    good.set.scaleIn(good.machines.slice(0, 1));
    azure.deleteVirtualMachine(lone);
    const binding = await scene.bind('web', { backendPools: [byNIC(pool)] });
    await sandbox.untilReady(binding);
    expect(azure.members(pool)).toEqual(names(good.set.machines));
    expect(Object.keys(await nodeReasons(sandbox, binding))).toEqual(
      names([lone, gone.machines[0]!, good.machines[0]!]),
    );
  });

  test('an address that Azure refuses is left out', async ({ sandbox, azure, scene }) => {
    const pool = scene.pool();
    const { machines } = await scene.nodePool();
    const { ipv4 } = machines[0]!;
    azure.inject({
      match: ({ body }) => JSON.stringify(body ?? {}).includes(`"${ipv4}"`),
      fault: { kind: 'error', status: 400, code: 'InvalidAddress', message: `${ipv4} is not in the virtual network.` },
    });
    const binding = await scene.bind('web', { backendPools: [byIP(pool)] });
    await sandbox.untilMembers(pool, machines.slice(1));
    expect((await sandbox.untilReason(binding, 'AzureRejected')).message).toContain(machines[0]!.name);
  });

  test('a resource group and a pool that are forbidden are reported', async ({ sandbox, azure, scene }) => {
    const [pool, closed] = [scene.pool(), scene.pool({}, { name: 'closed', type: 'internal' })];
    azure.inject({ match: { path: scene.name('hidden') }, fault: 'forbidden' });
    azure.inject({
      match: ({ body }) => JSON.stringify(body ?? {}).includes(scene.name('closed')),
      fault: { kind: 'forbidden', code: 'LinkedAuthorizationFailed' },
    });
    const bindings = [await scene.bind('closed', { backendPools: [byNIC(closed)] })];
    bindings.push(await scene.bind('web', { backendPools: [byNIC(pool)] }));
    await scene.nodePool('hidden', { resourceGroup: scene.name('hidden') });
    await sandbox.untilMembers(pool, (await scene.nodePool('good')).machines);
    for (const binding of bindings) await sandbox.untilReason(binding, 'Forbidden');
  });

  test('a binding for a second load balancer of the type takes no machine', async ({ sandbox, azure, scene }) => {
    const { pool, set, machines } = await converged(sandbox, scene, { by: byNIC });
    const second = scene.pool({}, { name: 'second' });
    scene.always(() => expect(azure.members(second)).toEqual([]));
    const rival = await scene.bind('younger', { backendPools: [byNIC(second)] });
    await sandbox.eventually(async () => expect((await sandbox.ready(rival)).reason).toMatch(/Conflict|Rejected/));
    set.setModelPools([]);
    set.upgradeInstances();
    await sandbox.untilMembers(pool, machines);
    await sandbox.untilEqual(set.name, () => set.modelPools(), [pool]);
  });

  test('a locked scale set and a refused instance are reported', async ({ sandbox, azure, scene }) => {
    const pool = scene.pool();
    const [good, locked] = [await scene.nodePool('good'), await scene.nodePool('locked', { capacity: 1 })];
    const faults = [locked.set.id, good.machines[0]!.id].map((id) =>
      azure.inject({
        match: ({ method, path }) => method === 'PUT' && path.toLowerCase().startsWith(id.toLowerCase()),
        fault: { kind: 'error', status: 409, code: 'ScopeLocked' },
      }),
    );
    const binding = await scene.bind('web', { backendPools: [byNIC(pool)] });
    await sandbox.untilMembers(pool, good.machines.slice(1));
    expect((await sandbox.untilReason(binding, 'AzureRejected')).message).toContain('ScopeLocked');
    await sandbox.untilSummary(binding, '2/4');

    for (const fault of faults) fault.remove();
    await sandbox.untilReady(binding);
    expect(azure.members(pool)).toEqual(names([...good.machines, ...locked.machines]));
  });
});

describe.concurrent('a pool dropped from the list', () => {
  test.for(MEMBERSHIPS)('is kept until its successor exists, by $membership', async ({ by }, { sandbox, scene }) => {
    const { azure } = sandbox;
    const { pool, binding, set, machines } = await converged(sandbox, scene, { by });
    const next = pool.replace(/web$/, 'wbe');
    scene.always(() => machines.forEach((machine) => expect(azure.poolsOf(machine)).not.toEqual([])));
    await sandbox.edit(binding, { backendPools: [by(next)] });
    expect((await sandbox.untilReason(binding, 'PoolNotFound')).message).toContain(next);
    expect(await stateOf(sandbox, binding)).toBe('Reconciling');
    expect(await scene.writesDuringResyncs()).toEqual([]);
    expect(azure.members(pool)).toEqual(names(machines));

    azure.addPool(pool.split('/').slice(0, -2).join('/'), 'wbe');
    await sandbox.untilReady(binding);
    expect([azure.members(pool), azure.members(next)]).toEqual([[], names(machines)]);
    expect(set.modelPools()).not.toContain(pool);
    await sandbox.untilEqual(`the old ledger of ${binding}`, () => sandbox.ledger(pool), undefined);
  });

  test('for a mistyped load balancer loses nobody, and is taken up again', async ({ sandbox, scene }) => {
    const { pool, binding } = await converged(sandbox, scene, { by: byNIC });
    const writes = scene.writes.length;
    await sandbox.edit(binding, { backendPools: [byNIC(pool.replace('edge', 'egde'))] });
    await sandbox.untilReason(binding, 'PoolNotFound');
    await scene.resyncs();
    await sandbox.edit(binding, { backendPools: [byNIC(pool)] });
    await sandbox.untilReady(binding);
    expect(scene.writes).toHaveLength(writes);
  });

  test('for a mistyped id still loses excluded and deleted nodes', async ({ sandbox, scene }) => {
    const { pool, binding, machines } = await converged(sandbox, scene);
    await sandbox.edit(binding, { backendPools: [byIP(`${pool}x`)] });
    await sandbox.untilReason(binding, 'PoolNotFound');
    await sandbox.label(machines[0]!, { [EXCLUDE]: 'true' });
    await sandbox.deleteNode(machines[1]!);
    await sandbox.untilMembers(pool, machines[2]!);
  });

  test('keeps its members under Retain', async ({ sandbox, azure, scene }) => {
    const { pool, binding, machines } = await converged(sandbox, scene, { spec: { deletionPolicy: 'Retain' } });
    const next = scene.pool({}, { name: 'next' });
    await sandbox.edit(binding, { backendPools: [byIP(next)] });
    await sandbox.untilReady(binding);
    await scene.resyncs(1);
    expect([azure.members(pool), azure.members(next)]).toEqual([names(machines), names(machines)]);
  });

  test('keeps its members when the selector is mistyped in the same change', async ({ sandbox, azure, scene }) => {
    const { pool, binding, machines } = await converged(sandbox, scene);
    const next = scene.pool({}, { name: 'next' });
    await sandbox.edit(binding, { nodeSelector: tier(scene, 'wbe'), backendPools: [byIP(next)] });
    await sandbox.untilReason(binding, 'RemovalHeld');
    await scene.resyncs(1);
    expect(azure.members(pool)).toEqual(names(machines));
  });

  test('for another load balancer of its type moves in one write a machine', async ({ sandbox, azure, scene }) => {
    const spec = { removal: { minMembers: 3, maxPerWindow: 1 } };
    const { pool, binding, set, machines } = await converged(sandbox, scene, { by: byNIC, spec });
    const next = scene.pool({}, { name: 'next' });
    const earlier = scene.writes.length;
    scene.always(() => machines.forEach((machine) => expect(azure.poolsOf(machine)).toHaveLength(1)));
    await sandbox.edit(binding, { backendPools: [byNIC(next)] });
    await sandbox.untilReady(binding);
    expect([azure.members(pool), azure.members(next), set.modelPools()]).toEqual([[], names(machines), [next]]);
    expect(scene.writes.slice(earlier).filter(({ status }) => status < 300)).toHaveLength(4);
    await untilCounts(sandbox, binding, { id: next, members: 3 });
  });
});

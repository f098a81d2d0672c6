// Whose members are whose: the ledger, bindings that share a pool, and deletion.
import { describe, expect, vi } from 'vitest';
import { byIP, byNIC, EXCLUDE, names, NAMESPACE, sandboxTest } from '../sandbox/fixture.ts';
import { converged, MEMBERSHIPS, stateOf, tier, TIER, untilCounts } from '../sandbox/given.ts';

vi.setConfig({ maxConcurrency: 12 });
const test = sandboxTest();

const CONFIG_MAPS = `/api/v1/namespaces/${NAMESPACE}/configmaps`;
const ADMISSION = '/apis/admissionregistration.k8s.io/v1';

describe.concurrent('deleting a binding', () => {
  test.for(MEMBERSHIPS)('removes its own members only, by $membership', async ({ by }, { sandbox, azure, scene }) => {
    const { pool, binding, set } = await converged(sandbox, scene, { by, spec: { removal: { maxPerWindow: 1 } } });
    const stranger = azure.addVirtualMachine({ name: scene.name('stranger'), resourceGroup: scene.machineGroup });
    const otherCluster = { ip: stranger.ipv4, name: 'pb-00000000-stranger' };
    if (by === byIP) azure.setAddresses(pool, [...azure.addresses(pool), otherCluster]);
    else azure.attach(stranger, pool);
    azure.markForeign(pool, stranger);
    await untilCounts(sandbox, binding, { members: 3, foreign: 1 });

    await sandbox.unbind(binding);
    await sandbox.untilGone(binding);
    expect([azure.members(pool), set.modelPools()]).toEqual([[stranger.name], []]);
    expect(await sandbox.ledger(pool)).toBeUndefined();
  });

  test.for(MEMBERSHIPS)('for a new name leaves no gap, by $membership', async ({ by }, { sandbox, scene }) => {
    const { pool, binding, machines } = await converged(sandbox, scene, { by });
    const writes = scene.writes.length;
    await sandbox.unbind(binding);
    await sandbox.untilReason(binding, 'Applying');
    const renamed = await scene.bind('renamed', { nodeSelector: tier(scene, 'web'), backendPools: [by(pool)] });
    await sandbox.untilGone(binding);
    await sandbox.untilReady(renamed);
    expect(scene.writes).toHaveLength(writes);

    await sandbox.label(machines[0]!, { [TIER]: null });
    await sandbox.untilMembers(pool, machines.slice(1));
  });

  test('passes its members to the guards of a binding that stays', async ({ sandbox, azure, scene }) => {
    const { pool, binding, machines } = await converged(sandbox, scene);
    const heir = await scene.bind('heir', { nodeSelector: tier(scene, 'next'), backendPools: [byIP(pool)] });
    await sandbox.unbind(binding);
    await sandbox.untilGone(binding);
    await sandbox.untilReason(heir, 'RemovalHeld');
    expect(azure.members(pool)).toEqual(names(machines));
    const green = await scene.nodePool('green', { labels: { [TIER]: 'next' } });
    await sandbox.untilMembers(pool, green.machines);
  });

  test('makes way for a successor of the other kind', async ({ sandbox, azure, scene }) => {
    const { pool, binding, set, machines } = await converged(sandbox, scene, { by: byNIC });
    const successor = await scene.bind('younger', { backendPools: [byIP(pool)] });
    await sandbox.unbind(binding);
    await sandbox.untilGone(binding);
    await sandbox.untilReady(successor);
    expect([azure.addresses(pool).length, azure.members(pool), set.modelPools()]).toEqual([3, names(machines), []]);
  });

  test('is blocked by a 403, which names the way out', async ({ sandbox, azure, scene }) => {
    const { pool, binding } = await converged(sandbox, scene);
    const revoked = azure.inject({ match: { path: scene.prefix }, fault: 'forbidden' });
    await sandbox.unbind(binding);
    const { message } = await sandbox.untilReason(binding, 'Forbidden');
    expect(message).toMatch(/AuthorizationFailed.*deletionPolicy: Retain/s);
    // Past the wait for its orders to run out, it would be let go if a 403 counted as gone.
    await untilCounts(sandbox, binding, { removing: 3 });
    await scene.resyncs();
    expect((await sandbox.ready(binding)).reason).toBe('Forbidden');

    revoked.remove();
    await sandbox.untilGone(binding);
    expect(azure.members(pool)).toEqual([]);
  });

  test('waits for an addition that is still running, and undoes it', async ({ sandbox, azure, scene }) => {
    const pool = scene.pool();
    await scene.nodePool();
    const running = azure.inject({ match: { path: pool }, times: 1, fault: 'hold' });
    const binding = await scene.bind('web', { backendPools: [byIP(pool)] });
    await sandbox.until(`${binding} is adding`, () => running.hits > 0);
    await sandbox.unbind(binding);
    // This one is deleted later, so its end shows that the first has waited out its orders.
    const later = await scene.bind('later', { backendPools: [byIP(scene.pool({}, { name: 'later' }))] });
    await sandbox.untilReady(later);
    await sandbox.unbind(later);
    await sandbox.untilGone(later);
    expect((await sandbox.ready(binding)).status).toBe('False');

    running.release();
    await sandbox.untilGone(binding);
    expect(azure.members(pool)).toEqual([]);
  });

  test('ends when its load balancer is gone', async ({ sandbox, azure, scene }) => {
    const { pool, binding } = await converged(sandbox, scene, { by: byNIC });
    azure.deleteLoadBalancer(pool.split('/').slice(0, -2).join('/'));
    await sandbox.unbind(binding);
    await sandbox.untilGone(binding);
    expect(await sandbox.ledger(pool)).toBeUndefined();
  });

  test('ends when its pool never existed', async ({ sandbox, scene }) => {
    await scene.nodePool();
    const binding = await scene.bind('web', { backendPools: [byNIC(scene.loadBalancer().pool('missing'))] });
    await sandbox.untilReason(binding, 'PoolNotFound');
    await sandbox.unbind(binding);
    await sandbox.untilGone(binding);
    expect(scene.writes).toEqual([]);
  });

  test.for(MEMBERSHIPS)('with Retain leaves all in place, by $membership', async ({ by }, { sandbox, scene }) => {
    const { pool, binding } = await converged(sandbox, scene, { by, spec: { deletionPolicy: 'Retain' } });
    const spec = { nodeSelector: tier(scene, 'next'), backendPools: [by(pool)], removal: { minMembers: 0 } };
    await sandbox.untilReady(await scene.bind('neighbour', spec));
    const writes = scene.writes.length;
    await sandbox.unbind(binding);
    await sandbox.untilGone(binding);
    expect(JSON.stringify((await sandbox.ledger(pool))?.entries ?? {})).not.toContain(binding);
    await scene.resyncs();
    expect(scene.writes).toHaveLength(writes);
  });
});

describe.concurrent('bindings that share a pool', () => {
  test.for(MEMBERSHIPS)('combine, however they spell it, by $membership', async ({ by }, { sandbox, scene }) => {
    const { pool, machines } = await converged(sandbox, scene, { by });
    const green = await scene.nodePool('green', { capacity: 1 });
    const nodeSelector = { matchLabels: { 'example.com/second': scene.name('yes') } };
    await sandbox.label([machines[0]!, ...green.machines], nodeSelector.matchLabels);
    const second = await scene.bind('second', { nodeSelector, backendPools: [by(pool.toUpperCase())] });
    await sandbox.untilReady(second);
    expect(sandbox.azure.members(pool)).toEqual(names([...machines, ...green.machines]));
    await untilCounts(sandbox, second, { members: 2, foreign: 0 });
    expect(await scene.writesDuringResyncs()).toEqual([]);

    await sandbox.label(machines.slice(0, 2), { [TIER]: null });
    await sandbox.untilMembers(pool, [machines[0]!, machines[2]!, ...green.machines]);
  });

  test('obey the strictest guard', async ({ sandbox, scene }) => {
    const { pool, binding, machines } = await converged(sandbox, scene);
    const spec = { nodeSelector: tier(scene, 'next'), backendPools: [byIP(pool)], removal: { minMembers: 3 } };
    const strict = await scene.bind('strict', spec);
    await sandbox.untilReady(strict);
    await sandbox.label(machines[0]!, { [TIER]: null });
    await sandbox.untilReason(binding, 'RemovalHeld');
    await sandbox.edit(strict, { removal: { minMembers: 2 } });
    await sandbox.untilMembers(pool, machines.slice(1));
  });

  test.for([
    { field: 'membership', entry: (pool: string) => byNIC(pool) },
    { field: 'ipFamily', entry: (pool: string) => byIP(pool, { ipFamily: 'IPv6' }) },
  ])('conflict over $field, and the older carries on', async ({ field, entry }, { sandbox, azure, scene }) => {
    const { pool, binding, machines, scaleOut } = await converged(sandbox, scene);
    const newer = await scene.bind('younger', { backendPools: [entry(pool.toLowerCase())] });
    const { message } = await sandbox.untilReason(newer, 'BindingConflict');
    for (const word of [binding, field]) expect(message).toContain(word);
    expect(await stateOf(sandbox, newer)).toBe('Stalled');
    const all = [...machines, ...(await scaleOut(1))];
    await sandbox.untilMembers(pool, all);

    await sandbox.unbind(newer);
    await sandbox.untilGone(newer);
    expect([azure.members(pool), (await sandbox.ready(binding)).reason]).toEqual([names(all), 'Converged']);
  });

  test.for(['suspend', 'dryRun'])(
    'keep what one with %s has, and add none for it',
    async (field, { sandbox, scene }) => {
      const { pool, binding, machines, scaleOut } = await converged(sandbox, scene);
      await sandbox.edit(binding, { [field]: true });
      await sandbox.untilReason(binding, field === 'suspend' ? 'Suspended' : 'DryRun');
      await scaleOut(1);
      await sandbox.label(machines[0]!, { [TIER]: null });
      const green = await scene.nodePool('green');
      await sandbox.untilReady(
        await scene.bind('green', { nodeSelector: green.nodeSelector, backendPools: [byIP(pool)] }),
      );
      await scene.resyncs(1);
      expect(sandbox.azure.members(pool)).toEqual(names([...machines, ...green.machines]));
    },
  );
});

describe.concurrent('the ledger', () => {
  test('is written before Azure, or Azure is not written', async ({ sandbox, azure, scene }) => {
    const { cluster } = sandbox;
    const metadata = { name: scene.name('no-ledger') };
    const resourceRules = [{ apiGroups: [''], apiVersions: ['v1'], operations: ['*'], resources: ['configmaps'] }];
    const validations = [{ expression: `!request.name.contains('${scene.prefix}')`, message: 'closed for now' }];
    await cluster.request('POST', `${ADMISSION}/validatingadmissionpolicies`, {
      metadata,
      spec: { matchConstraints: { resourceRules }, validations },
    });
    const denial = { metadata, spec: { policyName: metadata.name, validationActions: ['Deny'] } };
    await cluster.request('POST', `${ADMISSION}/validatingadmissionpolicybindings`, denial);
    await sandbox.eventually(() =>
      expect(cluster.request('POST', `${CONFIG_MAPS}?dryRun=All`, { metadata })).rejects.toThrow('closed for now'),
    );

    const pool = scene.pool();
    const { machines } = await scene.nodePool();
    const binding = await scene.bind('web', { backendPools: [byIP(pool)] });
    expect((await sandbox.untilReason(binding, 'KubernetesWriteFailed')).message).toContain('closed for now');
    await scene.resyncs();
    expect(scene.writes).toEqual([]);

    await cluster.request('DELETE', `${ADMISSION}/validatingadmissionpolicybindings/${metadata.name}`);
    await sandbox.untilReady(binding);
    expect(azure.members(pool)).toEqual(names(machines));
    expect(Object.keys((await sandbox.ledger(pool))!.entries).toSorted()).toEqual(names(machines.map((m) => m.ipv4)));
  });

  test('is written again when it is deleted, and forgets a confirmed removal', async ({ sandbox, scene }) => {
    const { pool, binding, machines } = await converged(sandbox, scene);
    const entries = async () => Object.keys((await sandbox.ledger(pool))?.entries ?? {}).length;
    await sandbox.cluster.request('DELETE', `${CONFIG_MAPS}/${(await sandbox.ledger(pool))!.configMap}`);
    await sandbox.untilEqual(`the ledger of ${binding}`, entries, 3);
    await sandbox.deleteNode(machines[0]!);
    await sandbox.untilEqual(`the ledger of ${binding}`, entries, 2);
    expect(sandbox.azure.members(pool)).toEqual(names(machines.slice(1)));
  });
});

test('a restart goes by the ledgers, and removes no more for one that is lost', async ({ sandbox, azure, scene }) => {
  const bound = async (name: string, by: typeof byIP) => {
    const pool = scene.pool({}, { name });
    const nodes = await scene.nodePool(name, { labels: { [TIER]: name } });
    const binding = await scene.bind(name, { nodeSelector: tier(scene, name), backendPools: [by(pool)] });
    await sandbox.untilReady(binding);
    return { ...nodes, pool, binding, ledger: `${CONFIG_MAPS}/${(await sandbox.ledger(pool))!.configMap}` };
  };
  const [kept, emptied, lostNIC, lostIP, corrupt] = await Promise.all([
    bound('kept', byNIC),
    bound('emptied', byNIC),
    bound('lost-nic', byNIC),
    bound('lost-ip', byIP),
    bound('corrupt', byIP),
  ]);
  await sandbox.operator.stop();
  for (const { machines } of [kept, lostNIC, lostIP, corrupt]) await sandbox.label(machines[0]!, { [TIER]: null });
  for (const { ledger } of [lostNIC, lostIP]) await sandbox.cluster.request('DELETE', ledger);
  await sandbox.cluster.request('PATCH', corrupt.ledger, { binaryData: { 'ledger.json.gz': btoa('not gzip') } });
  emptied.set.scaleIn(emptied.machines);
  await sandbox.deleteNode(emptied.machines);
  await sandbox.unbind(emptied.binding);
  await sandbox.startOperator();

  await sandbox.untilMembers(kept.pool, kept.machines.slice(1));
  // An address says by its name that it is ours. A NIC cannot.
  await sandbox.untilMembers(lostIP.pool, lostIP.machines.slice(1));
  const { message } = await sandbox.untilReason(corrupt.binding, 'LedgerUnreadable');
  expect(message).toContain(`delete configmap ${corrupt.ledger.split('/').at(-1)}`);
  await sandbox.label(lostNIC.machines[1]!, { [EXCLUDE]: 'true' });
  await sandbox.untilMembers(lostNIC.pool, [lostNIC.machines[0]!, lostNIC.machines[2]!]);
  expect(azure.members(corrupt.pool)).toEqual(names(corrupt.machines));

  await sandbox.cluster.request('DELETE', corrupt.ledger);
  await sandbox.untilMembers(corrupt.pool, corrupt.machines.slice(1));
  await sandbox.untilGone(emptied.binding);
  expect(emptied.set.modelPools()).toEqual([]);
});

import { describe, expect, test } from 'vitest';
import { API, FAR, setID, TYPO, vmID, WEB } from './simulation/azure.ts';
import { CLUSTER_ID, EXCLUDE } from './simulation/cluster.ts';
import { BLUE, bound, GREEN, ordered, refuseAdditions, takeOutByHand, writesDuring } from './simulation/scenes.ts';

const KINDS = ['IP', 'NIC', 'Outbound'] as const;

describe('whose a member is', () => {
  test("an address is ours by this cluster's name, and by no other", async () => {
    const sim = await bound('IP');
    sim.oracle.pool(WEB).ours.set('10.9.0.1', undefined);
    sim.azure.drift(WEB, '10.9.0.1', { name: `pb-${CLUSTER_ID}-10-9-0-1` });
    sim.azure.drift(WEB, '10.9.0.2', { name: 'pb-another1-10-9-0-2' });
    sim.azure.drift(WEB, sim.memberOf('green1'), { name: 'by-hand' });
    await sim.run(61);
    expect(sim.members()).toEqual(['10.9.0.2', ...BLUE, 'green1']);
  });

  test('machines and models that were added by hand outlive the binding', async () => {
    const sim = await bound('NIC');
    const foreign = [vmID('theirs'), setID('green'), sim.memberOf('green1')];
    sim.azure.machines.add(vmID('theirs'));
    for (const member of foreign) sim.azure.drift(WEB, member, { name: '' });
    await sim.run(61);
    sim.cluster.delete('web');
    await sim.run(15);
    expect([[...sim.azure.pools.get(WEB)!.keys()], sim.cluster.bindings]).toEqual([foreign, []]);
  });

  test('only urgent removals are ordered while the ledger cannot be stored', async () => {
    const sim = await bound('IP');
    sim.ledgersWritable = false;
    sim.addNode('late', 'blue');
    sim.cluster.label('blue1', EXCLUDE, 'true');
    sim.cluster.label('blue2', 'group', 'none');
    await sim.run(30);
    expect(sim.members()).toEqual(['blue2', 'blue3']);
    sim.ledgersWritable = true;
    await sim.run(9);
    expect(sim.members()).toEqual(['blue3', 'late']);
  });

  test('an addition that lands after it was withdrawn is taken out again', async () => {
    const sim = await bound('NIC');
    sim.fleet.slow = () => true;
    sim.addNode('late', 'blue');
    await sim.run(5);
    sim.cluster.label('late', 'group', 'none');
    await sim.run(120);
    sim.fleet.heal();
    await sim.run(15);
    expect(sim.members()).toEqual(BLUE);
  });
});

describe('a shared pool', () => {
  test.for(['suspend', 'dryRun'])(
    'keeps the members of a binding with %s, and gets no new ones from it',
    async (field) => {
      const sim = await bound('IP', { groups: ['blue', 'green'] });
      sim.cluster.apply('twin');
      await sim.run(1);
      sim.cluster.apply('twin', { [field]: true });
      sim.cluster.apply('web', { groups: ['green'] });
      sim.addNode('late', 'blue');
      await sim.run(900);
      expect(sim.members()).toEqual([...BLUE, ...GREEN]);
    },
  );

  test.for(KINDS)('has no gap in its %s members when a binding is renamed', async (kind) => {
    const sim = await bound(kind);
    const mark = sim.journal.length;
    sim.cluster.delete('web');
    await sim.run(8);
    sim.cluster.apply('renamed');
    await sim.run(30);
    expect([sim.cluster.binding('web'), sim.state('renamed')]).toEqual([undefined, 'Ready Converged']);
    expect(sim.journal.slice(mark).filter((entry) => entry.kind === 'write')).toEqual([]);
  });

  test("lets a deleted binding's members go only under the guards of the one that stays", async () => {
    const sim = await bound('IP');
    sim.cluster.apply('twin', { groups: ['typo'] });
    sim.cluster.delete('web');
    await sim.run(120);
    expect([sim.members(), sim.state('twin')]).toEqual([BLUE, 'Stalled RemovalHeld']);
    expect(sim.cluster.binding('web')).toBeUndefined();
  });
});

describe('a dropped pool', () => {
  test.for(KINDS)('loses no %s member to a mistyped id, and is emptied once that is corrected', async (kind) => {
    const sim = await bound(kind);
    sim.cluster.apply('web', { pools: [TYPO] });
    await sim.run(1800);
    expect([sim.members(), sim.state()]).toEqual([BLUE, 'Stalled PoolNotFound']);
    sim.cluster.apply('web', { pools: [API] });
    await sim.run(15);
    expect([sim.members(), sim.members(API), sim.state()]).toEqual([[], BLUE, 'Ready Converged']);
  });

  test('is taken up again without a write when the mistyped id is reverted', async () => {
    const sim = await bound('NIC');
    for (const pool of [WEB.replace('edge', 'egde'), WEB]) {
      sim.cluster.apply('web', { pools: [pool] });
      expect(await writesDuring(sim, 120)).toEqual([]);
    }
    expect(sim.state()).toBe('Ready Converged');
  });

  test('keeps its members under Retain', async () => {
    const sim = await bound('IP', { deletionPolicy: 'Retain' });
    sim.cluster.apply('web', { pools: [API] });
    await sim.run(120);
    expect([sim.members(), sim.members(API), sim.state()]).toEqual([BLUE, BLUE, 'Ready Converged']);
  });

  test('keeps its members when the selector is mistyped in the same change', async () => {
    const sim = await bound('IP');
    sim.cluster.apply('web', { pools: [API], groups: ['typo'] });
    await sim.run(120);
    expect([sim.members(), sim.state()]).toEqual([BLUE, 'Stalled RemovalHeld']);
  });

  test('keeps its members while one addition to the new pool is open', async () => {
    const sim = await bound('NIC');
    refuseAdditions(sim, 'blue3');
    sim.cluster.apply('web', { pools: [API] });
    await sim.run(900);
    expect([sim.members(), sim.members(API)]).toEqual([BLUE, ['blue1', 'blue2']]);
  });

  test.for(['NIC', 'Outbound'] as const)('hands each %s member to another load balancer in one write', async (kind) => {
    const sim = await bound(kind, { maxPerWindow: 1 });
    sim.cluster.apply('web', { pools: [FAR] });
    while (await sim.step()) expect([...sim.members(), ...sim.members(FAR)].sort()).toEqual(BLUE);
    await sim.run(15);
    expect([sim.members(FAR), sim.state()]).toEqual([['blue1'], 'Reconciling RemovalPaced']);
    await sim.run(660);
    expect([sim.members(FAR), sim.state()]).toEqual([BLUE, 'Ready Converged']);
  });

  test('moves a model to another load balancer, though an instance that is NotReady cannot follow', async () => {
    const sim = await bound('NIC');
    sim.addNode('blue4', 'blue', { set: 'blue', ready: false });
    await sim.run(61);
    sim.cluster.apply('web', { pools: [FAR] });
    await sim.run(661);
    expect([sim.members(), sim.members(FAR), sim.state()]).toEqual([[], BLUE, 'Ready Converged']);
  });

  test.for(KINDS)('says that a person must act when the new %s pool has too few members', async (kind) => {
    const sim = await bound(kind);
    sim.cluster.apply('web', { pools: [API], minMembers: 4 });
    await sim.run(900);
    expect([sim.members(), sim.state()]).toEqual([BLUE, 'Stalled RemovalHeld']);
  });

  test('still loses a Node that is excluded or deleted while it waits', async () => {
    const sim = await bound('IP');
    sim.cluster.apply('web', { pools: [TYPO] });
    await sim.run(5);
    sim.cluster.label('blue1', EXCLUDE, 'true');
    sim.cluster.unregister('blue2');
    await sim.run(5);
    expect(sim.members()).toEqual(['blue3']);
  });
});

describe('deletion', () => {
  test.for([false, true])('waits out the lifetime of its orders (ledger lost: %s)', async (losingLedgers) => {
    const sim = await bound(losingLedgers ? 'IP' : 'NIC');
    sim.restart({ losingLedgers });
    sim.cluster.delete('web');
    await sim.run(9);
    expect([sim.members(), ordered(sim)]).toEqual([BLUE, []]);
    await sim.run(2);
    expect([sim.azure.pools.get(WEB)!.size, sim.cluster.bindings, sim.ledgers.size]).toEqual([0, [], 0]);
  });

  test('waits for an addition that Azure is still carrying out', async () => {
    const sim = await bound('NIC');
    sim.fleet.slow = ({ changes }) => changes[0]!.action === 'add';
    sim.addNode('late', 'blue');
    await sim.run(1);
    sim.fleet.crash(false);
    sim.cluster.delete('web');
    await sim.run(300);
    expect(sim.cluster.bindings).toHaveLength(1);
    sim.fleet.heal();
    await sim.run(15);
    expect([sim.members(), sim.cluster.bindings]).toEqual([[], []]);
  });

  test('takes a missing pool as emptied, and a 403 never', async () => {
    const sim = await bound('IP');
    sim.fleet.readFailure = () => 'forbidden';
    sim.cluster.delete('web');
    await sim.run(900);
    expect(sim.state()).toBe('Stalled Forbidden');
    expect(sim.message()).toContain('deletionPolicy: Retain');
    for (const name of BLUE) takeOutByHand(sim, name);
    sim.azure.pools.delete(WEB);
    sim.fleet.heal();
    await sim.run(61);
    expect(sim.cluster.bindings).toEqual([]);
  });

  test.for(KINDS)('with Retain leaves %s members, which another binding then leaves alone', async (kind) => {
    const sim = await bound(kind, { deletionPolicy: 'Retain' });
    sim.cluster.apply('twin', { groups: ['green'] });
    sim.cluster.delete('web');
    await sim.run(900);
    expect([sim.members(), sim.cluster.binding('web')]).toEqual([[...BLUE, ...GREEN], undefined]);
  });

  test('ends at once when its pool never existed', async () => {
    const sim = await bound('NIC', { pools: [TYPO] });
    sim.cluster.delete('web');
    expect([await writesDuring(sim, 2), sim.cluster.bindings]).toEqual([[], []]);
  });

  test('changes nothing in Azure during an uninstall', async () => {
    const sim = await bound('IP');
    sim.cluster.set({ uninstalling: true });
    sim.cluster.delete('web');
    await sim.run(60);
    expect([sim.members(), sim.cluster.bindings]).toEqual([BLUE, []]);
  });

  test('waits while the binding is suspended', async () => {
    const sim = await bound('IP');
    sim.cluster.apply('web', { suspend: true });
    sim.cluster.delete('web');
    await sim.run(900);
    expect([sim.members(), sim.state()]).toEqual([BLUE, 'Ready Suspended']);
  });
});

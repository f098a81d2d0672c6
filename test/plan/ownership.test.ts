import { describe, expect, test } from 'vitest';
import { API, FAR, setID, TYPO, vmID, WEB } from './model/azure.ts';
import { CLUSTER_ID, EXCLUDE } from './model/cluster.ts';
import { BLUE, bound, GREEN, ordered, refuseAdditions, takeOutByHand } from './model/scenes.ts';

const KINDS = ['IP', 'NIC', 'Outbound'] as const;

describe('whose a member is', () => {
  test("an address is ours by this cluster's name, and by no other", () => {
    const model = bound('IP');
    model.oracle.pool(WEB).ours.set('10.9.0.1', undefined);
    model.azure.drift(WEB, '10.9.0.1', { name: `pb-${CLUSTER_ID}-10-9-0-1` });
    model.azure.drift(WEB, '10.9.0.2', { name: 'pb-another1-10-9-0-2' });
    model.azure.drift(WEB, model.memberOf('green1'), { name: 'by-hand' });
    model.run(61);
    expect(model.members()).toEqual(['10.9.0.2', ...BLUE, 'green1']);
  });

  test('machines and models that were added by hand outlive the binding', () => {
    const model = bound('NIC');
    const foreign = [vmID('theirs'), setID('green'), model.memberOf('green1')];
    model.azure.machines.add(vmID('theirs'));
    for (const member of foreign) model.azure.drift(WEB, member, { name: '' });
    model.run(61);
    model.cluster.delete('web');
    model.run(15);
    expect([[...model.azure.pools.get(WEB)!.keys()], model.cluster.bindings]).toEqual([foreign, []]);
  });

  test('only urgent removals are ordered while the ledger cannot be stored', () => {
    const model = bound('IP');
    model.ledgersWritable = false;
    model.addNode('late', 'blue');
    model.cluster.label('blue1', EXCLUDE, 'true');
    model.cluster.label('blue2', 'group', 'none');
    model.run(30);
    expect(model.members()).toEqual(['blue2', 'blue3']);
    model.ledgersWritable = true;
    model.run(2);
    expect(model.members()).toEqual(['blue3', 'late']);
  });

  test('an addition that lands after it was withdrawn is taken out again', () => {
    const model = bound('NIC');
    model.fleet.slow = () => true;
    model.addNode('late', 'blue');
    model.run(5);
    model.cluster.label('late', 'group', 'none');
    model.run(120);
    model.fleet.heal();
    model.run(15);
    expect(model.members()).toEqual(BLUE);
  });
});

describe('a shared pool', () => {
  test.for(['suspend', 'dryRun'])('keeps the members of a binding with %s, and gets no new ones from it', (field) => {
    const model = bound('IP', { groups: ['blue', 'green'] });
    model.cluster.apply('twin');
    model.run(1);
    model.cluster.apply('twin', { [field]: true });
    model.cluster.apply('web', { groups: ['green'] });
    model.addNode('late', 'blue');
    model.run(900);
    expect(model.members()).toEqual([...BLUE, ...GREEN]);
  });

  test.for(KINDS)('has no gap in its %s members when a binding is renamed', (kind) => {
    const model = bound(kind);
    const mark = model.journal.length;
    model.cluster.delete('web');
    model.run(8);
    model.cluster.apply('renamed');
    model.run(30);
    expect([model.cluster.binding('web'), model.state('renamed')]).toEqual([undefined, 'Ready Converged']);
    expect(model.journal.slice(mark).filter((entry) => entry.kind === 'write')).toEqual([]);
  });

  test("lets a deleted binding's members go only under the guards of the one that stays", () => {
    const model = bound('IP');
    model.cluster.apply('twin', { groups: ['typo'] });
    model.cluster.delete('web');
    model.run(120);
    expect([model.members(), model.state('twin')]).toEqual([BLUE, 'Stalled RemovalHeld']);
    expect(model.cluster.binding('web')).toBeUndefined();
  });
});

describe('a dropped pool', () => {
  test.for(KINDS)('loses no %s member to a mistyped id, and is emptied once that is corrected', (kind) => {
    const model = bound(kind);
    model.cluster.apply('web', { pools: [TYPO] });
    model.run(1800);
    expect([model.members(), model.state()]).toEqual([BLUE, 'Stalled PoolNotFound']);
    model.cluster.apply('web', { pools: [API] });
    model.run(15);
    expect([model.members(), model.members(API), model.state()]).toEqual([[], BLUE, 'Ready Converged']);
  });

  test('keeps its members while one addition to the new pool is open', () => {
    const model = bound('NIC');
    refuseAdditions(model, 'blue3');
    model.cluster.apply('web', { pools: [API] });
    model.run(900);
    expect([model.members(), model.members(API)]).toEqual([BLUE, ['blue1', 'blue2']]);
  });

  test.for(['NIC', 'Outbound'] as const)('hands each %s member to another load balancer in one write', (kind) => {
    const model = bound(kind, { maxPerWindow: 1 });
    model.cluster.apply('web', { pools: [FAR] });
    while (model.step()) expect([...model.members(), ...model.members(FAR)].sort()).toEqual(BLUE);
    model.run(15);
    expect([model.members(FAR), model.state()]).toEqual([BLUE, 'Ready Converged']);
  });

  test.for(KINDS)('says that a person must act when the new %s pool has too few members', (kind) => {
    const model = bound(kind);
    model.cluster.apply('web', { pools: [API], minMembers: 4 });
    model.run(900);
    expect([model.members(), model.state()]).toEqual([BLUE, 'Stalled RemovalHeld']);
  });

  test('still loses a Node that is excluded or deleted while it waits', () => {
    const model = bound('IP');
    model.cluster.apply('web', { pools: [TYPO] });
    model.run(5);
    model.cluster.label('blue1', EXCLUDE, 'true');
    model.cluster.unregister('blue2');
    model.run(5);
    expect(model.members()).toEqual(['blue3']);
  });
});

describe('deletion', () => {
  test.for([false, true])('waits out the lifetime of its orders (ledger lost: %s)', (losingLedgers) => {
    const model = bound('NIC');
    model.restart({ losingLedgers });
    model.cluster.delete('web');
    model.run(9);
    expect([model.members(), ordered(model)]).toEqual([BLUE, []]);
    model.run(2);
    expect([model.azure.pools.get(WEB)!.size, model.cluster.bindings, model.ledgers.size]).toEqual([0, [], 0]);
  });

  test('waits for an addition that Azure is still carrying out', () => {
    const model = bound('NIC');
    model.fleet.slow = ({ changes }) => changes[0]!.action === 'add';
    model.addNode('late', 'blue');
    model.run(1);
    model.fleet.crash(false);
    model.cluster.delete('web');
    model.run(300);
    expect(model.cluster.bindings).toHaveLength(1);
    model.fleet.heal();
    model.run(15);
    expect([model.members(), model.cluster.bindings]).toEqual([[], []]);
  });

  test('takes a missing pool as emptied, and a 403 never', () => {
    const model = bound('IP');
    model.fleet.readFailure = () => 'forbidden';
    model.cluster.delete('web');
    model.run(900);
    expect(model.state()).toBe('Stalled Forbidden');
    for (const name of BLUE) takeOutByHand(model, name);
    model.azure.pools.delete(WEB);
    model.fleet.heal();
    model.run(61);
    expect(model.cluster.bindings).toEqual([]);
  });

  test.for(KINDS)('with Retain leaves %s members, which another binding then leaves alone', (kind) => {
    const model = bound(kind, { deletionPolicy: 'Retain' });
    model.cluster.apply('twin', { groups: ['green'] });
    model.cluster.delete('web');
    model.run(900);
    expect([model.members(), model.cluster.binding('web')]).toEqual([[...BLUE, ...GREEN], undefined]);
  });

  test('changes nothing in Azure during an uninstall', () => {
    const model = bound('IP');
    model.cluster.set({ uninstalling: true });
    model.cluster.delete('web');
    model.run(60);
    expect([model.members(), model.cluster.bindings]).toEqual([BLUE, []]);
  });

  test('waits while the binding is suspended', () => {
    const model = bound('IP');
    model.cluster.apply('web', { suspend: true });
    model.cluster.delete('web');
    model.run(900);
    expect([model.members(), model.state()]).toEqual([BLUE, 'Ready Suspended']);
  });
});

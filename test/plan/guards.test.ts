import { describe, expect, test } from 'vitest';
import { setID, WEB } from './model/azure.ts';
import { EXCLUDE, OUT_OF_SERVICE, SCALE_DOWN } from './model/cluster.ts';
import { BLUE, bound, GREEN, ordered, refuseAdditions, takeOutByHand, unbound } from './model/scenes.ts';

const KINDS = ['IP', 'NIC', 'Outbound'] as const;
const BOTH = { groups: ['blue', 'green'] };

describe('minMembers', () => {
  test.for(KINDS)('a selector that matches nothing removes no %s member until it is lowered', (kind) => {
    const model = bound(kind);
    model.cluster.apply('web', { groups: ['typo'] });
    model.run(1800);
    expect([model.members(), model.state()]).toEqual([BLUE, 'Stalled RemovalHeld']);
    expect(model.azure.carries(WEB, setID('blue'))).toBe(kind !== 'IP');
    model.cluster.apply('web', { minMembers: 0 });
    model.run(1);
    expect([model.azure.pools.get(WEB)!.size, model.state()]).toEqual([0, 'Ready Converged']);
  });

  test('holds all of a deselection that would go below it, and foreign members do not count', () => {
    const model = bound('IP', { ...BOTH, minMembers: 3 });
    model.azure.drift(WEB, '10.9.0.1', { name: 'theirs' });
    model.cluster.apply('web', { groups: ['green'] });
    model.run(120);
    expect(model.status().pools).toMatchObject([{ members: 2, held: 3, foreign: 1 }]);
  });

  test.for(['IP', 'NIC'] as const)('keeps the last %s members under eviction, until others arrive', (kind) => {
    const model = bound(kind, { minMembers: 2 });
    for (const name of BLUE) model.cluster.patch(name, { taints: [SCALE_DOWN] });
    model.run(120);
    expect(model.members()).toHaveLength(2);
    for (const name of ['late1', 'late2']) model.addNode(name, 'blue');
    model.run(1);
    expect(model.members()).toEqual(['late1', 'late2']);
  });

  test('does not keep a Node that is excluded, out of service or deleted', () => {
    const model = bound('IP', { minMembers: 3, maxPerWindow: 1 });
    model.cluster.label('blue1', EXCLUDE, '');
    model.cluster.patch('blue2', { taints: [OUT_OF_SERVICE] });
    model.cluster.unregister('blue3');
    model.run(1);
    expect(model.members()).toEqual([]);
  });

  test('is judged by a new read, not by that of the last resync', () => {
    const model = bound('NIC', { minMembers: 2 });
    takeOutByHand(model, 'blue1');
    refuseAdditions(model, 'blue1');
    model.cluster.label('blue3', 'group', 'none');
    model.run(30);
    expect(model.members()).toEqual(['blue2', 'blue3']);
  });

  test('stops a write of addresses when a member that it counted on has gone since the order', () => {
    const model = bound('IP', { minMembers: 2 });
    model.cluster.label('blue3', 'group', 'none');
    while (ordered(model).length === 0 && model.step());
    expect(ordered(model)).toEqual(['remove blue3']);
    takeOutByHand(model, 'blue1');
    refuseAdditions(model, 'blue1');
    model.run(30);
    expect(model.members()).toEqual(['blue2', 'blue3']);
  });

  test('does not count a member whose withdrawn removal may still land', () => {
    const model = bound('NIC');
    model.addNode('first', 'a');
    model.addNode('second', 'b');
    model.cluster.apply('web', { groups: ['a', 'b'] });
    model.run(5);
    model.fleet.slow = ({ changes }) => changes[0]!.member === model.memberOf('first');
    model.cluster.apply('web', { groups: ['b'] });
    model.run(5);
    model.cluster.apply('web', { groups: ['a'] });
    model.run(120);
    expect(model.members()).toEqual(['first', 'second']);
    model.fleet.heal();
    model.run(15);
    expect([model.members(), model.state()]).toEqual([['first'], 'Ready Converged']);
  });

  test.for(['deselected', 'evicted'])(
    'does not let an evicted member go on the strength of one whose removal may still land (%s)',
    (fate) => {
      const model = unbound('NIC');
      for (const name of ['doubted', 'sound']) model.addNode(name, 'lone');
      model.cluster.apply('web', { groups: ['lone'] });
      model.run(5);
      model.fleet.slow = ({ changes }) => changes[0]!.member === model.memberOf('doubted');
      model.cluster.label('doubted', 'group', 'none');
      model.run(5);
      model.cluster.label('doubted', 'group', 'lone');
      model.cluster.patch('sound', { taints: [SCALE_DOWN] });
      model.run(5);
      if (fate === 'evicted') model.cluster.patch('doubted', { taints: [SCALE_DOWN] });
      else model.cluster.label('doubted', 'group', 'none');
      model.run(5);
      model.fleet.heal();
      model.run(15);
      expect(model.members()).toEqual(['sound']);
    },
  );
});

describe('additions first', () => {
  test.for(KINDS)('a new selector adds its %s members before the old ones go', (kind) => {
    const model = bound(kind, { minMembers: 0 });
    model.fleet.slow = ({ changes }) => changes.some(({ action }) => action === 'add');
    model.cluster.apply('web', { groups: ['green'] });
    model.run(300);
    expect(model.members()).toEqual(BLUE);
    model.fleet.heal();
    model.run(1);
    expect(model.members()).toEqual(GREEN);
  });

  test('waits ten minutes for one that fails, if another has succeeded', () => {
    const model = bound('NIC');
    refuseAdditions(model, 'green2');
    model.cluster.apply('web', { groups: ['green'] });
    model.run(598);
    expect(model.members()).toEqual([...BLUE, 'green1']);
    model.run(4);
    expect(model.members()).toEqual(['green1']);
  });

  test('stays held while all of them fail, also under a new leader', () => {
    const model = bound('NIC', { minMembers: 0 });
    refuseAdditions(model, ...GREEN);
    model.cluster.apply('web', { groups: ['green'] });
    model.run(900);
    model.restart();
    model.run(1800);
    expect([model.members(), model.state()]).toEqual([BLUE, 'Stalled RemovalHeld']);
    model.fleet.heal();
    model.run(61);
    expect([model.members(), model.state()]).toEqual([GREEN, 'Ready Converged']);
  });

  test.for([
    ['until it has joined', 200, ['blue2', 'blue3', 'late']],
    ['for ten minutes at most', undefined, ['blue2', 'blue3']],
  ] as const)('waits for a Node that is about to be Ready, %s', ([, readyAfter, members]) => {
    const model = bound('IP');
    model.addNode('late', 'blue', { ready: false });
    model.cluster.label('blue1', 'group', 'none');
    model.run(readyAfter ?? 598);
    expect(model.members()).toEqual(BLUE);
    if (readyAfter) model.cluster.patch('late', { readySince: model.now });
    model.run(4);
    expect(model.members()).toEqual(members);
  });

  test('does not wait for additions that arose later', () => {
    const model = bound('IP');
    model.addNode('early', 'blue', { ready: false });
    model.cluster.label('blue1', 'group', 'none');
    model.run(30);
    model.addNode('later', 'blue', { ready: false });
    model.cluster.patch('early', { readySince: model.now });
    model.run(1);
    expect(model.members()).toEqual(['blue2', 'blue3', 'early']);
  });
});

describe('maxPerWindow', () => {
  test.for([
    ['IP', 2, [3, 1, 0]],
    ['NIC', 2, [3, 1, 0]],
    ['Outbound', 2, [3, 1, 0]],
    ['IP', '50%', [2, 1, 0]],
  ] as const)('lets %s members go by %s a window, whoever leads', ([kind, maxPerWindow, sizes]) => {
    const model = bound(kind, { ...BOTH, maxPerWindow, minMembers: 0 });
    model.cluster.apply('web', { groups: ['typo'] });
    model.run(2);
    expect(model.state()).toBe('Reconciling RemovalPaced');
    for (const size of sizes) {
      expect(model.members()).toHaveLength(size);
      model.restart();
      model.run(296);
      expect(model.members()).toHaveLength(size);
      model.run(4);
    }
    expect(model.state()).toBe('Ready Converged');
  });

  test('counts removals that come one by one, but not urgent ones', () => {
    const model = bound('IP', { ...BOTH, maxPerWindow: 2 });
    model.cluster.label('green1', EXCLUDE, 'true');
    for (const name of BLUE) {
      model.cluster.label(name, 'group', 'none');
      model.run(20);
    }
    expect(model.members()).toEqual(['blue3', 'green2']);
  });

  test('of a shared pool is the strictest that any binding sets', () => {
    const model = bound('IP', { maxPerWindow: 3 });
    model.cluster.apply('twin', { groups: ['green'], maxPerWindow: 1 });
    model.cluster.apply('web', { groups: ['green'] });
    model.run(5);
    expect(model.members()).toHaveLength(4);
  });
});

describe('draining', () => {
  test('an address is Down for drainSeconds before it goes, whoever leads', () => {
    const model = bound('IP', { drainSeconds: 100 });
    model.cluster.label('blue1', EXCLUDE, 'true');
    model.run(50);
    model.restart();
    model.run(49);
    expect(model.members()).toEqual(['blue1 (down)', 'blue2', 'blue3']);
    model.run(2);
    expect(model.members()).toEqual(['blue2', 'blue3']);
  });

  test('the time starts when the address is Down, not when that was ordered', () => {
    const model = bound('IP', { drainSeconds: 30 });
    model.fleet.slow = () => true;
    model.cluster.label('blue1', 'group', 'none');
    model.run(100);
    model.fleet.heal();
    model.run(29);
    expect(model.members()).toContain('blue1 (down)');
  });

  test('the address of a deleted Node goes at once', () => {
    const model = bound('IP', { drainSeconds: 100 });
    model.cluster.unregister('blue1');
    model.run(1);
    expect(model.members()).toEqual(['blue2', 'blue3']);
  });

  test('an address that is wanted again is set back, but only where we set it down', () => {
    const model = bound('IP', { drainSeconds: 100 });
    model.azure.drift(WEB, model.memberOf('blue2'), { name: 'by-hand', downAt: model.now });
    model.cluster.label('blue1', EXCLUDE, 'true');
    model.run(50);
    model.cluster.label('blue1', EXCLUDE, 'false');
    model.run(200);
    expect(model.members()).toEqual(['blue1', 'blue2 (down)', 'blue3']);
  });
});

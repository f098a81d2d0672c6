import { describe, expect, test } from 'vitest';
import { setID, WEB } from './model/azure.ts';
import { EXCLUDE } from './model/cluster.ts';
import type { Model } from './model/model.ts';
import { BLUE, bound, takeOutByHand } from './model/scenes.ts';

const modelHoldsPool = ({ azure }: Model): boolean => azure.carries(WEB, setID('blue'));

describe('minReadySeconds', () => {
  test('counts from when the Node last became Ready', () => {
    const model = bound('IP', { minReadySeconds: 45 });
    model.addNode('late', 'blue');
    model.run(30);
    model.cluster.patch('late', { readySince: undefined });
    model.run(5);
    model.cluster.patch('late', { readySince: model.now });
    model.run(44);
    expect([model.members(), model.state()]).toEqual([BLUE, 'Ready Converged']);
    model.run(2);
    expect(model.members()).toEqual([...BLUE, 'late']);
  });

  test('takes no member out that was NotReady for a while', () => {
    const model = bound('IP', { minReadySeconds: 45 });
    model.cluster.patch('blue1', { readySince: undefined, cordoned: true });
    model.run(1800);
    model.cluster.patch('blue1', { readySince: model.now });
    model.run(10);
    expect(model.members()).toEqual(BLUE);
  });

  test('keeps the pool out of the model, where a new instance would be born with it', () => {
    const model = bound('NIC', { minReadySeconds: 45 });
    expect([model.members(), modelHoldsPool(model)]).toEqual([BLUE, false]);
  });
});

describe('late labels', () => {
  test('cost a set its model only after two minutes, whoever leads', () => {
    const model = bound('NIC');
    model.addNode('late', undefined, { set: 'blue' });
    model.run(60);
    model.restart();
    model.run(59);
    expect([model.members(), modelHoldsPool(model)]).toEqual([[...BLUE, 'late'], true]);
    model.run(2);
    expect([model.members(), modelHoldsPool(model)]).toEqual([BLUE, false]);
  });

  test.for(['NIC', 'Outbound'] as const)('cause no %s write if they come in time', (kind) => {
    const model = bound(kind);
    const mark = model.journal.length;
    model.addNode('late', undefined, { set: 'blue' });
    model.run(110);
    model.cluster.label('late', 'group', 'blue');
    model.run(600);
    expect(model.journal.slice(mark).filter((entry) => entry.kind === 'write')).toEqual([]);
    expect(model.status().membersSummary).toBe('4/4');
  });

  test('are no excuse for a new Node that was selected and lost its label', () => {
    const model = bound('NIC');
    model.addNode('late', 'blue', { set: 'blue' });
    model.run(5);
    model.cluster.label('late', 'group', undefined);
    model.run(5);
    expect([model.members(), modelHoldsPool(model)]).toEqual([BLUE, false]);
  });

  test('that never come refuse an Outbound set, which is still repaired', () => {
    const model = bound('Outbound');
    model.addNode('late', undefined, { set: 'blue' });
    model.run(300);
    expect(model.state()).toBe('Stalled PartialScaleSet');
    for (const id of [setID('blue'), ...model.azure.instancesOf(setID('blue'))]) model.azure.drift(WEB, id, undefined);
    model.run(61);
    expect([model.members(), modelHoldsPool(model)]).toEqual([[...BLUE, 'late'], true]);
  });
});

describe('contention', () => {
  /** Each revert comes just after a resync, and is found by the next. */
  function revert(model: Model, times: number, undo = (): void => takeOutByHand(model, 'blue1')): void {
    for (let n = 0; n < times; n++) {
      undo();
      model.run(60);
    }
  }

  test.for(['IP', 'NIC'] as const)('the third revert of a %s member backs off for ten minutes', (kind) => {
    const model = bound(kind);
    revert(model, 2);
    expect(model.members()).toEqual(BLUE);
    revert(model, 1);
    expect(model.state()).toBe('Reconciling Contended');
    model.addNode('late', 'blue');
    model.restart();
    model.run(595);
    expect(model.members()).toEqual(['blue2', 'blue3', 'late']);
    model.run(6);
    expect([model.members(), model.state()]).toEqual([[...BLUE, 'late'], 'Ready Converged']);
  });

  test('an Outbound addition backs off for one resync only', () => {
    const model = bound('Outbound');
    revert(model, 3);
    expect([model.members(), model.state()]).toEqual([['blue2', 'blue3'], 'Reconciling Contended']);
    model.run(60);
    expect(model.members()).toEqual(BLUE);
  });

  test('reverts that are further apart are each repaired at once', () => {
    const model = bound('IP');
    for (let n = 0; n < 5; n++) {
      revert(model, 1);
      expect(model.members()).toEqual(BLUE);
      model.run(300);
    }
  });

  test('a removal that keeps being undone backs off too', () => {
    const model = bound('IP');
    model.cluster.label('blue1', EXCLUDE, 'true');
    model.run(1);
    revert(model, 3, () => model.azure.drift(WEB, model.memberOf('blue1'), { name: 'rival' }));
    expect([model.members(), model.state()]).toEqual([BLUE, 'Reconciling Contended']);
    model.run(600);
    expect(model.members()).toEqual(['blue2', 'blue3']);
  });

  test('a Node that comes and goes by its own label is not contended', () => {
    const model = bound('IP');
    for (const value of ['true', 'false', 'true', 'false', 'true', 'false', 'true', 'false']) {
      model.cluster.label('blue1', EXCLUDE, value);
      model.run(5);
      expect(model.members().includes('blue1')).toBe(value === 'false');
    }
  });

  test('a contended addition does not delay the urgent removal of that member', () => {
    const model = bound('IP');
    revert(model, 3);
    model.azure.drift(WEB, model.memberOf('blue1'), { name: 'rival' });
    model.run(60);
    model.cluster.label('blue1', EXCLUDE, 'true');
    model.run(1);
    expect(model.members()).toEqual(['blue2', 'blue3']);
  });
});

describe("AKS's Lease", () => {
  const lock = (model: Model, seconds: number): void =>
    model.cluster.set({ aksLock: { holder: 'aks', expiresAt: model.now + seconds * 1000 } });

  test('holds writes to a scale set until it expires, which no event announces', () => {
    const model = bound('NIC');
    lock(model, 100);
    model.cluster.label('blue1', EXCLUDE, 'true');
    model.run(99);
    expect([model.members(), model.state()]).toEqual([BLUE, 'Reconciling WaitingForAKS']);
    model.run(2);
    expect([model.members(), model.state()]).toEqual([['blue2', 'blue3'], 'Ready Converged']);
  });

  test('does not hold writes to a load balancer of our own', () => {
    const model = bound('IP');
    lock(model, 900);
    model.cluster.label('blue1', EXCLUDE, 'true');
    model.run(1);
    expect(model.members()).toEqual(['blue2', 'blue3']);
  });

  test('holds Outbound removals until it is let go, but not additions', () => {
    const model = bound('Outbound');
    lock(model, 900);
    model.cluster.apply('web', { groups: ['green'] });
    model.run(120);
    expect(model.members()).toHaveLength(5);
    model.cluster.set({ aksLock: undefined });
    model.run(1);
    expect(model.members()).toEqual(['green1', 'green2']);
  });
});

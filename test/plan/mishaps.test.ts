// Odd states of Nodes, ledgers and Azure's answers, none of which may cost a member or keep the controller busy.
import { expect, test } from 'vitest';
import type { State } from '../../src/model/observation.ts';
import { API, setID, TYPO, vmID, WEB } from './model/azure.ts';
import { EXCLUDE } from './model/cluster.ts';
import type { Model } from './model/model.ts';
import { BLUE, bound, GREEN, ordered, unbound } from './model/scenes.ts';

const BOTH = { groups: ['blue', 'green'] };

/** Passes every read through `change`, until the returned function is called. */
function distortReads({ azure }: Model, change: (state: State, target: string) => State): () => void {
  const read = azure.read.bind(azure);
  azure.read = (target, busy) => change(read(target, busy), target);
  return () => void (azure.read = read);
}

function ordersDuring(model: Model, seconds: number): number {
  const start = model.journal.length;
  model.run(seconds);
  return model.journal.slice(start).filter(({ kind }) => kind === 'order').length;
}

test('a set keeps its egress while its selected Nodes have no address', () => {
  const model = bound('Outbound', BOTH);
  const booting = model.azure.boot(setID('blue'));
  for (const name of BLUE) model.cluster.patch(name, { addresses: {} });
  model.run(200);
  expect([setID('blue'), booting].map((member) => model.azure.carries(WEB, member))).toEqual([true, true]);
});

test('a new Node that was selected once gets no grace for late labels', () => {
  const model = bound('Outbound');
  model.addNode('young', 'blue', { set: 'blue' });
  model.run(1);
  model.cluster.label('young', 'group', 'none');
  model.run(10);
  expect([model.members(), model.state()]).toEqual([[...BLUE, 'young'], 'Reconciling PartialScaleSet']);
});

test('an instance that is born in the pool and registers as excluded leaves without waiting for a resync', () => {
  const model = bound('NIC');
  model.addNode('born', 'blue', { set: 'blue' });
  model.cluster.label('born', EXCLUDE, 'true');
  expect(model.members()).toContain('born');
  model.run(1);
  expect(model.members()).toEqual(BLUE);
});

test('a machine that is excluded while its addition may be landing is ordered out at once', () => {
  const model = unbound('NIC');
  model.cluster.apply('web', {});
  while (!ordered(model).includes('add blue1')) model.step();
  model.cluster.label('blue1', EXCLUDE, 'true');
  model.step();
  expect(ordered(model)).toContain('remove blue1');
  model.run(1);
  expect([model.members(), model.state(), ordered(model)]).toEqual([['blue2', 'blue3'], 'Ready Converged', []]);
});

test('a set that one list leaves out keeps its instances', () => {
  const model = bound('Outbound', BOTH);
  for (const name of BLUE) model.cluster.unregister(name);
  const restore = distortReads(model, (state) =>
    state.kind === 'scaleSetList'
      ? { ...state, scaleSets: state.scaleSets.filter(({ id }) => id !== setID('blue')) }
      : state,
  );
  model.run(61);
  restore();
  model.run(61);
  expect(model.members()).toHaveLength(BLUE.length + GREEN.length);
  model.cluster.delete('web');
  model.run(30);
  expect([...model.azure.pools.get(WEB)!.keys()]).toEqual([]);
});

test.for(['IP', 'NIC', 'Outbound'] as const)('a wiped %s pool is repaired while its successor is mistyped', (kind) => {
  const model = bound(kind);
  model.cluster.apply('web', { pools: [TYPO] });
  model.run(5);
  for (const member of Array.from(model.azure.pools.get(WEB)!.keys())) model.azure.drift(WEB, member, undefined);
  model.run(61);
  expect([model.members(), model.azure.carries(WEB, setID('blue'))]).toEqual([BLUE, kind !== 'IP']);
});

test('a pool is not dropped for one in which every address is Down, and status says which', () => {
  const model = bound('IP');
  for (const name of BLUE) model.azure.drift(API, model.memberOf(name), { name, downAt: 1 });
  model.cluster.apply('web', { pools: [API] });
  model.run(100);
  expect([model.members(), model.state()]).toEqual([BLUE, 'Stalled RemovalHeld']);
  expect(model.status().nodes!.map(({ reason }) => reason)).toEqual(BLUE.map(() => 'AdminDown'));
});

test('a removal whose ledger cannot be stored asks for one read, not for one in every pass', () => {
  const model = bound('IP');
  model.ledgersWritable = false;
  model.cluster.label('blue1', 'group', 'none');
  expect([ordersDuring(model, 30), model.members()]).toEqual([1, BLUE]);
});

test('a ledger restored from a cluster with later epochs still lets its removals go', () => {
  const model = bound('IP');
  model.cluster.apply('web', { groups: ['nobody'] });
  model.run(5);
  for (const { leaving } of Object.values(model.ledgers.get(WEB)!.entries)) {
    Object.assign(leaving!, { stamp: { epoch: 999, sequence: 1 } });
  }
  model.restart();
  model.cluster.apply('web', { groups: ['green'] });
  model.run(5);
  expect(model.members()).toEqual(GREEN);
});

test("nothing is attached until the cloud provider's load balancer has been read, or refused", () => {
  const model = unbound('NIC');
  const failWith = (kind: 'unavailable' | 'forbidden') => {
    model.fleet.readFailure = (target) => (target.endsWith('/kubernetes') ? kind : undefined);
  };
  failWith('unavailable');
  model.cluster.apply('web', {});
  model.run(30);
  expect(model.members()).toEqual([]);
  failWith('forbidden');
  model.run(61);
  expect(model.members()).toEqual(BLUE);
});

test('a VM that was deleted without its NIC is not removed again and again', () => {
  const model = bound('NIC');
  model.addNode('lone', 'blue');
  model.run(5);
  model.azure.machines.delete(vmID('lone'));
  distortReads(model, (state, target) => (target === vmID('lone') ? { kind: 'missing' } : state));
  model.cluster.unregister('lone');
  model.run(120);
  expect([model.state(), model.status().pools]).toMatchObject(['Ready Converged', [{ removing: 0, foreign: 1 }]]);
});

test('an instance that Azure keeps updating does not hold up the verdict on its neighbour', () => {
  const model = bound('NIC');
  const busyInstances = [model.memberOf('blue3')];
  distortReads(model, (state) => (state.kind === 'scaleSet' ? { ...state, busy: true, busyInstances } : state));
  model.cluster.label('blue1', EXCLUDE, 'true');
  model.step();
  // Its removal has been ordered, and is now withdrawn.
  model.cluster.label('blue1', EXCLUDE, 'false');
  model.step();
  model.run(5);
  expect([model.members(), model.status().membersSummary]).toEqual([BLUE, '3/3']);
});

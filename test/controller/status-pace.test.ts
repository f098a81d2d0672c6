import { expect, test } from 'vitest';
import { StatusPace } from '../../src/controller/status-pace.ts';
import { sameJSON } from '../../src/json/equal.ts';

const READY = { type: 'Ready', status: 'True', reason: 'Converged', message: 'All is well.' };
const STORED = { observedGeneration: 1, conditions: [READY], pools: [{ id: 'web', members: 2 }], nodes: [] };
const noting = (name: string, reason = 'NotServing') => ({ ...STORED, nodes: [{ name, reason, message: '' }] });

function given(count: number, status: object = STORED) {
  const bindings = Array.from({ length: count }, (_, uid) => ({ metadata: { uid, resourceVersion: 1 }, status }));
  const clock = { now: 0, wakeAt: Infinity };
  const pace = new StatusPace((at) => (clock.wakeAt = at));
  const due = (wanted: object) => {
    clock.wakeAt = Infinity;
    const behind = bindings.filter((binding) => !sameJSON(binding.status, wanted));
    const writes: any[] = behind.map((binding) => ({ kind: 'status', report: { binding }, status: wanted }));
    return pace.due(writes, clock.now).map(({ report }) => Number(report.binding.metadata.uid));
  };
  const write = (wanted: object) =>
    due(wanted).map((uid) => {
      bindings[uid]!.status = wanted;
      bindings[uid]!.metadata.resourceVersion++;
      return uid;
    });
  return { bindings, clock, due, write };
}

test('a Node that shows in 300 statuses is written ten at a time, and to all of them in the end', () => {
  const { bindings, clock, write } = given(300);
  const wanted = noting('new');
  for (let round = 0; round < 30; round++) {
    expect([clock.now, write(wanted).length, write(wanted).length]).toEqual([round * 5000, 10, 0]);
    clock.now = clock.wakeAt;
  }
  expect(clock.wakeAt).toBe(Infinity);
  expect(bindings.every(({ status }) => status === wanted)).toBe(true);
});

test('a write that has not started keeps its turn, and takes no second one', () => {
  const { due } = given(30);
  expect(due(noting('a'))).toHaveLength(10);
  expect(due(noting('b'))).toEqual([0, 1, 2, 3, 4, 5, 6, 7, 8, 9]);
});

test('while the statuses keep changing, the binding that has waited longest goes first', () => {
  const { clock, write } = given(30);
  const written = ['a', 'b', 'c'].flatMap((name, round) => {
    clock.now = round * 5000;
    return write(noting(name));
  });
  expect(new Set(written).size).toBe(30);
});

test.for([
  ['a message', { conditions: [{ ...READY, message: 'Still well.' }] }, 10],
  ['the nodes that do not fit', { nodesOmitted: 1 }, 10],
  ['a reason', { conditions: [{ ...READY, reason: 'Suspended' }] }, 30],
  ["a condition's status", { conditions: [{ ...READY, status: 'False' }] }, 30],
  ['a count', { pools: [{ id: 'web', members: 3 }] }, 30],
  ['a held node', noting('old', 'RemovalHeld'), 30],
  ['services', { services: [{ name: 'web' }] }, 30],
  ['handledApprovals', { handledApprovals: ['yes'] }, 30],
  ['labelSelection', { labelSelection: {} }, 30],
  ['servingGeneration', { servingGeneration: 1 }, 30],
  ['lastHandledReconcileAt', { lastHandledReconcileAt: 'now' }, 30],
  ['recentChanges', { recentChanges: [{ count: 1 }] }, 30],
  ['observedGeneration', { observedGeneration: 2 }, 30],
] as const)('a change of %s in 30 bindings', ([, change, atOnce]) => {
  expect(given(30).due({ ...STORED, ...change })).toHaveLength(atOnce);
});

test('the message of a hold is written at once', () => {
  const held = (message: string) => ({ ...STORED, conditions: [{ ...READY, reason: 'RemovalHeld', message }] });
  expect(given(30, held('One is held.')).due(held('Another is held.'))).toHaveLength(30);
});

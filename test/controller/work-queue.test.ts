import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { backlogOf, type Task } from '../../src/controller/task.ts';
import { WorkQueue } from '../../src/controller/work-queue.ts';
import { monotonicNow } from '../../src/telemetry/clock.ts';
import { KubeError } from '../../src/kube/client.ts';
import { createLog } from '../../src/telemetry/log.ts';

let started: string[];
let wakeAt: number;
let tasks: WorkQueue;

beforeEach(() => {
  vi.useFakeTimers({ now: 0 });
  [started, wakeAt] = [[], Infinity];
  tasks = new WorkQueue(2, createLog('silent'), (at) => (wakeAt = Math.min(wakeAt, at)));
});
afterEach(() => void vi.useRealTimers());

function task(key: string, { signature = '', ms = 0, fails = false } = {}): Task {
  const run = async (): Promise<void> => {
    started.push(key + signature);
    if (ms > 0) await new Promise((resolve) => setTimeout(resolve, ms));
    if (fails) throw new Error('403');
  };
  return { key, signature, run, binding: 'web', purpose: `write ${key}` };
}

/** One plan, and then this much time. */
async function assign(list: Task[], ms = 0): Promise<void> {
  wakeAt = Infinity;
  tasks.assign(backlogOf(list), monotonicNow());
  await vi.advanceTimersByTimeAsync(ms);
}

test('runs a few at a time, in order, and asks for a plan when none is left waiting', async () => {
  await assign(['a', 'b', 'c', 'd', 'e'].map((key) => task(key, { ms: 100 })));
  expect(started).toEqual(['a', 'b']);
  await vi.advanceTimersByTimeAsync(100);
  expect([started, wakeAt]).toEqual([['a', 'b', 'c', 'd'], Infinity]);
  await vi.advanceTimersByTimeAsync(200);
  expect([started.length, wakeAt]).toEqual([5, 0]);
});

test('a new plan replaces what is waiting', async () => {
  await assign(['a', 'b', 'c'].map((key) => task(key, { ms: 100 })));
  await assign([task('d')], 500);
  expect(started).toEqual(['a', 'b', 'd']);
});

test('one object is not written twice at once', async () => {
  await assign([task('a', { ms: 100 })]);
  await assign([task('a', { signature: '2' })], 100);
  expect([started, wakeAt]).toEqual([['a'], 0]);
});

test('the same news waits a second for the watch to show it, and other news does not', async () => {
  await assign([task('a')], 500);
  await assign([task('a')], 500);
  expect([started, wakeAt]).toEqual([['a'], 1000]);
  await assign([task('a')]);
  await assign([task('a', { signature: '2' })]);
  expect(started).toEqual(['a', 'a', 'a2']);
});

test('a failure is retried twice as late each time, up to a minute', async () => {
  const waits: number[] = [];
  for (let n = 0; n < 8; n++) {
    await assign([task('a', { fails: true })]);
    await assign([task('a', { fails: true })]);
    waits.push((wakeAt - monotonicNow()) / 1000);
    vi.advanceTimersByTime(wakeAt - monotonicNow());
  }
  expect([waits, started.length]).toEqual([[1, 2, 4, 8, 16, 32, 60, 60], 8]);
});

test.for([
  ['succeeds', [task('a')]],
  ['is no longer needed', []],
] as const)('a failure is reported until the task %s', async ([, next]) => {
  await assign([task('a', { fails: true }), task('b')], 1000);
  expect([...tasks.failures.problems()]).toEqual([
    ['web', { reason: 'KubernetesWriteFailed', message: 'Cannot write a: 403' }],
  ]);
  await assign([...next]);
  expect(tasks.failures.problems().size).toBe(0);
});

test('a rejection on 1,000 nodes is logged once and retried on a few, until one of those succeeds', async () => {
  const log = createLog('silent');
  const warn = vi.spyOn(log, 'warn');
  tasks = new WorkQueue(2, log, () => {});
  let denied = true;
  const all = Array.from({ length: 1000 }, (_, n): Task => {
    const run = async () => {
      started.push(`n${n}`);
      if (denied) throw new KubeError({ code: 403, message: `nodes "n${n}" is forbidden: no edits` });
    };
    return { ...task(`n${n}`), object: `n${n}`, run };
  });
  for (let minute = 0; minute < 6; minute++) await assign(all, 60_000);
  expect([started.length, new Set(started.slice(1000)).size, warn.mock.calls.length]).toEqual([1040, 40, 1]);
  expect(tasks.failures.problems().get('web')).toEqual({
    reason: 'KubernetesRejected',
    message: 'Cannot write n0 (and 999 more writes like it): nodes "n0" is forbidden: no edits',
  });

  denied = false;
  await assign(all);
  await assign(all);
  expect([started.length, tasks.failures.problems().size]).toEqual([2040, 0]);
});

test.each([
  [403, 'nodes "a" is forbidden: User "x" cannot patch resource "nodes"'],
  [500, 'failed calling webhook'],
])('a %i that may pass is no rejection', async (code, message) => {
  await assign([{ ...task('a'), run: () => Promise.reject(new KubeError({ code, message })) }]);
  expect(tasks.failures.problems().get('web')?.reason).toBe('KubernetesWriteFailed');
});

test('stopping waits for what is running, and starts nothing more', async () => {
  await assign(['a', 'b', 'c'].map((key) => task(key, { ms: 100 })));
  const stoppedAt = tasks.stop().then(() => monotonicNow());
  await vi.advanceTimersByTimeAsync(500);
  expect([await stoppedAt, started]).toEqual([100, ['a', 'b']]);
});

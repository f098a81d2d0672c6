// The controller's parts skip the groups whose plan is the same object as before. These changes must reach them anyway.
import { expect, test } from 'vitest';
import { BindingWrites } from '../../src/controller/binding-writes.ts';
import { LedgerWriter } from '../../src/controller/ledgers.ts';
import type { Pass } from '../../src/controller/reconciler.ts';
import { WallClock } from '../../src/controller/wall-clock.ts';
import { createLog } from '../../src/telemetry/log.ts';
import { WEB } from '../plan/simulation/azure.ts';
import { bound } from '../plan/simulation/scenes.ts';

const WELL = { unstored: new Map(), writeFailures: new Map(), queueProblem: undefined, hasWorkers: true };

async function passAtRest(): Promise<Pass> {
  const sim = await bound('IP');
  let last: Pass | undefined;
  sim.onPass = (pass) => void (last = pass);
  await sim.run(61);
  return last!;
}

test.for([
  ['Redis is away', { queueProblem: 'No.' }],
  ['a write fails', { writeFailures: new Map([['web', { reason: 'KubernetesRejected', message: 'No.' } as const]]) }],
  [
    'a ledger cannot be stored',
    { unstored: new Map([[WEB, { planned: undefined, possiblyStored: [], error: 'No.' }]]) },
  ],
] as const)('the status of a binding at rest comes to say that %s', async ([, trouble]) => {
  const { plan, input } = await passAtRest();
  const writes = new BindingWrites(() => {});
  const after = (minutes: number, state: object) =>
    writes.afterPlan(plan, { ...input, now: input.now + minutes * 60_000 }, { ...WELL, ...state });
  expect(after(0, {})).toEqual([]);
  after(0, trouble);
  expect(JSON.stringify(after(10, trouble).map((write) => write.kind === 'status' && write.status))).toContain('No.');
});

test('a deleted ledger is stored again, though the plan of its pool has not changed', async () => {
  const { plan, input } = await passAtRest();
  const lost = new Set<string>();
  const store: any = { ledgers: input.ledgers, unreadable: new Map(), lost };
  const wallClock = new WallClock();
  wallClock.set(input.now, input.now);
  const ports = { now: () => input.now, isLeading: () => true, requeueAt() {}, log: createLog('silent') };
  const writer = new LedgerWriter({ ...ports, store }, wallClock);
  writer.assign(plan);
  expect(writer.unstored().size).toBe(0);
  lost.add(WEB);
  writer.assign(plan);
  expect([...writer.unstored().keys()]).toEqual([WEB]);
});

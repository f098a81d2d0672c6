import { Deferred } from '../budget/budget.ts';
import type { JobResult } from '../queue/runner.ts';
import { kindOf } from '../types/ids.ts';
import { sleep } from '../types/worker-clock.ts';
import { BUSY_RETRY_MS, isTransient, toAzureError } from './backoff.ts';
import { LoadBalancerReconciler } from './load-balancer.ts';
import { type Job, Preempted, Run } from './run.ts';
import { reconcileScaleSet } from './scale-set/reconciler.ts';
import { VirtualMachineReconciler } from './virtual-machine.ts';

/** How soon a job that is waiting notices an urgent change. */
const ORDER_POLL_MS = 250;
/** Bounds a job whose order changes faster than it can be carried out. */
const MAX_ROUNDS = 64;

/** Reads, and then either ends the job or makes writes for the next round to confirm. */
type Round = () => Promise<JobResult | undefined>;

/** Carries out the target's order. Azure's errors become an observation; only the job's callbacks can throw. */
export async function runJob(job: Job): Promise<JobResult> {
  const run = new Run(job);
  void pollOrder(run);
  try {
    const round = roundOf(run);
    for (let rounds = 0; rounds < MAX_ROUNDS; rounds++) {
      await run.refresh();
      if (run.withdrawn && !run.progress.hasTried) return {};
      const result = await round().catch(ignorePreemption);
      if (result) return result;
    }
    return run.deferred(BUSY_RETRY_MS);
  } catch (error) {
    return resultOf(run, error);
  } finally {
    run.end();
  }
}

function roundOf(run: Run): Round {
  const kind = kindOf(run.job.target);
  if (kind === 'scaleSet') return () => reconcileScaleSet(run);
  if (kind !== 'loadBalancer' && kind !== 'virtualMachine') return () => readOnly(run);
  const reconciler = kind === 'loadBalancer' ? new LoadBalancerReconciler(run) : new VirtualMachineReconciler(run);
  return () => reconciler.round();
}

async function readOnly(run: Run): Promise<JobResult | undefined> {
  const state = await run.job.azure.read(run.job.target, run.beginRead());
  run.compare(() => 'notApplicable');
  return run.answer(() => state);
}

async function pollOrder(run: Run): Promise<void> {
  for (;;) {
    await sleep(run.job.clock, ORDER_POLL_MS, run.ending);
    if (run.ending.aborted) return;
    // A failure here is harmless: the fetch before each write is the one that has to succeed.
    await run.refresh().catch(() => {});
  }
}

function ignorePreemption(error: unknown): undefined {
  if (error instanceof Preempted) return undefined;
  throw error;
}

function resultOf(run: Run, thrown: unknown): JobResult {
  if (run.job.signal.aborted) return run.deferred(0);
  const isQuery = kindOf(run.job.target) === 'healthQuery';
  // A query that waits for its turn at the budget has not failed.
  if (isQuery && thrown instanceof Deferred) return run.deferred(thrown.waitMs);
  const error = toAzureError(run.job.target, thrown);
  // Azure charges a query as a write, so one that was sent is not retried, even if Azure was busy or throttled it.
  if (isQuery || !isTransient(error)) return run.readFailed(error.failure);
  return run.deferred(error.waitMs || BUSY_RETRY_MS, error.failure);
}

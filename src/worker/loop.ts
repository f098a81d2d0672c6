import { once } from 'node:events';
import { type AzureSettings, connectAzure } from '../azure/azure.ts';
import { sharedMemory } from '../queue/job-memory.ts';
import { systemClock } from '../types/worker-clock.ts';
import { TokenBudget } from '../budget/budget.ts';
import { Connection } from '../queue/connection.ts';
import { Announcement } from '../queue/roster.ts';
import { type JobContext, type JobResult, JobRunner } from '../queue/runner.ts';
import { sharedTokens } from '../budget/redis-tokens.ts';
import type { Log } from '../telemetry/log.ts';
import { FailureLog } from './failure-log.ts';
import { runJob } from './job.ts';

interface WorkerOptions extends AzureSettings {
  readonly redisURL: string;
  readonly log: Log;
  readonly signal: AbortSignal;
  readonly allowedPools?: readonly string[];
  /** Called at the start, and whenever the worker becomes able or unable to take jobs. `whyNot` gives the current cause. */
  readonly onReady?: (ready: boolean, whyNot: () => string) => void;
}

/** Carries out orders until `signal` aborts, and then hands its active jobs to the other workers. */
export async function runWorker(options: WorkerOptions): Promise<void> {
  const { redisURL: url, log, signal, allowedPools, onReady } = options;
  if (signal.aborted) return;
  let runner: JobRunner | undefined;
  let announcement: Announcement | undefined;
  let ready = false;
  const onChange = (): void => {
    if (ready === (runner?.ready ?? false)) return;
    ready = !ready;
    announcement?.renew();
    onReady?.(ready, whyNot);
  };
  const connection = new Connection({ url, log, onChange });
  const whyNot = (): string => connection.outage ?? 'Redis gives it no jobs: the log has the cause';
  onReady?.(false, whyNot);
  try {
    const budget = new TokenBudget(sharedTokens(connection), options);
    const failures = new FailureLog(log);
    const azure = connectAzure(options, budget);
    const debounceMs = (pool: string): Promise<number> => budget.debounceMs(pool);
    const shared = { ...sharedMemory(connection), log, allowedPools, azure, clock: systemClock, debounceMs };
    const run = async (context: JobContext): Promise<JobResult> => {
      const result = await runJob({ ...context, ...shared });
      if (result.observation) failures.note(context.order, result.observation);
      return result;
    };
    announcement = new Announcement(connection, () => (ready ? azure.signIn.state : undefined));
    void azure.signIn.keepTrying(signal, log);
    runner = new JobRunner({ url, connection, log, onChange, run });
    await once(signal, 'abort');
    await runner.close();
  } finally {
    await announcement?.withdraw();
    connection.close();
    onChange();
  }
}

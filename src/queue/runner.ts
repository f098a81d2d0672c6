import { setMaxListeners } from 'node:events';
import { DelayedError, type Job } from 'bullmq';
import type { Observation } from '../types/observation.ts';
import type { Order } from '../types/order.ts';
import type { Stamp } from '../types/stamp.ts';
import { type Log, messageOf } from '../telemetry/log.ts';
import { ProblemLog } from '../telemetry/problem-log.ts';
import { OrderHandle } from './order-handle.ts';
import { Consumer, type ConsumerOptions } from './consumer.ts';
import { expedite, lockOf } from './jobs.ts';
import { failedObservation, isTarget, ONE_VERSION } from './messages.ts';
import { Orders } from './orders.ts';
import { LONGEST_DELAY_MS, Slots } from './slots.ts';

const INTERRUPTED_RETRY_MS = 1000;
const WAIT_GROWTH = 1.5;
const LONGEST_WAIT_MS = 10_000;
const STOP_GRACE_MS = 5000;

export interface JobContext {
  readonly target: string;
  /** The order that was current when the job began. */
  readonly order: Order;
  /** Undefined means withdrawn or expired. */
  readonly currentOrder: () => Promise<Order | undefined>;
  /** Sends a progress report, and lets the job go on. */
  readonly report?: (observation: Observation) => Promise<void>;
  /** Whether this job may make an extra list. One job of the target may each minute, or with a stamp, one of that order. */
  readonly takeListTurn?: (stamp?: Stamp) => Promise<boolean>;
  /** The worker is stopping. */
  readonly signal: AbortSignal;
}

export interface JobResult {
  readonly observation?: Observation;
  /** Present when the job gave its slot back, and has to run again. */
  readonly retryInMs?: number;
  /** The job wrote nothing and has nothing urgent to write. Its delay grows with each such run in a row. */
  readonly onlyWaited?: true;
}

interface RunnerOptions extends ConsumerOptions {
  readonly log: Log;
  /** Called only for an order that is current and has no answer yet. */
  readonly run: (job: JobContext) => Promise<JobResult>;
}

/** A worker's side of the queue: takes jobs, and reports or delays them by their result. */
export class JobRunner {
  readonly #options: RunnerOptions;
  readonly #orders: Orders;
  readonly #consumer: Consumer;
  readonly #problems: ProblemLog;
  readonly #slots = new Slots();
  readonly #stopping = new AbortController();

  constructor(options: RunnerOptions) {
    const { connection, log } = options;
    this.#problems = new ProblemLog(log);
    this.#options = options;
    this.#orders = new Orders(connection);
    // Every request of every job listens to it.
    setMaxListeners(0, this.#stopping.signal);
    this.#consumer = new Consumer(options, (job) => this.#process(job));
  }

  /** Whether it can take jobs and fetch their orders. */
  get ready(): boolean {
    return this.#options.connection.ready && this.#consumer.ready;
  }

  /** Aborts the active jobs, and hands them to the other workers. */
  async close(): Promise<void> {
    const closed = this.#consumer.close(STOP_GRACE_MS);
    this.#stopping.abort();
    await closed;
  }

  async #process(job: Job): Promise<void> {
    const { connection, log } = this.#options;
    if (!isTarget(job.name)) return log.warn({ job: job.id }, 'Dropped a malformed job');
    await connection.attempted;
    const handle = new OrderHandle(job.name, this.#orders, lockOf(job));
    const order = await handle.currentOrder();
    const result = order ? await this.#carryOut(handle, order) : this.#withoutOrder(handle);
    const retryInMs = await this.#report(handle, result);
    if (retryInMs === undefined) return;

    const delayMs = Math.min(await lengthenDelay(job, retryInMs, result), LONGEST_DELAY_MS);
    await job.moveToDelayed(Date.now() + Math.ceil(delayMs), job.token);
    // The leader cannot expedite an active job. So the worker looks for an urgent order that came while this one ran.
    // If that fails, the connection has logged the cause.
    if (order && (await handle.isUrgentSince(order).catch(() => false))) await expedite(job).catch(() => {});
    throw new DelayedError();
  }

  #withoutOrder({ target, malformed: stamp }: OrderHandle): JobResult {
    if (!stamp) return {};
    const message = 'A worker cannot read its order.';
    this.#problems.report(target, { cause: 'malformed order', message: `${message} ${ONE_VERSION}` }, { target });
    return { observation: failedObservation({ target, stamp }, 'MalformedOrder', message) };
  }

  async #carryOut(handle: OrderHandle, order: Order): Promise<JobResult> {
    const release = this.#slots.take(order);
    if (!release) return { retryInMs: this.#slots.returnInMs(order) };
    const result = await this.#run(handle, order).finally(release);
    // What an aborted job saw says nothing about Azure.
    return this.#stopping.signal.aborted ? { retryInMs: 0 } : result;
  }

  /** Resolves to the delay before the job runs again, if it has to. */
  async #report(handle: OrderHandle, { observation, retryInMs }: JobResult): Promise<number | undefined> {
    const delayMs = retryInMs ?? (handle.interrupted ? INTERRUPTED_RETRY_MS : undefined);
    if (!observation) return delayMs;
    const final = !observation.deferred && delayMs === undefined;
    return handle.report(observation, final ? 'answer' : 'interim').then(
      () => delayMs,
      () => INTERRUPTED_RETRY_MS,
    );
  }

  async #run(handle: OrderHandle, order: Order): Promise<JobResult> {
    const { target } = order;
    const { signal } = this.#stopping;
    try {
      signal.throwIfAborted();
      const result = await this.#options.run({
        target,
        order,
        currentOrder: () => handle.currentOrder(),
        report: (observation) => handle.report(observation, 'interim'),
        takeListTurn: (stamp) => this.#orders.takeListTurn(target, stamp).catch(() => false),
        signal,
      });
      this.#problems.clear(target, 'Jobs run again', { target });
      return result;
    } catch (error) {
      if (signal.aborted) return {};
      const cause = messageOf(error).replaceAll(/\s+/g, ' ');
      const message = `A job failed unexpectedly: ${cause}`;
      this.#problems.report(target, { cause, message }, { target, stack: (error as Error | undefined)?.stack });
      return { observation: failedObservation(order, 'JobCrashed', message) };
    }
  }
}

/** The delay grows with each run in a row that could only wait. The job stores the count, as any worker may be next. */
async function lengthenDelay(job: Job, delayMs: number, { onlyWaited }: JobResult): Promise<number> {
  const waits = typeof job.data === 'number' ? job.data : 0;
  if (onlyWaited || waits > 0) await job.updateData(onlyWaited ? waits + 1 : 0);
  return onlyWaited ? Math.max(delayMs, Math.min(delayMs * WAIT_GROWTH ** waits, LONGEST_WAIT_MS)) : delayMs;
}

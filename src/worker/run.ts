import type { Azure } from '../azure/azure.ts';
import type { RequestOptions } from '../budget/budget.ts';
import type { JobMemory } from '../queue/job-memory.ts';
import type { Failure, WriteFailure } from '../types/failure.ts';
import type { Observation, State } from '../types/observation.ts';
import { BEGINNING, isAtLeast, type Stamp } from '../types/stamp.ts';
import { sleep, type WorkerClock } from '../types/worker-clock.ts';
import type { JobContext, JobResult } from '../queue/runner.ts';
import type { Log } from '../telemetry/log.ts';
import { isUrgent, JobProgress, type OrderStep, stepsOf, type Judgement } from './progress.ts';
import { confine } from './allowed-pools.ts';

/** How many recent orders a run remembers. It also keeps its first order, which it is likeliest to have finished. */
const ORDERS_KEPT = 8;

export interface Job extends Omit<JobContext, 'order'>, Partial<JobMemory> {
  readonly azure: Azure;
  readonly clock: WorkerClock;
  readonly log: Log;
  /** How long an ordinary write to this IP pool has to wait. 0 if it may be sent now. */
  debounceMs?(pool: string): Promise<number>;
  /** Id prefixes. Changes to any other pool are refused. */
  readonly allowedPools?: readonly string[];
}

/** Ends a wait of ordinary work, because an urgent change has arrived. */
export class Preempted extends Error {
  override readonly name = 'Preempted';
}

export interface SeenOrder {
  readonly stamp: Stamp;
  readonly steps: readonly OrderStep[];
}

/** One run of a job: the orders that it has seen, and how far it has got with them. */
export class Run {
  readonly job: Job;
  readonly progress = new JobProgress();
  /** Aborts when the worker stops, or when `end` is called. */
  readonly ending: AbortSignal;
  readonly #ended = new AbortController();
  /** The etags that this run's writes have replaced. Redis has them too, unless it is full or was flushed. */
  readonly #replacedEtags = new Set<string>();
  #orders: readonly SeenOrder[] = [];
  /** The orders that had arrived when the latest read began. */
  #beforeRead: readonly SeenOrder[] = [];
  #refused: readonly WriteFailure[] = [];
  #withdrawn = false;
  #urgentSeen = new Set<string>();
  #preemption = new AbortController();
  #sleeping: AbortController | undefined;

  constructor(job: Job) {
    this.job = job;
    this.ending = AbortSignal.any([job.signal, this.#ended.signal]);
  }

  get withdrawn(): boolean {
    return this.#withdrawn;
  }

  /** The newest order that this run has seen. */
  get order(): SeenOrder {
    return this.#orders.at(-1) ?? { stamp: BEGINNING, steps: [] };
  }

  /** Aborts with `ending`, or when the next urgent change arrives. */
  get interruption(): AbortSignal {
    return AbortSignal.any([this.ending, this.#preemption.signal]);
  }

  /** Calls off the requests that still wait for budget, and the polling of the order. */
  end(): void {
    this.#ended.abort();
  }

  /** Resolves early when the order changes, the worker stops, or `wake` is called. */
  sleepUntil(at: number): Promise<void> {
    const { clock, signal } = this.job;
    this.#sleeping = new AbortController();
    return sleep(clock, Math.max(0, at - clock.now()), AbortSignal.any([signal, this.#sleeping.signal]));
  }

  wake(): void {
    this.#sleeping?.abort();
  }

  /** Rejects if the worker stops meanwhile. */
  async pause(ms: number): Promise<void> {
    await sleep(this.job.clock, ms, this.job.signal);
    this.job.signal.throwIfAborted();
  }

  /** Fetches the current order. A new urgent change in it aborts `interruption`. */
  async refresh(): Promise<void> {
    const order = await this.job.currentOrder();
    const newest = this.#orders.at(-1);
    if (this.#withdrawn || (order && newest && isAtLeast(newest.stamp, order.stamp))) return;
    this.wake();
    if (!order) return void (this.#withdrawn = true);

    const confined = confine(order, this.job.allowedPools);
    this.#refused = confined.refused;
    const steps = stepsOf(confined.order, newest?.steps ?? []);
    for (const step of steps) if (step.since === order.stamp) this.progress.reopen(step);
    const older = this.#orders;
    this.#orders = [...older.slice(0, 1), ...older.slice(1).slice(1 - ORDERS_KEPT), { stamp: order.stamp, steps }];

    const urgent = new Set(steps.filter((step) => step.urgent).map((step) => `${step.subject} ${step.action}`));
    if (!urgent.isSubsetOf(this.#urgentSeen)) {
      this.#preemption.abort(new Preempted('An urgent change arrived.'));
      this.#preemption = new AbortController();
    }
    this.#urgentSeen = urgent;
  }

  /** What the current order still asks for. */
  pending(): OrderStep[] {
    const steps = this.#withdrawn ? [] : this.order.steps;
    return steps.filter((step) => !this.progress.isHandled(step));
  }

  /** Notes that Azure has accepted a write that was built on this etag. */
  noteReplaced(resource: string, etag: string): void {
    this.#replacedEtags.add(`${resource} ${etag}`);
    // Redis runs a worker's commands in order, so it has the etag before the job's report.
    void this.job.replacedEtags?.add(resource, etag);
  }

  /** Whether a read with this etag predates a write of ours, by this job or an earlier one. */
  async isReplaced(resource: string, etag: string | undefined): Promise<boolean> {
    if (!etag) return false;
    return (
      this.#replacedEtags.has(`${resource} ${etag}`) || ((await this.job.replacedEtags?.has(resource, etag)) ?? false)
    );
  }

  /** Whether some order has no writes left, only its final read. */
  get onlyReadRemains(): boolean {
    return this.#newestHandled(this.#orders) !== undefined;
  }

  /** An urgent change ends an ordinary request's wait for budget, since it may be for the same resource. */
  requestOptions(urgent: boolean): RequestOptions {
    return { urgent, deferrable: true, signal: urgent ? this.ending : this.interruption };
  }

  /** Call just before a read begins: only orders fetched by now can be answered by it. */
  beginRead(): RequestOptions {
    this.#beforeRead = this.#orders;
    const urgent = isUrgent(this.order.steps);
    // A deferred job forgets what it wrote, so the read that confirms a write waits for budget.
    return { ...this.requestOptions(urgent), deferrable: !this.progress.hasTried };
  }

  /** Checks the latest read against the changes of every order that had arrived when it began. */
  compare(judge: (step: OrderStep) => Judgement | undefined): void {
    const steps = this.#beforeRead.flatMap((order) => order.steps);
    this.progress.compare(steps, judge);
  }

  /** The job's result. Undefined while every order that the latest read can answer has changes left to write. */
  answer(state: () => State): JobResult | undefined {
    const stamp = this.#newestHandled(this.#beforeRead);
    if (stamp) return { observation: { ...this.observed(stamp), state: state() } };
    return this.#withdrawn ? {} : undefined;
  }

  missing(): JobResult | undefined {
    this.compare(() => 'notApplicable');
    return this.answer(() => ({ kind: 'missing' }));
  }

  readFailed(failure: Failure): JobResult {
    const stamp = this.#newestHandled(this.#beforeRead) ?? this.#beforeRead.at(-1)?.stamp ?? BEGINNING;
    return { observation: { ...this.observed(stamp), failure } };
  }

  deferred(retryInMs: number, failure?: Failure): JobResult {
    const { stamp } = this.order;
    return { observation: { ...this.observed(stamp), ...(failure && { failure }), deferred: true }, retryInMs };
  }

  /** An observation that has only the failures so far. */
  observed(stamp: Stamp): Observation {
    return { target: this.job.target, stamp, writeFailures: [...this.#refused, ...this.progress.failures()] };
  }

  #newestHandled(orders: readonly SeenOrder[]): Stamp | undefined {
    return orders.findLast(({ steps }) => steps.every((step) => this.progress.isHandled(step)))?.stamp;
  }
}

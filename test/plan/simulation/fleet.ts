/** The queue, with the real worker behind it. A job goes one request at a time, so anything can happen between two. */
import { Arm } from '../../../src/azure/arm.ts';
import type { Azure } from '../../../src/azure/azure.ts';
import type { ArmResponse } from '../../../src/azure/failure.ts';
import { readState } from '../../../src/azure/read.ts';
import type { Transport } from '../../../src/azure/transport.ts';
import type { Budget } from '../../../src/budget/budget.ts';
import type { RefusedInstances } from '../../../src/queue/job-memory.ts';
import type { JobResult } from '../../../src/queue/runner.ts';
import { createLog } from '../../../src/telemetry/log.ts';
import type { Observation, State } from '../../../src/types/observation.ts';
import { isUrgent, type Order } from '../../../src/types/order.ts';
import { isAtLeast } from '../../../src/types/stamp.ts';
import { runJob } from '../../../src/worker/job.ts';
import { type ArmOptions, FakeArm, type Faults } from './arm.ts';
import { JobClock } from './job-clock.ts';

const LOG = createLog('silent');
const OPEN_BUDGET: Budget = { take: async () => {}, throttled: async () => 5000, spacingMs: () => 1000 };
/** How long Redis keeps each kind of key. */
const KEPT_MS = { replaced: 120_000, listed: 60_000, refused: 3_600_000 };
/** A job's waits that end this soon after its last write count as work that can be done now. */
const BRIEF_MS = 300;
/** The longer nothing happens to a target, the later its job wakes, up to this. Otherwise idle ticks take most of a history's time. */
const LATEST_WAKE_MS = 5000;

interface Job {
  readonly clock: JobClock;
  /** Each answers one request. */
  readonly requests: Set<() => void>;
  /** Progress reports that are on their way to the leader. */
  readonly reports: Observation[];
  /** When Azure last answered a request other than a poll. */
  readAt: number;
  wokeAt: number;
  result?: JobResult;
}

export interface FleetOptions extends ArmOptions {
  readonly onAnswer: (observation: Observation, readAt: number) => void;
}

export class FakeFleet implements Faults {
  readonly #options: FleetOptions;
  readonly #arm: FakeArm;
  /** By target: from when its next job may start. */
  readonly #queued = new Map<string, number>();
  readonly #jobs = new Map<string, Job>();
  readonly #answered = new WeakSet<Order>();
  readonly #keys = new Map<string, { readonly until: number; value: unknown }>();
  /** By target: when it last got an order, or an operation on it ended. */
  readonly #stirredAt = new Map<string, number>();
  /** What was thrown inside a job, for the step that ran it to throw. */
  readonly #thrown: unknown[] = [];
  readonly orders = new Map<string, Order>();
  /** Each changes the states that the leader is given. */
  readonly distortions = new Set<(state: State, target: string) => State>();
  fate: Faults['fate'] = () => 'applied';
  readFailure: Faults['readFailure'] = () => undefined;
  slow: Faults['slow'] = () => false;
  operationMs = 0;
  code: string | undefined;
  stopped = false;

  constructor(options: FleetOptions) {
    this.#options = options;
    this.#arm = new FakeArm(options, this);
  }

  get running(): FakeArm['running'] {
    return this.#arm.running;
  }

  heal(): void {
    [this.fate, this.readFailure, this.slow, this.stopped] = [() => 'applied', () => undefined, () => false, false];
  }

  publish(order: Order): void {
    const { target } = order;
    const known = this.orders.get(target);
    const isNew = !known || !isAtLeast(known.stamp, order.stamp);
    if (!isNew && this.#answered.has(known)) return;
    if (isNew) this.orders.set(target, order);
    if (isNew) this.#stir(target);
    if (!this.#queued.has(target) || (isNew && isUrgent(order))) this.#queued.set(target, 0);
  }

  /** Redis loses all that it holds. */
  flush(): void {
    for (const held of [this.orders, this.#queued, this.#keys]) held.clear();
  }

  /** Every worker dies. The queue finds their jobs again, or does not. */
  crash(recovered: boolean): void {
    if (recovered) for (const target of this.#jobs.keys()) this.#queued.set(target, 0);
    this.#jobs.clear();
  }

  /** Reads a target at once and outside the queue, as a command does. */
  async read(target: string): Promise<State> {
    const send = async (call, url) => this.#arm.read(target, call, url);
    const azure = azureBehind(send, new JobClock(this.#options.now));
    return this.#distorted(await azure.read(target, { urgent: false, deferrable: false }), target);
  }

  /** When time alone next allows a step. */
  get wakeAt(): number {
    const times = [...this.running.values()].map((write) => this.#arm.endOf(write));
    if (this.stopped) return Math.min(...times);
    for (const [target, job] of this.#jobs) times.push(this.#wakeOf(target, job));
    for (const [target, at] of this.#queued) if (!this.#jobs.has(target)) times.push(at);
    return Math.min(...times);
  }

  /** The end of the next brief wait of a job whose operations are all over. */
  get pausedUntil(): number {
    const busy = new Set(this.running.values().map(({ order }) => order.target));
    const pausing = [...(this.stopped ? [] : this.#jobs)].filter(
      ([target, job]) => !busy.has(target) && this.#wakeOf(target, job) <= this.#stirredAt.get(target)! + BRIEF_MS,
    );
    return Math.min(...pausing.map(([target, job]) => this.#wakeOf(target, job)));
  }

  /** The steps that could come next. */
  steps(): (() => Promise<void>)[] {
    const now = this.#options.now();
    const steps: (() => void)[] = [];
    for (const [subject, write] of this.running) {
      if (now >= this.#arm.endOf(write))
        steps.push(() => (this.#stir(write.order.target), this.#arm.land(subject, write)));
    }
    for (const [target, job] of this.stopped ? [] : this.#jobs) {
      if (job.reports.length > 0) steps.push(() => this.#deliver(job.reports.shift()!, job));
      else if (job.result) steps.push(() => this.#finish(target, job));
      if (job.result) continue;
      steps.push(...job.requests);
      if (now >= this.#wakeOf(target, job)) steps.push(() => ((job.wokeAt = now), job.clock.fireDue()));
    }
    for (const [target, at] of this.stopped ? [] : this.#queued) {
      if (now >= at && !this.#jobs.has(target)) steps.push(() => this.#start(target));
    }
    return steps.map((step) => () => this.#take(step));
  }

  /** Resolves when every job waits for a request or a timer again. */
  async #take(step: () => void): Promise<void> {
    await Promise.resolve(step());
    // A tick that a promise's continuation asks for runs only when no other continuation is left.
    await new Promise((resolve) => process.nextTick(resolve));
    if (this.#thrown.length > 0) throw this.#thrown[0];
  }

  #stir(target: string): void {
    this.#stirredAt.set(target, this.#options.now());
  }

  #wakeOf(target: string, { clock, wokeAt, result }: Job): number {
    const quietMs = wokeAt - this.#stirredAt.get(target)!;
    return result ? Infinity : Math.max(clock.nextAt, wokeAt + Math.min(Math.floor(quietMs / 2), LATEST_WAKE_MS));
  }

  #orderFor(target: string): Order | undefined {
    const order = this.orders.get(target);
    return order && !this.#answered.has(order) ? order : undefined;
  }

  #start(target: string): void {
    const { now } = this.#options;
    this.#queued.delete(target);
    if (!this.#orderFor(target)) return;
    const job: Job = { clock: new JobClock(now), requests: new Set(), reports: [], readAt: now(), wokeAt: now() };
    this.#jobs.set(target, job);
    runJob({
      target,
      log: LOG,
      clock: job.clock,
      signal: new AbortController().signal,
      azure: azureBehind((...request) => this.#send(target, job, ...request), job.clock),
      currentOrder: async () => this.#orderFor(target),
      report: async (observation) => void job.reports.push(observation),
      takeListTurn: async (stamp) => this.#keep('listed', `${target} ${JSON.stringify(stamp)}`, true),
      replacedEtags: {
        add: async (resource, etag) => void this.#keep('replaced', `${resource} ${etag}`, true),
        has: async (resource, etag) => this.#kept('replaced', `${resource} ${etag}`) !== undefined,
      },
      refusals: {
        load: async (set) => (this.#kept('refused', set)?.value ?? {}) as RefusedInstances,
        save: async (set, refused) => void this.#keep('refused', set, refused),
      },
    }).then(
      (result) => (job.result = result),
      (error) => this.#thrown.push(error),
    );
  }

  #send(target: string, job: Job, ...[call, url, put]: Parameters<Transport['send']>): Promise<ArmResponse> {
    return new Promise((resolve) => {
      try {
        const answer = put ? this.#arm.put(this.#orderFor(target), call, put) : () => this.#arm.read(target, call, url);
        const request = (): void => {
          job.requests.delete(request);
          if (put) this.#stir(target);
          else if (!call.operation.endsWith('.poll')) job.readAt = this.#options.now();
          resolve(answer());
        };
        job.requests.add(request);
      } catch (error) {
        this.#thrown.push(error);
      }
    });
  }

  #finish(target: string, job: Job): void {
    const { observation, retryInMs } = job.result!;
    const order = this.orders.get(target);
    this.#jobs.delete(target);
    if (retryInMs !== undefined) {
      const isOvertaken = order && isUrgent(order) && this.#queued.has(target);
      this.#queued.set(target, isOvertaken ? 0 : this.#options.now() + Math.ceil(retryInMs));
    } else if (order && observation && !observation.deferred && isAtLeast(observation.stamp, order.stamp)) {
      this.#answered.add(order);
    }
    if (observation) this.#deliver(observation, job);
  }

  #deliver(observation: Observation, { readAt }: Job): void {
    const { state, target } = observation;
    this.#options.onAnswer(state ? { ...observation, state: this.#distorted(state, target) } : observation, readAt);
  }

  #distorted(state: State, target: string): State {
    return [...this.distortions].reduce((before, change) => change(before, target), state);
  }

  #kept(kind: keyof typeof KEPT_MS, name: string) {
    const key = this.#keys.get(`${kind} ${name}`);
    return key && this.#options.now() < key.until ? key : undefined;
  }

  /** Returns whether the key is new. A key that is set again keeps its expiry. */
  #keep(kind: keyof typeof KEPT_MS, name: string, value: unknown): boolean {
    const before = this.#kept(kind, name);
    this.#keys.set(`${kind} ${name}`, { until: before?.until ?? this.#options.now() + KEPT_MS[kind], value });
    return !before;
  }
}

function azureBehind(send: Transport['send'], clock: JobClock): Azure {
  const transport = { send, urlOf: ({ resource }) => resource, follow: (_, link) => link };
  const arm = new Arm(transport as Transport, OPEN_BUDGET, clock);
  return { arm, read: (target, options) => readState(arm, target, options!) } as Azure;
}

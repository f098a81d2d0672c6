import type { Binding } from '../api/binding.ts';
import { ClusterWatch } from '../kube/cluster-watch.ts';
import type { Participant, Term } from '../kube/election.ts';
import type { Events } from '../kube/events.ts';
import { LedgerStore } from '../kube/ledger-store.ts';
import { pause } from '../kube/pause.ts';
import { oldCRD } from '../plan/bindings/old-crd.ts';
import type { PlanSettings } from '../plan/input.ts';
import type { Problem } from '../plan/problem.ts';
import { OrderPublisher } from '../queue/publisher.ts';
import { monotonicNow } from '../telemetry/clock.ts';
import { type Log, messageOf } from '../telemetry/log.ts';
import type { Cluster } from '../types/cluster.ts';
import { ORDER_LIFETIME_MS } from '../types/order.ts';
import { ChangeEvents } from './change-events.ts';
import type { ControllerHealth } from './health.ts';
import { KubeWriter } from './kube-writer.ts';
import { planSeconds } from './metrics.ts';
import { Reconciler } from './reconciler.ts';
import { Recorder } from './recorder.ts';
import { Reporter } from './reporter.ts';
import { RequeueTimer } from './requeue-timer.ts';

const RENEW_MS = 2_000;
const RETRY_MS = 1_000;
const MAX_FAILED_PASSES = 3;
const QUEUE_DOWN = 'Redis cannot be reached. Check Redis and --redis-url.';

export interface LeaderOptions extends Participant {
  readonly redisURL: string;
  readonly settings: PlanSettings;
  readonly events: Events;
  readonly health: ControllerHealth;
}

/** One term of leadership. It connects the reconciler to Kubernetes and Redis, and runs a pass at every change. */
export class Leader {
  readonly #term: Term;
  readonly #log: Log;
  readonly #health: ControllerHealth;
  readonly #timer = new RequeueTimer();
  readonly #watch: ClusterWatch;
  readonly #ledgers: LedgerStore;
  readonly #publisher: OrderPublisher;
  readonly #writer: KubeWriter;
  readonly #recorder: Recorder;
  readonly #reporter: Reporter;
  readonly #changes: ChangeEvents;
  readonly #reconciler: Reconciler;
  /** False while the cluster cannot be seen or planned, so that the last plan's orders expire. */
  #current = true;
  #failedPasses = 0;

  constructor(options: LeaderOptions, term: Term) {
    const { redisURL, settings, events, health, log } = options;
    const wake = (at?: number): void => this.#timer.set(at);
    this.#term = term;
    this.#log = log;
    this.#health = health;
    this.#watch = new ClusterWatch({ ...options, onChange: wake });
    this.#ledgers = new LedgerStore({ ...options, onChange: wake });
    this.#changes = new ChangeEvents(events);
    this.#writer = new KubeWriter({
      ...options,
      wake,
      remember: (binding) => this.#watch.remember(binding),
      onLabelled: (binding, patch) => this.#changes.noteLabels(binding, patch),
    });
    this.#recorder = new Recorder(events);
    this.#publisher = new OrderPublisher({
      url: redisURL,
      epoch: term.epoch,
      log,
      onObservation: (observation) => this.#reconciler.observe(observation),
      onLost: () => this.#reconciler.republish(),
    });
    const isLeading = (): boolean => !term.signal.aborted && term.remainingMs() > 0;
    this.#reporter = new Reporter({
      ...options,
      isLeading,
      problem: () => this.#whyUnseen() ?? health.fault ?? health.failure,
      redisProblem: () => this.#queueProblem() ?? this.#publisher.eviction,
      workers: () => this.#publisher.roster.workers,
    });
    this.#reconciler = new Reconciler(term.epoch, settings, {
      store: this.#ledgers,
      queue: this.#publisher,
      troubles: () => ({
        writeFailures: this.#writer.failures(),
        queueProblem: this.#queueProblem(),
        hasWorkers: this.#hasWorkers(),
      }),
      write: (pass, bindings) => {
        this.#writer.apply(pass.plan, bindings, pass.input.now);
        this.#recorder.note(pass);
        this.#changes.note(pass);
        this.#reporter.note(pass);
      },
      retryWrites: (binding) => this.#writer.retry(binding),
      isLeading,
      now: monotonicNow,
      wallNow: () => Date.now(),
      requeueAt: wake,
      log,
    });
  }

  /** Why the leader cannot work, if the cause is one that a restart would not cure. */
  get problem(): string | undefined {
    return this.#whyUnseen() ?? this.#queueProblem();
  }

  /** Ends with the term, or resigns if it cannot plan, since another process may do better. */
  async run(): Promise<'resigned' | undefined> {
    const { signal } = this.#term;
    const ended = new AbortController();
    signal.addEventListener('abort', () => this.#timer.set());
    this.#watch.start();
    this.#ledgers.start();
    await this.#renew();
    void this.#reporter.run(ended.signal);
    const renewing = setInterval(() => void this.#renew(), RENEW_MS);
    try {
      while (!signal.aborted && this.#failedPasses < MAX_FAILED_PASSES) {
        await this.#timer.wait();
        // Resting as long as the planning took keeps a burst of events from using more than half a core.
        await pause(await this.#tryPass(), signal);
      }
      return signal.aborted ? undefined : 'resigned';
    } finally {
      ended.abort();
      clearInterval(renewing);
      this.#watch.stop();
      this.#ledgers.stop();
      this.#recorder.close();
      this.#changes.close();
      await Promise.all([this.#publisher.close(), this.#writer.stop()]);
    }
  }

  #whyUnseen(): string | undefined {
    return this.#watch.problem ?? this.#ledgers.problem;
  }

  #queueProblem(): string | undefined {
    return this.#publisher.available ? undefined : (this.#publisher.problem ?? QUEUE_DOWN);
  }

  async #renew(): Promise<void> {
    if (!this.#current || this.#health.isStuck) return;
    const before = this.#publisher.available;
    const lifetimeMs = Math.min(ORDER_LIFETIME_MS, this.#term.remainingMs());
    await this.#publisher
      .renew(lifetimeMs)
      .catch((err: unknown) => this.#log.debug({ err }, 'Cannot renew the orders'));
    if (!before || !this.#publisher.available) this.#timer.set();
    const hadWorkers = this.#hasWorkers();
    await Promise.all([this.#publisher.roster.refresh(), this.#publisher.checkEviction()]);
    if (hadWorkers !== this.#hasWorkers()) this.#timer.set();
  }

  /** True unless it is known that no worker is connected. */
  #hasWorkers(): boolean {
    return this.#publisher.roster.workers?.length !== 0;
  }

  /** Returns how long to rest. */
  async #tryPass(): Promise<number> {
    if (this.#term.signal.aborted || this.#term.remainingMs() === 0) return 0;
    try {
      const cluster = this.#ledgers.problem === undefined ? this.#watch.snapshot() : undefined;
      if (!cluster) return this.#reportUnplanned();
      const pruning = oldCRD(cluster);
      if (pruning) return this.#report(cluster.bindings, pruning);
      const tookMs = await this.#health.during(() => this.#pass(cluster));
      this.#failedPasses = 0;
      return tookMs;
    } catch (err) {
      const stack = err instanceof Error ? err.stack : undefined;
      if (this.#failedPasses++ === 0) this.#log.error({ err, stack }, 'Cannot plan');
      else this.#reportFailure(err);
      this.#current = false;
      this.#timer.set();
      return RETRY_MS;
    }
  }

  #reportUnplanned(): number {
    const why = this.#whyUnseen() ?? '';
    // While a new term is still listing, skip the bindings that have no status yet: they have none to go stale.
    const bindings = this.#watch.bindings.filter(({ status }) => !why.startsWith('Still') || status?.conditions);
    return this.#report(bindings, { reason: 'NotVerified', message: why });
  }

  #report(bindings: readonly Binding[], why: Problem): number {
    this.#current = false;
    this.#writer.writeBindings(this.#reconciler.reportUnplanned(bindings, why), monotonicNow());
    return 0;
  }

  /** Reports the failure at once. If every leader fails and resigns, none lasts long enough to mark `Ready` stale. */
  #reportFailure(failure: unknown): void {
    const message = `Cannot plan: ${messageOf(failure)}. This is a bug in poolbinder. Report it, with the stack from the controller's log.`;
    try {
      this.#report(this.#watch.bindings, { reason: 'PlanFailed', message });
    } catch (err) {
      this.#log.debug({ err }, 'Cannot report that in status');
    }
  }

  async #pass(cluster: Cluster): Promise<number> {
    const stopTimer = planSeconds.startTimer();
    const pass = this.#reconciler.plan(cluster);
    const tookMs = stopTimer() * 1000;
    if (!this.#current) {
      this.#current = true;
      await this.#renew();
    }
    await this.#reconciler.apply(pass);
    return tookMs;
  }
}

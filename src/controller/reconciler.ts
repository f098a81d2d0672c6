import type { Binding } from '../api/binding.ts';
import type { PlanInput, PlanSettings } from '../plan/input.ts';
import { withoutRevertsOf } from '../plan/labels/reverts.ts';
import { newest } from '../plan/observed/azure-view.ts';
import type { Plan } from '../plan/pass/result.ts';
import { plan as makePlan, PlanCache } from '../plan/plan.ts';
import type { Problem } from '../plan/problem.ts';
import type { OrderPublisher } from '../queue/publisher.ts';
import { messageOf } from '../telemetry/log.ts';
import type { Cluster } from '../types/cluster.ts';
import type { LabelReverts } from '../types/labels.ts';
import type { Observation } from '../types/observation.ts';
import { isAtLeast } from '../types/stamp.ts';
import { type BindingWrite, BindingWrites, type Troubles } from './binding-writes.ts';
import { type LedgerPorts, LedgerWriter } from './ledgers.ts';
import { type MemberChange, MemberChanges } from './member-changes.ts';
import { ObservationCache } from './observation-cache.ts';
import { RecentChanges } from './recent-changes.ts';
import { Schedule } from './schedule.ts';
import { WallClock } from './wall-clock.ts';
import { recordedWrites } from './write-ahead.ts';

/** All that a pass touches outside itself. */
export interface Ports extends LedgerPorts {
  readonly queue: Pick<OrderPublisher, 'available' | 'publish' | 'withdraw'>;
  readonly troubles: () => Troubles;
  /** Starts a pass's writes to bindings, Nodes and pods. It does not wait for them. */
  readonly write: (pass: Pass, bindings: readonly BindingWrite[]) => void;
  /** Ends the back-off of a binding's failed writes. */
  readonly retryWrites: (binding: string) => void;
  readonly wallNow: () => number;
}

export interface Pass {
  readonly input: PlanInput;
  readonly plan: Plan;
  /** What Azure has shown to have happened since the last pass. */
  readonly changes: readonly MemberChange[];
}

/** The controller's pass, and what it remembers from one pass to the next within a term of leadership. */
export class Reconciler {
  readonly #settings: PlanSettings;
  readonly #ports: Ports;
  readonly #cache: ObservationCache;
  readonly #plans = new PlanCache();
  readonly #schedule = new Schedule();
  readonly #wallClock = new WallClock();
  readonly #ledgers: LedgerWriter;
  readonly #bindings: BindingWrites;
  readonly #changes = new MemberChanges();
  readonly #recent: RecentChanges;
  #labelReverts: LabelReverts = new Map();
  #loggedFaults = new Set<string>();
  #unplannedSince: number | undefined;

  constructor(epoch: number, settings: PlanSettings, ports: Ports) {
    this.#settings = settings;
    this.#ports = ports;
    this.#cache = new ObservationCache(epoch, settings, ports.log, (binding) => this.#clearBackoffs(binding));
    this.#ledgers = new LedgerWriter(ports, this.#wallClock);
    this.#bindings = new BindingWrites(ports.requeueAt);
    this.#recent = new RecentChanges(ports.log);
  }

  observe(observation: Observation): void {
    this.#cache.observe(observation, this.#ports.now());
    this.#ports.requeueAt(0);
  }

  /** Call this when the queue may have lost orders. */
  republish(): void {
    this.#schedule.forget();
    this.#ports.requeueAt(0);
  }

  /** Plans what has changed. The next pass goes on from this plan's ledgers. */
  plan(cluster: Cluster): Pass {
    const time = this.#readClocks();
    const input = this.#cache.beginPass({
      cluster: this.#wallClock.fromCluster(cluster),
      ...this.#ledgers.snapshot(),
      ...time,
    });
    const plan = makePlan(input, this.#labelReverts, this.#plans);
    this.#labelReverts = plan.labels.reverts;
    this.#unplannedSince = undefined;
    this.#logFaults(plan);
    const beginsResync = isAtLeast(input.resync, input.stamp);
    if (beginsResync) this.#cache.keepOnly(plan.consulted);
    this.#ledgers.assign(plan);
    return { input, plan, changes: this.#changes.of(input, plan) };
  }

  /** Orders what is urgent or already recorded, and starts the writes to Kubernetes. It waits only for the queue. */
  async apply(pass: Pass): Promise<void> {
    const { input, plan } = pass;
    const { isLeading, requeueAt, write, troubles } = this.#ports;
    await this.#order(recordedWrites(plan, this.#ledgers.unstored()), pass);
    if (!isLeading()) return;
    // Start the ledger writes after the orders, since encoding a large ledger would delay an urgent order.
    this.#ledgers.startWrites();
    this.#recent.note(input.cluster.bindings, pass.changes, this.#ports.wallNow());
    const operator = { ...troubles(), unstored: this.#ledgers.unstored(), recent: this.#recent };
    write(pass, this.#bindings.afterPlan(plan, input, operator));
    requeueAt(Math.min(plan.wakeAt, this.#cache.resyncAt));
  }

  /** Call this in place of a pass while no plan can be made. Returns the status writes that report `why`. */
  reportUnplanned(bindings: readonly Binding[], why: Problem): BindingWrite[] {
    const time = this.#readClocks();
    this.#unplannedSince ??= time.now;
    return this.#bindings.withoutPlan(bindings, why, this.#unplannedSince, { ...time, settings: this.#settings });
  }

  /** Orders need no reset here: a request asks for new reads, and so replaces each order at once. */
  #clearBackoffs(binding: string): void {
    this.#labelReverts = withoutRevertsOf(binding, this.#labelReverts);
    this.#ports.retryWrites(binding);
  }

  #readClocks(): Pick<PlanInput, 'now' | 'wallOffset'> {
    const now = this.#ports.now();
    this.#wallClock.set(now, this.#ports.wallNow());
    return { now, wallOffset: this.#wallClock.offset };
  }

  #logFaults({ faults, preview }: Plan): void {
    const logged = this.#loggedFaults;
    this.#loggedFaults = new Set();
    for (const [part, err] of new Map([...(preview?.faults ?? []), ...faults])) {
      const fault = `${part}: ${messageOf(err)}`;
      const stack = err instanceof Error ? err.stack : undefined;
      if (!logged.has(fault)) this.#ports.log.error({ err, stack }, `Cannot plan ${part}`);
      this.#loggedFaults.add(fault);
    }
  }

  async #order(writes: Plan['writes'], { plan, input }: Pass): Promise<void> {
    const { queue, requeueAt, log } = this.#ports;
    if (!queue.available) return;
    const { publish, withdraw, wakeAt } = this.#schedule.next(
      { reads: newest([plan.reads, plan.queries]), writes },
      input,
    );
    requeueAt(wakeAt);
    // After a failure the queue logs the cause, drops every order and has them republished, so nothing is undone here.
    await Promise.all([queue.withdraw(withdraw), queue.publish(publish)]).catch((err: unknown) =>
      log.debug({ err }, 'Cannot publish orders'),
    );
  }
}

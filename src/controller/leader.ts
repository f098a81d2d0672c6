import type { KubeClient } from '../kube/client.ts';
import { ClusterWatch } from '../kube/cluster-watch.ts';
import type { Term } from '../kube/election.ts';
import type { Events } from '../kube/events.ts';
import { LedgerStore } from '../kube/ledger-store.ts';
import { pause } from '../kube/pause.ts';
import type { Cluster } from '../model/cluster.ts';
import { canonical, shortName } from '../model/ids.ts';
import type { LabelReverts } from '../model/labels.ts';
import { ORDER_LIFETIME_MS } from '../model/order.ts';
import { isDeleted } from '../plan/claims.ts';
import type { Finding } from '../plan/finding.ts';
import { plan as makePlan } from '../plan/plan.ts';
import type { Report } from '../plan/report.ts';
import type { Policy } from '../plan/world.ts';
import { Dispatch } from '../queue/dispatch.ts';
import { planSeconds } from '../telemetry/controller-metrics.ts';
import type { Log } from '../telemetry/log.ts';
import { Alarm } from './alarm.ts';
import { Chronicle } from './chronicle.ts';
import { recordedWrites, storeLedgers, unrecordedWrites } from './ledgers.ts';
import { Memory } from './memory.ts';
import { type Agenda, Schedule } from './schedule.ts';
import { type Troubles, WriteBack } from './write-back.ts';

const RENEW_MS = 2_000;
const RETRY_MS = 1_000;

const QUEUE_DOWN: Finding = {
  reason: 'QueueUnavailable',
  message:
    "Redis cannot be reached, so Azure is neither read nor written. Check Redis, --redis-url and the controller's log.",
};

export interface LeaderOptions {
  readonly client: KubeClient;
  readonly namespace: string;
  readonly redisURL: string;
  readonly policy: Policy;
  readonly events: Events;
  readonly log: Log;
}

/** One term of leadership: plan, record, order, report, and again whenever anything changes. */
export class Leader {
  readonly #term: Term;
  readonly #log: Log;
  readonly #alarm = new Alarm();
  readonly #schedule = new Schedule();
  readonly #memory: Memory;
  readonly #watch: ClusterWatch;
  readonly #ledgers: LedgerStore;
  readonly #dispatch: Dispatch;
  readonly #writeBack: WriteBack;
  readonly #chronicle: Chronicle;
  #labelReverts: LabelReverts = new Map();
  /** UIDs of deleted bindings that are known not to be part of an uninstall. */
  #ordinaryDeletions = new Set<string>();
  /** False while the cluster cannot be seen or planned, so that the last plan's orders run out. */
  #current = true;

  constructor({ client, namespace, redisURL, policy, events, log }: LeaderOptions, term: Term) {
    const wake = (at?: number): void => this.#alarm.set(at);
    this.#term = term;
    this.#log = log;
    this.#memory = new Memory(term.epoch, policy);
    this.#watch = new ClusterWatch({ client, namespace, log, onChange: wake });
    this.#ledgers = new LedgerStore({ client, namespace, log, onChange: wake });
    this.#writeBack = new WriteBack({
      client,
      events,
      log,
      wake,
      remember: (binding) => this.#watch.remember(binding),
    });
    this.#chronicle = new Chronicle(events);
    this.#dispatch = new Dispatch({
      url: redisURL,
      epoch: term.epoch,
      log,
      onObservation: (observation) => {
        this.#memory.observe(observation, Date.now());
        wake();
      },
      onLost: () => {
        this.#schedule.forget();
        wake();
      },
    });
  }

  async run(): Promise<void> {
    const { signal } = this.#term;
    signal.addEventListener('abort', () => this.#alarm.set());
    this.#watch.start();
    await this.#renew();
    const renewing = setInterval(() => void this.#renew(), RENEW_MS);
    try {
      await this.#loadLedgers();
      while (!signal.aborted) {
        await this.#alarm.wait();
        // Resting as long as the planning took keeps a burst of events from using more than half a core.
        await pause(await this.#tryPass(), signal);
      }
    } finally {
      clearInterval(renewing);
      this.#watch.stop();
      this.#ledgers.stop();
      this.#chronicle.close();
      await Promise.all([this.#dispatch.close(), this.#writeBack.stop()]);
    }
  }

  async #loadLedgers(): Promise<void> {
    while (!this.#term.signal.aborted) {
      try {
        return await this.#ledgers.load();
      } catch (err) {
        this.#log.warn({ err }, 'Cannot load the ledgers');
        await pause(RETRY_MS, this.#term.signal);
      }
    }
  }

  async #renew(): Promise<void> {
    if (!this.#current) return;
    const before = this.#dispatch.available;
    const lifetimeMs = Math.min(ORDER_LIFETIME_MS, this.#term.remainingMs());
    await this.#dispatch.renew(lifetimeMs).catch((err: unknown) => this.#log.debug({ err }, 'Cannot renew the orders'));
    if (!before || !this.#dispatch.available) this.#alarm.set();
  }

  /** Returns how long to rest. */
  async #tryPass(): Promise<number> {
    try {
      const cluster = await this.#cluster();
      if (!cluster) this.#current = false;
      return cluster && this.#term.remainingMs() > 0 ? await this.#pass(cluster) : 0;
    } catch (err) {
      this.#log.error({ err }, 'Cannot plan');
      this.#current = false;
      this.#alarm.set();
      return RETRY_MS;
    }
  }

  async #cluster(): Promise<Cluster | undefined> {
    const deleted = this.#watch.snapshot()?.bindings.filter(isDeleted) ?? [];
    const uids = new Set(deleted.map((binding) => binding.metadata.uid));
    // Deleting the CRD deletes every binding, and their watch may tell of that before the CRD's does.
    const installed = uids.isSubsetOf(this.#ordinaryDeletions) || (await this.#watch.confirmInstalled());
    if (installed) this.#ordinaryDeletions = uids;
    const cluster = this.#watch.snapshot();
    if (cluster?.bindings.some((binding) => isDeleted(binding) && !uids.has(binding.metadata.uid)))
      return this.#cluster();
    return cluster && !installed ? { ...cluster, uninstalling: true } : cluster;
  }

  async #pass(cluster: Cluster): Promise<number> {
    const stored = { ledgers: new Map(this.#ledgers.ledgers), unreadableLedgers: this.#ledgers.unreadable };
    const world = this.#memory.beginPass(cluster, stored, Date.now());
    const stopTimer = planSeconds.startTimer();
    const plan = makePlan(world, this.#labelReverts);
    const tookMs = stopTimer() * 1000;
    this.#labelReverts = plan.labels.reverts;
    if (world.resync === world.stamp) this.#memory.keepOnly(plan.consulted);

    if (!this.#current) {
      this.#current = true;
      await this.#renew();
    }
    await this.#order(() => this.#schedule.ahead({ reads: new Map(), writes: unrecordedWrites(plan) }, world));
    const unrecorded = await storeLedgers(this.#ledgers, plan);
    this.#memory.noteUnstored(plan, unrecorded.keys(), stored.ledgers);
    for (const [pool, err] of unrecorded) this.#log.warn({ pool, err }, 'Cannot store a ledger');
    if (this.#term.remainingMs() === 0) return 0;
    await this.#order(() =>
      this.#schedule.next({ reads: plan.reads, writes: recordedWrites(plan, unrecorded) }, world),
    );
    this.#writeBack.apply(plan, world, (report) => this.#troubles(report, unrecorded));
    this.#chronicle.note(plan, world.now);

    this.#alarm.set(Math.min(plan.wakeAt, this.#memory.resyncAt));
    // A stored ledger can itself be what the next step was waiting for.
    const recorded = [...plan.pools.values()].some(({ id, ledger }) => ledger !== world.ledgers.get(id));
    if (recorded || unrecorded.size > 0) this.#alarm.set(world.now + RETRY_MS);
    return tookMs;
  }

  async #order(agenda: () => Agenda): Promise<void> {
    if (!this.#dispatch.available) return;
    const { publish, withdraw, wakeAt } = agenda();
    this.#alarm.set(wakeAt);
    // After a failure the queue drops every order and calls `onLost`, so there is nothing to undo here.
    await Promise.all([this.#dispatch.withdraw(withdraw), this.#dispatch.publish(publish)]).catch((err: unknown) =>
      this.#log.warn({ err }, 'Cannot publish orders'),
    );
  }

  #troubles({ pools }: Report, unrecorded: ReadonlyMap<string, string>): Troubles {
    const findings = pools.flatMap(({ id }): Finding[] => {
      const error = unrecorded.get(canonical(id));
      const message = `Cannot store the ledger of ${shortName(id)}, so Azure is not written: ${error}`;
      return error === undefined ? [] : [{ reason: 'KubernetesWriteFailed', message }];
    });
    const queueDown = pools.length > 0 && !this.#dispatch.available;
    return { findings: queueDown ? [QUEUE_DOWN, ...findings] : findings, recorded: findings.length === 0 };
  }
}

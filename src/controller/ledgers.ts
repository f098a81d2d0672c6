import { sameJSON } from '../json/equal.ts';
import { KubeError } from '../kube/client.ts';
import type { LedgerStore } from '../kube/ledger-store.ts';
import type { PlanInput } from '../plan/input.ts';
import { type Plan, PlanReader } from '../plan/pass/result.ts';
import { type Log, messageOf } from '../telemetry/log.ts';
import { ProblemLog } from '../telemetry/problem-log.ts';
import { sameItems } from '../types/diff.ts';
import type { Ledger } from '../types/ledger.ts';
import type { WallClock } from './wall-clock.ts';

const WRITES_AT_ONCE = 16;
const FIRST_RETRY_MS = 1_000;
const LAST_RETRY_MS = 8_000;
/** A write that has had no answer for this long is reported in status, but not cancelled. */
const LATE_MS = 10_000;

export interface LedgerPorts {
  readonly store: Pick<LedgerStore, 'ledgers' | 'unreadable' | 'lost' | 'save' | 'delete' | 'forget'>;
  readonly isLeading: () => boolean;
  /** The monotonic clock, which every other time here is on. */
  readonly now: () => number;
  readonly requeueAt: (time: number) => void;
  readonly log: Log;
}

/** A pool whose planned ledger is not stored yet. An undefined ledger means that the pool has none. */
interface Pending {
  planned: Ledger | undefined;
  /** The stored ledger that the plans started from. */
  basis: Ledger | undefined;
  writing?: { readonly ledger: Ledger | undefined; readonly since: number };
  failed?: { readonly error: string; readonly times: number; readonly retryAt: number };
}

export interface Unstored {
  readonly planned: Ledger | undefined;
  /** Each ledger that the next leader might find, if this one died now. */
  readonly possiblyStored: readonly (Ledger | undefined)[];
  /** Why the ledger is not stored, if its write has failed or is late. */
  readonly error?: string;
}

/** Stores the latest planned ledgers in the background: a few at a time, and one at a time for each pool. */
export class LedgerWriter {
  readonly #ports: LedgerPorts;
  readonly #wallClock: WallClock;
  /** By pool, longest waiting first. */
  readonly #pending = new Map<string, Pending>();
  readonly #problems: ProblemLog;
  readonly #running = new Set<Pending>();
  readonly #plans = new PlanReader();
  /** The stored ledgers, and their translation by pool. Passes share it until one of them changes. */
  #translated = { stored: [] as readonly Ledger[], ledgers: new Map<string, Ledger>() };

  constructor(ports: LedgerPorts, wallClock: WallClock) {
    this.#ports = ports;
    this.#wallClock = wallClock;
    this.#problems = new ProblemLog(ports.log);
  }

  /** The ledgers as last planned, stored or not. From the stored ones alone, a pass would repeat the same reads. */
  snapshot(): Pick<PlanInput, 'ledgers' | 'unreadableLedgers'> {
    const { store } = this.#ports;
    const stored = [...store.ledgers.values()];
    if (!sameItems(stored, this.#translated.stored))
      this.#translated = { stored, ledgers: new Map(stored.map((one) => [one.pool, this.#wallClock.fromStored(one)])) };
    const ledgers = this.#pending.size > 0 ? new Map(this.#translated.ledgers) : this.#translated.ledgers;
    for (const [pool, pending] of this.#pending) {
      if (this.#isOvertaken(pool, pending)) this.#pending.delete(pool);
      else if (pending.planned) ledgers.set(pool, pending.planned);
      else ledgers.delete(pool);
    }
    return { ledgers, unreadableLedgers: new Map(store.unreadable) };
  }

  /** Takes the ledgers of a plan. Call it with no `await` since the `snapshot` that the plan was made from. */
  assign(plan: Plan): void {
    const { lost, unreadable } = this.#ports.store;
    const { pools } = this.#plans.next(plan);
    // A lost ledger has to be stored again even if its pool's plan has not changed.
    const due = [...pools.values(), ...lost.values().map((id) => plan.pools.get(id))];
    for (const { id, ledger: planned, foreignLedger } of due.filter((pool) => pool !== undefined)) {
      // Users delete another cluster's ledger in order to share its pool, so do not restore that one.
      if (foreignLedger && lost.has(id)) this.#ports.store.forget(id);
      if (foreignLedger) continue;
      const [pending, basis] = [this.#pending.get(id), this.#stored(id)];
      if (pending) pending.planned = planned;
      else if (!unreadable.has(id) && (lost.has(id) || !sameJSON(planned, basis)))
        this.#pending.set(id, { planned, basis });
    }
    for (const [pool, { planned, basis, writing }] of this.#pending) {
      // A planned deletion stays pending even with no stored ledger, since a failed creation may have landed.
      if (!writing && planned && !lost.has(pool) && sameJSON(planned, basis)) this.#pending.delete(pool);
    }
  }

  /** By pool. */
  unstored(): ReadonlyMap<string, Unstored> {
    const { store, now } = this.#ports;
    const isLate = ({ writing }: Pending): boolean => writing !== undefined && now() >= writing.since + LATE_MS;
    const jammed = this.#running.size === WRITES_AT_ONCE && [...this.#running].every(isLate);
    return new Map(
      [...this.#pending].map(([pool, pending]) => {
        const { planned, writing, failed } = pending;
        const possiblyStored = [this.#stored(pool), ...(writing ? [writing.ledger] : [])];
        if (store.lost.has(pool)) possiblyStored.push(undefined);
        const late = jammed || isLate(pending) ? `the API server has not answered for ${LATE_MS / 1000} s` : undefined;
        return [pool, { planned, possiblyStored, error: failed?.error ?? late }];
      }),
    );
  }

  #stored(pool: string): Ledger | undefined {
    const stored = this.#ports.store.ledgers.get(pool);
    return stored && this.#wallClock.fromStored(stored);
  }

  /** Whether another writer's ledger has replaced the one that the plans started from. */
  #isOvertaken(pool: string, { basis, writing }: Pending): boolean {
    const stored = this.#stored(pool);
    const ours = stored === basis || (writing !== undefined && stored === writing.ledger);
    return !ours || this.#ports.store.unreadable.has(pool);
  }

  /** Starts the writes that are due. */
  startWrites(): void {
    const { now, isLeading, requeueAt } = this.#ports;
    for (const [pool, pending] of isLeading() ? this.#pending : []) {
      const { writing, failed } = pending;
      if (writing && now() < writing.since + LATE_MS) requeueAt(writing.since + LATE_MS);
      if (writing || this.#running.size === WRITES_AT_ONCE) continue;
      if (failed && now() < failed.retryAt) requeueAt(failed.retryAt);
      else if (!this.#isOvertaken(pool, pending)) void this.#write(pool, pending);
    }
  }

  async #write(pool: string, pending: Pending): Promise<void> {
    const { store, now, requeueAt } = this.#ports;
    const { planned: ledger, failed } = pending;
    pending.writing = { ledger, since: now() };
    this.#running.add(pending);
    requeueAt(now() + LATE_MS);
    try {
      await (ledger ? store.save(this.#wallClock.toStored(ledger)) : store.delete(pool));
      [pending.basis, pending.failed] = [ledger, undefined];
      this.#problems.clear(pool, 'Ledgers can be stored again');
    } catch (err) {
      const [error, times] = [messageOf(err), (failed?.times ?? 0) + 1];
      pending.failed = { error, times, retryAt: now() + Math.min(FIRST_RETRY_MS * 2 ** (times - 1), LAST_RETRY_MS) };
      const cause = err instanceof KubeError ? `${err.status} ${err.reason}` : error;
      this.#problems.report(pool, { cause, message: 'Cannot store a ledger' }, { pool, err });
    }
    pending.writing = undefined;
    this.#running.delete(pending);
    if (this.#pending.get(pool) === pending) {
      // A pool with more to write goes to the back of the line, so that a busy pool starves no other.
      this.#pending.delete(pool);
      if (pending.failed || pending.planned !== ledger) this.#pending.set(pool, pending);
    }
    // Orders, a status or a finalizer may be waiting for this write.
    if (!failed || !pending.failed) requeueAt(0);
    this.startWrites();
  }
}

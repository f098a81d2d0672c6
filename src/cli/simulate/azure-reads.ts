/** Azure's half of the planner's input. Each target is read once. */
import { setTimeout as sleep } from 'node:timers/promises';
import type { Azure, AzureSettings } from '../../azure/azure.ts';
import { AzureError, updating } from '../../azure/failure.ts';
import type { Failure, FailureKind } from '../../types/failure.ts';
import { canonical } from '../../types/ids.ts';
import type { State } from '../../types/observation.ts';
import { mergeObservation, type ObservedState } from '../../types/observed.ts';
import { BEGINNING, type Stamp } from '../../types/stamp.ts';
import type { ReportProgress } from '../output/progress.ts';

/** Later than any stamp in a ledger, so that one read satisfies every demand. */
const LATEST: Stamp = { epoch: Infinity, sequence: 0 };
const AT_ONCE = 8;
const PAUSE_MS = 1000;
const LONGEST_THROTTLE_MS = 60_000;
const ATTEMPTS: Partial<Record<FailureKind, number>> & { busy: number } = { busy: 15, throttled: 4, unavailable: 2 };

type PoolFilter = Pick<ReadonlySet<string>, 'has'>;

export class AzureReads {
  readonly #settings: AzureSettings;
  readonly #report: ReportProgress;
  readonly #known = new Map<string, ObservedState>();
  /** The result of each read so far, failures included, by target. */
  readonly known: ReadonlyMap<string, ObservedState> = this.#known;
  readonly #waiting = new AbortController();
  #azure: Promise<Azure> | undefined;
  /** Set when Azure throttles for longer than `LONGEST_THROTTLE_MS`. The remaining reads then fail at once. */
  #exhausted: Failure | undefined;

  constructor(settings: AzureSettings, report: ReportProgress) {
    this.#settings = settings;
    this.#report = report;
  }

  /**
   * Reads those of `targets` that have not been tried yet. A failure goes into `known`. It waits a while for an
   * operation on one of `ipPools` to end, since the planner can be sure of nothing in that pool until then.
   */
  async read(targets: Iterable<string>, ipPools: PoolFilter = new Set()): Promise<void> {
    const due = [...new Set(targets)].filter((target) => !this.#known.has(target));
    if (due.length === 0) return;
    const total = this.#known.size + due.length;
    const tell = (): void => this.#report(`Reading Azure: ${this.#known.size} of ${total} resources`);
    tell();
    // Connect at the first read, so that bindings which only own labels need no Azure credentials.
    const azure = await (this.#azure ??= connect(this.#settings));
    const queue = due.values();
    const lane = async (): Promise<void> => {
      for (const target of queue) {
        const answer = await this.#ask(azure, target, ipPools);
        const observation = { target, stamp: LATEST, writeFailures: [], ...answer };
        this.#known.set(target, mergeObservation(undefined, observation, BEGINNING, Date.now()));
        tell();
      }
    };
    await Promise.all(Array.from({ length: AT_ONCE }, lane));
  }

  async #ask(azure: Azure, target: string, ipPools: PoolFilter): Promise<{ state: State } | { failure: Failure }> {
    for (let attempt = 1; ; attempt++) {
      try {
        const state = await azure.read(target, { urgent: false, deferrable: false, signal: this.#waiting.signal });
        const pools = state.kind === 'loadBalancer' ? state.pools : [];
        const busy = pools.find((pool) => pool.updating && ipPools.has(canonical(pool.id)));
        if (busy && attempt < ATTEMPTS.busy) throw updating(canonical(busy.id));
        return { state };
      } catch (error) {
        if (!(error instanceof AzureError)) {
          if (this.#exhausted) return { failure: this.#exhausted };
          throw error;
        }
        const { failure, waitMs = 0 } = error;
        if (failure.kind === 'throttled' && waitMs > LONGEST_THROTTLE_MS) {
          this.#exhausted ??= failure;
          this.#waiting.abort();
        }
        if (this.#exhausted || attempt >= (ATTEMPTS[failure.kind] ?? 1)) return { failure };
        this.#report(`Waiting to read Azure again, after ${failure.code}`);
        await sleep(failure.kind === 'busy' ? Math.min(attempt, 3) * PAUSE_MS : PAUSE_MS);
      }
    }
  }
}

async function connect(settings: AzureSettings): Promise<Azure> {
  const { connectAzure } = await import('../../azure/azure.ts');
  const { memoryBudget } = await import('../../budget/budget.ts');
  return connectAzure(settings, memoryBudget(settings));
}

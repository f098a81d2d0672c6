import type { V1Lease } from '@kubernetes/client-node';
import { type Log, messageOf } from '../telemetry/log.ts';
import { type CallOptions, hasStatus } from './client.ts';
import { leasesIn } from './installation.ts';
import type { Raw } from './objects.ts';
import { pause } from './pause.ts';
import type { KubeAccess } from './watch.ts';

export interface Term {
  /** Greater than that of every earlier term in this cluster, unless etcd has been restored since. */
  readonly epoch: number;
  /** Aborted when leadership is lost, or the election is told to stop. */
  readonly signal: AbortSignal;
  /** How much longer it is certain that nobody else leads. After it reaches 0, it stays 0. */
  remainingMs(): number;
}

const TIMINGS = {
  /** How long others wait on a Lease that is not renewed. */
  leaseMs: 15_000,
  /** How long the holder trusts a renewal, from when it was sent. */
  certainMs: 10_000,
  retryMs: 2_000,
};

/** A controller process. */
export interface Participant extends KubeAccess {
  readonly namespace: string;
  /** Its `holderIdentity` in the Lease. */
  readonly identity: string;
}

export interface ElectionOptions extends Participant {
  readonly name: string;
  readonly timings?: Partial<typeof TIMINGS>;
}

type Lead = (term: Term) => Promise<'resigned' | void>;

type Lease = Raw<V1Lease>;

interface Tenure {
  lease: Lease;
  certainUntil: number;
}

/** Leader election by a Lease. Clocks may differ, so the Lease's times are never compared with our own. */
export class Election {
  readonly #options: ElectionOptions;
  readonly #timings: typeof TIMINGS;
  readonly #collection: string;
  readonly #path: string;
  readonly #log: Log;
  /** The `acquireTime` that we last wrote. It tells our Lease from that of another process with the same identity. */
  #acquiredAt: string | undefined;
  /** The last renewal seen from another holder, and when it runs out. */
  #rival: { readonly renewal: string; readonly until: number } | undefined;
  #problem: string | undefined;

  constructor(options: ElectionOptions) {
    this.#options = options;
    this.#timings = { ...TIMINGS, ...options.timings };
    this.#collection = leasesIn(options.namespace);
    this.#path = `${this.#collection}/${options.name}`;
    this.#log = options.log.child({ lease: `${options.namespace}/${options.name}`, identity: options.identity });
  }

  /** Why this process can neither lead nor stand by. */
  get problem(): string | undefined {
    return this.#problem;
  }

  get isStandingBy(): boolean {
    return this.#rival !== undefined;
  }

  /**
   * Calls `lead` once a term, never two at a time, until `signal` is aborted.
   * If `lead` returns or throws while its term lasts, the Lease is released and `run` ends the same way.
   * If it resigns, the Lease is released and left to the others for a while.
   */
  async run(signal: AbortSignal, lead: Lead): Promise<void> {
    let answered = false;
    while (!signal.aborted) {
      let tenure: Tenure | undefined;
      try {
        tenure = await this.#acquire(signal);
        answered = true;
        this.#problem = undefined;
      } catch (error) {
        if (signal.aborted) return;
        // A 403 or 404 before any success means that the set-up is wrong. Later it is an outage, so keep trying.
        if (!answered && hasStatus(error, 403, 404)) throw error;
        if (!hasStatus(error, 409)) this.#noteProblem(error);
      }
      const end = tenure && (await this.#lead(tenure, signal, lead));
      if (end === 'finished') return;
      if (end === 'resigned') await pause(this.#timings.leaseMs, signal);
      const untilFree = this.#rivalRemainingMs();
      await pause(untilFree > 0 ? Math.min(untilFree + 1, this.#timings.retryMs) : this.#timings.retryMs, signal);
    }
  }

  #noteProblem(error: unknown): void {
    const problem = `Cannot take part in the election: ${messageOf(error)}`;
    if (problem !== this.#problem) this.#log.warn({ cause: String(error) }, 'Cannot take part in the election');
    this.#problem = problem;
  }

  async #acquire(signal: AbortSignal): Promise<Tenure | undefined> {
    const { client, name, identity } = this.#options;
    const found = await client.find<Lease>(this.#path, this.#limits(signal));
    // If the Lease was deleted, its holder may not know yet. So keep waiting for its last renewal to expire.
    if (found) this.#trackRival(found);
    if (this.#rivalRemainingMs() > 0) return undefined;

    this.#acquiredAt = microTime();
    const spec = {
      holderIdentity: identity,
      leaseDurationSeconds: Math.ceil(this.#timings.leaseMs / 1000),
      acquireTime: this.#acquiredAt,
      renewTime: this.#acquiredAt,
      leaseTransitions: (found?.spec?.leaseTransitions ?? -1) + 1,
    };
    const body = { apiVersion: 'coordination.k8s.io/v1', kind: 'Lease', metadata: found?.metadata ?? { name }, spec };
    const certainUntil = performance.now() + this.#timings.certainMs;
    // A stop does not cancel this write: we must learn whether it succeeded, in order to release the Lease.
    const lease = found
      ? await client.replace<Lease>(this.#path, body, this.#limits())
      : await client.create<Lease>(this.#collection, body, this.#limits());
    return { lease, certainUntil };
  }

  #trackRival(lease: Lease): void {
    const { holderIdentity, renewTime, leaseDurationSeconds } = lease.spec ?? {};
    if (!holderIdentity || this.#isOurs(lease)) {
      this.#rival = undefined;
      return;
    }
    const renewal = `${holderIdentity} ${renewTime}`;
    if (this.#rival?.renewal === renewal) return;
    if (!this.#rival) this.#log.info({ leader: holderIdentity }, 'Standing by');
    const durationMs = leaseDurationSeconds ? leaseDurationSeconds * 1000 : this.#timings.leaseMs;
    this.#rival = { renewal, until: performance.now() + durationMs };
  }

  #rivalRemainingMs(): number {
    return (this.#rival?.until ?? 0) - performance.now();
  }

  #isOurs({ spec }: Lease): boolean {
    return spec?.holderIdentity === this.#options.identity && spec.acquireTime === this.#acquiredAt;
  }

  async #lead(tenure: Tenure, stop: AbortSignal, lead: Lead): Promise<'finished' | 'resigned' | 'lost'> {
    const over = new AbortController();
    const term: Term = {
      // A resource version only grows, whereas a counter in the Lease would restart if the Lease were deleted.
      epoch: versionOf(tenure.lease),
      signal: AbortSignal.any([stop, over.signal]),
      remainingMs: () => (over.signal.aborted ? 0 : Math.max(0, tenure.certainUntil - performance.now())),
    };
    this.#rival = undefined;
    this.#log.debug({ epoch: term.epoch }, 'Won the election');
    const renewing = this.#renew(tenure, term, over.signal).finally(() => over.abort());
    let [lost, resigned] = [true, false];
    try {
      if (!stop.aborted && term.remainingMs() > 0) resigned = (await lead(term)) === 'resigned';
      if (resigned) this.#log.warn({ epoch: term.epoch }, 'Giving up the lead');
    } catch (err) {
      if (!stop.aborted && term.remainingMs() > 0) throw err;
      const level = err instanceof Error && err.name === 'AbortError' ? 'debug' : 'warn';
      this.#log[level]({ err }, 'The leader failed as its term ended');
    } finally {
      lost = term.remainingMs() === 0;
      over.abort();
      await renewing;
      if (!lost) await this.#release();
    }
    if (lost) this.#log.warn({ epoch: term.epoch }, 'Lost the lead');
    return resigned ? 'resigned' : lost ? 'lost' : 'finished';
  }

  /** Renews the Lease, and returns once it is lost or no longer certain. Every wait in here is limited to the term. */
  async #renew(tenure: Tenure, term: Term, over: AbortSignal): Promise<void> {
    let mustReread = false;
    for (;;) {
      await pause(Math.min(this.#timings.retryMs, term.remainingMs()), over);
      if (term.remainingMs() === 0) return;
      const limits = (): CallOptions => this.#limits(over, term.remainingMs());
      const reread = (): Promise<Lease | undefined> => this.#readIfOurs(limits(), versionOf(tenure.lease));
      try {
        // A renewal whose answer was lost may have landed, and moved the version on.
        const current = mustReread ? await reread() : tenure.lease;
        if (!current || !this.#isOurs(current)) return;
        const sent = performance.now();
        const lease = await this.#update(current, { renewTime: microTime() }, limits());
        if (term.remainingMs() === 0) return;
        tenure.lease = lease;
        tenure.certainUntil = sent + this.#timings.certainMs;
        mustReread = false;
      } catch (error) {
        if (over.aborted) return;
        if (!mustReread) this.#log.warn({ cause: String(error) }, 'Cannot renew the Lease');
        mustReread = true;
        // A conflict is harmless if someone only edited the Lease's labels. A new holder or a deletion ends the term.
        if (hasStatus(error, 404, 409) && !(await reread().catch(() => undefined))) return;
      }
    }
  }

  /** A resource version below `oldest` means that etcd was restored. That ends the term, so that the next one lists again. */
  async #readIfOurs(limits: CallOptions, oldest = 0): Promise<Lease | undefined> {
    const lease = await this.#options.client.find<Lease>(this.#path, limits);
    return lease && this.#isOurs(lease) && versionOf(lease) >= oldest ? lease : undefined;
  }

  async #release(): Promise<void> {
    // A cancelled renewal may still land between the read and the write.
    for (let attempt = 1; ; attempt++) {
      try {
        const lease = await this.#readIfOurs(this.#limits());
        if (!lease) return;
        await this.#update(lease, { holderIdentity: undefined }, this.#limits());
        return this.#log.info('Released the Lease');
      } catch (error) {
        if (attempt < 3 && hasStatus(error, 409)) continue;
        return this.#log.warn({ cause: String(error) }, 'Cannot release the Lease; it will expire');
      }
    }
  }

  #update(lease: Lease, change: Lease['spec'], limits: CallOptions): Promise<Lease> {
    return this.#options.client.replace<Lease>(this.#path, { ...lease, spec: { ...lease.spec, ...change } }, limits);
  }

  /** The timeout is short enough that one hung request leaves time for another. */
  #limits(signal?: AbortSignal, withinMs = Infinity): CallOptions {
    return { signal, timeoutMs: Math.ceil(Math.min(this.#timings.certainMs / 2, withinMs)) };
  }
}

function versionOf({ metadata }: Lease): number {
  return Number(metadata.resourceVersion);
}

/** The API server insists on six decimals. */
function microTime(): string {
  return new Date().toISOString().replace('Z', '000Z');
}

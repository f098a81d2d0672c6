import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../telemetry/log.ts';
import { recordTokens } from '../telemetry/queue-metrics.ts';
import { WaitQueues } from '../types/wait-queues.ts';
import { type Bucket, bucketNamedBy, bucketsOf, type BudgetSettings, type Call, debounceOf } from './buckets.ts';
import { type DrawMode, FIRST_BACKOFF_MS, type Level, MemoryTokens, type Tokens } from './tokens.ts';

/** A request that may be deferred sleeps no longer than this for a bucket's next token. */
const LONGEST_SLEEP_MS = 5000;
const LONGEST_CLOSURE_MS = 3_600_000;
const UNREACHABLE_RETRY_MS = 2000;

export interface RequestOptions {
  /** Goes ahead of other requests, and may use the tokens kept back from them. */
  readonly urgent: boolean;
  /** False for a request that must wait however long it takes, such as a poll or a confirming read. */
  readonly deferrable: boolean;
  readonly signal?: AbortSignal;
}

/** A 429 that means "over quota", not "busy". */
export interface Throttle {
  /** Absent when Azure sent no `Retry-After`. */
  readonly retryAfterMs?: number;
  /**
   * The quota that Azure named: Compute's `operationGroup` (`UpdateVMScaleSetVMResource`), or else the error code
   * (`SubscriptionRequestsThrottled`).
   */
  readonly policy?: string;
}

/** The job should give its slot back, and run again after `waitMs`. */
export class Deferred extends Error {
  override readonly name = 'Deferred';
  readonly waitMs: number;

  constructor(message: string, waitMs: number) {
    super(message);
    this.waitMs = waitMs;
  }
}

export type Budget = Pick<TokenBudget, 'take' | 'throttled' | 'spacingMs'>;

/**
 * Requests that lack a token join a wait queue, and only the first in a queue retries. No token is reserved in
 * advance, so urgent work and a closed bucket take effect at once, and a worker that dies wastes nothing.
 */
export class TokenBudget {
  readonly #tokens: Tokens;
  readonly #settings: BudgetSettings;
  readonly #queues = new WaitQueues();

  constructor(tokens: Tokens, settings: BudgetSettings) {
    this.#tokens = tokens;
    this.#settings = settings;
  }

  /**
   * Resolves when the request may be sent. Rejects with the signal's reason, or with `Deferred`: when a deferrable
   * request would wait long, and for any request when the budget cannot be reached.
   */
  async take(call: Call, options: RequestOptions): Promise<void> {
    options.signal?.throwIfAborted();
    const { arm, provider, each } = bucketsOf(call, this.#settings);
    const buckets = each ? [arm, provider, each] : [arm, provider];
    let lacking = buckets.find((bucket) => this.#queues.has(queueKeyOf(bucket, options)));
    lacking ??= (await this.#tryTake(buckets, options))?.bucket;
    while (lacking) {
      const awaited = lacking;
      const wait = (): Promise<Bucket | undefined> => this.#waitFor(awaited, buckets, options);
      lacking = await this.#queues.join(queueKeyOf(awaited, options), wait, options.signal);
    }
    // The debounce is charged here, not in `debounceMs`, so a job that writes nothing spends nothing.
    if (call.operation === 'pool.put' && !options.urgent) await this.#draw([debounceOf(call.resource)], 'ordinary');
  }

  /** Closes the quota that refused `call`. Resolves to how long it stays closed, in milliseconds. Never rejects. */
  throttled(call: Call, { policy, retryAfterMs }: Throttle): Promise<number> {
    const bucket = bucketNamedBy(policy, bucketsOf(call, this.#settings));
    const forMs = retryAfterMs && retryAfterMs > 0 ? Math.min(Math.ceil(retryAfterMs), LONGEST_CLOSURE_MS) : undefined;
    return this.#tokens.close(bucket, forMs).catch(() => forMs ?? FIRST_BACKOFF_MS);
  }

  /** How long the slowest of the quotas for `call` takes to allow one more. */
  spacingMs(call: Call): number {
    const { arm, provider, each = provider } = bucketsOf(call, this.#settings);
    return Math.ceil(1000 / Math.min(arm.perSecond, provider.perSecond, each.perSecond));
  }

  /** How long an ordinary write to this IP pool has to wait, so that changes gather into one write. Never rejects. */
  debounceMs(pool: string): Promise<number> {
    return this.#draw([debounceOf(pool)], 'peek').then(
      (shortage) => shortage?.waitMs ?? 0,
      () => UNREACHABLE_RETRY_MS,
    );
  }

  /** Waits until the tokens are taken. If another bucket comes to need the longer wait, resolves to that bucket instead. */
  async #waitFor(awaited: Bucket, buckets: readonly Bucket[], options: RequestOptions): Promise<Bucket | undefined> {
    for (;;) {
      const shortage = await this.#tryTake(buckets, options);
      if (shortage?.bucket.key !== awaited.key) return shortage?.bucket;
      // Jitter gives each worker's queue the same chance. Tokens accrue meanwhile, so it costs no throughput.
      const jitter = options.urgent ? 0 : Math.random() * Math.min(250, 1000 / awaited.perSecond);
      const signal = AbortSignal.any(options.signal ? [options.signal] : []);
      await sleep(Math.min(shortage.waitMs, LONGEST_SLEEP_MS) + jitter, undefined, { signal }).catch(() =>
        signal.throwIfAborted(),
      );
    }
  }

  async #tryTake(buckets: readonly Bucket[], { urgent, deferrable }: RequestOptions): Promise<Level | undefined> {
    const shortage = await this.#draw(buckets, urgent ? 'urgent' : 'ordinary');
    if (shortage && deferrable && shortage.waitMs > LONGEST_SLEEP_MS) {
      throw new Deferred(`The budget for ${shortage.bucket.name} is used up`, shortage.waitMs);
    }
    return shortage;
  }

  /** Resolves to the bucket with the longest wait, if any has one. */
  async #draw(buckets: readonly Bucket[], mode: DrawMode): Promise<Level | undefined> {
    const levels = await this.#tokens.draw(buckets, mode).catch((error: unknown) => {
      throw new Deferred(`The budget cannot be reached: ${messageOf(error)}`, UNREACHABLE_RETRY_MS);
    });
    for (const { bucket, tokens } of levels) recordTokens(bucket, tokens);
    return levels.filter(({ waitMs }) => waitMs > 0).toSorted((a, b) => b.waitMs - a.waitMs)[0];
  }
}

/** A request queues only behind requests that may take the same tokens, and that are willing to wait as long. */
function queueKeyOf(bucket: Bucket, { urgent, deferrable }: RequestOptions): string {
  return `${bucket.key} ${bucket.reserve} ${urgent} ${deferrable}`;
}

/** A budget for a command that runs without Redis. */
export function memoryBudget(settings: BudgetSettings): Budget {
  return new TokenBudget(new MemoryTokens(), settings);
}

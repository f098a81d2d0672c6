import { sameJSON } from '../json/equal.ts';
import type { PlanInput } from '../plan/input.ts';
import type { Plan } from '../plan/pass/result.ts';
import type { Order } from '../types/order.ts';
import { isAtLeast } from '../types/stamp.ts';

const FIRST_RETRY_MS = 1_000;

export interface OrderDiff {
  readonly publish: readonly Order[];
  readonly withdraw: readonly string[];
  readonly wakeAt: number;
}

interface Issued {
  readonly order: Order;
  /** How many orders in a row have asked for the same thing. */
  readonly attempts: number;
  /** Set once the order was answered and is still needed. */
  retryAt?: number;
  /** The resync in which the order was last published. */
  resync: number;
}

/** Decides which of a plan's reads and writes to order now, given what has been ordered and answered before. */
export class Schedule {
  readonly #issued = new Map<string, Issued>();

  /** Call this when the queue may have lost orders. */
  forget(): void {
    this.#issued.clear();
  }

  next({ writes, reads }: Pick<Plan, 'writes' | 'reads'>, input: PlanInput): OrderDiff {
    const withdraw = [...this.#issued.keys()].filter((target) => !writes.has(target) && !reads.has(target));
    for (const target of withdraw) this.#issued.delete(target);
    const publish: Order[] = [];
    let wakeAt = Infinity;
    for (const target of new Set([...writes.keys(), ...reads.keys()])) {
      const order: Order = { target, stamp: input.stamp, pools: writes.get(target) ?? [] };
      const last = this.#issued.get(target);
      const repeats = last !== undefined && sameJSON(last.order.pools, order.pools);
      const serves = repeats && isAtLeast(last.order.stamp, reads.get(target) ?? last.order.stamp);

      if (serves && !isAnswered(last.order, input)) {
        // A job can be lost without a trace, and publishing an order again is harmless.
        if (last.resync < input.resync.sequence) publish.push(last.order);
        last.resync = input.resync.sequence;
      } else if (serves && input.now < (last.retryAt ??= input.now + backoffMs(last, input))) {
        wakeAt = Math.min(wakeAt, last.retryAt);
      } else {
        const attempts = repeats ? last.attempts + Number(isAnswered(last.order, input)) : 1;
        this.#issued.set(target, { order, attempts, resync: input.resync.sequence });
        publish.push(order);
      }
    }
    return { publish, withdraw, wakeAt };
  }
}

function isAnswered({ target, stamp }: Order, { observed }: PlanInput): boolean {
  const answered = observed.get(target)?.answered;
  return answered !== undefined && isAtLeast(answered, stamp);
}

function backoffMs({ attempts }: Issued, { settings }: PlanInput): number {
  return Math.min(FIRST_RETRY_MS * 2 ** (attempts - 1), settings.resyncMs);
}

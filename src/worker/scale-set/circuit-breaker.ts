import type { RefusedInstances } from '../../queue/job-memory.ts';
import type { Failure } from '../../types/failure.ts';
import { nameOf } from '../../types/ids.ts';
import { unitOf } from '../attachments.ts';
import type { OrderStep } from '../progress.ts';

/** When this many instances in a row fail alike, the cause is taken to be the pool or the scale set. */
const STREAK_LIMIT = 5;

interface Streak {
  readonly first: Failure;
  readonly count: number;
  /** Azure accepted these writes, and their operations failed. */
  readonly accepted: boolean;
}

/**
 * Stops a change that would fail on every instance, before a job has spent a thousand writes on it. It never stops an
 * urgent change.
 *
 * Only a write can show that an instance is healthy. So instances that Azure refused in an earlier job go last and are
 * counted apart, and each job tries twice as many of the others as the last did. Eight jobs reach all of a thousand.
 */
export class CircuitBreaker {
  readonly #earlier: RefusedInstances;
  /** By unit, and then by instance: a number that is higher for a later refusal. The latest refusal comes last. */
  readonly #turns = new Map<string, Map<string, number>>();
  readonly #streaks = new Map<string, Streak>();
  readonly #tripped = new Map<string, Failure>();
  #lastTurn = 0;

  constructor(earlier: RefusedInstances) {
    this.#earlier = earlier;
    for (const [unit, instances] of Object.entries(earlier)) {
      this.#turns.set(unit, new Map(instances.map((instance) => [instance, ++this.#lastTurn])));
    }
  }

  /** For the next job. Undefined if Azure has refused nothing. */
  get refused(): RefusedInstances | undefined {
    const units = [...this.#turns].map(([unit, turns]) => [unit, [...turns.keys()]] as const);
    return units.length > 0 ? Object.fromEntries(units) : undefined;
  }

  trippedBy(step: OrderStep): Failure | undefined {
    return step.urgent || this.#tripped.size === 0 ? undefined : this.#tripped.get(this.#keyOf(step));
  }

  /** Instances that were never refused come first, and then those that were refused longest ago. */
  inTurn(pending: ReadonlyMap<string, readonly OrderStep[]>): string[] {
    const turnOf = (step: OrderStep): number => this.#turns.get(unitOf(step))?.get(nameOf(step.member)) ?? 0;
    const turns = [...pending].map(([member, steps]) => ({ member, turn: Math.min(...steps.map(turnOf)) }));
    return turns.sort((a, b) => a.turn - b.turn).map(({ member }) => member);
  }

  accepted(steps: readonly OrderStep[]): void {
    for (const key of steps.map((step) => this.#keyOf(step))) {
      if (this.#streaks.get(key)?.accepted === false) this.#streaks.delete(key);
    }
  }

  succeeded(steps: readonly OrderStep[]): void {
    for (const step of steps) {
      this.#turns.get(unitOf(step))?.delete(nameOf(step.member));
      this.#streaks.delete(this.#keyOf(step));
    }
  }

  sendToBack(steps: readonly OrderStep[]): void {
    for (const step of steps) {
      const turns = this.#turns.get(unitOf(step)) ?? new Map<string, number>();
      turns.delete(nameOf(step.member));
      this.#turns.set(unitOf(step), turns.set(nameOf(step.member), ++this.#lastTurn));
    }
  }

  failed(steps: readonly OrderStep[], failure: Failure, accepted: boolean): void {
    this.sendToBack(steps);
    const ordinary = steps.filter((step) => !step.urgent);
    for (const [key, step] of new Map(ordinary.map((each) => [this.#keyOf(each), each]))) {
      const before = this.#streaks.get(key);
      const streak = before?.first.code === failure.code ? before : { first: failure, count: 0, accepted };
      this.#streaks.set(key, { ...streak, count: streak.count + 1 });
      if (streak.count + 1 >= this.#limitFor(step, failure)) this.#tripped.set(key, streak.first);
    }
  }

  #wasRefusedEarlier(step: OrderStep): boolean {
    return this.#earlier[unitOf(step)]?.includes(nameOf(step.member)) ?? false;
  }

  #keyOf(step: OrderStep): string {
    return `${unitOf(step)} ${this.#wasRefusedEarlier(step)}`;
  }

  #limitFor(step: OrderStep, { kind, code }: Failure): number {
    // A role is given on the scale set or above it, so its lack is the same for every instance.
    if (code === 'AuthorizationFailed') return 1;
    const least = kind === 'forbidden' ? 1 : STREAK_LIMIT;
    return this.#wasRefusedEarlier(step) ? least : least + (this.#earlier[unitOf(step)]?.length ?? 0);
  }
}

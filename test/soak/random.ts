import { createHash } from 'node:crypto';

/** Seeded choices. Each named stream is its own, so the timing of one part does not shift the choices of another. */
export class Random {
  readonly #key: string;
  #drawn = 0;

  constructor(seed: number, stream: string) {
    this.#key = `${seed}/${stream}`;
  }

  /** A whole number from `low` to `high`, both included. */
  between(low: number, high: number): number {
    const bits = createHash('sha256').update(`${this.#key}/${this.#drawn++}`).digest().readUInt32BE();
    return low + (bits % (high - low + 1));
  }

  oneIn(count: number): boolean {
    return this.between(1, count) === 1;
  }

  pick<T>(items: readonly T[]): T | undefined {
    return items[this.between(0, Math.max(0, items.length - 1))];
  }

  shuffled<T>(items: readonly T[]): T[] {
    const left = [...items];
    return items.flatMap(() => left.splice(this.between(0, left.length - 1), 1));
  }

  /** Deals every item once before any comes again. */
  *deck<T>(items: readonly T[]): Generator<T, never> {
    for (;;) yield* this.shuffled(items);
  }
}

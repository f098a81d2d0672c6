import { type Infer, number, object } from '../json/schema.ts';

/** A point in the controller's history. Stamps order events across processes, where clocks cannot. */
export type Stamp = Infer<typeof stamp>;
export const stamp = object({
  /** Grows with every term of leadership. */
  epoch: number,
  /** Grows with every planning pass of a term. */
  sequence: number,
});

export const BEGINNING: Stamp = { epoch: 0, sequence: 0 };

export function isAtLeast(a: Stamp, b: Stamp): boolean {
  return a.epoch === b.epoch ? a.sequence >= b.sequence : a.epoch > b.epoch;
}

export function latest(a: Stamp, b: Stamp): Stamp {
  return isAtLeast(a, b) ? a : b;
}

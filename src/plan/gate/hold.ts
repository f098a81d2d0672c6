import { memoized } from '../../types/memoized.ts';
import type { Problem } from '../problem.ts';
import { type Census, countsSince, type Leaver, sinceOf } from './census.ts';

/** One rule of the gate. It returns why a member may not leave yet, or nothing. */
export type Rule = (leaver: Leaver) => Problem | undefined;

/** A hold lasts until its cause ends, or until a person approves the removal. */
export function hold(message: string): Problem {
  return { reason: 'RemovalHeld', message, approvable: true };
}

/** A wait ends by itself. */
export function wait(message: string, since?: number): Problem {
  return { reason: 'Applying', message, since };
}

export const ADDITIONS_FIRST = wait('Its removal waits for additions.');

/** Stops the removals that would leave fewer than `fewest` members. They only wait if pending additions would suffice. */
export function floorRule(
  { staying, expected }: Census,
  fewest: number,
  explain: (left: number, since: number) => string,
): Rule {
  return bySince((since) => {
    const left = staying.filter(countsSince(since)).length;
    if (left >= fewest) return undefined;
    return left + expected.filter(countsSince(since)).length >= fewest ? ADDITIONS_FIRST : hold(explain(left, since));
  });
}

/** Members that began to leave at the same time get the same answer, so it is worked out once. */
export function bySince(answerFor: (since: number) => Problem | undefined): Rule {
  const answer = memoized(answerFor);
  return (leaver) => answer(sinceOf(leaver));
}

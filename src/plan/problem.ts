import type { Reason } from '../api/reasons.ts';

/** A reason in one word, and a message for people. */
export interface Note {
  readonly reason: string;
  readonly message: string;
}

/** Something that keeps a binding from `Ready=True`. */
export interface Problem extends Note {
  readonly reason: Reason;
  /** When the unfinished work arose, where that is known. */
  readonly since?: number;
  /** A removal is held, and a person's approval would release it. */
  readonly approvable?: true;
}

/** What one of the conditions beside `Ready` says. */
export interface Verdict extends Note {
  readonly status: 'True' | 'False' | 'Unknown';
  /** Azure has not answered this leader yet, so status keeps the condition that it already has, if any. */
  readonly provisional?: true;
}

export const NOT_READ: Verdict = { status: 'Unknown', reason: 'NotRead', message: 'Azure has not been read lately.' };

export function noteOf({ reason, message }: Note): Note {
  return { reason, message };
}

/** `3 nodes`, `1 node`. */
export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

/** The names that `someNames` shows. */
export function firstNames(names: readonly string[]): string[] {
  return names.toSorted().slice(0, 3);
}

/** `a, b, c and 7 more`. */
export function someNames(names: readonly string[], total = names.length): string {
  const shown = firstNames(names);
  return total > shown.length ? `${shown.join(', ')} and ${total - shown.length} more` : shown.join(', ');
}

/** By code point, so that the order does not depend on the locale. */
export function compareNames(a: string, b: string): number {
  return Number(a > b) - Number(a < b);
}

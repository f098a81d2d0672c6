import type { Finding } from './finding.ts';

/** Why a node is not a plain member, as `status.nodes` gives it. */
export interface Note {
  readonly reason: string;
  readonly message: string;
}

/** How a member that is no longer wanted leaves. */
export type Exit =
  /** Ahead of other work, past every guard. */
  | 'urgent'
  /** Ahead of other work, but the last `minMembers` stay. */
  | 'evicted'
  /** Its Node is gone: no guard and no drain. */
  | 'gone'
  /** Its binding is done with the pool: no guard. */
  | 'released'
  /** In the write that adds it to another load balancer. */
  | 'moved'
  | 'guarded';

export type Desire =
  /** Joins, unless `blocked`, and stays. */
  | { readonly kind: 'wanted'; readonly blocked?: Finding }
  /** Stays if it is in, and does not join. Removals wait for one that will join `soon`. */
  | { readonly kind: 'kept'; readonly why: Note; readonly soon?: true }
  /** Is not touched at all, nor is its ledger entry. */
  | { readonly kind: 'pinned'; readonly why: Note }
  | { readonly kind: 'unwanted'; readonly why: Note; readonly exit: Exit; readonly movesTo?: string };

export const WANTED: Desire = { kind: 'wanted' };

export function kept(reason: string, message: string): Desire {
  return { kind: 'kept', why: { reason, message } };
}

export function unwanted(exit: Exit, reason: string, message: string): Desire {
  return { kind: 'unwanted', exit, why: { reason, message } };
}

export function leavesBy(desire: Desire, ...exits: readonly Exit[]): boolean {
  return desire.kind === 'unwanted' && exits.includes(desire.exit);
}

const STRENGTH = { wanted: 3, kept: 2, pinned: 1, unwanted: 0 } as const;

/** A member stays while any binding wants it. */
export function strongest(a: Desire | undefined, b: Desire): Desire {
  return a !== undefined && STRENGTH[a.kind] >= STRENGTH[b.kind] ? a : b;
}

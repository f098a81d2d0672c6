import type { ClusterNode } from '../../types/cluster.ts';
import type { Cause, Departure } from '../departures.ts';
import type { Note, Problem } from '../problem.ts';

export type DesiredState =
  /** Joins, unless `blocked`, and stays. */
  | { readonly kind: 'wanted'; readonly blocked?: Problem }
  /** Stays if it is in the pool, and does not join. */
  | {
      readonly kind: 'keepIfPresent';
      readonly why: Note;
      /** The member is about to be wanted, so removals wait for it. */
      readonly soon?: true;
      /** The member would leave if a person said so. */
      readonly hold?: Problem;
      /** The cloud provider removes the member, and `mode: Assist` is to restore it afterwards. */
      readonly droppedByProvider?: true;
    }
  /** Neither the member nor its ledger entry is changed. */
  | { readonly kind: 'frozen'; readonly why: Note }
  | Departure;

/** Something that a binding asks to have in a pool. */
export interface Candidate {
  /** As in `Change.member`. Absent for something that cannot be a member, such as a Node with no address. */
  readonly key?: string;
  /** The name that status shows. */
  readonly name: string;
  readonly node?: ClusterNode;
  readonly desired: DesiredState;
}

export const WANTED: DesiredState = { kind: 'wanted' };

export function keepIfPresent(reason: string, message: string): DesiredState {
  return { kind: 'keepIfPresent', why: { reason, message } };
}

export function leavesBy(desired: DesiredState, ...causes: readonly Cause[]): boolean {
  return desired.kind === 'unwanted' && causes.includes(desired.cause);
}

export function leavesUrgently(desired: DesiredState): boolean {
  return desired.kind === 'unwanted' && desired.urgent === true;
}

/** Whether the member leaves because its Node was deleted. The machine may or may not be gone too. */
export function hasLostNode(desired: DesiredState): boolean {
  return desired.kind === 'unwanted' && desired.why.reason === 'NodeDeleted';
}

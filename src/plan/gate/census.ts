/** Which members leave and which stay. In doubt, a leaving member is taken to serve, and a staying one is not. */
import type { Entry, Leaving } from '../../types/ledger.ts';
import type { PoolContext } from '../bindings/pool-context.ts';
import type { Departure } from '../departures.ts';
import type { Member } from '../desired/members.ts';
import { isConfirmed } from '../ledger/entries.ts';
import { DEPARTING, inPhase, JOINING, PAST_GUARDS } from '../phase.ts';
import { compareNames } from '../problem.ts';

/** The longest that a removal waits for additions, unless none of them succeeds. */
export const ADDITIONS_FIRST_MS = 10 * 60_000;

/** A member that is in the pool, and is to leave it. */
export interface Leaver extends Member {
  readonly desired: Departure;
  readonly entry: Entry & { readonly leaving: Leaving };
}

export function isLeaver(member: Member): member is Leaver {
  return member.desired.kind === 'unwanted' && member.entry?.leaving !== undefined;
}

export function isAdmitted(member: Member): boolean {
  return inPhase(member.entry, ...PAST_GUARDS);
}

export function sinceOf({ entry }: Leaver): number {
  return entry.leaving.since;
}

export function longestLeavingFirst(a: Leaver, b: Leaver): number {
  return Number(isAdmitted(b)) - Number(isAdmitted(a)) || sinceOf(a) - sinceOf(b) || compareNames(a.key, b.key);
}

/** Confirmed, running and undrained, with no removal on its way. */
export function takesTraffic(member: Member): boolean {
  const { kind, presence, stopped, entry } = member;
  const { unconfirmed, probe } = entry?.leaving ?? {};
  // A member that began to leave before a read had confirmed it is confirmed by passing Azure's probe.
  const confirmed = isConfirmed(member) && (!unconfirmed || probe?.passesAlone === true);
  return kind !== 'model' && presence === 'in' && !stopped && !isAdmitted(member) && confirmed;
}

/** Ours, taking traffic and staying. An inbound instance that has no Node yet serves nobody. */
export function isStaying(member: Member): boolean {
  const { desired, entry } = member;
  return (desired.kind === 'wanted' || entry?.node !== undefined) && stays(member) && takesTraffic(member);
}

function stays({ desired, entry, bindings }: Member): boolean {
  return desired.kind !== 'unwanted' && !inPhase(entry, ...DEPARTING) && bindings.length > 0;
}

export function isJoining({ kind, entry }: Member): boolean {
  return kind !== 'model' && inPhase(entry, ...JOINING);
}

/** The members that will count soon, with no help from a person: recent additions and unconfirmed members. */
export function expectedOf({ clock }: PoolContext, members: readonly Member[]): Member[] {
  return members.filter((member) => {
    const { kind, entry, presence, stopped } = member;
    if (isJoining(member)) return clock.waitUntil((entry?.joiningSince ?? 0) + ADDITIONS_FIRST_MS) === 'pending';
    const unconfirmed = presence === 'unknown' || inPhase(entry, 'restoring', 'settling');
    return kind !== 'model' && unconfirmed && !stopped && stays(member);
  });
}

/** Azure accepts a mistyped fixed address, so one counts only for removals that began after it was listed. */
export function countsSince(leavingSince: number): (member: Member) => boolean {
  return ({ fixed }) => fixed === undefined || fixed.at < leavingSince;
}

export interface Census {
  readonly members: readonly Member[];
  /** Those that count as staying. */
  readonly staying: readonly Member[];
  readonly expected: readonly Member[];
}

/** The shrink limit: a mistake that leaves a few members passes `minMembers`, and is an outage all the same. */
import type { Baseline } from '../../types/ledger.ts';
import type { PoolContext } from '../bindings/pool-context.ts';
import { GUARDS } from '../departures.ts';
import type { Member } from '../desired/members.ts';
import { inPhase } from '../phase.ts';
import { counted } from '../problem.ts';
import { type Census, isAdmitted, type Leaver, sinceOf } from './census.ts';
import { floorRule, type Rule } from './hold.ts';
import type { GateContext } from './probe-answers.ts';

/** A baseline is kept this long after the first removal, so that many small removals add up against the limit. */
const BASELINE_MS = 10 * 60_000;

export function fewestAllowed(baseline: number, maxShrinkPercent: number): number {
  return Math.floor((baseline * (100 - maxShrinkPercent)) / 100);
}

/** `leavers` are those that the limit applies to. Undefined when there is no limit, or no such removal of late. */
export function baselineOf(pool: GateContext, leavers: readonly Leaver[]): Baseline | undefined {
  const { policy, ledger, clock, members, staying } = pool;
  if (policy.maxShrinkPercent === 100) return undefined;
  const stored = ledger.baseline;
  if (stored && (stored.pausedAt ?? clock.now) < stored.since + BASELINE_MS) {
    const excused = new Set(members.filter((member) => leavesOtherwise(pool, member)).map(({ key }) => key));
    return excused.size === 0 ? stored : { ...stored, members: stored.members.filter((key) => !excused.has(key)) };
  }
  if (leavers.every(isAdmitted)) return undefined;
  return { since: clock.now, members: [...staying, ...leavers.filter(mayServe)].map(({ key }) => key) };
}

function mayServe({ kind, presence }: Leaver): boolean {
  return kind !== 'model' && presence === 'in';
}

/** A member leaves the baseline if the limit does not cover its cause, a person approved, or its machine is gone. */
function leavesOtherwise({ ledger }: PoolContext, member: Member): boolean {
  const { desired, entry, presence, key } = member;
  if (desired.kind === 'unwanted' && (!GUARDS[desired.cause].checked || entry?.leaving?.approved)) return true;
  return desired.kind !== 'wanted' && presence === 'out' && inPhase(ledger.entries[key], 'member', 'leaving');
}

/** The size that the limit measures against. The pool may have grown since the baseline was taken. */
export function sizeBefore(leavers: readonly Leaver[], { staying }: Census, baseline: Baseline | undefined): number {
  const first = leavers.reduce((earliest, leaver) => Math.min(earliest, sinceOf(leaver)), Infinity);
  const earlier = staying.filter((member) => (member.entry?.joinedAt ?? first) < first);
  return Math.max(baseline?.members.length ?? 0, earlier.length + leavers.filter(mayServe).length);
}

export function shrinkRule(pool: GateContext, before: number): Rule {
  const fewest = fewestAllowed(before, pool.policy.maxShrinkPercent);
  const limit = `removal.maxShrinkPercent allows no fewer than ${fewest}. Check the selector and the Nodes.`;
  return floorRule(pool, fewest, (left) => `Removal would leave ${left} of ${counted(before, 'member')}, and ${limit}`);
}

/** The baseline to store. It does not age while a removal that the limit applies to is held. */
export function aged(baseline: Baseline | undefined, anyHeld: boolean, now: number): Baseline | undefined {
  if (!baseline || anyHeld === (baseline.pausedAt !== undefined)) return baseline;
  const { since, pausedAt = now, members } = baseline;
  return anyHeld ? { members, since, pausedAt } : { members, since: since + now - pausedAt };
}

/** The waits that no approval lifts: for additions, for a fresh read, and for `removal.maxPerWindow`. */
import { parentOf } from '../../types/ids.ts';
import type { RemovalWindow } from '../../types/ledger.ts';
import { latest } from '../../types/stamp.ts';
import type { PoolContext } from '../bindings/pool-context.ts';
import { isPresent } from '../desired/members.ts';
import type { Problem } from '../problem.ts';
import { ADDITIONS_FIRST_MS, isAdmitted, isJoining, type Leaver } from './census.ts';
import { ADDITIONS_FIRST, bySince, type Rule, wait } from './hold.ts';
import type { GateContext } from './probe-answers.ts';

const UNREAD = wait('Reading the pool again before removing.');
const ADDITIONS_FAILED: Problem = {
  reason: 'RemovalHeld',
  message: 'None of the additions that should come first has succeeded. Fix those, or stop selecting those nodes.',
};

/** A removal waits for the additions that were pending when it began. Waiting for later ones too might never end. */
export function additionsFirstRule({ clock, members }: GateContext): Rule {
  const additions = members.filter((member) => member.kind !== 'model' && member.entry?.joiningSince !== undefined);
  return bySince((since) => {
    const awaited = additions.filter(
      ({ entry }) => (entry?.joiningSince ?? 0) <= since && (entry?.joinedAt ?? Infinity) > since,
    );
    if (!awaited.some(isJoining)) return undefined;
    if (clock.waitUntil(since + ADDITIONS_FIRST_MS) === 'pending') return ADDITIONS_FIRST;
    const allFailed = awaited.every(isJoining) && awaited.some((member) => member.desired.kind === 'wanted');
    return allFailed ? ADDITIONS_FAILED : undefined;
  });
}

/** The last read may be a whole resync old, and the members that were counted may have gone since. */
export function freshReadRule({ id, azure, policy, state, after }: PoolContext): Rule {
  const loadBalancer = parentOf(id);
  const failing = azure.observed(loadBalancer)?.failure !== undefined;
  // The addresses that a running operation shows may never arrive.
  const updating = policy.membership === 'IP' && state.updating === true;
  return ({ entry }) => {
    if (updating) azure.requireAgain(loadBalancer);
    const unread = azure.requireFresh(loadBalancer, latest(after, entry.leaving.stamp)) === 'pending';
    return unread || failing || updating ? UNREAD : undefined;
  };
}

/** `paced` are the leavers that the window applies to, and `due` those of them that no other rule has stopped. */
export function windowRule(
  { policy, ledger, clock, input, members }: GateContext,
  paced: readonly Leaver[],
  due: readonly Leaver[],
): { readonly rule: Rule; readonly window?: RemovalWindow } {
  const { rateLimit: limit } = policy;
  const waiting = due.filter(({ kind }) => kind !== 'model');
  const last = ledger.window;
  if (!limit || waiting.length === 0) return { rule: () => undefined, window: last };

  const length = limit.windowMs;
  const open = last && clock.now < last.start + length ? last : undefined;
  const window = open ?? {
    start: clock.now,
    members: members.filter((member) => member.kind !== 'model' && member.entry && isPresent(member)).length,
    // Count the removals that the last window allowed and Azure has not made yet, since they land in this window.
    removed: paced.filter((member) => member.kind !== 'model' && isAdmitted(member) && member.presence === 'in').length,
  };
  const cap = Math.min(...limit.caps.map((maxPerWindow) => capOf(maxPerWindow, window.members)));
  const admitted = Math.min(waiting.length, Math.max(0, cap - window.removed));
  if (admitted < waiting.length) clock.requeueAt(window.start + length);
  // A preview stores no window, so it has no time to give.
  const opens = open
    ? ` The next window opens at ${new Date(open.start + length + (input.wallOffset ?? 0)).toISOString()}.`
    : '';
  const message = `removal.maxPerWindow allows ${cap} in ${length / 1000} s.${opens}`;
  const later = new Set(waiting.slice(admitted));
  return {
    rule: (leaver) => (later.has(leaver) ? { reason: 'RemovalPaced', message } : undefined),
    window: { ...window, removed: window.removed + admitted },
  };
}

function capOf(maxPerWindow: number | string, members: number): number {
  if (typeof maxPerWindow === 'number') return maxPerWindow;
  return Math.ceil((members * Number.parseInt(maxPerWindow, 10)) / 100);
}

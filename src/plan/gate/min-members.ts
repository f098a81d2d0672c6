/** `removal.minMembers`: it holds either all removals of a cause, or only the last few. */
import { EXCLUSION_LABEL } from '../../api/terms.ts';
import type { PoolContext } from '../bindings/pool-context.ts';
import { isPresent, type Member } from '../desired/members.ts';
import { isRunning } from '../desired/select.ts';
import { hasLostNode, leavesUrgently } from '../desired/state.ts';
import { counted, type Problem } from '../problem.ts';
import { countsSince, isJoining, type Leaver, sinceOf, takesTraffic } from './census.ts';
import { ADDITIONS_FIRST, floorRule, hold, type Rule, wait } from './hold.ts';
import type { GateContext } from './probe-answers.ts';

/** A machine that is being terminated goes within this time, which ends the wait for its removal. */
const TERMINATION_MS = 10 * 60_000;

export function holdAllRule(pool: GateContext): Rule {
  const { minMembers } = pool.policy;
  return floorRule(pool, minMembers, (left, since) => {
    const kept = pool.members.filter(({ desired }) => desired.kind !== 'unwanted');
    const stopped = kept.filter((member) => member.stopped && isPresent(member));
    const unable = stopped.length > 0 ? `, not counting ${stopped.length} NotReady or shut down` : '';
    const advice = kept.every(countsSince(since))
      ? 'Check the selector, the Nodes and any failed additions.'
      : 'An address that was listed with or after this removal does not count. Keep the old member beside it until it works, and drop that in a second commit.';
    return `Removal would leave ${counted(left, 'member')}${unable}, and removal.minMembers is ${minMembers}. ${advice}`;
  });
}

interface Last {
  readonly rule: Rule;
  /** `minMembers` other members stay, or are being added. */
  readonly hasOthers: boolean;
  /** The members that the other removals count on. */
  readonly relyOn: readonly string[];
}

/**
 * Keeps the last `minMembers` of the `signalled`, which come longest leaving first. The `remaining` take traffic, and
 * either stay or are stopped by another rule. The `standIns` are other clusters' members, for a binding on standby.
 */
export function holdLastRule(
  pool: GateContext,
  signalled: readonly Leaver[],
  remaining: readonly Member[],
  standIns: readonly string[],
): Last {
  const [{ members: all, expected }, { minMembers, ownsMembers }] = [pool, pool.policy];
  const members = signalled.filter(({ kind, presence }) => kind !== 'model' && presence === 'in');
  const proven = countsSince(members.reduce((first, leaver) => Math.min(first, sinceOf(leaver)), Infinity));
  const own = [...new Set([...standIns, ...remaining.filter(proven).map(({ key }) => key)])];
  const anyLeaves = members.length > 0 || all.some(({ desired, entry }) => leavesUrgently(desired) && entry?.doubt);
  const { others, unread } = ownsMembers || !anyLeaves ? { others: own, unread: 0 } : readyNodesIn(pool);
  const needed = minMembers - others.length;
  if (needed <= 0) return { rule: () => undefined, hasOthers: true, relyOn: others };

  // Keep first a member that is known to pass the probe, then one that is only excluded, then one that still has its
  // Node, and then the one that was signalled last.
  const worth = ({ desired, entry }: Leaver): number =>
    4 * Number(entry.leaving.probe?.passesAlone === true) +
    Number(isExcluded({ desired })) +
    Number(!hasLostNode(desired));
  const able = members.toReversed().filter(takesTraffic);
  able.sort((a, b) => worth(b) - worth(a));
  // If every Node is excluded, that is probably a mistake. Keep them all, instead of picking some to go.
  const allExcluded = others.length === 0 ? members.filter(isExcluded) : [];
  // If too few are known to take traffic, keep them all, since any of them might.
  const last = new Set([...(able.length >= needed ? able.slice(0, needed) : members), ...allExcluded]);
  const filling = unread + expected.filter(proven).length >= needed;
  const rule: Rule = (leaver) => {
    if (!last.has(leaver) || (filling && hasPeers(pool, leaver, expected, needed))) return undefined;
    return filling ? ADDITIONS_FIRST : whyLast(pool, leaver, others.length);
  };
  return { rule, hasOthers: filling, relyOn: [...others, ...[...last].map(({ key }) => key)] };
}

/**
 * While a NIC pool is first filled, we confirm members some seconds after the load balancer shows them. The removal of
 * an unconfirmed member does not wait for that, if the load balancer already shows enough other additions.
 */
function hasPeers(pool: PoolContext, leaver: Leaver, expected: readonly Member[], needed: number): boolean {
  const { azure, machines, state, policy } = pool;
  const { unconfirmed, stamp } = leaver.entry.leaving;
  if (!unconfirmed || policy.membership !== 'NIC') return false;
  if (azure.requireFresh(leaver.readBackFrom, stamp) === 'pending') return false;
  const isShown = (member: Member): boolean =>
    isJoining(member) && !member.stopped && machines.presenceIn(state, member.key, policy.family) === 'in';
  return expected.filter((member) => isShown(member) && !azure.pastFailure(pool.id, member)).length >= needed;
}

function isExcluded({ desired }: Pick<Leaver, 'desired'>): boolean {
  return desired.why.reason === 'Excluded';
}

function whyLast({ policy, clock }: PoolContext, leaver: Leaver, left: number): Problem {
  const lead = `Removal would leave ${counted(left, 'member')}, and removal.minMembers is ${policy.minMembers}.`;
  if (isExcluded(leaver)) {
    const setting = policy.ownsMembers ? 'removal.exclusionLabel: Respect' : 'removal.minMembers: 0';
    return hold(`${lead} Check which Nodes have the exclusion label. To let it empty the pool, set ${setting}.`);
  }
  const mayYetGo = clock.waitUntil(sinceOf(leaver) + TERMINATION_MS) === 'pending';
  return mayYetGo ? wait(`${lead} It stays until its machine has gone.`) : hold(`${lead} Add a node.`);
}

/** Under Assist the cloud provider fills the pool, so any Ready Node in it counts. Only `minMembers` are looked for. */
function readyNodesIn({ nodes, state, policy, machines }: PoolContext): { others: string[]; unread: number } {
  const addresses = new Set(state.addresses.filter(({ down }) => !down).map(({ ip }) => ip));
  const found = { others: [] as string[], unread: 0 };
  for (const node of nodes.all) {
    if (found.others.length >= policy.minMembers) break;
    const key = policy.membership === 'IP' ? node.addresses[policy.family] : node.machine?.id;
    // The provider takes out a node whose label has any value.
    if (key === undefined || !isRunning(node) || node.labels[EXCLUSION_LABEL] !== undefined) continue;
    const presence = policy.membership === 'NIC' ? machines.presenceIn(state, key) : addresses.has(key) ? 'in' : 'out';
    if (presence === 'in') found.others.push(key);
    if (presence === 'unknown') found.unread++;
  }
  return found;
}

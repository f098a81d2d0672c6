/** How many of a binding's members in one pool take traffic, and why the others do not. */
import type { NodeStatus } from '../../api/binding.ts';
import { shortName } from '../../types/ids.ts';
import type { Claim } from '../bindings/claims.ts';
import { type Candidate, leavesUrgently } from '../desired/state.ts';
import { isConfirmed } from '../ledger/entries.ts';
import { describeMember, type Outcome } from '../pool/outcomes.ts';
import type { PoolPlan } from '../pool/pool.ts';
import { compareNames, counted, type Note, someNames, type Verdict } from '../problem.ts';
import type { Probe, Probes } from './probes.ts';

export interface PoolServing {
  readonly serving: number;
  /** The serving members that are not leaving. Only these show that a new generation works. */
  readonly staying: number;
  /** By member. Empty without `health.probes`. */
  readonly probes: ReadonlyMap<string, Probe>;
  /** The nodes whose probe fails. */
  readonly nodes: readonly NodeStatus[];
  /** Absent when enough members serve. */
  readonly shortfall?: Verdict;
}

export function servingIn(plan: PoolPlan, claim: Claim, prober: Probes): PoolServing {
  const { health } = claim.binding.spec;
  const pool = shortName(claim.poolID);
  const ours = [...plan.outcomes.values()].filter(
    ({ kind, bindings }) => kind !== 'model' && bindings.includes(claim.name),
  );
  const open = ours.filter(
    (one) => one.presence === 'in' && isConfirmed(one) && (one.progress === 'member' || one.progress === 'held'),
  );
  const probes = new Map(health?.probes ? open.map((one) => [one.key, prober.of(plan, one)]) : []);
  const running = open.filter(({ stopped }) => !stopped);
  const withResult = (result: Probe['result']): Outcome[] =>
    running.filter(({ key }) => (probes.get(key)?.result ?? 'passing') === result);
  const [serving, failing, unprobed] = [withResult('passing'), withResult('failing'), withResult('unknown')];

  const nodes = failing.flatMap(({ key, node }) =>
    node ? [{ name: node.name, reason: 'ProbeFailing', message: `${pool}: ${probes.get(key)?.message}` }] : [],
  );
  const staying = serving.filter(({ desired }) => desired.kind !== 'unwanted').length;
  const counts = { serving: serving.length, staying, probes, nodes };
  const needed = Math.max(1, health?.minServing ?? 0);
  if (serving.length >= needed) return counts;

  const lead = `${pool} has ${counted(serving.length, 'serving member')}${needed > 1 ? `, and health.minServing is ${needed}` : ''}.`;
  const unknown = probes.get(unprobed[0]?.key ?? '');
  if (unknown && serving.length + unprobed.length >= needed) {
    const message = `${lead} ${unknown.message}`;
    return { ...counts, shortfall: { status: 'Unknown', reason: 'NotProbed', message, provisional: unknown.awaited } };
  }
  const cause =
    ofMembers({ ours, open, failing }, probes) ??
    ofCandidates(plan, plan.candidates.get(claim.name) ?? [], serving.length);
  return { ...counts, shortfall: { status: 'False', reason: cause.reason, message: `${lead} ${cause.message}` } };
}

function namesOf(outcomes: readonly Outcome[]): string {
  return someNames(outcomes.map(describeMember));
}

/** Why members that are in the pool, or are about to be, take no traffic. */
function ofMembers(
  { ours, open, failing }: Record<'ours' | 'open' | 'failing', readonly Outcome[]>,
  probes: ReadonlyMap<string, Probe>,
): Note | undefined {
  const down = ours.filter(({ presence, progress }) => presence === 'down' && progress === 'member');
  const stopped = open.filter((one) => one.stopped);
  const adding = ours.filter(({ progress }) => progress === 'adding');
  if (failing[0])
    return { reason: 'ProbesFailing', message: `${namesOf(failing)}: ${probes.get(failing[0].key)?.message}` };
  if (down.length > 0) {
    const message = `Down, and not by a drain of this binding: ${namesOf(down)}. Set adminState to None.`;
    return { reason: 'MembersDown', message };
  }
  if (stopped.length > 0) return { reason: 'NodesNotReady', message: `NotReady or shut down: ${namesOf(stopped)}.` };
  if (adding.length === 0) return undefined;
  const cause = adding.find(({ pending }) => pending && pending.reason !== 'Applying')?.pending;
  const message = `Not in the pool yet: ${namesOf(adding)}.${cause ? ` ${cause.message}` : ''}`;
  return { reason: 'NotJoined', message };
}

/** Why the selected nodes give no more members. */
function ofCandidates({ outcomes }: PoolPlan, candidates: readonly Candidate[], serving: number): Note {
  if (candidates.length === 0) {
    return { reason: 'NoNodeSelected', message: 'No node is selected. Check the selector, letter case included.' };
  }
  const outside = candidates.flatMap(({ key = '', name, desired }) =>
    desired.kind === 'wanted' || outcomes.get(key)?.progress === 'member' ? [] : [{ name, desired }],
  );
  const sorted = outside.toSorted(
    (a, b) => compareNames(a.desired.why.reason, b.desired.why.reason) || compareNames(a.name, b.name),
  );
  const byReason = [...Map.groupBy(sorted, ({ desired }) => desired.why.reason).values()];
  const [commonest = []] = byReason.toSorted((a, b) => b.length - a.length);
  const desired = commonest[0]?.desired;
  const selected = counted(Math.max(serving, candidates.length), 'node');
  if (!desired) return { reason: 'TooFewSelected', message: `Only ${selected} selected.` };
  const message = `${someNames(commonest.map(({ name }) => name))}: ${desired.why.message}`;
  const excluded = ['Excluded', 'Cordoned', 'Tainted'].includes(desired.why.reason) || leavesUrgently(desired);
  return excluded ? { reason: 'NodesExcluded', message } : { reason: 'NodesSkipped', message };
}

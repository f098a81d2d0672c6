/** What one pool's plan means for one of its bindings. */
import type { NodeStatus, PoolStatus } from '../../api/binding.ts';
import { MAX_FOREIGN_MEMBERS, MAX_OTHER_CLUSTERS } from '../../api/limits.ts';
import { isDeleted } from '../../api/terms.ts';
import { parentOf, scaleSetListOf, shortName } from '../../types/ids.ts';
import { memoized } from '../../types/memoized.ts';
import { BEGINNING } from '../../types/stamp.ts';
import type { Claim } from '../bindings/claims.ts';
import { STANDBY } from '../departures.ts';
import type { Candidate } from '../desired/state.ts';
import type { PoolServing } from '../health/serving.ts';
import { type RuleInput, trustMs } from '../input.ts';
import { describeMember, nodeNameOf, type Outcome, type Progress } from '../pool/outcomes.ts';
import type { PoolPlan } from '../pool/pool.ts';
import { counted, someNames, type Note, type Problem } from '../problem.ts';
import { problemOfFailure } from './failures.ts';

const ADMIN_DOWN: Note = {
  reason: 'AdminDown',
  message: 'Its address is set Down, and the ledger does not say that we did that. Set its adminState to None.',
};

export interface PoolFindings {
  readonly problems: readonly Problem[];
  readonly counts: PoolStatus;
  readonly nodes: readonly NodeStatus[];
  /** Every resource that the pool's plan depends on was read after this generation was first seen. */
  readonly verified: boolean;
  /** One of those resources has never been read. */
  readonly unread: boolean;
  /** When the oldest of those reads was made. */
  readonly readAt: number;
}

/** The members that the binding's status counts. An inbound instance that has no Node is left out. */
function outcomesFor(plan: PoolPlan, binding: string): Outcome[] {
  return [...plan.outcomes.values()].filter(
    ({ bindings, desired, node, entry }) =>
      bindings.includes(binding) && (desired.kind !== 'keepIfPresent' || node || entry?.node),
  );
}

export function reportPool(plan: PoolPlan, claim: Claim, input: RuleInput, health?: PoolServing): PoolFindings {
  const seen = input.bindingSeen(claim.binding);
  const outcomes = outcomesFor(plan, claim.name);
  const pendingOf = pendingWork(plan);
  const owed = claim.role === 'retaining' ? [] : plan.azure.owedReads(seen.stamp);
  const periodic = [...plan.azure.required].filter(([, when]) => when === 'always').map(([target]) => target);
  const readAt = Math.min(...periodic.map((target) => plan.azure.observed(target)?.read?.at ?? seen.at));
  const problems = [
    ...(claim.refusal ? [claim.refusal] : []),
    ...(plan.state === 'missing' && owed.length === 0 ? notFound(claim) : []),
    ...(owed.length === 0 ? missingGroups(plan, claim) : []),
    ...readProblems(plan, new Set([...owed, ...periodic]), owed, input),
    ...plan.partialSets.flatMap(({ bindings, refusal }) => (refusal && bindings.includes(claim.name) ? [refusal] : [])),
    ...summarize(shortName(claim.poolID), outcomes, pendingOf),
  ];
  const nodes = [...notesOf(plan, claim, outcomes, pendingOf), ...(health?.nodes ?? [])];
  const unread = claim.role !== 'retaining' && !plan.azure.hasOverview(BEGINNING);
  const counts = { ...countsOf(plan, claim, outcomes), serving: health?.serving };
  return { problems, counts, nodes, verified: owed.length === 0, unread, readAt };
}

function notFound({ binding, listed, pool, poolID }: Claim): Problem[] {
  if (!listed || isDeleted(binding)) return [];
  const message = `Azure has no ${poolID}. Check the id, or create the pool on ${shortName(parentOf(pool))}.`;
  return [{ reason: 'PoolNotFound', message }];
}

function missingGroups({ azure }: PoolPlan, { binding, role }: Claim): Problem[] {
  return (role === 'active' ? (binding.spec.scaleSets ?? []) : [])
    .filter(({ resourceGroupID }) => azure.cached('scaleSetList', scaleSetListOf(resourceGroupID))?.kind === 'missing')
    .map(({ resourceGroupID }) => ({
      reason: 'ResourceGroupNotFound',
      message: `Azure has no ${resourceGroupID}. Check resourceGroupID in scaleSets.`,
    }));
}

function readProblems(plan: PoolPlan, targets: Iterable<string>, owed: string[], input: RuleInput): Problem[] {
  return [...targets].flatMap((target): Problem[] => {
    const { read, failure } = plan.azure.observed(target) ?? {};
    const stale = !owed.includes(target) && read && plan.clock.waitUntil(read.at + trustMs(input)) === 'done';
    const message = stale
      ? `${shortName(target)} has not been read for three resyncs. Check the workers.`
      : `Waiting for a worker to read ${shortName(target)}.`;
    const waiting: Problem = { reason: 'NotVerified', message };
    const failed = failure && failure.kind !== 'busy' ? [problemOfFailure(failure)] : [];
    return [...failed, ...(stale || owed.includes(target) ? [waiting] : [])];
  });
}

type PendingWork = (outcome: Outcome) => Problem | undefined;

/** What is left to do for a member, with Azure's refusal in place of "adding" where there was one. */
function pendingWork(plan: PoolPlan): PendingWork {
  const state = typeof plan.state === 'object' ? plan.state : undefined;
  const failuresOf = memoized((target: string) => {
    const failures = plan.azure.observed(target)?.writeFailures.filter(({ pool }) => pool === plan.id) ?? [];
    return new Map(failures.flatMap((failure) => failure.members.map((member) => [member, failure] as const)));
  });
  return ({ key, target, change, pending, explainsBusy }) => {
    if (!change) return plan.ambiguous.get(key) ?? pending;
    const failure = failuresOf(target).get(key) ?? plan.azure.observed(target)?.failure;
    return failure && !(explainsBusy && failure.kind === 'busy')
      ? { ...problemOfFailure(failure, state), since: pending?.since }
      : (plan.ambiguous.get(key) ?? pending);
  };
}

/** One problem for all the members that wait for the same thing. */
function summarize(pool: string, outcomes: readonly Outcome[], pendingOf: PendingWork): Problem[] {
  const groups = new Map<string, { pending: Problem; names: string[]; since: number }>();
  // Status shows only the first problem of each reason, so a problem that explains why others wait goes first.
  for (const outcome of outcomes.toSorted((a, b) => Number(!a.explainsBusy) - Number(!b.explainsBusy))) {
    const pending = pendingOf(outcome);
    if (!pending) continue;
    const group = groups.get(pending.message) ?? { pending, names: [], since: Infinity };
    groups.set(pending.message, group);
    group.names.push(describeMember(outcome));
    group.since = Math.min(group.since, pending.since ?? Infinity);
  }
  return [...groups.values()].map(({ pending, names, since }) => ({
    reason: pending.reason,
    message: `${pool}, ${counted(names.length, 'member')} (${someNames(names)}): ${pending.message}`,
    since: since === Infinity ? undefined : since,
    approvable: pending.approvable,
  }));
}

function countsOf(plan: PoolPlan, claim: Claim, outcomes: readonly Outcome[]): PoolStatus {
  const count = (...progress: Progress[]): number =>
    outcomes.filter((outcome) => outcome.kind !== 'model' && progress.includes(outcome.progress)).length;
  const others = plan.otherClusters.slice(0, MAX_OTHER_CLUSTERS).map(({ id, members }) => ({ id, members }));
  return {
    id: claim.poolID,
    wanted: count('member', 'adding'),
    members: count('member'),
    foreign: plan.foreign.length,
    foreignMembers: plan.foreign.length > 0 ? [...new Set(plan.foreign)].slice(0, MAX_FOREIGN_MEMBERS) : undefined,
    otherClusters: others.length > 0 ? others : undefined,
    adding: count('adding'),
    removing: count('draining', 'removing'),
    held: count('held'),
  };
}

function notesOf(plan: PoolPlan, claim: Claim, outcomes: readonly Outcome[], pendingOf: PendingWork): NodeStatus[] {
  const notes = new Map<string, Note>();
  for (const candidate of plan.candidates.get(claim.name) ?? []) {
    const note = noteOfCandidate(candidate, plan.outcomes.get(candidate.key ?? ''));
    if (note) notes.set(candidate.name, note);
  }
  for (const outcome of outcomes) {
    const name = nodeNameOf(outcome);
    const note = name === undefined ? undefined : noteOfOutcome(outcome, pendingOf(outcome));
    if (name !== undefined && note) notes.set(name, note);
  }
  const pool = shortName(claim.poolID);
  return [...notes].map(([name, { reason, message }]) => ({ name, reason, message: `${pool}: ${message}` }));
}

function noteOfCandidate({ desired }: Candidate, outcome: Outcome | undefined): Note | undefined {
  if (desired.kind === 'wanted' || desired === STANDBY || (outcome?.fixed && outcome.desired.kind === 'wanted'))
    return undefined;
  // A member that only stays, such as one that is NotReady for a moment, needs no note.
  const plain = outcome?.progress === 'member' && desired.kind === 'keepIfPresent' && !desired.droppedByProvider;
  return plain ? undefined : desired.why;
}

function noteOfOutcome({ desired, progress, presence }: Outcome, pending: Problem | undefined): Note | undefined {
  if (progress === 'member' && presence === 'down' && desired.kind !== 'frozen') return ADMIN_DOWN;
  if (desired.kind !== 'unwanted')
    return pending ?? (desired.kind === 'frozen' && progress !== 'member' ? desired.why : undefined);
  // If a node waits in a dropped pool, its note for the listed pool already says what it waits for.
  if (progress === 'outside' || (progress === 'held' && desired.cause === 'poolDropped')) return undefined;
  const message = `${desired.why.message} ${pending?.message ?? 'Draining.'}`;
  if (pending && pending.reason !== 'Applying') return { reason: pending.reason, message };
  const reason = progress === 'draining' ? 'Draining' : progress === 'held' ? 'RemovalWaiting' : 'Removing';
  return { reason, message };
}

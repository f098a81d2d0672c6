/** From a report to the status that is written. Every rule about conditions is here. */
import { handledApprovalsOf } from '../../api/approval.ts';
import type { Binding, BindingStatus, Condition, NodeStatus, PoolStatus } from '../../api/binding.ts';
import { MAX_MESSAGE_LENGTH, MAX_STATUS_NODES } from '../../api/limits.ts';
import {
  GRACE_PERIOD_REASONS,
  type ReadyReason,
  type Reason,
  REASONS,
  STALLED_REASONS,
  WOULD_REPORT,
} from '../../api/reasons.ts';
import { conditionOf, isDeleted } from '../../api/terms.ts';
import { shortened } from '../../text/cut.ts';
import { visibleLine } from '../../text/visible.ts';
import { type RuleInput, trustMs } from '../input.ts';
import { compareNames, counted, NOT_READ, type Problem, type Verdict } from '../problem.ts';
import type { BindingReport } from './report.ts';

/** How long churn and drift may stay open before a converged binding stops being Ready. */
const CHURN_GRACE_MS = 60_000;
const GRACE_PERIOD_MS = 2 * 60_000;
const FIRST_TRY_MS = 30_000;

const STALLED: ReadonlySet<string> = new Set(STALLED_REASONS);
const GRACE_PERIOD: ReadonlySet<string> = new Set(GRACE_PERIOD_REASONS);
/** If no work is pending, these reasons say only that Azure cannot be read right now. */
const UNOBSERVED: ReadonlySet<Reason> = new Set([
  'QueueUnavailable',
  'NoWorkers',
  'AzureUnavailable',
  'NotVerified',
  'Throttled',
]);

/** Since when each reason has applied without a break, in one generation. */
export type ReasonSince = ReadonlyMap<Reason, number>;

export interface StatusPlan {
  readonly status: BindingStatus;
  /** The next pass gets this as `earlier`. */
  readonly reasonSince: ReasonSince;
  readonly wakeAt: number;
}

interface ReadyState {
  readonly state: 'Ready' | 'Reconciling' | 'Stalled';
  readonly reason: Reason | ReadyReason;
  readonly message: string;
  /** When the state changes even if nothing else does. */
  readonly until?: number;
}

export type Moment = Pick<RuleInput, 'wallOffset' | 'settings'> & { readonly now: number };

/** A report, beside what status says already. Its problems are in order of precedence. */
interface Situation extends BindingReport {
  /** The stored status, if it describes this generation. */
  readonly current: BindingStatus | undefined;
  readonly reasonSince: ReasonSince;
  readonly now: number;
  /** Until when the reads behind the report are trusted. */
  readonly trustedUntil: number;
}

/** `earlier` is absent in the first pass that sees a generation. */
export function planStatus(report: BindingReport, earlier: ReasonSince | undefined, input: Moment): StatusPlan {
  const { binding } = report;
  const { now, wallOffset = 0 } = input;
  const problems = byPrecedence(report.problems);
  const current = binding.status?.observedGeneration === binding.metadata.generation ? binding.status : undefined;
  const known = new Map([...inheritedReasonSince(current, now, wallOffset), ...(earlier ?? [])]);
  const reasonSince = new Map(problems.map(({ reason }) => [reason, known.get(reason) ?? now]));

  const situation = { ...report, problems, current, reasonSince, now, trustedUntil: report.readAt + trustMs(input) };
  const inheritedUntil = keepInheritedUntil(situation);
  if (current && now < inheritedUntil) return { status: current, reasonSince, wakeAt: inheritedUntil };

  const ready = toldNotToAct(situation) ?? converged(situation) ?? notReady(situation);
  const services = report.services ?? binding.status?.services;
  const status: BindingStatus = {
    ...(current && report.unread ? current : detailsOf(situation)),
    observedGeneration: binding.metadata.generation,
    clusterID: report.clusterID ?? binding.status?.clusterID,
    conditions: conditionsOf(binding, [...ofReady(ready), ...ofHealth(situation)], now + wallOffset),
    servingGeneration:
      report.health?.minServing === 'met' ? binding.metadata.generation : binding.status?.servingGeneration,
    handledApprovals: handledApprovalsOf(binding, report.handledApproval),
    services: services?.length ? services : undefined,
    labelSelection: report.labelSelection,
    lastHandledReconcileAt: report.handledRequest ?? binding.status?.lastHandledReconcileAt,
  };
  return { status, reasonSince, wakeAt: ready.until ?? Infinity };
}

export function byPrecedence(problems: readonly Problem[]): Problem[] {
  // Of two holds, status shows the one that a person can approve.
  const rank = ({ reason, approvable }: Problem): number => 2 * REASONS.indexOf(reason) + (approvable ? 0 : 1);
  return problems.toSorted((a, b) => rank(a) - rank(b));
}

/** After a failover, the old status is kept until this leader has read Azure, or at most until the time returned. */
function keepInheritedUntil({ problems, current, trustedUntil, ...report }: Situation): number {
  const inherited = current?.conditions?.[0]?.reason;
  const reason = problems[0]?.reason;
  if (inherited === undefined || (report.handledRequest ?? report.handledApproval) !== undefined) return 0;
  if (report.unread && reason === 'NotVerified') return trustedUntil;
  // A new leader has to try a refused write before it knows whether Azure still refuses it.
  const wasRefused = inherited === 'AzureRejected' || inherited === 'Forbidden';
  return wasRefused && (reason === 'Applying' || reason === 'NotVerified') ? report.seenAt + FIRST_TRY_MS : 0;
}

function inheritedReasonSince(status: BindingStatus | undefined, now: number, wallOffset: number): ReasonSince {
  const condition = conditionOf(status, 'Reconciling', 'Stalled');
  const reason = REASONS.find((known) => known === condition?.reason);
  if (!condition || !reason || !GRACE_PERIOD.has(reason)) return new Map();
  const since = Math.min(Date.parse(condition.lastTransitionTime) - wallOffset, now);
  return new Map([[reason, condition.type === 'Stalled' ? 0 : since]]);
}

/** A suspended binding or a dry run is Ready, so that it blocks no sync. */
function toldNotToAct({ binding, found, pools, problems }: Situation): ReadyState | undefined {
  const { suspend, dryRun } = binding.spec;
  if (suspend) {
    const what = isDeleted(binding) ? 'Nothing is changed, and the deletion waits,' : 'Nothing is changed';
    return { state: 'Ready', reason: 'Suspended', message: `${what} until spec.suspend is false.` };
  }
  if (!dryRun || !found || isDeleted(binding)) return undefined;
  const [adding, removing, held] = [sum(pools, 'adding'), sum(pools, 'removing'), sum(pools, 'held')];
  const problem = problems.find(({ reason }) => STALLED.has(reason) || GRACE_PERIOD.has(reason));
  const warning = problem ? ` ${WOULD_REPORT} ${problem.reason}: ${problem.message}` : '';
  const message = `A real run would add ${adding}, remove ${removing} and hold ${held}.${warning}`;
  return { state: 'Ready', reason: 'DryRun', message };
}

function converged(situation: Situation): ReadyState | undefined {
  const { binding, pools, warnings, needsWorker, problems, reasonSince, now, trustedUntil, current } = situation;
  const members = `${binding.spec.standby ? 'On standby. ' : ''}Azure confirms ${counted(sum(pools, 'members'), 'member')} in ${counted(pools.length, 'pool')}.`;
  const failed = warnings.find(({ reason }) => reason === 'OperationFailed');
  const message = pools.length === 0 ? 'Its labels are in place.' : failed ? `${members} ${failed.message}` : members;
  if (problems.length === 0) return { state: 'Ready', reason: 'Converged', message };

  const before = conditionOf(current, 'Ready');
  const graceOf = ({ reason, since }: Problem): number => {
    if (STALLED.has(reason) || GRACE_PERIOD.has(reason) || reason === 'Contended') return 0;
    if (reason === 'NoWorkers' && needsWorker) return 0;
    if (since === undefined && UNOBSERVED.has(reason) && trustedUntil !== Infinity) return trustedUntil;
    return (since ?? reasonSince.get(reason) ?? now) + CHURN_GRACE_MS;
  };
  const until = Math.min(...problems.map(graceOf));
  const staysReady = before?.reason === 'Converged' && now < until;
  return staysReady ? { state: 'Ready', reason: 'Converged', message: before.message, until } : undefined;
}

function notReady({ problems, reasonSince, now }: Situation): ReadyState {
  const { reason, message } = problems[0] ?? { reason: 'Applying', message: '' };
  if (STALLED.has(reason)) return { state: 'Stalled', reason, message };
  if (!GRACE_PERIOD.has(reason)) return { state: 'Reconciling', reason, message };
  const until = (reasonSince.get(reason) ?? now) + GRACE_PERIOD_MS;
  return now < until ? { state: 'Reconciling', reason, message, until } : { state: 'Stalled', reason, message };
}

type Finding = Pick<Condition, 'type' | 'status' | 'reason' | 'message'>;

function ofReady({ state, reason, message }: ReadyState): Finding[] {
  const ready: Finding = { type: 'Ready', status: state === 'Ready' ? 'True' : 'False', reason, message };
  return state === 'Ready' ? [ready] : [ready, { type: state, status: 'True', reason, message }];
}

function ofHealth({ health, binding, current }: Situation): Finding[] {
  if (!health && !binding.spec.backendPools?.length) return [];
  const finding = (type: string, verdict: Verdict = NOT_READ): Finding => ({
    ...((verdict.provisional && conditionOf(current, type)) || verdict),
    type,
  });
  const { serving, authorized, removalsPending } = health ?? {};
  return [finding('Serving', serving), finding('Authorized', authorized), finding('RemovalsPending', removalsPending)];
}

function conditionsOf({ metadata, status: before }: Binding, findings: readonly Finding[], now: number): Condition[] {
  return findings.map(({ type, status, reason, message }) => {
    const unchanged = before?.conditions?.find((other) => other.type === type && other.status === status);
    const lastTransitionTime = unchanged?.lastTransitionTime ?? new Date(now).toISOString().replace(/\.\d+/, '');
    const observedGeneration = metadata.generation;
    return { type, status, reason, message: trimmed(message), lastTransitionTime, observedGeneration };
  });
}

function detailsOf({ nodes, current, ...report }: Situation): Omit<BindingStatus, 'observedGeneration'> {
  const servingBefore = (id: string): number | undefined => current?.pools?.find((pool) => pool.id === id)?.serving;
  const pools = report.health?.serving.provisional
    ? report.pools.map((pool) => ({ ...pool, serving: servingBefore(pool.id) ?? pool.serving }))
    : report.pools;
  // A node that has several notes shows the most severe, and the most severe nodes are listed first.
  const severity = ({ reason }: NodeStatus): number => {
    const rank = REASONS.findIndex((known) => known === reason);
    return rank < 0 ? REASONS.length : rank;
  };
  const sorted = nodes.toSorted((a, b) => severity(a) - severity(b) || compareNames(a.name, b.name));
  const distinct = [...Map.groupBy(sorted, (node) => node.name).values()].flatMap((notes) => notes[0] ?? []);
  return {
    membersSummary: `${sum(pools, 'members')}/${sum(pools, 'wanted')}`,
    pools,
    nodes: distinct.slice(0, MAX_STATUS_NODES).map((node) => ({ ...node, message: trimmed(node.message) })),
    nodesOmitted: Math.max(0, distinct.length - MAX_STATUS_NODES),
  };
}

export type PoolCount = Exclude<keyof PoolStatus, 'id' | 'foreignMembers' | 'otherClusters'>;

export function sum(pools: BindingReport['pools'], count: PoolCount): number {
  return pools.reduce((total, pool) => total + (pool[count] ?? 0), 0);
}

/** Cuts at a whole character. The API server would replace half of one, so status would differ in every pass. */
function trimmed(message: string): string {
  return shortened(visibleLine(message), MAX_MESSAGE_LENGTH);
}

/** All that the plan has to say about one binding. */
import type { Binding, NodeStatus, PoolStatus, ServiceStatus } from '../../api/binding.ts';
import { openApprovalOf, unusedApprovalOf } from '../../api/approval.ts';
import { APPROVE_COMMAND } from '../../api/reasons.ts';
import { isDeleted, namedServicesOf, openRequestOf, serviceOf } from '../../api/terms.ts';
import { shortName } from '../../types/ids.ts';
import { wait } from '../gate/hold.ts';
import type { Health } from '../health/health.ts';
import type { RuleInput } from '../input.ts';
import type { LabelPlan } from '../labels/labels.ts';
import { selectionOf } from '../labels/selection.ts';
import type { Outcome } from '../pool/outcomes.ts';
import type { BindingPlan, PoolPlan } from '../pool/pool.ts';
import type { Note, Problem } from '../problem.ts';
import type { Publication } from '../services/publish.ts';
import { reportPool } from './pool-report.ts';
import { warningsOf } from './warnings.ts';

export interface BindingReport {
  readonly binding: Binding;
  /** Absent when there is no plan. */
  readonly clusterID?: string;
  readonly problems: readonly Problem[];
  readonly pools: readonly PoolStatus[];
  readonly nodes: readonly NodeStatus[];
  /** These become events, and do not affect `Ready`. */
  readonly warnings: readonly Note[];
  /** Absent for a binding without pools. */
  readonly health?: Health;
  /** The open request to reconcile, once the reads that it asked for have ended. */
  readonly handledRequest?: string;
  /** The open approval, once the plan has marked every removal that it covers. */
  readonly handledApproval?: string;
  /** The next `status.labelSelection`. */
  readonly labelSelection?: string;
  /** The next `status.services`. Absent to leave that as it is. */
  readonly services?: readonly ServiceStatus[];
  /** A member waits for a write, or for a read that has been ordered. */
  readonly needsWorker: boolean;
  /** This leader has never read some resource that the binding depends on. */
  readonly unread: boolean;
  /** A read made since this generation was first seen shows every listed pool. */
  readonly found: boolean;
  /** When the oldest read that the binding depends on was made. Infinity for a binding that reads nothing. */
  readonly readAt: number;
  /** When this process first saw the binding's current generation. */
  readonly seenAt: number;
}

const DELETING: Problem = { reason: 'Applying', message: 'The binding is being deleted, and its members removed.' };
const STARTING: Problem = { reason: 'NotVerified', message: 'Adding the finalizer.' };
const UNINSTALLING: Problem = {
  reason: 'NotVerified',
  message: 'poolbinder is being uninstalled, and changes nothing.',
};
const WAY_OUT = ' To delete the binding and leave its members in place, set deletionPolicy: Retain.';

/** What the steps after the pools have worked out. */
interface Findings {
  readonly labels: LabelPlan;
  readonly publication: Publication;
  readonly health: Health | undefined;
}

export function reportOn(
  bindingPlan: BindingPlan,
  { labels, publication, health }: Findings,
  input: RuleInput,
): BindingReport {
  const { binding, role, pools } = bindingPlan;
  const { name } = binding.metadata;
  const reports = pools.map(({ claim, plan }) => reportPool(plan, claim, input, health?.pools.get(claim.pool)));
  const verified = reports.every((report) => report.verified);
  const problems = [
    ...reports.flatMap((report) => report.problems),
    ...namedServicesOf(binding).flatMap((key) => serviceProblems(binding, key, input)),
    ...publication.problems,
    ...(labels.problems.get(name) ?? []),
    ...droppedPools(bindingPlan),
    ...tooFewServing(binding, health),
  ].map((problem) => (problem.approvable ? withApprovalCommand(problem, binding) : problem));
  const following = role === 'active' && !labels.lagging.has(name);
  const sawAll = following && verified && !problems.some(({ reason }) => reason === 'NotVerified');
  const request = input.requestSeen(binding);
  const answered =
    request && health?.rightsAnswered !== false && pools.every(({ plan }) => plan.azure.hasAnswers(request.stamp));
  const idle = input.cluster.uninstalling ? UNINSTALLING : STARTING;
  return {
    binding,
    clusterID: input.cluster.id,
    problems: isDeleted(binding) ? whileDeleting(problems) : role === 'paused' ? [idle, ...problems] : problems,
    pools: reports.map((report) => report.counts),
    nodes: [...(labels.notes.get(name) ?? []), ...reports.flatMap((report) => report.nodes)],
    warnings: [
      ...pools.flatMap(({ claim, plan }) => warningsOf(plan, claim, input)),
      ...publication.warnings,
      ...(health?.warnings ?? []),
    ],
    services: publication.status,
    health,
    handledRequest: answered ? openRequestOf(binding) : undefined,
    handledApproval: sawAll ? openApprovalOf(binding) : undefined,
    labelSelection: following ? selectionOf(binding) : binding.status?.labelSelection,
    needsWorker: pools.some(({ claim, plan }) => awaitsWorker(plan, claim.name)),
    unread: reports.some((report) => report.unread),
    found: verified && pools.every(({ claim, plan }) => !claim.listed || typeof plan.state === 'object'),
    readAt: Math.min(...reports.map((report) => report.readAt)),
    seenAt: input.bindingSeen(binding).at,
  };
}

/** For a binding that could not be planned. */
export function unplannedReport(binding: Binding, why: Problem, seenAt: number, readAt = Infinity): BindingReport {
  const empty = { pools: [], nodes: [], warnings: [], needsWorker: false, unread: true, found: false };
  return { ...empty, binding, problems: [why], labelSelection: binding.status?.labelSelection, readAt, seenAt };
}

function withApprovalCommand(problem: Problem, binding: Binding): Problem {
  const stale = unusedApprovalOf(binding) !== undefined && openApprovalOf(binding) === undefined;
  const note = stale ? ' The annotation approve-removals is not for this spec.' : '';
  return { ...problem, message: `${problem.message}${note} ${APPROVE_COMMAND} ${binding.metadata.name}` };
}

/** `minServing` blocks Ready only until it is first met. Otherwise Flux would withhold the commit that fixes a shortfall. */
function tooFewServing(binding: Binding, health: Health | undefined): Problem[] {
  const gated =
    !isDeleted(binding) && !binding.spec.standby && binding.status?.servingGeneration !== binding.metadata.generation;
  if (!gated || !binding.spec.health?.minServing || !health || health.minServing === 'met') return [];
  return [health.minServing ?? { reason: 'NotVerified', message: 'Waiting to see which members serve.' }];
}

function awaitsWorker({ outcomes, azure }: PoolPlan, name: string): boolean {
  const reading = azure.reads.size > 0;
  const waits = ({ change, pending, bindings }: Outcome): boolean =>
    (change !== undefined || (reading && pending?.reason === 'Applying')) && bindings.includes(name);
  return outcomes.values().some(waits);
}

function whileDeleting(problems: readonly Problem[]): Problem[] {
  const stuck = ({ reason }: Problem): boolean => reason !== 'Applying' && reason !== 'NotVerified';
  return [
    ...problems.map((found) => (stuck(found) ? { ...found, message: found.message + WAY_OUT } : found)),
    DELETING,
  ];
}

function serviceProblems(binding: Binding, name: string, { cluster }: RuleInput): Problem[] {
  const service = cluster.services.get(name);
  if (service === undefined) return [{ reason: 'NotVerified', message: `Waiting to read the Service ${name}.` }];
  if (service.kind === 'unreadable') return [{ reason: 'NotVerified', message: service.message }];
  const message =
    name === serviceOf(binding)
      ? `The Service ${name} does not exist, so nobody joins or leaves for it. Create it, or correct readiness.serviceRef.`
      : `The Service ${name} does not exist. Create it, or correct services.`;
  return service.kind === 'missing' && !isDeleted(binding) ? [{ reason: 'ServiceNotFound', message }] : [];
}

/** Once a dropped pool's handover is known, its members say what they wait for. */
function droppedPools({ pools }: BindingPlan): Problem[] {
  return pools
    .filter(({ claim }) => claim.dropped && !claim.handover)
    .map(({ claim }) => shortName(claim.poolID))
    .map((pool) => wait(`${pool} is emptied once every listed pool has converged with removal.minMembers members.`));
}

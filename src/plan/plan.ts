/** The planner. The controller, `dryRun`, `plan` and `explain` all get their answers here. */
import type { Binding } from '../api/binding.ts';
import { isDeleted } from '../api/terms.ts';
import type { LabelReverts } from '../types/labels.ts';
import { memoizedByObject } from '../types/memoized.ts';
import { BEGINNING } from '../types/stamp.ts';
import { oldestFirst } from './bindings/claims.ts';
import { Faults } from './faults.ts';
import { countProbedRules } from './health/probes.ts';
import type { PlanInput } from './input.ts';
import { type LabelPlan, planLabels, stalledLabels } from './labels/labels.ts';
import { labelClaimOf } from './labels/membership.ts';
import { asForeign } from './ledger/ownership.ts';
import { identified, lookAt } from './observed/identities.ts';
import { NodeIndex } from './observed/nodes.ts';
import { GroupCache } from './pass/cache.ts';
import type { Conclusion } from './pass/group-plan.ts';
import type { Group, Grouping } from './pass/groups.ts';
import { Plan, type PlanParts } from './pass/result.ts';
import type { PassInput } from './pass/topics.ts';
import { Publisher } from './services/publish.ts';
import { withFinalizer } from './status/finalizer.ts';

/** What the planner keeps from one pass to the next. It only saves work: a plan is the same with an empty cache. */
export class PlanCache {
  readonly givenNodes = new NodeIndex();
  /** The Nodes as `identified` has corrected them. */
  readonly nodes = new NodeIndex();
  readonly actual = new GroupCache();
  preview: GroupCache | undefined;
}

export function isPreviewed({ spec }: Binding): boolean {
  return spec.dryRun || spec.suspend;
}

export function plan(given: PlanInput, labelReverts: LabelReverts = new Map(), cache = new PlanCache()): Plan {
  const pass = passOf(given, cache);
  const grouping = cache.actual.begin(pass);
  const actual = planOnce(pass, grouping, labelReverts, cache.actual);
  const { bindings, previewed } = previewOf(given.cluster.bindings);
  cache.preview = previewed.length > 0 ? (cache.preview ?? new GroupCache()) : undefined;
  if (!cache.preview) return new Plan(actual);

  // A preview stores no ledger, so with the real stamp it would ask for the same read afresh in every pass.
  const input = { ...pass.input, cluster: { ...pass.input.cluster, bindings }, stamp: BEGINNING, hypothetical: true };
  const imagined = { ...pass, input };
  // `plan` and `explain` show the whole preview. The controller needs only the previewed bindings' reports.
  const only = given.hypothetical ? undefined : previewed;
  const preview = new Plan(planOnce(imagined, cache.preview.begin(imagined), labelReverts, cache.preview, only));
  const groups = [...actual.groups];
  for (const group of new Set(grouping.groupsWith(previewed))) {
    const at = grouping.groups.indexOf(group);
    const real = groups[at];
    if (real) groups[at] = { ...real, conclusions: real.conclusions.map((one) => withPreview(one, preview)) };
  }
  return new Plan({ ...actual, groups, preview });
}

const byCluster = memoizedByObject((all: PlanInput['ledgers']) => Map.groupBy(all.values(), ({ cluster }) => cluster));

/** Corrects the Nodes' identities, and sets other clusters' ledgers apart so that the rules do not see them. */
function passOf(given: PlanInput, cache: PlanCache): PassInput {
  const azure = lookAt(given);
  const corrected = identified(cache.givenNodes.update(given.cluster.nodes), given.ledgers.values(), azure);
  const nodes = cache.nodes.update(corrected);
  const { id } = given.cluster;
  const doubtful = [...byCluster(given.ledgers)].flatMap(([cluster, ledgers]) => (cluster === id ? [] : ledgers));
  const foreign = doubtful.flatMap((ledger) => asForeign(ledger, id, nodes, azure) ?? []);
  const foreignLedgers = new Map(foreign.map((one) => [one.ledger.pool, one]));
  const ledgers =
    foreignLedgers.size > 0 ? new Map([...given.ledgers].filter(([pool]) => !foreignLedgers.has(pool))) : given.ledgers;
  return { input: { ...given, ledgers, cluster: { ...given.cluster, nodes: corrected } }, nodes, foreignLedgers };
}

/** Labels, probes and the addresses of Services are planned across groups, once those groups' pools are planned. */
const sharingAmong = memoizedByObject((groups: readonly Group[]) =>
  groups.filter(({ claimants }) =>
    claimants.some(({ binding: { spec } }) => spec.nodeLabels ?? spec.services ?? spec.health?.probes),
  ),
);

/** With `only`, it leaves out the groups that the reports of those bindings cannot depend on. */
function planOnce(
  { input, nodes }: PassInput,
  grouping: Grouping,
  reverts: LabelReverts,
  cache: GroupCache,
  only?: readonly string[],
): PlanParts {
  const [{ groups, wakeAt }, { now }] = [grouping, input];
  const sharing = new Set([...sharingAmong(groups), ...grouping.groupsWith(nodes.labelOwners)]);
  const plans = [...sharing].flatMap((group) => cache.poolsOf(group).bindings);
  const bindings = plans.sort((a, b) => oldestFirst(a.binding, b.binding)).map(({ binding }) => binding);

  const faults = new Faults();
  const ofNodes = (): LabelPlan =>
    planLabels({ claims: plans.map((one) => labelClaimOf(one, nodes)), nodes: nodes.all, reverts, now }, cache.labels);
  const labels = faults.contain('the Node labels', ofNodes, (why) => stalledLabels(bindings, reverts, why));
  const publisher = new Publisher(bindings, input.cluster.services, input);
  const shared = { labels, publisher, probedRules: countProbedRules(plans) };
  const wanted = only ? [...new Set([...grouping.groupsWith(only), ...sharing])] : groups;
  return { groups: cache.finish(wanted, sharing, shared), nodes: nodes.all, labels, labelFaults: faults.all, wakeAt };
}

const asLive = memoizedByObject((binding: Binding): Binding => ({
  ...withFinalizer(binding),
  spec: { ...binding.spec, dryRun: false, suspend: false },
}));

function getsPreview(binding: Binding): boolean {
  return isPreviewed(binding) && !isDeleted(binding);
}

/** All bindings as the preview has them, and the names of those that differ there. */
const previewOf = memoizedByObject((all: readonly Binding[]) => ({
  bindings: all.map((binding) => (getsPreview(binding) ? asLive(binding) : binding)),
  previewed: all.filter(getsPreview).map(({ metadata }) => metadata.name),
}));

/** Reports what the binding would do. A preview uses up no approval, takes no label away, and publishes no address. */
function withPreview(real: Conclusion, preview: Plan): Conclusion {
  const { binding } = real.report;
  const imagined = getsPreview(binding) && preview.reports.get(binding.metadata.name);
  if (!imagined) return real;
  const { labelSelection } = binding.status ?? {};
  const undone = { warnings: [], handledApproval: undefined, services: undefined, labelSelection };
  return { ...real, report: { ...imagined, ...undone, binding } };
}

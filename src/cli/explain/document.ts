/** One node's story as `-o json` prints it, and as the other formats start from. */
import type { Binding } from '../../api/binding.ts';
import { EXCLUSION_LABEL, isDeleted } from '../../api/terms.ts';
import { keysOwnedBy, namedKeys } from '../../plan/labels/claim.ts';
import { selects } from '../../plan/observed/nodes.ts';
import { isPreviewed } from '../../plan/plan.ts';
import { compareNames, type Note, noteOf } from '../../plan/problem.ts';
import type { ClusterNode } from '../../types/cluster.ts';
import { managersOf, own } from '../../types/labels.ts';
import { type Live, problemsOf } from '../live/live.ts';
import { changesOf, type NodeLabelChange } from '../plan/changes.ts';
import { type BindingState, stallsOf, stateOf } from '../plan/stalls.ts';
import { machinesIn } from '../simulate/after-step.ts';
import { type BindingNote, readErrors, readWarnings } from '../simulate/read-errors.ts';
import type { Simulation, Steps } from '../simulate/simulate.ts';
import type { History } from './history.ts';
import { type PoolView, viewOfPool } from './pool.ts';
import type { ProbeLookup } from './probes.ts';
import { type RequirementView, requirementsOf } from './selector.ts';

export interface LabelView {
  readonly key: string;
  /** Absent when the node lacks the label. */
  readonly value?: string;
  /** Field managers. */
  readonly writers: readonly string[];
  /** The bindings that restore it if it changes. */
  readonly heldBy: readonly string[];
}

export interface BindingView {
  readonly name: string;
  readonly state: BindingState;
  /** True for a suspended or dry-run binding. The decisions and changes are then what it would do if it were active. */
  readonly preview: boolean;
  readonly selected: boolean;
  /** Empty with `allNodes`, and for a binding that has only fixed addresses. */
  readonly requirements: readonly RequirementView[];
  readonly pools: readonly PoolView[];
  readonly labels: readonly NodeLabelChange[];
  /** Why the node does not get one of the binding's labels, and what stalls the binding if it selects the node. */
  readonly notes: readonly Note[];
}

/** What every explanation has, with or without a Node. */
export interface Caveats {
  /** Only the problems of the operator, and of the bindings that concern the subject. */
  readonly live: Live;
  readonly errors: readonly BindingNote[];
  readonly warnings: readonly BindingNote[];
}

export interface Explanation extends Caveats, History {
  readonly version: 1;
  readonly node: Pick<ClusterNode, 'name' | 'providerID' | 'addresses' | 'cordoned' | 'taints'> & {
    readonly ready: boolean;
    readonly preemptionScheduled: boolean;
  };
  /** The labels that a binding reads or writes, and the exclusion label. */
  readonly labels: readonly LabelView[];
  readonly bindings: readonly BindingView[];
}

/** What an explanation is made from. */
export interface Sources {
  readonly simulation: Simulation;
  readonly live: Live;
  readonly namespace: string;
}

export function explanationOf(node: ClusterNode, sources: Sources, probes: ProbeLookup, history: History): Explanation {
  const { simulation, live } = sources;
  const { name, providerID, addresses, cordoned, taints, preemptionScheduled, readySince } = node;
  const { actual, preview } = simulation;
  const { stalling, previewed } = stallsOf(simulation);
  const viewNow = viewer(actual, stalling, { node, live, probes });
  const viewAsIf = preview ? viewer(preview, [...stalling, ...previewed], { node, live, probes }) : viewNow;
  const all = actual.first.input.cluster.bindings.toSorted((a, b) => compareNames(a.metadata.name, b.metadata.name));
  const bindings = all.map((binding) => (isPreviewed(binding) ? viewAsIf : viewNow)(binding));
  const concerned = bindings
    .filter((view) => view.selected || view.pools.some(({ owners }) => owners.includes(view.name)))
    .map((view) => view.name);
  const keys = new Set([
    ...bindings.flatMap(({ requirements }) => requirements.map(({ key }) => key)),
    ...all.flatMap((binding) => namedKeys(binding).filter((key) => Object.hasOwn(node.labels, key))),
    ...Object.values(node.ownedLabels).flat(),
    EXCLUSION_LABEL,
  ]);
  const labels = [...keys].toSorted().map((key): LabelView => {
    const heldBy = all
      .filter((binding) => keysOwnedBy(node, binding).includes(key))
      .map(({ metadata }) => metadata.name);
    return { key, value: own(node.labels, key), writers: managersOf(node, key), heldBy };
  });
  return {
    version: 1,
    node: { name, providerID, addresses, ready: readySince !== undefined, cordoned, taints, preemptionScheduled },
    ...caveatsOf(sources, concerned),
    labels,
    bindings,
    ...history,
  };
}

export function caveatsOf({ simulation, live, namespace }: Sources, bindings: readonly string[]): Caveats {
  const problems = problemsOf(live, bindings);
  return { live: { ...live, problems }, errors: readErrors(simulation), warnings: readWarnings(simulation, namespace) };
}

function viewer(
  steps: Steps,
  stalling: readonly BindingNote[],
  { node, live, probes }: { node: ClusterNode; live: Live; probes: ProbeLookup },
): (binding: Binding) => BindingView {
  const { plan, input } = steps.first;
  const { members, labels } = changesOf(steps);
  const machines = machinesIn(input);
  return (binding) => {
    const { name } = binding.metadata;
    const selected = selects(binding.spec, node);
    const subject = {
      node,
      machines,
      changes: members.filter(({ bindings }) => bindings.includes(name)),
      failing: problemsOf(live, [name]),
      probeIn: (pool: string) => probes(name, pool),
    };
    const pools = [...plan.pools.values()].flatMap((pool) =>
      pool.claims.filter((claim) => claim.name === name).map((claim) => viewOfPool(pool, claim, subject)),
    );
    const ofLabels = plan.labels.notes.get(name)?.filter((note) => note.name === node.name) ?? [];
    const told = new Set(
      [...ofLabels, ...pools.flatMap((pool) => [pool.decision, ...pool.notes])].map(({ reason }) => reason),
    );
    const ofBinding = stalling.filter((remark) => selected && remark.binding === name && !told.has(remark.reason));
    return {
      name,
      state: stateOf(binding),
      preview: isPreviewed(binding) && !isDeleted(binding),
      selected,
      requirements: requirementsOf(binding.spec, node),
      pools,
      labels: labels.filter((change) => change.binding === name && change.node === node.name),
      notes: [...ofLabels, ...ofBinding].map(noteOf),
    };
  };
}

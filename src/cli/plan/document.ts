/** A plan as `-o json` prints it, and as the other formats start from. docs/commands.md describes each field. */
import { sameJSON } from '../../json/equal.ts';
import { sizeOf } from '../../types/observation.ts';
import type { OtherCluster } from '../../plan/pool/foreign.ts';
import { compareNames } from '../../plan/problem.ts';
import type { Live } from '../live/live.ts';
import { type BindingNote, readErrors, readWarnings } from '../simulate/read-errors.ts';
import type { Simulation, Steps } from '../simulate/simulate.ts';
import { beyond, type Changes, changesOf, type SimulatedChange } from './changes.ts';
import type { BindingSource } from './files.ts';
import { breachesOf, type RemovalLimits, type PlanError, removalsIn } from './limits.ts';
import { type Approval, approvalsOf, type BindingState, stallsOf, stateOf } from './stalls.ts';

export type Counts = Readonly<Record<SimulatedChange['action'] | 'labels' | 'gates', number>>;

export interface PoolSummary {
  /** In lower case. */
  readonly id: string;
  readonly membership?: 'IP' | 'NIC';
  readonly bindings: readonly string[];
  /** The bindings that no longer list it. */
  readonly droppedBy: readonly string[];
  /** All members, now and after every change, delayed ones included. Absent for a pool that is unread or missing. */
  readonly size?: { readonly now: number; readonly planned: number; readonly foreign: number };
  /** For each, the name of its Node, or else its own name. */
  readonly foreignMembers?: readonly string[];
  /** The clusters that foreign addresses are named for. */
  readonly otherClusters?: readonly OtherCluster[];
}

export interface PlanDocument extends Changes {
  readonly version: 1;
  readonly result: 'unchanged' | 'changes' | 'error';
  readonly live: Live;
  readonly counts: Counts;
  /** What `--max-removals` limits. */
  readonly removals: number;
  readonly errors: readonly PlanError[];
  /** The errors that `--ignore-untouched` excuses. */
  readonly ignored: readonly BindingNote[];
  readonly warnings: readonly BindingNote[];
  readonly approvals: readonly Approval[];
  readonly bindings: readonly { readonly name: string; readonly source: BindingSource; readonly state: BindingState }[];
  readonly pools: readonly PoolSummary[];
  /** What suspended and dry-run bindings would add to the above. */
  readonly preview: Changes & { readonly errors: readonly BindingNote[] };
}

interface PlanContext {
  readonly sources: ReadonlyMap<string, BindingSource>;
  readonly live: Live;
  readonly namespace: string;
  readonly limits: RemovalLimits;
  /** The stalls that exist without the files. They are no error for a binding that the files do not change. */
  readonly stalledBefore: readonly BindingNote[];
}

export function documentOf(simulation: Simulation, context: PlanContext): PlanDocument {
  const { sources, live, namespace, limits, stalledBefore } = context;
  const { actual, preview } = simulation;
  const changes = changesOf(actual);
  const counts = countsOf(changes);
  const { stalling, previewed, warnings } = stallsOf(simulation);
  const isUntouched = ({ binding = '' }: BindingNote): boolean => (sources.get(binding) ?? 'unchanged') === 'unchanged';
  const ignored = stalling.filter((note) => isUntouched(note) && stalledBefore.some((old) => sameJSON(old, note)));
  const pools = poolsOf(actual, changes);
  const removals = removalsIn(changes.members);
  const errors = [
    ...readErrors(simulation),
    ...stalling.filter((note) => !ignored.includes(note)),
    ...breachesOf(actual, removals, limits),
  ];
  const bindings = actual.first.input.cluster.bindings.map((binding) => {
    const { name } = binding.metadata;
    return { name, source: sources.get(name) ?? 'live', state: stateOf(binding) };
  });
  return {
    version: 1,
    result: errors.length > 0 ? 'error' : totalOf(counts) > 0 ? 'changes' : 'unchanged',
    live,
    counts,
    removals,
    errors,
    ignored,
    warnings: [...readWarnings(simulation, namespace), ...warnings],
    approvals: approvalsOf(simulation),
    bindings: bindings.toSorted((a, b) => compareNames(a.name, b.name)),
    pools,
    ...changes,
    preview: { errors: previewed, ...beyond(preview ? changesOf(preview) : changes, changes) },
  };
}

export function countsOf({ members, labels, gates }: Changes): Counts {
  const count = (action: SimulatedChange['action']): number => members.filter((one) => one.action === action).length;
  const writes = { add: count('add'), undrain: count('undrain'), drain: count('drain'), remove: count('remove') };
  return { ...writes, hold: count('hold'), skip: count('skip'), labels: labels.length, gates: gates.length };
}

/** What is held or skipped does not change. */
export function totalOf({ add, undrain, drain, remove, labels, gates }: Counts): number {
  return add + undrain + drain + remove + labels + gates;
}

function poolsOf({ first, last }: Steps, { members }: Changes): PoolSummary[] {
  const later = Map.groupBy(
    members.filter(({ step, kind }) => step === undefined && kind !== 'model'),
    ({ pool }) => pool,
  );
  // Only the preview knows the pools of a dry run.
  const pools = [...(first.plan.preview ?? first.plan).pools.values()].map((previewed): PoolSummary => {
    const { id, claims } = previewed;
    const { state, foreign, otherClusters } = first.plan.pools.get(id) ?? previewed;
    const [now, planned] = [state, last.plan.pools.get(id)?.state ?? state].map((shown) =>
      typeof shown === 'object' ? sizeOf(shown) : undefined,
    );
    const growth = growthOf(later.get(id) ?? []);
    return {
      id,
      membership: claims[0]?.membership,
      bindings: claims.map(({ name }) => name).toSorted(),
      droppedBy: claims.flatMap(({ name, listed }) => (listed ? [] : [name])).toSorted(),
      size: now === undefined ? undefined : { now, planned: (planned ?? now) + growth, foreign: foreign.length },
      foreignMembers: now === undefined ? undefined : foreign,
      otherClusters: now === undefined ? undefined : otherClusters,
    };
  });
  return pools.toSorted((a, b) => compareNames(a.id, b.id));
}

/** A member that drains is on its way out. */
function growthOf(changes: readonly SimulatedChange[]): number {
  const count = (...actions: SimulatedChange['action'][]): number =>
    new Set(changes.filter(({ action }) => actions.includes(action)).map(({ member }) => member)).size;
  return count('add') - count('drain', 'remove');
}

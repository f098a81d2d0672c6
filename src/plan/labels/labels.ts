import type { Binding, NodeStatus } from '../../api/binding.ts';
import type { ClusterNode } from '../../types/cluster.ts';
import type { LabelBatch, LabelReverts } from '../../types/labels.ts';
import { Clock } from '../observed/clock.ts';
import { compareNames, counted, firstNames, someNames, type Problem } from '../problem.ts';
import { ShapeCache } from './alike.ts';
import type { LabelClaim } from './claim.ts';
import { findCycles } from './cycles.ts';
import type { LabelProblem } from './node.ts';
import { RevertCounter } from './reverts.ts';

export interface LabelInput {
  /** Oldest first. Every binding that has `nodeLabels`, or still has a label on some Node, must have one. */
  readonly claims: readonly LabelClaim[];
  readonly nodes: readonly ClusterNode[];
  readonly reverts: LabelReverts;
  readonly now: number;
}

export interface LabelPlan {
  readonly batches: readonly LabelBatch[];
  /** By binding name, in order of precedence. */
  readonly problems: ReadonlyMap<string, readonly Problem[]>;
  /** By binding name, at most one for each node. */
  readonly notes: ReadonlyMap<string, readonly NodeStatus[]>;
  readonly reverts: LabelReverts;
  /** The bindings that still own a key on some Node. */
  readonly owners: ReadonlySet<string>;
  /** The bindings whose labels do not follow their present selector. */
  readonly lagging: ReadonlySet<string>;
  readonly wakeAt: number;
}

interface NodeProblem extends LabelProblem {
  readonly node: string;
}

export function planLabels({ claims, nodes, reverts, now }: LabelInput, cache = new ShapeCache()): LabelPlan {
  const cycles = findCycles(claims);
  const allowed = claims.map((claim) => (cycles.has(claim.binding.metadata.name) ? paused(claim) : claim));
  const clock = new Clock(now);
  const counter = new RevertCounter(reverts, clock);
  const groups = [...cache.groupByDecision(claims.length > 0 ? nodes : [], allowed, counter)];
  const owners = new Set(groups.flatMap(([{ owners }]) => owners));
  const batches = groups.flatMap(([{ writes }, alike]) => (writes.length > 0 ? { writes, nodes: alike } : []));
  const labelProblems = groups.flatMap(([decision, alike]) =>
    decision.problems.flatMap((problem) => alike.map(({ name }): NodeProblem => ({ ...problem, node: name }))),
  );

  const problems = new Map<string, Problem[]>();
  const notes = new Map<string, NodeStatus[]>();
  const report = (name: string, problem: Problem): void => {
    problems.set(name, [...(problems.get(name) ?? []), problem]);
  };
  for (const { binding, hold } of allowed) if (hold) report(binding.metadata.name, hold);
  for (const [name, message] of cycles) report(name, { reason: 'BindingConflict', message });
  for (const [name, found] of Map.groupBy(labelProblems.sort(byPrecedence), ({ binding }) => binding)) {
    for (const alike of Map.groupBy(found, ({ reason }) => reason).values()) {
      for (const problem of problemOf(alike)) report(name, problem);
    }
    notes.set(name, [...Map.groupBy(found, ({ node }) => node).values()].flatMap(nodeStatusOf));
  }
  for (const [name, message] of progressOf(batches)) report(name, { reason: 'Applying', message });
  const stopped = allowed.filter(({ role, hold }) => role !== 'active' || hold);
  const lagging = new Set(stopped.map(({ binding }) => binding.metadata.name));
  return { batches, problems, notes, reverts: counter.next, owners, lagging, wakeAt: clock.wakeAt };
}

/** By binding: a message that names the Nodes on which it has labels to write. */
function progressOf(batches: readonly LabelBatch[]): [string, string][] {
  const due = batches.flatMap(({ writes, nodes }) => {
    const first = firstNames(nodes.map(({ name }) => name));
    return writes.map(({ binding }) => ({ binding, first, count: nodes.length }));
  });
  return [...Map.groupBy(due, ({ binding }) => binding)].map(([binding, parts]) => {
    const total = parts.reduce((sum, { count }) => sum + count, 0);
    const names = parts.flatMap(({ first }) => first);
    return [binding, `Writing labels on ${counted(total, 'node')}: ${someNames(names, total)}.`];
  });
}

/** The plan to use if `planLabels` throws. It writes nothing, and assumes that each binding with labels owns a key. */
export function stalledLabels(bindings: readonly Binding[], reverts: LabelReverts, why: Problem): LabelPlan {
  const labelling = bindings.filter(({ spec }) => spec.nodeLabels).map(({ metadata }) => metadata.name);
  const problems = new Map(labelling.map((name) => [name, [why]]));
  const owners = new Set(labelling);
  return { batches: [], problems, notes: new Map(), reverts, owners, lagging: owners, wakeAt: Infinity };
}

function paused({ binding }: LabelClaim): LabelClaim {
  return { binding, role: 'paused', membership: () => 'unknown', staying: () => true };
}

/** A fixed order, so that status does not change with the order of the Nodes. */
function byPrecedence(a: NodeProblem, b: NodeProblem): number {
  const stalls = ({ reason }: NodeProblem): number => Number(reason === 'LabelConflict');
  return stalls(b) - stalls(a) || compareNames(a.key, b.key) || compareNames(a.node, b.node);
}

function describe({ reason, key, rival, unwanted }: NodeProblem): string {
  if (reason === 'Contended') {
    return `Label ${key} keeps being changed by ${rival}, and is now ${unwanted ? 'deleted' : 'restored'} only every ten minutes`;
  }
  return unwanted
    ? `Label ${key} is listed as absent, but is held by ${rival}`
    : `Label ${key} is held with another value by ${rival}`;
}

/** Describes the first problem, with all the nodes that have it, and counts the rest. */
function problemOf(labelProblems: readonly NodeProblem[]): Problem[] {
  return labelProblems.slice(0, 1).map((first) => {
    const nodes = labelProblems.filter(({ key, rival }) => key === first.key && rival === first.rival);
    const where = `on ${counted(nodes.length, 'node')} (${someNames(nodes.map(({ node }) => node))})`;
    const rest = labelProblems.length - nodes.length;
    const more = rest > 0 ? ` status.nodes shows ${counted(rest, 'other case')}.` : '';
    return { reason: first.reason, message: `${describe(first)} ${where}. ${first.fix}.${more}` };
  });
}

function nodeStatusOf(labelProblems: readonly NodeProblem[]): NodeStatus[] {
  const others = Map.groupBy(labelProblems.slice(1), ({ unwanted }) => (unwanted ? 'deleted' : 'written'));
  const more = [...others]
    .map(([done, alike]) => ` Also not ${done}: ${someNames(alike.map(({ key }) => key))}.`)
    .join('');
  return labelProblems
    .slice(0, 1)
    .map((first) => ({ name: first.node, reason: first.reason, message: `${describe(first)}.${more}` }));
}

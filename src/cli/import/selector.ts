/**
 * The simplest selector for a set of Nodes. Each key gives one requirement, the narrowest that all members meet.
 * The search then finds the fewest of those that rule out every other Node.
 */
import type { LabelSelector, MatchExpression } from '../../api/binding.ts';
import { matches } from '../../plan/observed/nodes.ts';
import type { ClusterNode } from '../../types/cluster.ts';
import { own } from '../../types/labels.ts';
import { isNodePoolLabel, isRoleFlag } from './labels.ts';

type Labelled = Pick<ClusterNode, 'labels'>;

/** A selector that needs more is a coincidence, not a rule. */
const MAX_REQUIREMENTS = 3;
/** So is a requirement with more values than this, unless the values are node pools. Those may fill the API's limit. */
const MAX_VALUES = 4;
const MAX_NODE_POOLS = 64;
/** Bounds the search, which tries every combination. Those that rule out the most Nodes are kept. */
const MAX_CANDIDATES = 32;

interface NodeGroups {
  /** At least one. */
  readonly members: readonly Labelled[];
  /** Other Nodes that would join if they were selected. */
  readonly outsiders: readonly Labelled[];
  /** Other Nodes that would not join now, such as NotReady ones. They are selected only if that cannot be avoided. */
  readonly idle: readonly Labelled[];
}

interface Selection {
  /** Absent for all Nodes. It always selects every member. */
  readonly selector?: LabelSelector;
  /** Whether it selects no outsider. If not, it is the closest there is. */
  readonly exact: boolean;
}

/** A possible selector. The other Nodes that it selects are bit masks, which makes combining two of them cheap. */
interface Choice {
  readonly requirements: readonly MatchExpression[];
  readonly outsiders: bigint;
  readonly idle: bigint;
}

/** `keys` are the labels that it may use, the best first. */
export function findSelector({ members, outsiders, idle }: NodeGroups, keys: readonly string[]): Selection {
  const choiceOf = (requirements: MatchExpression[]): Choice => ({
    requirements,
    outsiders: selected(requirements, outsiders),
    idle: selected(requirements, idle),
  });
  const all = choiceOf([]);
  const others = [...outsiders, ...idle];
  const singles = keys.flatMap((key) => requirementOn(key, members, others) ?? []).map((one) => choiceOf([one]));
  const [best = all] = ranked([...combinations(all, strongest(singles))]);
  return { selector: selectorOf(best.requirements), exact: best.outsiders === 0n };
}

function requirementOn(
  key: string,
  members: readonly Labelled[],
  others: readonly Labelled[],
): MatchExpression | undefined {
  const valuesOf = (nodes: readonly Labelled[]): Set<string | undefined> =>
    new Set(nodes.map(({ labels }) => own(labels, key)));
  const inside = valuesOf(members);
  const onAll = !inside.has(undefined);
  if (!onAll && inside.size === 1) return { key, operator: 'DoesNotExist' };
  if (isRoleFlag(key)) return onAll ? { key, operator: 'Exists' } : undefined;
  const values = [...(onAll ? inside : valuesOf(others).difference(inside))].filter((value) => value !== undefined);
  if (values.length === 0 || values.length > (isNodePoolLabel(key) ? MAX_NODE_POOLS : MAX_VALUES)) return undefined;
  // If each value is on only one Node, the list names machines and would miss their replacements.
  const carriers = (onAll ? members : others).filter(({ labels }) => values.some((one) => one === own(labels, key)));
  if (values.length > 1 && carriers.length === values.length && !isNodePoolLabel(key)) return undefined;
  return { key, operator: onAll ? 'In' : 'NotIn', values: values.toSorted() };
}

function selected(matchExpressions: MatchExpression[], nodes: readonly Labelled[]): bigint {
  const selector = { matchExpressions };
  return BigInt(`0b0${nodes.map(({ labels }) => Number(matches(selector, labels))).join('')}`);
}

/** The best single requirements, in their given order. Of several that select the same Nodes, the simplest stays. */
function strongest(singles: readonly Choice[]): Choice[] {
  const alike = Map.groupBy(ranked(singles), ({ outsiders, idle }) => `${outsiders.toString(32)} ${idle.toString(32)}`);
  const kept = new Set([...alike.values()].slice(0, MAX_CANDIDATES).map(([simplest]) => simplest));
  return singles.filter((one) => kept.has(one));
}

function* combinations(start: Choice, rest: readonly Choice[]): Generator<Choice> {
  yield start;
  if (start.requirements.length === MAX_REQUIREMENTS) return;
  for (const [index, next] of rest.entries()) yield* combinations(both(start, next), rest.slice(index + 1));
}

function both(a: Choice, b: Choice): Choice {
  const requirements = [...a.requirements, ...b.requirements];
  return { requirements, outsiders: a.outsiders & b.outsiders, idle: a.idle & b.idle };
}

/** The best first. Equals keep their order, which is that of the keys. */
function ranked(choices: readonly Choice[]): Choice[] {
  return choices
    .map((choice) => ({ choice, costs: costsOf(choice) }))
    .toSorted((a, b) => a.costs.map((cost, index) => cost - (b.costs[index] ?? 0)).find((lead) => lead !== 0) ?? 0)
    .map(({ choice }) => choice);
}

/** The costs, most important first. A negation has a cost because it also selects any node pool that is added later. */
function costsOf({ requirements, outsiders, idle }: Choice): number[] {
  const negations = requirements.filter(({ operator }) => operator === 'NotIn' || operator === 'DoesNotExist');
  const values = requirements.reduce((sum, one) => sum + (one.values?.length ?? 1), 0);
  return [sizeOf(outsiders), sizeOf(idle), requirements.length, negations.length, values];
}

function sizeOf(mask: bigint): number {
  return mask.toString(2).replaceAll('0', '').length;
}

function selectorOf(requirements: readonly MatchExpression[]): LabelSelector | undefined {
  if (requirements.length === 0) return undefined;
  const { equalities, expressions } = Object.groupBy(requirements, ({ operator, values }) =>
    operator === 'In' && values?.length === 1 ? 'equalities' : 'expressions',
  );
  return {
    ...(equalities && {
      matchLabels: Object.fromEntries(equalities.map(({ key, values }) => [key, values?.[0] ?? ''])),
    }),
    ...(expressions && { matchExpressions: expressions }),
  };
}

/** The model rule: whether a scale set's model should refer to the pool. */
import type { ClusterNode } from '../../../types/cluster.ts';
import type { Entry } from '../../../types/ledger.ts';
import type { ScaleSetModel } from '../../../types/observation.ts';
import type { Claim } from '../../bindings/claims.ts';
import { anySelects, type PoolContext } from '../../bindings/pool-context.ts';
import type { Wait } from '../../observed/clock.ts';
import { inPhase, JOINING } from '../../phase.ts';
import { exclusionOf } from '../exits.ts';
import { hasReadiness } from '../select.ts';

/** A new Node's labels may come late. For this long, an unselected Node does not take its model out of the pool. */
const LABEL_GRACE_MS = 2 * 60_000;

/** A scale set, as one pool's plan sees it. */
export interface PoolScaleSet {
  readonly model: ScaleSetModel;
  /** The ledger entry of its model. */
  readonly entry?: Entry;
  readonly nodes: readonly ClusterNode[];
  /** Its machines that are in the pool. */
  readonly members: readonly string[];
  /** Its machines that the ledger has. A late read may show some of them out of the pool. */
  readonly recorded: readonly string[];
  /** The active claims that select a Node of it or match its tags. If there are none, the model's owners. */
  readonly claims: readonly Claim[];
  readonly tagged: boolean;
}

/** How much of a scale set the pool's bindings want. */
export type Coverage =
  | 'whole'
  /** Every Node has the exclusion label. */
  | 'excluded'
  /** Every Node has the label from kubeadm, and the binding does not say whether to respect it. */
  | 'undecided'
  /** Some instances are wanted, and are attached one by one. */
  | 'partial'
  /** Some instances are wanted, but this set can only join whole. */
  | 'refused'
  /** The set would be refused, but is already in the pool. Removing it would cause an outage, so it stays. */
  | 'tolerated'
  | 'unselected';

export function coverageOf(pool: PoolContext, set: PoolScaleSet): Coverage {
  if (set.tagged) return 'whole';
  if (set.nodes.length === 0 && set.entry?.takenFrom !== undefined) return 'unselected';
  // If a model's removal is held and its Nodes are then deleted, nothing shows any more that the set is unwanted.
  const wasWanted =
    inPhase(set.entry, ...JOINING, 'member') || (set.nodes.length === 0 && inPhase(set.entry, 'leaving'));
  const unconditional = set.claims.filter((claim) => !hasReadiness(claim.binding));
  const nodes = wasWanted ? set.nodes.filter((node) => waitForLabels(pool, set, node) === 'done') : set.nodes;
  if (nodes.length === 0) return wasWanted && !set.entry?.byTags && unconditional.length > 0 ? 'whole' : 'unselected';

  const { servesConnections, needsWholeScaleSet } = pool.policy;
  const selected = nodes.filter((node) => anySelects(set.claims, node));
  const ours = set.claims.length > 0 && (set.entry !== undefined || selected.length === nodes.length);
  const excludable = servesConnections && ours;
  if (excludable && nodes.every((node) => isExcludedBy(set.claims, node))) return 'excluded';
  if (selected.length === 0) return 'unselected';
  if (excludable && nodes.every((node) => isExcludedBy(set.claims, node, 'undecided'))) return 'undecided';
  if (nodes.every((node) => anySelects(unconditional, node))) return 'whole';
  if (!needsWholeScaleSet && set.model.upgradePolicy === 'Manual') return 'partial';
  return wasWanted ? 'tolerated' : 'refused';
}

export function isExcludedBy(claims: readonly Claim[], node: ClusterNode, orElse?: 'undecided'): boolean {
  return claims.every(({ binding }) => ['excluded', orElse].includes(exclusionOf(node, binding.spec)));
}

/** Starts or continues the wait for a new Node's labels. There is none for a Node that has been selected before. */
export function waitForLabels(pool: PoolContext, set: PoolScaleSet, node: ClusterNode): Wait {
  const member = node.machine?.id ?? '';
  const everSelected =
    anySelects(set.claims, node) ||
    pool.ledger.entries[member]?.node?.uid === node.uid ||
    pool.ledger.removed[member] !== undefined;
  return everSelected ? 'done' : pool.clock.waitUntil(node.createdAt + LABEL_GRACE_MS);
}

/** Whether only `scaleSets` asks for the set. Machines whose selected Nodes were deleted still count as selected. */
export function hasOnlyTags({ tagged, nodes, claims, entry, model }: PoolScaleSet): boolean {
  if (nodes.length > 0) return tagged && !nodes.every((node) => anySelects(claims, node));
  return tagged && !(model.capacity > 0 && inPhase(entry, ...JOINING, 'member') && !entry?.byTags);
}

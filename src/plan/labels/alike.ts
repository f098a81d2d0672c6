/** Most Nodes have the same labels as many others, so the label writes are worked out once for all that are alike. */
import type { ClusterNode } from '../../types/cluster.ts';
import { bindingOfManager, own } from '../../types/labels.ts';
import { memoizedByObject } from '../../types/memoized.ts';
import { labelOwnersOf, selects } from '../observed/nodes.ts';
import { type LabelClaim, namedKeys } from './claim.ts';
import { NodeLabels } from './node.ts';
import type { RevertCounter } from './reverts.ts';

const MAX_SHAPES = 1_000;
const MAX_DECISIONS = 16;

/** What is to be done on a Node. Nodes that are alike share one object. */
export interface LabelDecision extends Pick<NodeLabels, 'writes' | 'problems'> {
  /** The bindings that have an annotation or a label on the Node. */
  readonly owners: readonly string[];
}

/** What some Nodes have in common: all that `NodeLabels` reads from them. */
interface Shape {
  readonly owners: readonly string[];
  /** The positions of the claims that want a key on these Nodes, or own one there. */
  readonly involved: readonly number[];
  /** The positions of the involved claims whose labels also depend on their pools. */
  readonly dependent: readonly number[];
  /** By the `answerOf` each dependent claim. */
  readonly decisions: Map<string, LabelDecision>;
}

/** Keeps the shapes of Nodes for as long as the claims ask for the same. A plan is the same with an empty cache. */
export class ShapeCache {
  #terms = '';
  #shapeOf = shapesUnder([]);

  /** The Nodes, grouped by what is to be done on them. `claims` come oldest first. */
  groupByDecision(
    nodes: readonly ClusterNode[],
    claims: readonly LabelClaim[],
    counter: RevertCounter,
  ): ReadonlyMap<LabelDecision, readonly ClusterNode[]> {
    const terms = JSON.stringify(claims.map(termsOf));
    // The claims themselves are not kept, since each would keep its pass's plan in memory.
    if (terms !== this.#terms) this.#shapeOf = shapesUnder(claims.map(({ binding, role }) => ({ binding, role })));
    this.#terms = terms;
    const claimsAt = (positions: readonly number[]): LabelClaim[] => positions.flatMap((at) => claims[at] ?? []);
    return Map.groupBy(nodes, (node): LabelDecision => {
      const { owners, involved, dependent, decisions } = this.#shapeOf(node);
      const answers = claimsAt(dependent)
        .map((claim) => answerOf(claim, node))
        .join();
      const known = decisions.get(answers);
      if (known) return known;
      const { writes, problems, countsReverts } = new NodeLabels(node, claimsAt(involved), counter);
      const decision = { writes, problems, owners };
      if (decisions.size >= MAX_DECISIONS) decisions.clear();
      if (!countsReverts) decisions.set(answers, decision);
      return decision;
    });
  }
}

function termsOf({ binding: { metadata, spec }, role }: LabelClaim): unknown {
  return [metadata.name, role, spec.nodeLabels && [spec.nodeLabels, spec.allNodes, spec.nodeSelector]];
}

/** Nodes are immutable, so each is looked at once. */
function shapesUnder(claims: readonly Pick<LabelClaim, 'binding' | 'role'>[]): (node: ClusterNode) => Shape {
  const byFingerprint = new Map<string, Shape>();
  const positions = new Map(claims.map(({ binding }, at) => [binding.metadata.name, at]));
  const keysAt = claims.map(({ binding }) => namedKeys(binding));
  const asking = [...claims.entries()].filter(([at, { role }]) => role === 'active' && keysAt[at]?.length);
  return memoizedByObject((node: ClusterNode) => {
    const owners = labelOwnersOf(node).filter((name) => positions.has(name));
    const selecting = new Set(asking.flatMap(([at, { binding }]) => (selects(binding.spec, node) ? at : [])));
    const owning = owners.flatMap((name) => positions.get(name) ?? []);
    const involved = [...new Set([...selecting, ...owning])].sort((a, b) => a - b);
    const keys = [...involved.flatMap((at) => keysAt[at] ?? []), ...keysOfBindings(node)];
    const values = keys.map((key) => own(node.labels, key));
    const identities = involved.length > 0 ? [idOf(node.labelWriters), idOf(node.ownedLabels)] : [];
    const fingerprint = JSON.stringify([identities, [...selecting], values]);
    const known = byFingerprint.get(fingerprint);
    if (known) return known;
    const dependent = involved.filter((at) => !selecting.has(at) || claims[at]?.binding.spec.nodeLabels?.whenMember);
    const shape = { owners, involved, dependent, decisions: new Map() };
    if (byFingerprint.size >= MAX_SHAPES) byFingerprint.clear();
    byFingerprint.set(fingerprint, shape);
    return shape;
  });
}

function answerOf(claim: LabelClaim, node: ClusterNode): string {
  if (claim.role !== 'active') return '';
  const { spec } = claim.binding;
  const keeps = selects(spec, node) || claim.staying(node);
  return keeps && spec.nodeLabels?.whenMember ? claim.membership(node) : String(keeps);
}

/** The keys that any binding's field manager has. */
function keysOfBindings({ labelWriters }: ClusterNode): string[] {
  return labelWriters.flatMap(({ manager, keys }) => (bindingOfManager(manager) === undefined ? [] : keys));
}

let lastID = 0;

/** Trimmed Nodes share their equal parts, so a number for each object is a cheap test of equality. */
const idOf = memoizedByObject<object, number>(() => ++lastID);

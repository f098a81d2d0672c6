/** The rules of membership, stated a second time from the documentation. Nothing here comes from the planner. */
import type { ClusterNode } from '../../../src/model/cluster.ts';
import { isInstance, isSet, ownerOf, setID } from './azure.ts';
import { type Bound, EXCLUDE, OUT_OF_SERVICE, SCALE_DOWN } from './cluster.ts';
import type { Model } from './model.ts';

/** What one binding makes of a member. One that `stays` is neither added nor removed. */
export type Verdict = 'joins' | 'stays' | 'unwanted';

export const poolsOf = ({ spec }: Bound): string[] => (spec.backendPools ?? []).map(({ id }) => id);
export const isDeleted = ({ metadata }: Bound): boolean => metadata.deletionTimestamp !== undefined;
export const isPaused = ({ spec, metadata }: Bound): boolean =>
  spec.suspend || spec.dryRun || !metadata.finalizers?.length;
export const isActive = (binding: Bound): boolean => !isDeleted(binding) && !isPaused(binding);

export function selects({ terms }: Bound, node: ClusterNode): boolean {
  return (terms.groups ?? ['blue']).includes(node.labels.group ?? '');
}

export function isExcluded({ labels }: ClusterNode): boolean {
  return labels[EXCLUDE] !== undefined && labels[EXCLUDE] !== 'false';
}

export function signalOf(model: Model, node: ClusterNode | undefined): 'urgent' | 'evicted' | undefined {
  if (!node || model.azure.kind === 'Outbound') return undefined;
  if (isExcluded(node) || node.taints.includes(OUT_OF_SERVICE)) return 'urgent';
  return node.taints.includes(SCALE_DOWN) || node.preemptionScheduled ? 'evicted' : undefined;
}

export function listers(model: Model, pool: string): Bound[] {
  return model.cluster.bindings.filter((binding) => poolsOf(binding).includes(pool));
}

export function nodeBehind(model: Model, member: string): ClusterNode | undefined {
  return model.cluster.nodes.find((node) => node.addresses.IPv4 === member || node.machine?.id === member);
}

export function nodesOn(model: Model, set: string): ClusterNode[] {
  return model.cluster.nodes.filter(({ machine }) => ownerOf(machine!.id) === set);
}

/** Whether these bindings, between them, select every Node of the set or match its tags. */
export function isWhole(model: Model, bindings: readonly Bound[], set: string): boolean {
  if (bindings.some(({ terms }) => terms.tagged !== undefined && setID(terms.tagged) === set)) return true;
  const nodes = nodesOn(model, set);
  return nodes.length > 0 && nodes.every((node) => bindings.some((binding) => selects(binding, node)));
}

/** A partly selected set takes no additions if it is Outbound, or if Azure would undo them. */
export function isRefused(model: Model, bindings: readonly Bound[], member: string): boolean {
  if (!isInstance(member)) return false;
  const set = ownerOf(member);
  const unconditional = bindings.filter(({ spec }) => !spec.readiness);
  const wholeOnly = model.azure.kind === 'Outbound' || model.azure.sets.get(set) !== 'Manual';
  return wholeOnly && !isWhole(model, unconditional, set);
}

export function verdictOnNode(model: Model, binding: Bound, node: ClusterNode): Verdict {
  if (!selects(binding, node) || signalOf(model, node)) return 'unwanted';
  if (model.azure.kind === 'Outbound') return 'joins';
  const { idle, nodes } = model.cluster;
  if (binding.terms.service && idle.has(node.name)) {
    const nobodyServes = nodes.every(({ name }) => idle.has(name));
    return node.readySince === undefined || node.cordoned || nobodyServes ? 'stays' : 'unwanted';
  }
  const readyAt = (node.readySince ?? Infinity) + (binding.terms.minReadySeconds ?? 0) * 1000;
  return model.now >= readyAt ? 'joins' : 'stays';
}

/** A member stays while any binding wants it. */
export function verdictOn(model: Model, bindings: readonly Bound[], member: string): Verdict {
  const outbound = model.azure.kind === 'Outbound';
  if (isSet(member)) {
    const unconditional = bindings.filter(({ spec }) => !spec.readiness);
    const usable = outbound || !nodesOn(model, member).every(isExcluded);
    return usable && isWhole(model, unconditional, member) ? 'joins' : 'unwanted';
  }
  if (outbound && isInstance(member) && isWhole(model, bindings, ownerOf(member))) return 'joins';
  const node = nodeBehind(model, member);
  const verdicts = node ? bindings.map((binding) => verdictOnNode(model, binding, node)) : [];
  return verdicts.includes('joins') ? 'joins' : verdicts.includes('stays') ? 'stays' : 'unwanted';
}

/** The machines or addresses that these bindings should have added by now, and that Azure would take. */
export function dueMembers(model: Model, bindings: readonly Bound[]): string[] {
  const { azure, cluster, oracle } = model;
  return cluster.nodes
    .filter((node) => bindings.some((binding) => verdictOnNode(model, binding, node) === 'joins'))
    .map((node) => oracle.memberOf(node))
    .filter((member) => azure.kind === 'IP' || (azure.machines.has(member) && !isRefused(model, bindings, member)));
}

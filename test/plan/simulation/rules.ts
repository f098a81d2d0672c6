/** The rules of membership, stated a second time from the documentation. Nothing here comes from the planner. */
import type { ClusterNode } from '../../../src/types/cluster.ts';
import { isInstance, isSet, ownerOf, setID } from './azure.ts';
import { type Bound, EXCLUDE, OUT_OF_SERVICE, SCALE_DOWN } from './cluster.ts';
import type { Simulation } from './simulation.ts';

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

/** Whether the label asks these bindings for a removal. Karpenter's value does not, nor kubeadm's unless they say so. */
function isExcludedFrom(bindings: readonly Bound[], node: ClusterNode): boolean {
  const heeds = ({ terms }: Bound): boolean =>
    isFromKubeadm(node) ? terms.exclusionLabel === 'Respect' : terms.exclusionLabel !== 'Ignore';
  return isExcluded(node) && node.labels[EXCLUDE] !== 'karpenter' && bindings.every(heeds);
}

function isFromKubeadm({ labels }: ClusterNode): boolean {
  return labels[EXCLUDE] === '' && 'node-role.kubernetes.io/control-plane' in labels;
}

export function signalOf(
  sim: Simulation,
  node: ClusterNode | undefined,
  bindings = sim.cluster.bindings,
): 'urgent' | 'evicted' | undefined {
  if (!node || sim.azure.kind === 'Outbound') return undefined;
  if (isExcludedFrom(bindings, node) || node.taints.includes(OUT_OF_SERVICE)) return 'urgent';
  const taken = node.taints.includes(SCALE_DOWN) || node.labels[EXCLUDE] === 'karpenter';
  return taken || node.preemptionScheduled ? 'evicted' : undefined;
}

export function isTerminating(node: ClusterNode | undefined): boolean {
  if (!node) return false;
  const tainted = node.taints.includes(SCALE_DOWN) || node.taints.includes(OUT_OF_SERVICE);
  return tainted || node.labels[EXCLUDE] === 'karpenter' || node.preemptionScheduled;
}

export function listers(sim: Simulation, pool: string): Bound[] {
  return sim.cluster.bindings.filter((binding) => poolsOf(binding).includes(pool));
}

/** Of two Nodes with one address, the newest that is Ready. */
export function nodeBehind(sim: Simulation, member: string): ClusterNode | undefined {
  const nodes = sim.cluster.nodes.filter((node) => node.addresses.IPv4 === member || node.machine?.id === member);
  return nodes.findLast(({ readySince }) => readySince !== undefined) ?? nodes.at(-1);
}

export function nodesOn(sim: Simulation, set: string): ClusterNode[] {
  return sim.cluster.nodes.filter(({ machine }) => ownerOf(machine!.id) === set);
}

/** Whether these bindings, between them, select every Node of the set or match its tags. */
export function isWhole(sim: Simulation, bindings: readonly Bound[], set: string): boolean {
  if (bindings.some(({ terms }) => terms.tagged !== undefined && setID(terms.tagged) === set)) return true;
  const nodes = nodesOn(sim, set);
  return nodes.length > 0 && nodes.every((node) => bindings.some((binding) => selects(binding, node)));
}

/** A partly selected set takes no additions if it is Outbound, or if Azure would undo them. */
export function isRefused(sim: Simulation, bindings: readonly Bound[], member: string): boolean {
  if (!isInstance(member)) return false;
  const set = ownerOf(member);
  const unconditional = bindings.filter(({ spec }) => !spec.readiness);
  const wholeOnly = sim.azure.kind === 'Outbound' || sim.azure.sets.get(set) !== 'Manual';
  return wholeOnly && !isWhole(sim, unconditional, set);
}

export function verdictOnNode(sim: Simulation, binding: Bound, node: ClusterNode): Verdict {
  if (!selects(binding, node) || signalOf(sim, node, [binding])) return 'unwanted';
  if (sim.azure.kind === 'Outbound') return 'joins';
  if (isFromKubeadm(node) && binding.terms.exclusionLabel === undefined) return 'stays';
  const { onCordon, onTaints = [] } = binding.terms;
  if ((onCordon && node.cordoned) || onTaints.some((key) => node.taints.includes(key))) return 'unwanted';
  const { idle, nodes } = sim.cluster;
  if (binding.terms.service && idle.has(node.name)) {
    const nobodyServes = nodes.every(({ name }) => idle.has(name));
    return node.readySince === undefined || nobodyServes ? 'stays' : 'unwanted';
  }
  const readyAt = (node.readySince ?? Infinity) + (binding.terms.minReadySeconds ?? 0) * 1000;
  return sim.now >= readyAt ? 'joins' : 'stays';
}

/** A member stays while any binding wants it. */
export function verdictOn(sim: Simulation, bindings: readonly Bound[], member: string): Verdict {
  const outbound = sim.azure.kind === 'Outbound';
  if (bindings.some(({ terms }) => terms.addresses?.includes(member))) return 'joins';
  if (isSet(member)) {
    const unconditional = bindings.filter(({ spec }) => !spec.readiness);
    const usable = outbound || !nodesOn(sim, member).every((node) => isExcludedFrom(bindings, node));
    return usable && isWhole(sim, unconditional, member) ? 'joins' : 'unwanted';
  }
  if (outbound && isInstance(member) && isWhole(sim, bindings, ownerOf(member))) return 'joins';
  // Of two Ready Nodes that report one address, either may be right, so one that is wanted is enough.
  const behind = nodeBehind(sim, member);
  const verdicts = sim.cluster.nodes
    .filter((node) => node === behind || (node.addresses.IPv4 === member && node.readySince !== undefined))
    .flatMap((node) => bindings.map((binding) => verdictOnNode(sim, binding, node)));
  return verdicts.includes('joins') ? 'joins' : verdicts.includes('stays') ? 'stays' : 'unwanted';
}

/** The machines or addresses that these bindings should have added by now, and that Azure would take. */
export function dueMembers(sim: Simulation, bindings: readonly Bound[]): string[] {
  const { azure, cluster, oracle } = sim;
  return cluster.nodes
    .filter((node) => node.machine && bindings.some((binding) => verdictOnNode(sim, binding, node) === 'joins'))
    .filter((node) => !(azure.kind === 'IP' && node.readdressed && node.addresses.IPv4?.startsWith('10.9.')))
    .map((node) => oracle.memberOf(node))
    .filter((member) => !azure.latelyUnlisted.has(member) && !azure.latelyUnlisted.has(ownerOf(member)))
    .filter((member) => azure.kind === 'IP' || (azure.machines.has(member) && !isRefused(sim, bindings, member)));
}

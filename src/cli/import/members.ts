/** Which Nodes are in a pool today. */
import { isVirtual } from '../../plan/desired/select.ts';
import type { PlanInput } from '../../plan/input.ts';
import { identified, lookAt } from '../../plan/observed/identities.ts';
import { Machines } from '../../plan/observed/machines.ts';
import { indexOf } from '../../plan/observed/nodes.ts';
import type { ClusterNode } from '../../types/cluster.ts';
import { familyOf, type IPFamily, isInstance, shortName, virtualMachineListOf } from '../../types/ids.ts';
import { type PoolState, sizeOf } from '../../types/observation.ts';
import { BEGINNING } from '../../types/stamp.ts';
import { failedReads } from '../simulate/read-errors.ts';
import type { AzureReader } from '../simulate/simulate.ts';

export interface PoolNodes {
  readonly family: IPFamily;
  readonly members: readonly ClusterNode[];
  readonly others: readonly ClusterNode[];
}

type PresenceLookup = (node: ClusterNode, family: IPFamily) => 'in' | 'out' | 'unknown';

/** Reads the scale sets and VMs that the answer depends on. Throws if that fails, since unknown is not "out". */
export async function readPoolNodes(pool: PoolState, snapshot: PlanInput, reads: AzureReader): Promise<PoolNodes> {
  const cluster = indexOf(snapshot.cluster.nodes);
  // A NIC's id does not name its VM, and a Flexible set's providerID may not either.
  if (!pool.interfaces.every(isInstance)) await reads.read([...cluster.resourceGroups].map(virtualMachineListOf));
  for (;;) {
    const azure = lookAt({ ...snapshot, observed: reads.known });
    const nodes = identified(cluster, [...snapshot.ledgers.values()], azure);
    const presence = pool.membership === 'NIC' ? byMachine(pool, new Machines(azure, BEGINNING)) : byAddress(pool);
    const [ipv4, ipv6] = [
      Object.groupBy(nodes, (node) => presence(node, 'IPv4')),
      Object.groupBy(nodes, (node) => presence(node, 'IPv6')),
    ];
    const unread = [...azure.reads.keys()].filter((target) => !reads.known.has(target));
    if (unread.length > 0) {
      await reads.read(unread);
      continue;
    }
    const lead = (ipv6.in?.length ?? 0) - (ipv4.in?.length ?? 0);
    const family = lead > 0 ? 'IPv6' : ipv4.in ? 'IPv4' : familyWithoutNodes(pool);
    const { in: members = [], out: others = [], unknown } = family === 'IPv6' ? ipv6 : ipv4;
    const [failure] = failedReads(reads, (target) => azure.consulted.has(target) && azure.reads.has(target));
    if (!unknown && !failure) return { family, members, others };
    throw new Error(failure?.message ?? `Cannot tell which Nodes are in ${shortName(pool.id)}. Try again.`);
  }
}

function byAddress({ addresses }: PoolState): PresenceLookup {
  const shown = new Set(addresses.map(({ ip }) => ip));
  return (node, family) => (shown.has(node.addresses[family] ?? '') && !isVirtual(node) ? 'in' : 'out');
}

function byMachine(pool: PoolState, machines: Machines): PresenceLookup {
  const hasVMs = !pool.interfaces.every(isInstance);
  return ({ machine }, family) =>
    machine && (hasVMs || machine.kind === 'instance') ? machines.presenceIn(pool, machine.id, family) : 'out';
}

/** An empty pool has no family. But the cloud provider ends the names of its IPv6 pools with `IPv6`. */
function familyWithoutNodes(pool: PoolState): IPFamily {
  const [address] = pool.addresses;
  if (address) return familyOf(address.ip);
  return sizeOf(pool) === 0 && /ipv6$/i.test(pool.id) ? 'IPv6' : 'IPv4';
}

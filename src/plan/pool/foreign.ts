import { isInstance, isModel, shortName } from '../../types/ids.ts';
import type { Ledger } from '../../types/ledger.ts';
import { sizeOf } from '../../types/observation.ts';
import { clusterOfAddress } from '../address-names.ts';
import type { PoolContext } from '../bindings/pool-context.ts';
import type { Member } from '../desired/members.ts';
import type { Machines } from '../observed/machines.ts';
import { compareNames } from '../problem.ts';

/** What a pool holds that is not ours. */
export interface Foreign {
  /** Sorted names: that of the Node behind each member, or else the member's own. */
  readonly foreign: readonly string[];
  /** The clusters that foreign addresses are named for, by id. */
  readonly otherClusters: readonly OtherCluster[];
}

export interface OtherCluster {
  readonly id: string;
  readonly members: number;
  /** The names of our Nodes that now have one of those addresses, and so get traffic without being selected. */
  readonly strayNodes: readonly string[];
}

type ReadPool = Pick<PoolContext, 'state' | 'nodes' | 'addresses'>;

export function foreignIn(pool: PoolContext, ours: readonly Member[]): Foreign {
  const { state, machines } = pool;
  const shownAs = ({ kind, key }: Member): string => {
    const machine = kind === 'machine' && !isInstance(key) ? machines.virtualMachine(key) : undefined;
    return typeof machine === 'object' ? machine.primaryInterface : key;
  };
  if (ours.length === sizeOf(state) && !ours.some(({ unsure }) => unsure)) return { foreign: [], otherClusters: [] };
  return namesBeside(pool, new Set(ours.map(shownAs)), machines);
}

/** The same for a pool that is not planned, since every claim on it is refused. */
export function foreignToLedger(pool: ReadPool, ledger: Ledger | undefined): Foreign {
  const recorded = Object.keys(ledger?.entries ?? {}).filter((key) => ledger?.entries[key]?.bindings.length);
  // The pool shows a VM by its NIC, and the list that matches NICs to VMs is not read here. So call no NIC foreign.
  const hasVMs = ledger?.membership === 'NIC' && recorded.some((key) => !isInstance(key) && !isModel(key));
  const nics = hasVMs ? pool.state.interfaces.filter((id) => !isInstance(id)) : [];
  return namesBeside(pool, new Set([...recorded, ...pool.addresses.namedOurs, ...nics]));
}

function namesBeside({ state, nodes, addresses }: ReadPool, own: ReadonlySet<string>, machines?: Machines): Foreign {
  const others = state.addresses.filter(({ ip }) => !own.has(ip));
  const names = others.map(({ ip }) => nodes.behind(ip)?.name ?? ip);
  const configurations = state.interfaces.flatMap((id) => {
    const name = nodes.behind(machines?.virtualMachineWith(id) ?? id)?.name ?? shortName(id);
    // One of its IP configurations may be ours, and the others not.
    return Array.from({ length: (state.configurations?.[id]?.length ?? 1) - Number(own.has(id)) }, () => name);
  });
  const otherClusters = [...Map.groupBy(others, ({ name }) => clusterOfAddress(name))].flatMap(([id, named]) => {
    const strayNodes = named.flatMap(({ ip }) => nodes.behind(ip)?.name ?? []).sort();
    return id === undefined || id === addresses.clusterID ? [] : { id, members: named.length, strayNodes };
  });
  return {
    foreign: [...names, ...configurations].sort(),
    otherClusters: otherClusters.sort((a, b) => compareNames(a.id, b.id)),
  };
}

/** What one pool's plan needs to know of the others. It is indexed, so that its cost follows the pool's members. */
import { isDeleted } from '../../api/terms.ts';
import { indexBy, ListIndex } from '../../types/diff.ts';
import { loadBalancerID, parentOf } from '../../types/ids.ts';
import { memoizedByObject } from '../../types/memoized.ts';
import type { PoolState } from '../../types/observation.ts';
import type { RuleInput, ViewInput } from '../input.ts';
import { lookAt } from '../observed/identities.ts';
import { type NodeIndex, requiredLabelOf, selectorTopicsOf, selects, topicsOfNode } from '../observed/nodes.ts';
import { byAge, type Claim, type Claimant, ownersIn } from './claims.ts';
import { factsOf } from './facts.ts';

export type Neighbours = Pick<NeighbourIndex, keyof NeighbourIndex>;

export function attachesNICs({ claims }: Claimant): boolean {
  return claims.some(({ membership }) => membership === 'NIC');
}

/** Finds the bindings with a NIC pool by the members in their ledgers, and by the topics of their selectors. */
export function newAttacherIndex(): ListIndex<Claimant> {
  const keysOf = ({ binding, ledgers }: Claimant): string[] =>
    selectorTopicsOf(binding.spec).concat(ledgers.flatMap(({ entries }) => Object.keys(entries)));
  return new ListIndex((claimant) => (attachesNICs(claimant) ? keysOf(claimant) : []), byAge);
}

const selectorKeysOf = memoizedByObject((claimants: readonly Claimant[]) => [
  ...new Set(claimants.map(({ binding }) => requiredLabelOf(binding.spec)?.[0]).filter((key) => key !== undefined)),
]);

export class NeighbourIndex {
  readonly #claimants: readonly Claimant[];
  readonly #attachers: ListIndex<Claimant>;
  readonly #input: ViewInput;
  readonly #nodes: NodeIndex;
  #outbound: Map<string, PoolState[]> | undefined;
  #egress: readonly Claim[] | undefined;
  #dropping: ReadonlySet<string> | undefined;

  /** `claimants` are all that the pass has. `attachers` is kept from one pass to the next. */
  constructor(claimants: readonly Claimant[], attachers: ListIndex<Claimant>, input: ViewInput, nodes: NodeIndex) {
    this.#claimants = claimants;
    this.#attachers = attachers;
    this.#input = input;
    this.#nodes = nodes;
  }

  /** The claims on NIC pools whose ledger has this machine or model, or that have members and select the machine. */
  attachersOf(member: string): readonly Claim[] {
    const nodes = this.#nodes.standingFor(member).filter(({ machine }) => machine?.id === member);
    const keys = [member, ...nodes.flatMap((node) => topicsOfNode(node, selectorKeysOf(this.#claimants)))];
    const candidates = new Set(keys.flatMap((key) => this.#attachers.find(this.#claimants, key)));
    const attaches = ({ membership, pool, name, listed, binding }: Claim): boolean => {
      const ledger = this.#input.ledgers.get(pool);
      if (membership !== 'NIC' || !ownersIn(ledger).has(name)) return false;
      if (ledger?.entries[member]?.bindings.includes(name)) return true;
      return listed && nodes.some((node) => selects(binding.spec, node));
    };
    return [...candidates].sort(byAge).flatMap(({ claims }) => claims.filter(attaches));
  }

  /** The outbound pools that show this address, instance or NIC, on the bindings' and the provider's load balancers. */
  outboundPoolsOf(member: string): readonly PoolState[] {
    if (!this.#outbound) {
      const ofProvider = this.#nodes.resourceGroups.flatMap((group) => providerLoadBalancers(this.#input, group));
      const pools = [...new Set([...this.#claims.map(({ pool }) => parentOf(pool)), ...ofProvider])].flatMap(
        (target) => {
          const state = lookAt(this.#input).cached('loadBalancer', target);
          return state?.kind === 'loadBalancer' ? state.pools.filter((pool) => pool.outboundRule) : [];
        },
      );
      this.#outbound = indexBy(pools, ({ interfaces, addresses }) => [...interfaces, ...addresses.map(({ ip }) => ip)]);
    }
    return this.#outbound.get(member) ?? [];
  }

  /** The claims that add to outbound pools, or will once their binding has its finalizer. */
  get egressClaims(): readonly Claim[] {
    return (this.#egress ??= this.#claims.filter(
      ({ listed, binding }) => listed && factsOf(binding).givesEgress && !binding.spec.suspend && !isDeleted(binding),
    ));
  }

  /** Whether the binding still has members in a pool that it no longer lists. */
  hasDroppedPool(binding: string): boolean {
    this.#dropping ??= new Set(this.#claims.filter(({ listed }) => !listed).map(({ name }) => name));
    return this.#dropping.has(binding);
  }

  get #claims(): readonly Claim[] {
    return this.#claimants.toSorted(byAge).flatMap(({ claims }) => claims);
  }
}

export function providerLoadBalancers({ settings }: RuleInput, resourceGroup: string): string[] {
  return settings.cloudProviderLoadBalancers.map((name) => loadBalancerID(resourceGroup, name));
}

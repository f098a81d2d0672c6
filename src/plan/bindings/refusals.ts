/** Refuses the claims that may not act: first by the specs and the settings, and then by what Azure shows. */
import { isDeleted } from '../../api/terms.ts';
import { canonical, isWithin, nameOf, parentOf, resourceGroupOf, shortName } from '../../types/ids.ts';
import type { PoolState } from '../../types/observation.ts';
import { AKS_LOAD_BALANCERS, type PlanSettings, type RuleInput } from '../input.ts';
import type { Nodes } from '../observed/nodes.ts';
import type { Problem } from '../problem.ts';
import { type Claim, isAccepted } from './claims.ts';

/** Any further load balancer of AKS has a name that a user chose, so it is recognised by the rules in `state`. */
export function isCloudProviders(pool: string, settings: PlanSettings, nodes: Nodes, state?: PoolState): boolean {
  const names = settings.cloudProviderLoadBalancers.map(canonical);
  // A load balancer that the cloud provider has given up still has its rules. So if the setting omits the usual
  // names, it is taken to name all of the provider's load balancers, and rules are ignored.
  const byRules = state?.besideServiceRules === true && AKS_LOAD_BALANCERS.every((name) => names.includes(name));
  return (byRules || names.includes(nameOf(parentOf(pool)))) && nodes.resourceGroups.includes(resourceGroupOf(pool));
}

export function refuse(claim: Claim, refusal: Problem | undefined): Claim {
  // A `retaining` claim writes nothing to Azure, so it is never refused.
  return refusal && !claim.refusal && claim.role !== 'retaining'
    ? { ...claim, role: 'paused', dropped: undefined, refusal }
    : claim;
}

/** `claims` are one pool's, oldest first. */
export function refuseUnread(claims: readonly Claim[], input: RuleInput, nodes: Nodes): Claim[] {
  const allowed = claims.map((claim) => refuse(claim, notAllowed(claim, input, nodes)));
  const oldest = allowed.find(isAccepted);
  return allowed.map((claim) => refuse(claim, oldest && conflict(claim, oldest)));
}

/** `network` is the one that the pool shows, or else the one that it last showed. */
export function refuseRead(
  claims: readonly Claim[],
  state: PoolState,
  isProviders: boolean,
  network?: string,
): Claim[] {
  return claims.map((claim) => refuse(claim, (isProviders && needsAssist(claim)) || unsuitable(claim, state, network)));
}

function notAllowed(claim: Claim, input: RuleInput, nodes: Nodes): Problem | undefined {
  const { allowedPools } = input.settings;
  if (allowedPools.length > 0 && !allowedPools.some((prefix) => isWithin(claim.pool, prefix))) {
    const message = `${claim.poolID} is outside --allowed-pools. Name an allowed pool, or widen that setting.`;
    return { reason: 'PoolNotAllowed', message };
  }
  const unassisted = isCloudProviders(claim.pool, input.settings, nodes) && needsAssist(claim);
  if (unassisted) return unassisted;
  const unreadable = input.unreadableLedgers.get(claim.pool);
  return unreadable === undefined ? undefined : { reason: 'LedgerUnreadable', message: unreadable };
}

function needsAssist({ binding, poolID }: Claim): Problem | undefined {
  if (binding.spec.mode === 'Assist') return undefined;
  const message = `${shortName(poolID)} belongs to the cloud provider, which would undo our writes. Use a load balancer of your own, or a binding with mode: Assist.`;
  return { reason: 'PoolManagedByCloudProvider', message };
}

function conflict(claim: Claim, oldest: Claim): Problem | undefined {
  const terms = [
    ['membership', claim.membership, oldest.membership],
    ['ipFamily', claim.family, oldest.family],
    ['traffic', claim.binding.spec.traffic, oldest.binding.spec.traffic],
    ['mode', claim.binding.spec.mode, oldest.binding.spec.mode],
  ];
  const [field, ours, theirs] = terms.find(([, a, b]) => a !== b) ?? [];
  if (field === undefined) return undefined;
  const message = `The older binding ${oldest.name} names ${shortName(claim.poolID)} with ${field}: ${theirs}, and this one says ${ours}. Make them agree, or use another pool.`;
  return { reason: 'BindingConflict', message };
}

function unsuitable(claim: Claim, state: PoolState, network: string | undefined): Problem | undefined {
  const { traffic, mode } = claim.binding.spec;
  const pool = shortName(state.id);
  if (state.unreadable) {
    const message = `${pool} is left alone, since Azure's answer for it cannot be understood: ${state.unreadable.message}`;
    return { reason: 'PoolUnreadable', message };
  }
  if (state.membership !== undefined && state.membership !== claim.membership) {
    const message = `${pool} takes ${state.membership} members, and one pool cannot mix kinds. Re-create the binding with membership: ${state.membership}, or use another pool.`;
    return { reason: 'PoolKindMismatch', message };
  }
  if (state.outboundRule && (traffic === 'Inbound' || mode === 'Assist')) {
    const message = `An outbound rule uses ${pool}, so a removal would cut a node's egress. Use a binding with traffic: Outbound, or a pool that only takes inbound traffic.`;
    return { reason: 'PoolHasOutboundRule', message };
  }
  // The remaining checks are about adding, so they must not pause a binding that is on its way out of the pool.
  if (!claim.listed || isDeleted(claim.binding)) return undefined;
  if (state.sku === 'Basic' && (claim.membership === 'IP' || traffic === 'Outbound')) {
    const lack = traffic === 'Outbound' ? 'has no outbound rules' : 'takes no IP addresses';
    const message = `${pool} is on a Basic load balancer, which ${lack}. Upgrade the load balancer to Standard.`;
    return { reason: 'BasicLoadBalancer', message };
  }
  if (traffic === 'Outbound' && !state.outboundRule) {
    return { reason: 'NoOutboundRule', message: `No outbound rule uses ${pool}, so it gives no egress. Add one.` };
  }
  if (claim.membership !== 'IP') return undefined;
  const { virtualNetworkID } = claim;
  if (network === undefined && virtualNetworkID === undefined && mode !== 'Assist') {
    const message = `${pool} does not show its virtual network. Set virtualNetworkID on this pool in the binding.`;
    return { reason: 'VirtualNetworkUnknown', message };
  }
  if (state.virtualNetwork && virtualNetworkID && state.virtualNetwork !== canonical(virtualNetworkID)) {
    const message = `${pool} is in the virtual network ${state.virtualNetwork}, but virtualNetworkID names another. Correct it, or leave it out.`;
    return { reason: 'VirtualNetworkUnknown', message };
  }
  return undefined;
}

/** If a binding attached machines before the cloud provider created its NIC pool, the provider now skips them. */
import { resourceGroupOf, shortName } from '../../types/ids.ts';
import type { PoolState } from '../../types/observation.ts';
import { providerLoadBalancers } from '../bindings/neighbours.ts';
import { providerWouldKeep } from '../desired/assist.ts';
import { isPresent, isToBeAdded } from '../desired/members.ts';
import { isEgressOnly } from '../desired/nic/cloud-provider.ts';
import type { RuleInput } from '../input.ts';
import { describeMember, type Outcome } from '../pool/outcomes.ts';
import type { PoolPlan } from '../pool/pool.ts';
import { someNames, type Note } from '../problem.ts';

export function lockedOut(plan: PoolPlan, outcomes: readonly Outcome[], input: RuleInput): Note[] {
  const { policy, machines, azure } = plan;
  if (!machines || policy?.membership !== 'NIC' || !policy.ownsMembers) return [];
  const attached = outcomes.filter(
    (one) =>
      one.node && providerWouldKeep(one.node) && one.desired.kind === 'wanted' && (isPresent(one) || isToBeAdded(one)),
  );
  return [...Map.groupBy(attached, ({ key }) => resourceGroupOf(key))].flatMap(([group, members]) => {
    const states = providerLoadBalancers(input, group).map((target) => azure.cached('loadBalancer', target));
    const pools = states.flatMap((state) => (state?.kind === 'loadBalancer' ? state.pools.filter(takesNICs) : []));
    return pools.flatMap((pool) => {
      const lacking = members.filter(({ key }) => machines.presenceIn(pool, key) === 'out');
      if (lacking.length === 0) return [];
      const fix = policy.canUseAddresses ? 'Use membership: IP.' : 'See docs/egress.md.';
      const message = `The cloud provider's pool ${shortName(pool.id)} lacks ${someNames(lacking.map(describeMember))}. The provider skips a machine that refers to ${shortName(plan.id)}, so its LoadBalancer Services send no traffic there. ${fix}`;
      return [{ reason: 'CloudProviderLockedOut', message }];
    });
  });
}

/** With every machine locked out the pool is empty, and then only the lack of a network shows that it takes NICs. */
function takesNICs({ id, membership, virtualNetwork, unreadable }: PoolState): boolean {
  return !unreadable && !isEgressOnly(id) && (membership ? membership === 'NIC' : virtualNetwork === undefined);
}

import type { LoadBalancer } from '@azure/arm-network';
import type { RequestOptions } from '../budget/budget.ts';
import { canonical, configurationNameOf, interfaceOwnerOf } from '../types/ids.ts';
import { type LoadBalancerState, type PoolState, sizeOf } from '../types/observation.ts';
import type { Arm } from './arm.ts';
import { malformed, updating } from './failure.ts';
import { frontendOf, inboundRulesOf, poolsOfRule } from './inbound-rules.ts';
import { capacitiesOf, natRangeOf } from './pool-capacity.ts';
import {
  addressesOf,
  configurationsOf,
  entriesOf,
  membershipOf,
  networkOf,
  type PoolJSON,
  whyUnreadable,
} from './pool.ts';
import { idOf, idsOf, itemsOf, type Resource, statusOf, type Wire } from './wire.ts';

/** The cloud provider begins a rule's name with `a` and the first 31 digits of its Service's UID. */
const SERVICE_RULE = /^a[\da-f]{31}(-|$)/i;

export type LoadBalancerJSON = Wire<LoadBalancer> & Resource;

/** A load balancer that is being deleted is `busy` and not missing, since the deletion may yet fail. */
export async function readLoadBalancer(
  arm: Arm,
  id: string,
  options: RequestOptions,
): Promise<LoadBalancerJSON | undefined> {
  const json = await arm.get<LoadBalancerJSON>({ operation: 'loadBalancer.get', resource: id }, options);
  if (json && statusOf(json).deleting) throw updating(id);
  return json;
}

/** Throws unless it can name every pool, because one that was left out would count as deleted. */
export function poolsOf({ id: loadBalancer, properties }: LoadBalancerJSON): PoolJSON[] {
  const pools = properties.backendAddressPools;
  if (!Array.isArray(pools)) throw malformed(canonical(loadBalancer), 'The answer has no list of backend pools.');
  return pools.map((pool: Partial<PoolJSON> | null) => {
    const id = idOf(pool) ?? (pool?.name && `${loadBalancer}/backendAddressPools/${pool.name}`);
    if (!id) throw malformed(canonical(loadBalancer), 'The answer has a backend pool with no id and no name.');
    return { ...pool, id, properties: pool?.properties ?? {} };
  });
}

function outboundRuleOf(pool: PoolJSON, { properties }: LoadBalancerJSON): PoolState['outboundRule'] {
  // Of several rules (one for TCP, one for UDP), the one that gives each member most ports caps the pool.
  const [rule] = itemsOf(properties.outboundRules)
    .map((json) => json.properties ?? {})
    .filter(({ backendAddressPool }) => idsOf([backendAddressPool]).includes(canonical(pool.id)))
    .toSorted((a, b) => (b.allocatedOutboundPorts ?? 0) - (a.allocatedOutboundPorts ?? 0));
  if (!rule && itemsOf(pool.properties.outboundRules).length === 0) return undefined;
  const frontends = itemsOf(rule?.frontendIPConfigurations);
  const prefixes = idsOf(
    itemsOf(properties.frontendIPConfigurations).filter((json) => json.properties?.publicIPPrefix),
  );
  const isCountable = frontends.length > 0 && !idsOf(frontends).some((id) => prefixes.includes(id));
  return { ...(isCountable && { frontendIPs: frontends.length }), allocatedPorts: rule?.allocatedOutboundPorts ?? 0 };
}

function probedRulesOf(pool: PoolJSON, { properties }: LoadBalancerJSON): string[] {
  const probed = itemsOf(properties.loadBalancingRules).filter((rule) => idOf(rule.properties?.probe));
  return idsOf(probed.filter((rule) => poolsOfRule(rule).includes(canonical(pool.id))));
}

function poolState(pool: PoolJSON, loadBalancer: LoadBalancerJSON): PoolState {
  const network = networkOf(pool);
  const status = statusOf(pool);
  const unreadable = whyUnreadable(pool);
  const subnets = idsOf(entriesOf(pool).map(({ properties }) => properties?.subnet));
  const byOwner = [...Map.groupBy(configurationsOf(pool), interfaceOwnerOf)];
  return {
    id: pool.id,
    membership: membershipOf(pool),
    virtualNetwork: network && canonical(network),
    addresses: addressesOf(pool),
    failed: status.failed || undefined,
    updating: status.updating || status.deleting || undefined,
    unreadable,
    interfaces: byOwner.map(([owner]) => owner),
    configurations: Object.fromEntries(byOwner.map(([owner, ids]) => [owner, ids.map(configurationNameOf)])),
    subnets: subnets.length > 0 ? subnets : undefined,
    probedRules: probedRulesOf(pool, loadBalancer),
    outboundRule: outboundRuleOf(pool, loadBalancer),
  };
}

function typeOf({ properties }: LoadBalancerJSON): LoadBalancerState['type'] {
  const frontends = itemsOf(properties.frontendIPConfigurations).map((json) => json.properties ?? {});
  if (frontends.some(({ publicIPAddress, publicIPPrefix }) => publicIPAddress ?? publicIPPrefix)) return 'public';
  return frontends.some(({ subnet, privateIPAddress }) => subnet ?? privateIPAddress) ? 'internal' : undefined;
}

export function loadBalancerState(json: LoadBalancerJSON): LoadBalancerState {
  const pools = poolsOf(json).map((pool) => poolState(pool, json));
  const capacities = capacitiesOf(json, new Map(pools.map((pool) => [canonical(pool.id), sizeOf(pool)])));
  const rules = inboundRulesOf(json);
  const name = json.sku?.tier === 'Global' ? 'Global' : json.sku?.name;
  const sku = typeof name === 'string' ? name : undefined;
  const besideServiceRules = [...rules.values()].flat().some((rule) => SERVICE_RULE.test(rule.name)) || undefined;
  return {
    kind: 'loadBalancer',
    type: typeOf(json),
    frontends: itemsOf(json.properties.frontendIPConfigurations).map(frontendOf),
    pools: pools.map((pool) => {
      const id = canonical(pool.id);
      return {
        ...pool,
        sku,
        rules: rules.get(id) ?? [],
        capacity: capacities.get(id),
        natRange: natRangeOf(json, id),
        besideServiceRules,
      };
    }),
  };
}

import type { FrontendIPConfiguration, InboundNatRule, LoadBalancer, LoadBalancingRule } from '@azure/arm-network';
import { canonical, typeOf } from '../types/ids.ts';
import type { Frontend, InboundRule } from '../types/observation.ts';
import { addressIn, idOf, idsOf, itemsOf, nameIn, type Reference, textOf, type Wire } from './wire.ts';

/** By pool id, in lower case. A malformed field is ignored, so that an unreadable rule does not hide the pools. */
export function inboundRulesOf({ properties }: Wire<LoadBalancer>): Map<string, InboundRule[]> {
  const frontendAt = finderOf(itemsOf(properties?.frontendIPConfigurations));
  const probeOf = finderOf(itemsOf(properties?.probes));
  const byPool = new Map<string, InboundRule[]>();
  const add = (
    json: Wire<LoadBalancingRule> | Wire<InboundNatRule>,
    pools: readonly string[],
    more: Partial<InboundRule>,
  ): void => {
    const frontend = frontendAt(json.properties?.frontendIPConfiguration);
    const rule: InboundRule = {
      name: nameIn(json),
      protocol: textOf(json.properties?.protocol),
      backendPort: Number(json.properties?.backendPort) || 0,
      ...(json.properties?.enableFloatingIP === true && { floatingIP: true }),
      ...(frontend && { frontend: frontendOf(frontend) }),
      ...more,
    };
    for (const pool of pools) byPool.set(pool, [...(byPool.get(pool) ?? []), rule]);
  };
  for (const json of itemsOf(properties?.loadBalancingRules)) {
    const found = probeOf(json.properties?.probe)?.properties;
    const probe = found && { protocol: textOf(found.protocol), port: Number(found.port) || 0 };
    add(json, poolsOfRule(json), probe ? { probe } : {});
  }
  for (const json of itemsOf(properties?.inboundNatRules)) {
    // Azure also lists the rule that it derives for each machine.
    const { backendIPConfiguration, backendAddressPool } = json.properties ?? {};
    if (!backendIPConfiguration) add(json, idsOf([backendAddressPool]), { nat: true });
  }
  return byPool;
}

/** In lower case. */
export function poolsOfRule({ properties: rule }: Wire<LoadBalancingRule>): string[] {
  return idsOf([rule?.backendAddressPool, ...itemsOf(rule?.backendAddressPools)]);
}

export function frontendOf(json: Wire<FrontendIPConfiguration>): Frontend {
  const ip = addressIn(json.properties?.privateIPAddress);
  const publicIP = idsOf([json.properties?.publicIPAddress]).find(
    (id) => typeOf(id) === 'microsoft.network/publicipaddresses',
  );
  return { name: nameIn(json), ...(ip && { ip }), ...(publicIP && { publicIP }) };
}

function finderOf<Item extends Reference>(items: readonly Item[]): (reference: Reference) => Item | undefined {
  const byID = new Map(items.flatMap((item) => idsOf([item]).map((id) => [id, item] as const)));
  return (reference) => byID.get(canonical(idOf(reference) ?? ''));
}

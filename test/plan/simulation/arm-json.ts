/** What Resource Manager's reads show of the fake Azure. */
import type { Call } from '../../../src/budget/buckets.ts';
import type { Frontend } from '../../../src/types/observation.ts';
import {
  type FakeAzure,
  INNER,
  interfaceOf,
  isInstance,
  isSet,
  NETWORK,
  ownerOf,
  type PoolChange,
  type Pools,
  publicIPID,
  RULE,
  SUBNET,
  vmID,
  WEB,
} from './azure.ts';

const nameOf = (id: string): string => id.slice(id.lastIndexOf('/') + 1);

/** The load balancer, model or machine that a call is about. */
export function subjectOf({ operation, resource }: Call): string {
  if (operation === 'pool.put') return ownerOf(resource);
  return operation === 'interface.get' || operation === 'interface.put' ? vmID(nameOf(resource)) : resource;
}

/** Undefined means that it does not exist. A resource with a `running` write shows the goal of that write, as Updating. */
export function bodyOf(azure: FakeAzure, call: Call, running: readonly PoolChange[]): object | undefined {
  const id = subjectOf(call);
  const listed = (ids: Iterable<string>): string[] => [...ids].filter((one) => !azure.unlisted.has(one));
  const lone = (): string[] => listed(azure.machines).filter((one) => !isInstance(one));
  const list = (ids: string[], json: typeof instance, pools: Pools) => ({
    value: ids.map((one) => json(azure, one, pools, running)),
  });
  const goal = (): Pools => azure.poolsAsOf(0, running);
  switch (call.operation) {
    case 'loadBalancer.get':
      // A load balancer shows a machine only once the operation on that machine is over.
      return loadBalancer(azure, id, azure.kind === 'IP' ? running : []);
    case 'scaleSet.list':
      return list(listed(azure.sets.keys()), scaleSet, azure.poolsAsOf(azure.lagMs));
    case 'scaleSet.get':
      return azure.sets.has(id) ? scaleSet(azure, id, goal(), running) : undefined;
    case 'instance.list':
      return azure.sets.has(id) ? list(listed(azure.instancesOf(id)), instance, goal()) : undefined;
    case 'instance.get':
      return azure.machines.has(id) ? instance(azure, id, goal(), running) : undefined;
    case 'virtualMachine.list':
      return { value: lone().map(virtualMachine) };
    case 'virtualMachine.get':
      return azure.machines.has(id) ? virtualMachine(id) : undefined;
    case 'interface.list':
      return list(lone(), networkInterface, goal());
    case 'interface.get':
      return azure.machines.has(id) ? networkInterface(azure, id, goal(), running) : undefined;
    case 'publicIP.get':
      return azure.publicIPs.has(id) ? { id, properties: { ipAddress: azure.publicIPs.get(id) } } : undefined;
    case 'permissions.list':
      return { value: azure.grantsOn(id.split('/providers/microsoft.authorization')[0]!) };
    case 'health.post':
      return health(azure, id.replace('loadbalancingrules', 'backendaddresspools').replace(/(_\d+)?\/health$/, ''));
    default:
      throw new Error(`${call.operation} is not a read`);
  }
}

function poolsWith(pools: Pools, member: string): string[] {
  return [...pools.keys()].filter((pool) => pools.get(pool)!.has(member));
}

function stateOf({ creating, failed }: FakeAzure, id: string, running: readonly PoolChange[]): string {
  if (creating.has(id)) return 'Creating';
  if (running.some(({ member }) => member === id)) return 'Updating';
  return failed.has(id) ? 'Failed' : 'Succeeded';
}

function ipConfigurations(pools: Pools, id: string) {
  const loadBalancerBackendAddressPools = poolsWith(pools, id).map((pool) => ({ id: pool }));
  return [{ name: 'primary', properties: { subnet: { id: SUBNET }, loadBalancerBackendAddressPools } }];
}

function networkProfile(pools: Pools, id: string) {
  return {
    networkInterfaceConfigurations: [{ name: 'nic', properties: { ipConfigurations: ipConfigurations(pools, id) } }],
  };
}

function scaleSet(azure: FakeAzure, id: string, pools: Pools, running: readonly PoolChange[]): object {
  const properties = {
    provisioningState: stateOf(azure, id, running),
    upgradePolicy: { mode: azure.sets.get(id), rollingUpgradePolicy: { maxSurge: azure.maxSurge.has(id) } },
    virtualMachineProfile: { networkProfile: networkProfile(pools, id) },
  };
  const sku = { capacity: azure.instancesOf(id).length };
  return { id, etag: azure.etagOf(id), tags: { name: nameOf(id) }, sku, properties };
}

function instance(azure: FakeAzure, id: string, pools: Pools, running: readonly PoolChange[]): object {
  const properties = {
    provisioningState: stateOf(azure, id, running),
    latestModelApplied: pools.values().every((slots) => slots.has(id) === slots.has(ownerOf(id))),
    networkProfileConfiguration: networkProfile(pools, id),
  };
  return { id, etag: azure.etagOf(id), properties };
}

function virtualMachine(id: string): object {
  return { id, properties: { networkProfile: { networkInterfaces: [{ id: interfaceOf(id) }] } } };
}

function networkInterface(azure: FakeAzure, id: string, pools: Pools, running: readonly PoolChange[]): object {
  const properties = { provisioningState: stateOf(azure, id, running), ipConfigurations: ipConfigurations(pools, id) };
  return { id: interfaceOf(id), etag: azure.etagOf(id), properties };
}

function configurationOf(machine: string, name = 'primary'): { id: string } {
  return {
    id: `${interfaceOf(machine)}${isInstance(machine) ? '/networkinterfaces/nic' : ''}/ipconfigurations/${name}`,
  };
}

function health(azure: FakeAzure, pool: string): object {
  const members = [...azure.pools.get(pool)!.keys()].filter((member) => !isSet(member));
  const entries = members.map((member) => {
    const probed = azure.answers(member) ? 'Up_Probe_Success' : 'Down_Probe_TcpProbeTimeout';
    const reason = azure.probes.get(member) ?? (azure.carries(pool, member) ? probed : 'Down_Admin');
    const named =
      azure.kind === 'IP' ? { ipAddress: member } : { networkInterfaceIPConfigurationId: configurationOf(member).id };
    return { ...named, state: reason.startsWith('Up') ? 'Up' : 'Down', reason };
  });
  return { loadBalancerBackendAddresses: entries };
}

function loadBalancer(azure: FakeAzure, id: string, running: readonly PoolChange[]): object | undefined {
  const pools = [...azure.poolsAsOf(azure.lagMs, running)].filter(([pool]) => ownerOf(pool) === id);
  if (pools.length === 0) return undefined;
  const backendAddressPools = pools.map(([pool, slots]) => {
    const isUpdating = azure.updating.has(pool) || running.some((one) => one.pool === pool);
    const properties = {
      provisioningState: isUpdating ? 'Updating' : 'Succeeded',
      virtualNetwork: { id: `${NETWORK}/virtualnetworks/vnet` },
      ...membersOf(azure, pool, slots),
    };
    return { id: pool, properties };
  });
  const used = pools.map(([pool]) => pool).filter((pool) => !azure.ruleless.has(pool));
  const properties = { backendAddressPools, ...rulesOf(azure, id, used) };
  return { id, etag: azure.etagOf(id, azure.lagMs), properties };
}

function membersOf(azure: FakeAzure, pool: string, slots: NonNullable<ReturnType<Pools['get']>>): object {
  if (azure.kind === 'IP') {
    const loadBalancerBackendAddresses = [...slots].map(([ipAddress, { name, downAt }]) => ({
      name,
      properties: { ipAddress, adminState: downAt === undefined ? 'None' : 'Down' },
    }));
    return { syncMode: 'Manual', loadBalancerBackendAddresses };
  }
  const backendIPConfigurations = [
    ...[...slots.keys()].filter((member) => !isSet(member)).map((machine) => configurationOf(machine)),
    ...[...(pool === WEB ? azure.secondaries : [])].map((machine) => configurationOf(machine, 'secondary')),
  ];
  return { syncMode: 'Automatic', backendIPConfigurations };
}

/** The frontends and rules of a load balancer, given its pools that have a rule. */
function rulesOf(azure: FakeAzure, id: string, pools: readonly string[]): object {
  const frontendID = ({ name }: Frontend): string => `${id}/frontendipconfigurations/${name}`;
  const own = { name: 'main', ...(id === ownerOf(INNER) ? { ip: '10.6.0.1' } : { publicIP: publicIPID(nameOf(id)) }) };
  const ofRules = pools.flatMap((pool) => azure.rules.get(pool) ?? []).flatMap(({ frontend }) => frontend ?? []);
  const frontends = [...new Map([...ofRules, ...(azure.frontends ?? [own])].map((one) => [one.name, one])).values()];
  const frontendIPConfigurations = frontends.map((frontend) => ({
    id: frontendID(frontend),
    name: frontend.name,
    properties: { privateIPAddress: frontend.ip, publicIPAddress: frontend.publicIP && { id: frontend.publicIP } },
  }));
  if (azure.kind === 'Outbound') {
    const outboundRules = pools.map((pool) => ({
      properties: { backendAddressPool: { id: pool }, frontendIPConfigurations: [{ id: frontendID(own) }] },
    }));
    return { frontendIPConfigurations, outboundRules };
  }
  const json = { probes: [] as object[], loadBalancingRules: [] as object[], inboundNatRules: [] as object[] };
  for (const pool of pools) {
    const rules = azure.rules.get(pool) ?? [azure.unprobed.has(pool) ? { ...RULE, probe: undefined } : RULE];
    for (const [index, { name, nat, protocol, backendPort, floatingIP, frontend, probe }] of rules.entries()) {
      const child = (type: string): string => `${id}/${type}/${nameOf(pool)}${index > 0 ? `_${index}` : ''}`;
      if (probe) json.probes.push({ id: child('probes'), properties: probe });
      const properties = {
        protocol,
        backendPort,
        enableFloatingIP: floatingIP,
        backendAddressPool: { id: pool },
        frontendIPConfiguration: frontend && { id: frontendID(frontend) },
        probe: probe && { id: child('probes') },
      };
      const type = nat ? 'inboundNatRules' : 'loadBalancingRules';
      json[type].push({ id: child(type.toLowerCase()), name, properties });
    }
  }
  return { frontendIPConfigurations, ...json };
}

/** Azure ids. Azure ignores letter case and mixes it freely, so every id used as a key is in lower case. */
import { choice, type Infer } from '../json/schema.ts';
import { memoized } from './memoized.ts';

export function canonical(id: string): string {
  return id.toLowerCase();
}

export function sameID(a: string, b: string): boolean {
  return canonical(a) === canonical(b);
}

const MAX_REMEMBERED = 50_000;

/** Every pass parses the same ids. */
export function remembered<T>(parse: (id: string) => T): (id: string) => T {
  return memoized(parse, MAX_REMEMBERED);
}

function firstSegments(id: string, count: number): string {
  let end = 0;
  for (let seen = 0; seen < count && end >= 0; seen++) end = id.indexOf('/', end + 1);
  return canonical(end < 0 ? id : id.slice(0, end));
}

export function subscriptionOf(id: string): string {
  return firstSegments(id, 2);
}

export const resourceGroupOf = remembered((id) => firstSegments(id, 4));

/** The top-level resource: a pool's load balancer, an instance's scale set, or the resource itself. */
export const parentOf = remembered((id) => firstSegments(id, 8));

/** What a pool's IP configuration belongs to: a Uniform instance, or else a NIC. */
export function interfaceOwnerOf(ipConfiguration: string): string {
  return firstSegments(ipConfiguration, isModel(parentOf(ipConfiguration)) ? 10 : 8);
}

/** An IP configuration's name within its machine: `<nic>/<configuration>`, in lower case. */
export function configurationNameOf(ipConfiguration: string): string {
  const [nic, , configuration] = canonical(ipConfiguration).split('/').slice(-3);
  return `${nic}/${configuration}`;
}

export function networkOfSubnet(subnet: string): string {
  return subnet.replace(/\/subnets\/[^/]+$/i, '');
}

export function nameOf(id: string): string {
  return id.slice(id.lastIndexOf('/') + 1);
}

/** An id as a person would say it: `edge/web` for a pool, `aks-edge-vmss/3` for an instance. */
export const shortName = remembered((id) => {
  const segments = id.split('/');
  const names = segments.filter((_, index) => index >= 8 && index % 2 === 0);
  return names.length > 0 ? names.join('/') : (segments[4] ?? id);
});

/** Whether `prefix` is `id` or one of its ancestors, by whole segments. */
export function isWithin(id: string, prefix: string): boolean {
  return `${canonical(id)}/`.startsWith(`${canonical(prefix).replace(/\/+$/, '')}/`);
}

export function loadBalancerID(resourceGroup: string, name: string): string {
  return canonical(`${resourceGroup}/providers/microsoft.network/loadbalancers/${name}`);
}

/** The collection of scale sets in the resource group of `id`. */
export function scaleSetListOf(id: string): string {
  return `${resourceGroupOf(id)}/providers/microsoft.compute/virtualmachinescalesets`;
}

/** The collection of VMs in the resource group of `id`. */
export function virtualMachineListOf(id: string): string {
  return `${resourceGroupOf(id)}/providers/microsoft.compute/virtualmachines`;
}

/** The query of what a load balancing rule's probe sees. */
export function healthQueryOf(rule: string): string {
  return `${canonical(rule)}/health`;
}

const PERMISSIONS = '/providers/microsoft.authorization/permissions';

/** The caller's own rights on a resource group or a resource. */
export function permissionsOf(scope: string): string {
  return canonical(scope) + PERMISSIONS;
}

/** Such as `microsoft.network/virtualnetworks/subnets`. */
export const typeOf = remembered((id) => {
  const [provider, ...path] = canonical(id).split('/').slice(6);
  return [provider, ...path.filter((_, index) => index % 2 === 0)].join('/');
});

/** What a job works on. A target is the lower-case path of an Azure resource, collection or query. */
export type TargetKind =
  | 'loadBalancer'
  | 'scaleSet'
  | 'virtualMachine'
  | 'scaleSetList'
  | 'virtualMachineList'
  | 'publicIP'
  | 'healthQuery'
  | 'permissions';

export const kindOf = remembered((target): TargetKind => {
  if (target.endsWith(PERMISSIONS)) return 'permissions';
  const [type, name, child] = target.split('/').slice(7);
  if (type === 'loadbalancers') return child === 'loadbalancingrules' ? 'healthQuery' : 'loadBalancer';
  if (type === 'publicipaddresses') return 'publicIP';
  if (type === 'virtualmachinescalesets') return name === undefined ? 'scaleSetList' : 'scaleSet';
  if (type === 'virtualmachines') return name === undefined ? 'virtualMachineList' : 'virtualMachine';
  throw new Error(`${target} is not a load balancer, a public IP address, a scale set or a VM`);
});

/** What a pool can hold. A scale set's id stands for its model. */
export type MemberKind = 'address' | 'instance' | 'vm' | 'model';

/** `member` is an IP address or an id in lower case. Any id outside a scale set counts as a VM's. */
export const memberKindOf = remembered((member): MemberKind => {
  if (!member.startsWith('/')) return 'address';
  if (!member.includes('/virtualmachinescalesets/')) return 'vm';
  return member.includes('/virtualmachines/') ? 'instance' : 'model';
});

export function isInstance(member: string): boolean {
  return memberKindOf(member) === 'instance';
}

export function isModel(member: string): boolean {
  return memberKindOf(member) === 'model';
}

/** An instance of a Uniform scale set, or a VM with a NIC of its own. */
export type Machine =
  | { readonly kind: 'instance'; readonly id: string; readonly scaleSet: string }
  | { readonly kind: 'vm'; readonly id: string };

const PROVIDER_ID =
  /^azure:\/\/(\/subscriptions\/[\w-]+\/resourcegroups\/[^/?#%\\]+\/providers\/microsoft\.compute)(\/virtualmachinescalesets\/\w[\w.-]*)?\/virtualmachines\/(\w[\w.-]*)$/;

export function machineOf(providerID: string): Machine | undefined {
  const [, compute, scaleSet, name] = PROVIDER_ID.exec(canonical(providerID)) ?? [];
  if (compute === undefined || name === undefined) return undefined;
  // Only Uniform sets number their instances. A named one is a VM of a Flexible set.
  return scaleSet !== undefined && /^\d+$/.test(name)
    ? { kind: 'instance', id: `${compute}${scaleSet}/virtualmachines/${name}`, scaleSet: compute + scaleSet }
    : { kind: 'vm', id: `${compute}/virtualmachines/${name}` };
}

/** Stricter than `isInstance`: the whole id must be well formed. */
export function isInstanceOf(id: string, scaleSet: string): boolean {
  const machine = machineOf(`azure://${id}`);
  return machine?.kind === 'instance' && machine.scaleSet === scaleSet;
}

export type IPFamily = Infer<typeof ipFamily>;
export const ipFamily = choice('IPv4', 'IPv6');

export function familyOf(ip: string): IPFamily {
  return ip.includes(':') ? 'IPv6' : 'IPv4';
}

/** One spelling for each address: IPv6 has many. */
export function canonicalIP(ip: string): string {
  return familyOf(ip) === 'IPv6' ? (URL.parse(`http://[${ip}]`)?.hostname.slice(1, -1) ?? ip) : ip;
}

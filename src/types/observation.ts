// Ids are in lower case and addresses canonical, unless a field says otherwise.
import {
  array,
  boolean,
  choice,
  flag,
  type Infer,
  mapOf,
  number,
  object,
  optional,
  string,
  typed,
} from '../json/schema.ts';
import { failure, writeFailure } from './failure.ts';
import { ipFamily } from './ids.ts';
import { stamp } from './stamp.ts';

/** `down` means that its admin state is Down. */
export type Address = Infer<typeof address>;
const address = object({ name: string, ip: string, down: flag });

/** The IP configurations that we attach: on the primary NIC, the main one of each family, as `<nic>/<configuration>`. */
export type MainConfigurations = Infer<typeof main>;
const main = object({ IPv4: optional(string), IPv6: optional(string) });

/** An internal frontend has `ip`. A public one has the id of its `publicIP`, unless it is a whole prefix. */
export type Frontend = Infer<typeof frontend>;
export const frontend = object({ name: string, ip: optional(string), publicIP: optional(string) });

/** A load balancing rule, or an inbound NAT rule, that sends traffic to a pool. */
export type InboundRule = Infer<typeof inboundRule>;
export const inboundRule = object({
  name: string,
  nat: flag,
  /** `Tcp`, `Udp` or `All`. */
  protocol: string,
  /** 0 for HA ports, which pass every port on unchanged. */
  backendPort: number,
  floatingIP: flag,
  frontend: optional(frontend),
  /** Its protocol is `Tcp`, `Http` or `Https`. */
  probe: optional(object({ protocol: string, port: number })),
});

export type PoolState = Infer<typeof pool>;
const pool = object({
  /** As Azure spells it. */
  id: string,
  /** An empty pool may not reveal its kind. */
  membership: optional(choice('IP', 'NIC')),
  /** The network that the pool, or one of its addresses, names. */
  virtualNetwork: optional(string),
  addresses: array(address),
  /** Its last operation failed, so `addresses` may show changes that never took effect. */
  failed: flag,
  /** An operation is running on this pool, so `addresses` may show changes that will yet fail. */
  updating: flag,
  /** Azure's answer for this pool cannot be understood, so its members are unknown. */
  unreadable: optional(failure),
  /** NIC members: the id of a Uniform instance, or of a VM's network interface. */
  interfaces: array(string),
  /** By each of `interfaces`: its IP configurations that are in the pool, as `<nic>/<configuration>`. */
  configurations: optional(mapOf(array(string))),
  /** The most members that Azure's limits allow it, given its rules and the other pools on their frontends. */
  capacity: optional(number),
  /** The pool's inbound NAT rule with the fewest frontend ports. Each member needs one port. */
  natRange: optional(object({ rule: string, ports: number })),
  /** The load balancer has a rule with a name like those that the cloud provider gives a Service's rules. */
  besideServiceRules: flag,
  /** The subnets that its addresses name. A write sends them back, and so needs a right on each. */
  subnets: optional(array(string)),
  /** The load balancer's SKU, such as `Standard`, or `Global` for that tier. */
  sku: optional(string),
  rules: optional(array(inboundRule)),
  /** The ids of its load balancing rules that have a probe. */
  probedRules: optional(array(string)),
  /** Present when an outbound rule uses the pool. No `frontendIPs` when a prefix hides their number. */
  outboundRule: optional(object({ frontendIPs: optional(number), allocatedPorts: number })),
});

/** Its members, as Azure counts them: addresses and IP configurations. */
export function sizeOf({ addresses, interfaces, configurations }: PoolState): number {
  return interfaces.reduce((size, id) => size + (configurations?.[id]?.length ?? 1), addresses.length);
}

export type LoadBalancerState = Infer<typeof loadBalancer>;
const loadBalancer = object({
  kind: choice('loadBalancer'),
  /** Absent when it has no frontend. */
  type: optional(choice('public', 'internal')),
  frontends: optional(array(frontend)),
  pools: array(pool),
});

export type ScaleSetModel = Infer<typeof scaleSetModel>;
const scaleSetModel = object({
  id: string,
  orchestration: choice('Uniform', 'Flexible'),
  upgradePolicy: choice('Manual', 'Automatic', 'Rolling'),
  /** Azure updates the instances by replacing them, so any change of the model replaces every instance. */
  maxSurge: flag,
  capacity: number,
  deleting: boolean,
  /** The values are Azure's and go unchecked, so that one odd tag cannot hide every scale set of a group. */
  tags: typed<Record<string, string>>({ type: 'object' }),
  /** The families of its primary NIC. Empty for a Flexible set that has no model. */
  families: array(ipFamily),
  main: optional(main),
  /** The pools of its main configurations. */
  pools: array(string),
  /** The ids of all that its network profile refers to. A write sends them back, and so needs a right on each. */
  references: optional(array(string)),
});

/** What a model, an instance or a VM's NIC showed when it was read itself. Lists and load balancers can lag behind it. */
export type Attachment = Infer<typeof attachment>;
const attachment = object({
  /** As in `Change.member`. */
  member: string,
  /** The pools of its main configurations. Empty for an instance that was read alone and is gone. */
  pools: array(string),
  main: optional(main),
  /** An operation is running on it, or a write of ours may be. */
  busy: flag,
  /** That operation is its creation. */
  creating: flag,
  /** Its last operation failed. */
  failed: flag,
});

export type ScaleSetState = Infer<typeof scaleSet>;
const scaleSet = object({
  kind: choice('scaleSet'),
  /** Uniform instances, except those being deleted. Absent when the job read only the few that it removed. */
  instances: optional(array(string)),
  /** The model, and each instance that was read. */
  attachments: optional(array(attachment)),
});

/** `scaleSet` is its Flexible scale set. */
export type VirtualMachine = Infer<typeof virtualMachine>;
const virtualMachine = object({
  id: string,
  primaryInterface: string,
  main: optional(main),
  scaleSet: optional(string),
  /** The ids of all that its primary NIC refers to. */
  references: optional(array(string)),
});

/** What a rule's probe says of one member. `interface` and `configuration` are as in `PoolState`. */
export type ProbeResult = Infer<typeof probeResult>;
const probeResult = object({
  ip: optional(string),
  interface: optional(string),
  configuration: optional(string),
  up: boolean,
  /** As Azure spells it, such as `Down_Probe_TcpProbeTimeout`. `NA` means that it has not been probed yet. */
  reason: string,
});

/** One role that the caller has. The actions are as Azure spells them, and may have wildcards. */
export type Grant = Infer<typeof grant>;
const grant = object({ actions: array(string), notActions: array(string) });

export type State = Infer<(typeof states)[number]>;
const states = [
  loadBalancer,
  scaleSet,
  object({ kind: choice('scaleSetList'), scaleSets: array(scaleSetModel) }),
  // VMs that are being deleted are left out.
  object({ kind: choice('virtualMachineList'), virtualMachines: array(virtualMachine) }),
  // `lone` is what the list of VMs would say of a VM that is in no scale set.
  object({ kind: choice('virtualMachine'), attachments: optional(array(attachment)), lone: optional(virtualMachine) }),
  // `spacingMs` is how long the budget takes to allow one more query.
  object({ kind: choice('healthQuery'), results: array(probeResult), spacingMs: number }),
  // A dynamic address has no `ip` until something uses it.
  object({ kind: choice('publicIP'), ip: optional(string) }),
  object({ kind: choice('permissions'), grants: array(grant) }),
  // Azure answered 404 for the resource or its group. No other answer means that.
  object({ kind: choice('missing') }),
];

/** A worker's answer to an order. */
export type Observation = Infer<typeof observationSchema>;
export const observationSchema = object({
  target: string,
  /**
   * The order's stamp. `state` was read after that order arrived. Unless `deferred`, every change of the order was
   * tried.
   */
  stamp,
  /** Absent when the read failed. */
  state: optional(typed<State>({ anyOf: states })),
  /** Why there is no state. */
  failure: optional(failure),
  writeFailures: array(writeFailure),
  /** Only a progress report: the job goes on, or will run again by itself. */
  deferred: flag,
});

import type { Binding } from '../api/binding.ts';
import type { IPFamily, Machine } from './ids.ts';

// Times are milliseconds since 1970. Whatever a heartbeat changes is left out, so that it starts no pass.

/** A field manager, and the label keys that `managedFields` gives it. */
export interface LabelWriter {
  readonly manager: string;
  readonly keys: readonly string[];
}

export interface ClusterNode {
  readonly name: string;
  readonly uid: string;
  readonly createdAt: number;
  readonly labels: Readonly<Record<string, string>>;
  readonly labelWriters: readonly LabelWriter[];
  /** The keys that each binding's annotation records. Empty for a record copied from another Node. */
  readonly ownedLabels: Readonly<Record<string, readonly string[]>>;
  readonly providerID?: string;
  /** Absent when `providerID` names no Azure machine. */
  readonly machine?: Machine;
  /** The first InternalIP of each family, canonical. */
  readonly addresses: Readonly<Partial<Record<IPFamily, string>>>;
  /** The Node's other InternalIPs, if it has any. */
  readonly otherAddresses?: readonly string[];
  /** This process has seen the Node with different addresses. */
  readonly readdressed?: true;
  /** Absent while the Node is not Ready. */
  readonly readySince?: number;
  /** Changes at each boot. */
  readonly bootID?: string;
  readonly cordoned: boolean;
  /** The field manager of the cordon. */
  readonly cordonWriter?: string;
  /** Taint keys. */
  readonly taints: readonly string[];
  /** By taint key: the field manager that added it, where that is known. */
  readonly taintWriters?: Readonly<Record<string, string>>;
  readonly preemptionScheduled: boolean;
}

/** A pod that declares a readiness gate `poolbinder.dev/<binding>`. */
export interface GatedPod {
  readonly namespace: string;
  readonly name: string;
  readonly uid: string;
  readonly node: string;
  /** ContainersReady, and not being deleted. */
  readonly containersReady: boolean;
  /** By binding name: whether the gate is already true. */
  readonly gates: Readonly<Record<string, boolean>>;
}

/** Why a readiness gate opens. */
export type GateReason = 'NodeInPool' | 'BindingDeleted' | 'Standby';

/** Where a Service takes traffic on a node. A port is written as `30080/TCP`. */
export interface Listeners {
  /** A `port` answers only at the Service's own addresses, and a `nodePort` at the node's. */
  readonly ports: readonly { readonly port: string; readonly nodePort?: string }[];
  /** The host ports of the Service's pods. */
  readonly hostPorts: readonly string[];
  /** The Service's external IPs, and the addresses in its status. */
  readonly addresses: readonly string[];
  readonly healthPort?: number;
  readonly isLocal: boolean;
  /** Why the Service's pods may listen on more of the node's ports than `hostPorts`. */
  readonly doubt?: string;
}

/** What decides whether a Service may be given an address, and what it has now. */
export interface ServiceFace {
  readonly resourceVersion: string;
  /** It has `type: LoadBalancer` and a class, so the cloud provider leaves it alone. */
  readonly hasClass: boolean;
  readonly families: readonly string[];
  /** The addresses in its status. */
  readonly ingress: readonly string[];
  /** Its status has a host name, or an address that kube-proxy does not take. */
  readonly hasOtherIngress: boolean;
}

export interface FoundService extends ServiceFace {
  readonly kind: 'found';
  readonly listeners: Listeners;
  /** Names of Nodes with an endpoint that is ready or serving, and not terminating. */
  readonly servingNodes: ReadonlySet<string>;
  /** The addresses of such endpoints that name no Node. */
  readonly unplaced: readonly string[];
  readonly gatedPods: readonly GatedPod[];
}

export type ServiceState =
  { readonly kind: 'missing' } | { readonly kind: 'unreadable'; readonly message: string } | FoundService;

export type AKSLock = { readonly holder: string; readonly expiresAt: number };

/** A complete picture: it is never built from a partial list. */
export interface Cluster {
  /** Eight characters of the UID of `kube-system`, which mark this cluster's addresses. */
  readonly id: string;
  readonly bindings: readonly Binding[];
  readonly nodes: readonly ClusterNode[];
  /** By `namespace/name`. A Service that has not been read yet is absent. */
  readonly services: ReadonlyMap<string, ServiceState>;
  /** Present while the Lease `kube-system/aks-managed-resource-locker` has a holder. */
  readonly aksLock?: AKSLock;
  /** The names of the Nodes that run a pod of poolbinder's own, Redis included. */
  readonly operatorNodes?: ReadonlySet<string>;
  /** The CRD or the operator's namespace is being deleted. */
  readonly uninstalling: boolean;
  /** The fields of this release that the installed CRD lacks. */
  readonly missingFields?: readonly string[];
  /** UIDs of deleted bindings whose deletion may still turn out to be part of an uninstall. */
  readonly unconfirmedDeletions?: ReadonlySet<string>;
}

/** What is kept of a Service, of its EndpointSlices and of its pods. */
import type { V1EndpointSlice, V1Pod, V1Service } from '@kubernetes/client-node';
import type { FoundService, GatedPod, Listeners, ServiceFace } from '../types/cluster.ts';
import { canonicalIP } from '../types/ids.ts';
import { GATE_PREFIX } from './gates.ts';
import type { Namespaced, Raw } from './objects.ts';

export const SERVICE_NAME_LABEL = 'kubernetes.io/service-name';

export interface ServicePart {
  /** Empty for a Service that selects no pods. */
  readonly selector: string;
  readonly face: ServiceFace;
  readonly listeners: Omit<Listeners, 'hostPorts' | 'doubt'>;
}

export interface SlicePart {
  readonly nodes: readonly string[];
  readonly unplaced: readonly string[];
}

export interface PodPart {
  readonly gated?: GatedPod;
  readonly hostPorts: readonly string[];
  readonly hostNetwork: boolean;
}

function spelled(port: number, protocol = 'TCP'): string {
  return `${port}/${protocol}`;
}

export function trimService({ metadata, spec = {}, status }: Raw<V1Service>): ServicePart {
  const entries = status?.loadBalancer?.ingress ?? [];
  const ingress = entries.flatMap(({ ip }) => (ip ? canonicalIP(ip) : []));
  return {
    selector: Object.entries(spec.selector ?? {})
      .map(([key, value]) => `${key}=${value}`)
      .join(','),
    face: {
      resourceVersion: metadata.resourceVersion ?? '',
      hasClass: spec.type === 'LoadBalancer' && spec.loadBalancerClass !== undefined,
      families: spec.ipFamilies ?? [],
      ingress,
      hasOtherIngress: entries.some(({ ip, ipMode }) => !ip || ipMode === 'Proxy'),
    },
    listeners: {
      ports: (spec.ports ?? []).map(({ port, nodePort, protocol }) => ({
        port: spelled(port, protocol),
        nodePort: nodePort ? spelled(nodePort, protocol) : undefined,
      })),
      addresses: [...(spec.externalIPs ?? []).map(canonicalIP), ...ingress],
      healthPort: spec.healthCheckNodePort,
      isLocal: spec.externalTrafficPolicy === 'Local',
    },
  };
}

export function trimSlice({ endpoints }: Raw<V1EndpointSlice>): SlicePart {
  const serving = (endpoints ?? []).filter(({ conditions }) => {
    // With `publishNotReadyAddresses`, an endpoint is ready though it is not serving.
    const isUp = (conditions?.ready ?? conditions?.serving ?? true) || conditions?.serving;
    return isUp && !conditions?.terminating;
  });
  return {
    nodes: [...new Set(serving.flatMap(({ nodeName }) => nodeName ?? []))].sort(),
    unplaced: serving.flatMap(({ nodeName, addresses }) => (nodeName ? [] : addresses.slice(0, 1).map(canonicalIP))),
  };
}

/** Undefined for an ordinary pod, so that its comings and goings start no pass. */
export function trimPod(pod: Namespaced<V1Pod>): PodPart | undefined {
  const { containers = [], hostNetwork = false } = pod.spec ?? {};
  const hostPorts = containers
    .flatMap(({ ports }) => ports ?? [])
    .flatMap(({ hostPort, protocol }) => (hostPort ? spelled(hostPort, protocol) : []));
  const gated = gatedPodOf(pod);
  return gated || hostNetwork || hostPorts.length > 0 ? { gated, hostPorts, hostNetwork } : undefined;
}

function gatedPodOf({ metadata, spec, status }: Namespaced<V1Pod>): GatedPod | undefined {
  const gates = (spec?.readinessGates ?? []).map((gate) => gate.conditionType).filter((t) => t.startsWith(GATE_PREFIX));
  if (gates.length === 0 || !spec?.nodeName) return undefined;
  const isTrue = (type: string): boolean =>
    status?.conditions?.some((c) => c.type === type && c.status === 'True') ?? false;
  return {
    namespace: metadata.namespace,
    name: metadata.name,
    uid: metadata.uid,
    node: spec.nodeName,
    containersReady: isTrue('ContainersReady') && metadata.deletionTimestamp === undefined,
    gates: Object.fromEntries(gates.map((type) => [type.slice(GATE_PREFIX.length), isTrue(type)])),
  };
}

/** `pods` leaves out ordinary pods, so `hasPods` says whether the Service has any pod at all. */
export function listenersOf(
  { selector, listeners }: ServicePart,
  pods: readonly PodPart[],
  hasPods: boolean,
): Listeners {
  const doubts: [applies: boolean, doubt: string][] = [
    [pods.some(({ hostNetwork }) => hostNetwork), "its pods use the node's network"],
    [selector === '', 'it selects no pods'],
    [!hasPods && listeners.ports.every(({ nodePort }) => !nodePort), 'it has no pod that could show a host port'],
  ];
  return {
    ...listeners,
    hostPorts: [...new Set(pods.flatMap(({ hostPorts }) => hostPorts))].sort(),
    doubt: doubts.find(([applies]) => applies)?.[1],
  };
}

export function assemble(service: ServicePart, slices: readonly SlicePart[], pods: readonly PodPart[]): FoundService {
  const servingNodes = new Set(slices.flatMap(({ nodes }) => nodes));
  return {
    kind: 'found',
    ...service.face,
    listeners: listenersOf(service, pods, pods.length + servingNodes.size > 0),
    servingNodes,
    unplaced: slices.flatMap(({ unplaced }) => unplaced),
    gatedPods: pods.flatMap(({ gated }) => gated ?? []),
  };
}

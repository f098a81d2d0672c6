import type { V1APIResourceList, V1Lease } from '@kubernetes/client-node';
import { API_VERSION, type Binding, BINDINGS_PATH, PLURAL } from '../api/binding.ts';
import type { Cluster } from '../types/cluster.ts';
import { trimBinding } from './bindings.ts';
import { hasStatus, ignoring, type KubeClient } from './client.ts';
import {
  AKS_LEASE,
  aksLockOf,
  clusterIDOf,
  CRD,
  hostOf,
  namespaceNamed,
  operatorPodsIn,
  SYSTEM_NAMESPACE,
} from './installation.ts';
import { NODES_PATH, NodeTrimmer, type RawNode } from './nodes.ts';
import { isTerminating, type ObjectRef, pathOf, type Raw } from './objects.ts';
import { readService, servicesNamedBy } from './services.ts';

interface ReadClusterOptions {
  readonly client: KubeClient;
  readonly namespace: string;
  /** Bindings from files, whose Services are read too. They are not added to `Cluster.bindings`. */
  readonly extraBindings?: readonly Binding[];
  /** Called with the number of Nodes read so far. */
  readonly onProgress?: (nodes: number) => void;
}

/** Reads the cluster once, for the CLI. The user may have few rights, and poolbinder may not be installed yet. */
export async function readCluster(options: ReadClusterOptions): Promise<Cluster> {
  const { client, namespace, extraBindings = [], onProgress } = options;
  const trimmer = new NodeTrimmer();
  const pods = operatorPodsIn(namespace);
  let read = 0;
  const [system, bindings, nodes, hosts, lease, ...installation] = await Promise.all([
    findIfAllowed(client, namespaceNamed(SYSTEM_NAMESPACE)),
    client.listAll(BINDINGS_PATH, {}, trimBinding).catch(async (error: unknown) => {
      // The API server answers 403 before 404, so only discovery tells a missing CRD from a missing right.
      if (hasStatus(error, 403, 404) && !(await servesBindings(client))) return [];
      throw error;
    }),
    client.listAll(NODES_PATH, {}, (raw: RawNode) => {
      onProgress?.(++read);
      return trimmer.trim(raw);
    }),
    // The operator's pods decide only a warning, so a user who may not list them gets no error.
    client.listAll(pods.path, pods, hostOf).catch(ignoring(403)),
    findIfAllowed<Raw<V1Lease>>(client, AKS_LEASE),
    findIfAllowed(client, CRD),
    findIfAllowed(client, namespaceNamed(namespace)),
  ]);
  if (!system) {
    const why = `Cannot read the namespace ${SYSTEM_NAMESPACE}, whose UID marks this cluster's addresses in a pool.`;
    throw new Error(`${why} Ask for the right to get that namespace.`);
  }
  const refs = [...servicesNamedBy([...bindings, ...extraBindings])];
  const services = await Promise.all(refs.map(async ([key, ref]) => [key, await readService(client, ref)] as const));
  return {
    id: clusterIDOf(system),
    bindings,
    nodes,
    services: new Map(services),
    aksLock: lease && aksLockOf(lease),
    operatorNodes: hosts && new Set(hosts),
    uninstalling: installation.some((object) => object !== undefined && isTerminating(object)),
  };
}

/** Asks discovery, which every user may read. */
export async function servesBindings(client: KubeClient): Promise<boolean> {
  const group = await client.find<Partial<V1APIResourceList>>(`/apis/${API_VERSION}`);
  return group?.resources?.some(({ name }) => name === PLURAL) ?? false;
}

function findIfAllowed<T = Raw>(client: KubeClient, ref: ObjectRef): Promise<T | undefined> {
  return client.find<T>(pathOf(ref)).catch(ignoring(403));
}

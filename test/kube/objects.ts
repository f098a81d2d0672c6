import { fileURLToPath } from 'node:url';
import { vi } from 'vitest';
import { API_VERSION, type Binding, BINDINGS_PATH, KIND } from '../../src/api/binding.ts';
import { trimBinding } from '../../src/kube/bindings.ts';
import { servesBindings } from '../../src/kube/cluster-read.ts';
import type { Permission } from '../../src/kube/preflight.ts';
import type { LocalCluster } from '../sandbox/cluster.ts';
import { clientOf } from './access.ts';

const RBAC = '/apis/rbac.authorization.k8s.io/v1';
export const GROUP_ID = '/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/net';
export const POOL_ID = `${GROUP_ID}/providers/Microsoft.Network/loadBalancers/edge/backendAddressPools/web`;

export async function installCRD(cluster: LocalCluster): Promise<void> {
  await cluster.kubectl(['apply', '--server-side', '-k', fileURLToPath(new URL('../../crds', import.meta.url))]);
  await vi.waitUntil(() => servesBindings(clientOf(cluster.kubeconfig)), 60_000);
}

export async function createBinding(cluster: LocalCluster, name: string, spec = {}, metadata = {}): Promise<Binding> {
  return trimBinding(
    await cluster.request('POST', BINDINGS_PATH, {
      apiVersion: API_VERSION,
      kind: KIND,
      metadata: { name, ...metadata },
      spec: { allNodes: true, backendPools: [{ id: POOL_ID, membership: 'IP' }], ...spec },
    }),
  );
}

export function createPod(cluster: LocalCluster, name: string, gates: string[], labels = {}): Promise<any> {
  return cluster.request('POST', '/api/v1/namespaces/default/pods', {
    metadata: { name, labels },
    spec: {
      nodeName: 'a',
      containers: [{ name: 'web', image: 'web' }],
      readinessGates: gates.map((conditionType) => ({ conditionType })),
    },
  });
}

/** Gives the ServiceAccount `default/<name>` exactly these rights. */
export async function permit(cluster: LocalCluster, name: string, permissions: readonly Permission[]): Promise<void> {
  for (const [namespace, rights] of Map.groupBy(permissions, (permission) => permission.namespace)) {
    const at = namespace ? `${RBAC}/namespaces/${namespace}/` : `${RBAC}/cluster`;
    const rules = rights.map(({ group, resource, resourceNames, verbs }) => ({
      apiGroups: [group],
      resources: [resource],
      resourceNames,
      verbs,
    }));
    await cluster.request('POST', `${at}roles`, { metadata: { name }, rules });
    await cluster.request('POST', `${at}rolebindings`, {
      metadata: { name },
      roleRef: { kind: namespace ? 'Role' : 'ClusterRole', name },
      subjects: [{ kind: 'ServiceAccount', namespace: 'default', name }],
    });
  }
}

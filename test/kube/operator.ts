import { vi } from 'vitest';
import type { KubeClient } from '../../src/kube/client.ts';
import { permissions, preflight } from '../../src/kube/preflight.ts';
import type { LocalCluster } from '../sandbox/cluster.ts';
import { clientOf } from './access.ts';
import { installCRD, permit } from './objects.ts';

export const NAMESPACE = 'poolbinder-system';

/** Installs the CRD and the namespace. The client has only the rights that preflight checks, so tests prove them enough. */
export async function installOperator(cluster: LocalCluster): Promise<KubeClient> {
  await installCRD(cluster);
  await cluster.request('POST', '/api/v1/namespaces', { metadata: { name: NAMESPACE } });
  await permit(cluster, 'operator', permissions(NAMESPACE));
  const client = clientOf(await cluster.kubeconfigFor('default', 'operator'));
  await vi.waitFor(() => preflight(client, NAMESPACE), 60_000);
  return client;
}

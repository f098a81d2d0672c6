import { afterAll, beforeAll, expect, test } from 'vitest';
import { readCluster } from '../../src/kube/cluster-read.ts';
import { permissions, preflight } from '../../src/kube/preflight.ts';
import { LocalCluster } from '../sandbox/cluster.ts';
import { clientOf } from './access.ts';
import { installCRD, permit } from './objects.ts';

let cluster: LocalCluster;

beforeAll(async () => {
  cluster = await LocalCluster.start();
});
afterAll(() => cluster?.stop());

test('each step of an installation is named in turn, in one line', async () => {
  const admin = clientOf(cluster.kubeconfig);
  await expect(preflight(admin, 'ops')).rejects.toThrow(/^The CRD .* is not installed.*kubectl apply.*$/);

  // Before the installation, a reader with no right to bindings sees none; after it, that right is needed.
  await permit(cluster, 'reader', [
    { group: '', resource: 'nodes', verbs: ['list'] },
    { group: '', resource: 'namespaces', resourceNames: ['kube-system'], verbs: ['get'] },
  ]);
  const reader = { client: clientOf(await cluster.kubeconfigFor('default', 'reader')), namespace: 'ops' };
  await expect.poll(() => readCluster(reader)).toMatchObject({ bindings: [], uninstalling: false });
  expect(await readCluster({ ...reader, client: admin })).toMatchObject({ bindings: [], uninstalling: false });
  await installCRD(cluster);
  await expect(readCluster(reader)).rejects.toThrow('cannot list resource "backendpoolbindings"');

  await expect(preflight(admin, 'ops')).rejects.toThrow(/^The namespace ops does not exist.*--namespace\.$/);
  await cluster.request('POST', '/api/v1/namespaces', { metadata: { name: 'ops' } });
  await preflight(admin, 'ops');

  const most = permissions('ops').map((right) => ({
    ...right,
    verbs: right.verbs.filter((verb) => verb !== 'update'),
  }));
  await permit(cluster, 'most', most);
  const limited = clientOf(await cluster.kubeconfigFor('default', 'most'));
  await expect
    .poll(() => preflight(limited, 'ops').catch(String))
    .toContain('may not update configmaps in ops; update leases named poolbinder in ops. Grant');

  await cluster.stopApiServer();
  await expect(preflight(admin, 'ops')).rejects.toThrow(/^Cannot reach Kubernetes at https:.*KUBECONFIG.*$/);
});

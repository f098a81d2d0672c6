import { cpSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { CRD_NAME } from '../../src/api/binding.ts';
import { KubeClient } from '../../src/kube/client.ts';
import { preflight } from '../../src/kube/preflight.ts';
import { LocalCluster } from '../sandbox/cluster.ts';
import { tempDir } from '../sandbox/process.ts';
import { objectsIn, read } from './files.ts';
import { CHART, helm, installChart, LEAST_VALUES } from './helm.ts';

// The tests follow one release through its life, in a namespace other than the usual one.
const namespace = 'edge-operator';
const CRD = `/apis/apiextensions.k8s.io/v1/customresourcedefinitions/${CRD_NAME}`;

let cluster: LocalCluster;
let firstPassword: string;

beforeAll(async () => {
  cluster = await LocalCluster.start();
});
afterAll(() => cluster.stop());

async function password(): Promise<string> {
  return atob((await cluster.request('GET', `/api/v1/namespaces/${namespace}/secrets/poolbinder-redis`)).data.password);
}

async function specFields(): Promise<string[]> {
  const { spec } = await cluster.request('GET', CRD);
  return Object.keys(spec.versions[0].schema.openAPIV3Schema.properties.spec.properties);
}

async function deployments(): Promise<any[]> {
  return (await cluster.request('GET', `/apis/apps/v1/namespaces/${namespace}/deployments`)).items;
}

function chartWithoutField(field: string): string {
  const chart = tempDir('chart');
  cpSync(CHART, chart, { recursive: true });
  const [crd] = objectsIn(read(`crds/${CRD_NAME}.yaml`));
  delete crd.spec.versions[0].schema.openAPIV3Schema.properties.spec.properties[field];
  writeFileSync(join(chart, 'files/crd.yaml'), stringify(crd, { version: '1.1' }));
  return chart;
}

test('one install gives the CRD, the Deployments, a password and all the rights that the controller checks', async () => {
  const values = { ...LEAST_VALUES, labelPolicy: { enabled: true } };
  const { stdout, stderr } = await installChart(cluster, values, {
    namespace,
    chart: chartWithoutField('deletionPolicy'),
  });

  expect(stderr).toBe('');
  expect(stdout).toContain(`system:serviceaccount:${namespace}:poolbinder-worker`);
  expect(await specFields()).not.toContain('deletionPolicy');
  expect((await deployments()).map(({ status }) => status.availableReplicas)).toEqual([2, 1, 3]);
  expect((firstPassword = await password())).toMatch(/^\w{48}$/);
  const KUBECONFIG = await cluster.kubeconfigFor(namespace, 'poolbinder-controller');
  await preflight(new KubeClient({ KUBECONFIG }), namespace);
});

test('an upgrade updates the CRD, keeps the password, and restarts only what changed', async () => {
  const values = { ...LEAST_VALUES, azure: { clientID: '99999999-2222-3333-4444-555555555555' } };
  await installChart(cluster, values, { namespace, verb: 'upgrade' });

  expect(await specFields()).toContain('deletionPolicy');
  expect(await password()).toBe(firstPassword);
  const changed = (await deployments()).filter(({ metadata }) => metadata.generation > 1);
  expect(changed.map(({ metadata }) => metadata.name)).toEqual(['poolbinder-worker']);
});

test('after an uninstall, a new install finds the CRD and the password again', async () => {
  const { uid } = (await cluster.request('GET', CRD)).metadata;
  expect(await helm(['uninstall', 'poolbinder', '--namespace', namespace], { cluster })).toMatchObject({ code: 0 });
  expect(await deployments()).toEqual([]);

  await installChart(cluster, LEAST_VALUES, { namespace });
  expect((await cluster.request('GET', CRD)).metadata.uid).toBe(uid);
  expect(await password()).toBe(firstPassword);
});

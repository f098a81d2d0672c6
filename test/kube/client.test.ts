import { readFileSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { KubeClient } from '../../src/kube/client.ts';
import { LocalCluster } from '../sandbox/cluster.ts';
import { tempDir } from '../sandbox/process.ts';
import { clientOf } from './access.ts';

const MAPS = '/api/v1/namespaces/default/configmaps';
let cluster: LocalCluster;
let client: KubeClient;

beforeAll(async () => {
  cluster = await LocalCluster.start();
  client = clientOf(cluster.kubeconfig);
});
afterAll(() => cluster.stop());

test('an object is created, replaced, patched and deleted as plain JSON', async () => {
  const path = `${MAPS}/life`;
  const created = await client.create<any>(MAPS, { metadata: { name: 'life' } });
  expect(created.metadata.creationTimestamp).toBeTypeOf('string');
  await client.replace(path, { ...created, data: { a: 'é' } });
  await expect(client.replace(path, created)).rejects.toMatchObject({ status: 409, reason: 'Conflict' });
  await client.patch(path, { data: { b: '2' } }, { type: 'merge' });
  await client.patch(path, { data: { c: '3' } }, { type: 'strategic' });
  await client.patch(path, [{ op: 'remove', path: '/data/b' }], { type: 'json' });
  expect((await client.get<any>(path)).data).toEqual({ a: 'é', c: '3' });
  await expect(client.delete(path, { preconditions: { uid: 'other' } })).rejects.toMatchObject({ status: 409 });
  await client.delete(path);
  expect(await client.find(path)).toBeUndefined();
  expect(await client.find('/apis/no.such.group/v1/things')).toBeUndefined();
});

test('a conflicting apply names the field and its manager, and force wins', async () => {
  await client.create(MAPS, { metadata: { name: 'shared' }, data: { a: '1' } });
  const body = { apiVersion: 'v1', kind: 'ConfigMap', data: { a: '2' } };
  const apply = (force: boolean) => client.patch(`${MAPS}/shared`, body, { type: 'apply', fieldManager: 'x/y', force });
  await expect(apply(false)).rejects.toMatchObject({
    status: 409,
    details: { causes: [{ field: '.data.a', message: expect.stringContaining('"poolbinder"') }] },
  });
  expect(await apply(true)).toMatchObject({ data: { a: '2' } });
});

test('a list is read by pages', async () => {
  for (const name of 'abcde') await client.create(MAPS, { metadata: { name, labels: { paged: 'yes' } } });
  const options = { labelSelector: 'paged in (yes)', pageSize: 2 };
  expect(await client.listAll(MAPS, options, (raw: any) => raw.metadata.name)).toEqual(['a', 'b', 'c', 'd', 'e']);
  expect(await Array.fromAsync(client.list(MAPS, options), ({ items }) => items.length)).toEqual([2, 2, 1]);
});

test('a rotated token is picked up', async () => {
  const dir = tempDir();
  const config = JSON.parse(readFileSync(cluster.kubeconfig, 'utf8'));
  const { token } = config.users[0].user;
  config.users[0].user = { tokenFile: 'token' };
  writeFileSync(join(dir, 'config'), JSON.stringify(config));
  writeFileSync(join(dir, 'token'), 'expired\n');
  const rotating = clientOf(join(dir, 'config'));
  await expect(rotating.get(MAPS)).rejects.toMatchObject({ status: 401 });
  writeFileSync(join(dir, 'token'), `${token}\n`);
  expect(await rotating.get(MAPS)).toMatchObject({ kind: 'ConfigMapList' });
});

test('of several kubeconfigs, missing ones are skipped and the first wins', async () => {
  const files = [join(tempDir(), 'missing'), await cluster.kubeconfigFor('default', 'nobody'), cluster.kubeconfig];
  await expect(clientOf(files.join(delimiter)).get(MAPS)).rejects.toMatchObject({ status: 403, reason: 'Forbidden' });
});

test('a missing or broken configuration gets one line with the fix', () => {
  const dir = tempDir();
  writeFileSync(join(dir, 'empty'), '');
  writeFileSync(join(dir, 'broken'), 'users: [\ntoken: "secret');
  expect(() => new KubeClient({ HOME: dir })).toThrow(/^No Kubernetes cluster.*set KUBECONFIG.*$/);
  expect(() => clientOf(join(dir, 'missing'))).toThrow(/^KUBECONFIG names .* does not exist.*$/);
  expect(() => clientOf(join(dir, 'empty'))).toThrow(/^.*kubectl config use-context.*$/);
  expect(() => clientOf(join(dir, 'broken'))).toThrow(/^Cannot read the kubeconfig(?!.*secret).*$/);
});

test('a silent server and a dead one both give status 0', async () => {
  cluster.signalApiServer('SIGSTOP');
  const timedOut = { status: 0, message: expect.stringContaining('timed out') };
  await expect(client.get(MAPS, { timeoutMs: 200 })).rejects.toMatchObject(timedOut);
  await cluster.stopApiServer();
  await expect(client.find(MAPS)).rejects.toMatchObject({ status: 0, message: expect.stringContaining(client.server) });
});

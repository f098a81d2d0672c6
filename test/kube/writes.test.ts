import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { BINDINGS_PATH, FINALIZER } from '../../src/api/binding.ts';
import { addFinalizer, removeFinalizer, writeStatus } from '../../src/kube/bindings.ts';
import type { KubeClient } from '../../src/kube/client.ts';
import { Events } from '../../src/kube/events.ts';
import { openGate } from '../../src/kube/gates.ts';
import { LocalCluster } from '../sandbox/cluster.ts';
import { clientOf, recordedLog } from './access.ts';
import { createBinding, createPod } from './objects.ts';
import { installOperator } from './operator.ts';

let cluster: LocalCluster;
let client: KubeClient;

beforeAll(async () => {
  cluster = await LocalCluster.start();
  client = await installOperator(cluster);
});
afterAll(() => cluster?.stop());

describe('bindings', () => {
  test('status is replaced whole, and an invalid one is an error', async () => {
    const first = await writeStatus(client, await createBinding(cluster, 'status'), {
      observedGeneration: 1,
      nodesOmitted: 2,
    });
    const second = await writeStatus(client, first!, { observedGeneration: 1, membersSummary: '3/3' });
    expect(second?.status).toEqual({ observedGeneration: 1, membersSummary: '3/3' });
    await expect(writeStatus(client, second!, { observedGeneration: 1, nodesOmitted: -1 })).rejects.toThrow(
      'nodesOmitted',
    );
  });

  test('no write lands on a deleted or re-created binding', async () => {
    const old = await createBinding(cluster, 'twice');
    await cluster.request('DELETE', `${BINDINGS_PATH}/twice`);
    expect(await writeStatus(client, old, { observedGeneration: 1 })).toBeUndefined();
    const fresh = await createBinding(cluster, 'twice');
    expect(await writeStatus(client, old, { observedGeneration: 1 })).toBeUndefined();
    expect(await addFinalizer(client, old)).toBeUndefined();
    expect(await cluster.request('GET', `${BINDINGS_PATH}/twice`)).toMatchObject({
      metadata: { resourceVersion: fresh.metadata.resourceVersion },
    });
  });

  test("others' finalizers are kept, also one added meanwhile", async () => {
    const added = await addFinalizer(
      client,
      await createBinding(cluster, 'shared', {}, { finalizers: ['example.com/a'] }),
    );
    expect(added?.metadata.finalizers).toEqual(['example.com/a', FINALIZER]);
    const finalizers = ['example.com/a', FINALIZER, 'example.com/b'];
    const newer = await cluster.request('PATCH', `${BINDINGS_PATH}/shared`, { metadata: { finalizers } });
    expect(await removeFinalizer(client, added!)).toBeUndefined();
    expect((await removeFinalizer(client, newer))?.metadata.finalizers).toEqual(['example.com/a', 'example.com/b']);
  });
});

test("a gate opens beside the kubelet's conditions, and never on another pod of that name", async () => {
  const path = '/api/v1/namespaces/default/pods/web';
  const { metadata } = await createPod(cluster, 'web', ['poolbinder.dev/web']);
  const pod = { ...metadata, node: 'a', containersReady: true, gates: { web: false } };
  const conditions = async () =>
    ((await cluster.request('GET', path)).status.conditions ?? []).map((c: any) => `${c.type}=${c.status}`).sort();
  await cluster.request('PATCH', `${path}/status`, {
    status: { conditions: [{ type: 'ContainersReady', status: 'True' }] },
  });
  await openGate(client, pod, 'web', 'NodeInPool');
  expect(await conditions()).toEqual(['ContainersReady=True', 'poolbinder.dev/web=True']);

  await cluster.request('DELETE', path, { gracePeriodSeconds: 0 });
  await expect(openGate(client, pod, 'web', 'NodeInPool')).resolves.toBeUndefined();
  await createPod(cluster, 'web', ['poolbinder.dev/web']);
  await expect(openGate(client, pod, 'web', 'NodeInPool')).resolves.toBeUndefined();
  expect(await conditions()).toEqual([]);
});

describe('events', () => {
  const EVENTS = '/api/v1/namespaces/default/events';
  const warning = { type: 'Warning', reason: 'RemovalHeld', message: 'Two nodes are held.' } as const;
  const counts = async (name: string) =>
    (await cluster.request('GET', `${EVENTS}?fieldSelector=involvedObject.name=${name}`)).items.map(
      (e: any) => e.count,
    );

  test('show in kubectl describe, and a repeat counts only after ten minutes', async () => {
    let now = Date.now();
    const events = new Events({ client, log: recordedLog().log, identity: 'one', now: () => now });
    const binding = await createBinding(cluster, 'noisy');
    const recordAfter = async (minutes: number) => {
      now += minutes * 60_000;
      events.emit(binding, warning);
      await events.flush();
      return counts('noisy');
    };
    expect([await recordAfter(0), await recordAfter(9), await recordAfter(1)]).toEqual([[1], [1], [2]]);
    expect((await cluster.kubectl(['describe', 'bpb', 'noisy'])).stdout).toMatch(
      /Warning +RemovalHeld .*Two nodes are held/,
    );
    await cluster.request('DELETE', EVENTS);
    expect(await recordAfter(10)).toEqual([3]);
  });

  test('a flood is cut short', async () => {
    const now = Date.now();
    const events = new Events({ client, log: recordedLog().log, identity: 'one', now: () => now });
    const binding = await createBinding(cluster, 'flood');
    for (let n = 0; n < 5000; n++) events.emit(binding, { ...warning, message: `Node ${n}` });
    await events.flush();
    expect(await counts('flood')).toHaveLength(200);
  });

  test('an HTTP error is logged, not thrown', async () => {
    const { log, messages } = recordedLog();
    const events = new Events({
      client: clientOf(await cluster.kubeconfigFor('default', 'nobody')),
      log,
      identity: 'one',
    });
    events.emit(await createBinding(cluster, 'refused'), warning);
    await events.flush();
    expect(messages).toEqual(['Cannot record an event']);
  });
});

import { expect } from 'vitest';
import { BINDINGS_PATH } from '../../src/api/binding.ts';
import { byIP, sandboxTest } from './fixture.ts';

const test = sandboxTest({ operator: false });

test('a status that breaks the rules is a problem', async ({ sandbox, scene }) => {
  const web = await scene.bind('web', { backendPools: [byIP(scene.pool())] });
  const condition = { status: 'True', reason: 'Converged', message: '', lastTransitionTime: '2026-01-01T00:00:00Z' };
  const conditions = ['Ready', 'Stalled'].map((type) => ({ ...condition, type, observedGeneration: 1 }));
  const setStatus = (status: object) => sandbox.cluster.request('PATCH', `${BINDINGS_PATH}/${web}/status`, { status });
  await setStatus({ observedGeneration: 1, conditions });
  await setStatus({ conditions: conditions.slice(0, 1) });
  await sandbox.untilEqual('the history', () => sandbox.history(web).length, 3);
  expect(sandbox.takeProblems()).toEqual([expect.stringContaining('Ready is true beside Reconciling or Stalled')]);
});

test('a crash and a secret in a log are problems', async ({ sandbox }) => {
  const leak = '--import=data:text/javascript,console.log(process.env.AZURE_CLIENT_SECRET);process.exit(3)';
  const worker = await sandbox.startWorker({ nodeArgs: [leak], wait: false });
  await worker.child.exited;
  expect(sandbox.takeProblems()).toEqual([
    expect.stringContaining('printed a secret'),
    expect.stringContaining('crashed with 3'),
  ]);
});

test('a failed wait shows what Azure holds', async ({ sandbox, scene }) => {
  const pool = scene.pool({ addresses: ['10.9.9.9'] });
  await expect(sandbox.untilMembers(pool, [], { timeoutMs: 0 })).rejects.toThrow(
    /Azure:\npool t\d+-edge\/web: 10.9.9.9/,
  );
});

test('the API server takes its Nodes, Services and pods', async ({ sandbox, scene }) => {
  const node = (await scene.nodePool('edge', { images: 2, ipv6: true })).machines[0]!;
  await sandbox.label(node, { tier: 'web' });
  await sandbox.taint(node, 'example.com/busy');
  await sandbox.cordon(node);
  await sandbox.setReady(node, false);
  await sandbox.heartbeat(node);
  expect(await sandbox.node(node)).toMatchObject({
    metadata: { labels: { tier: 'web' } },
    spec: { unschedulable: true, taints: [{ key: 'example.com/busy' }] },
    status: { conditions: expect.arrayContaining([expect.objectContaining({ type: 'Ready', status: 'False' })]) },
  });

  const service = await sandbox.addService(scene.name('web'), [node]);
  await sandbox.setEndpoints(service, [{ node, terminating: true }]);
  await sandbox.addPod(service, { name: 'web', node, gates: ['web'] });
  expect(await sandbox.gateIsOpen(service, 'web', 'web')).toBe(false);
  await sandbox.deletePod(service, 'web');
  await sandbox.deleteService(service);
});

import { expect } from 'vitest';
import type { Explanation } from '../../src/cli/explain/document.ts';
import { byIP, byNIC, EXCLUDE, sandboxTest } from '../sandbox/fixture.ts';

const test = sandboxTest();

test('it follows a node from its labels to the model, the instance and the pool', async ({ sandbox, azure, scene }) => {
  const balancer = scene.loadBalancer({ pools: { apps: {}, web: {}, trial: {} } });
  const batch = await scene.nodePool('batch', { capacity: 2 });
  const [member, excluded] = batch.machines.map(({ name }) => name) as [string, string];
  await sandbox.label(excluded, { [EXCLUDE]: 'true' }, 'maintenance-script');
  await sandbox.label(excluded, { 'example.com/tier': 'batch' }, 'terraform');
  const apps = await scene.bind('apps', { backendPools: [byNIC(balancer.pool('apps'))] });
  const tier = await scene.bind('tier', { nodeLabels: { owned: { 'example.com/tier': 'edge' } } });
  await scene.bind('web', {
    nodeSelector: { matchLabels: { agentpool: 'web' }, matchExpressions: [{ key: 'zone', operator: 'Exists' }] },
    backendPools: [byIP(balancer.pool('web'))],
  });
  await scene.bind('trial', { backendPools: [byIP(balancer.pool('trial'))], dryRun: true });
  await Promise.all([sandbox.untilReady(apps), sandbox.untilReason(tier, 'LabelConflict')]);
  await sandbox.eventually(async () => expect((await sandbox.labelsOf(member))['example.com/tier']).toBe('edge'));
  const writes = scene.writes.length;

  const [text, json, unknown] = await Promise.all([
    sandbox.poolbinder(['explain', excluded]),
    sandbox.poolbinder(['explain', `node/${member}`, '-o', 'json']),
    sandbox.poolbinder(['explain', member.replace('batch', 'bacth')]),
  ]);
  expect(text.code).toBe(0);
  for (const said of [
    `${EXCLUDE}=true, written by maintenance-script`,
    `Decision  not wanted. Excluded: It has the label ${EXCLUDE}.`,
    `Model     ${batch.set.name} (Manual upgrades) holds the pool`,
    `Instance  ${batch.set.name}/1 is not in the pool`,
    'LabelConflict: Label example.com/tier is held with another value by terraform',
    `does not match: it needs agentpool=web, and the node has agentpool=${batch.labels.agentpool}`,
    'does not match: it needs zone, and the node has no label zone',
    'a dry run: this is what it would do',
    'Selected by 3 of 4 bindings, and in 0 of 3 pools.',
  ]) {
    expect(text.stdout).toContain(said);
  }

  const { labels, bindings }: Explanation = JSON.parse(json.stdout);
  expect(labels).toContainEqual({
    key: 'example.com/tier',
    value: 'edge',
    writers: [`poolbinder/${tier}`],
    heldBy: [tier],
  });
  expect(bindings).toMatchObject([
    { name: apps, pools: [{ decision: { desire: 'wanted' }, presence: 'in', owners: [apps], changes: [] }] },
    { name: tier, pools: [], labels: [] },
    { preview: true, pools: [{ presence: 'out', changes: [{ action: 'add', node: member }] }] },
    { selected: false, pools: [{ decision: { reason: 'NotSelected' }, presence: 'out' }] },
  ]);
  expect(unknown).toMatchObject({ code: 1, stdout: '', stderr: expect.stringContaining(`Did you mean ${member}?`) });
  expect(scene.writes).toHaveLength(writes);

  azure.inject({ match: { path: balancer.name }, fault: 'forbidden' });
  const blind = await sandbox.poolbinder(['explain', member]);
  expect(blind.code).toBe(1);
  expect(blind.stdout).toContain('could not be looked up');
  expect(blind.stdout).not.toContain('not in');
});

import { pino } from 'pino';
import { register } from 'prom-client';
import { expect, test } from 'vitest';
import { historyOf } from '../../src/cli/explain/history.ts';
import { BindingWrites } from '../../src/controller/binding-writes.ts';
import { RecentChanges } from '../../src/controller/recent-changes.ts';
import { Recorder } from '../../src/controller/recorder.ts';
import { claimsOf } from '../../src/plan/bindings/claims.ts';
import type { Events } from '../../src/kube/events.ts';
import { EXCLUDE, OUT_OF_SERVICE, SCALE_DOWN } from '../plan/simulation/cluster.ts';
import { bound, sized, takeOutByHand } from '../plan/simulation/scenes.ts';
import type { Simulation } from '../plan/simulation/simulation.ts';

const DAY = 24 * 3600;

/** Such as `Removed blue1 Excluded by kubectl-label`. */
function told(sim: Simulation): string[] {
  return (sim.status().recentChanges ?? []).map(({ change, members, cause, fieldManager }) =>
    [change, members.map(({ name }) => name).join(), cause, ...(fieldManager ? ['by', fieldManager] : [])].join(' '),
  );
}

const removals = (sim: Simulation) => told(sim).filter((line) => line.startsWith('Removed'));

function label({ cluster }: Simulation, node: string, key: string, value: string, manager: string): void {
  cluster.label(node, key, value);
  cluster.patch(node, { labelWriters: [{ manager, keys: [key] }] });
}

test.for(['IP', 'NIC'] as const)('four nodes leave an %s pool for four causes, and a day later', async (kind) => {
  const sim = await sized(kind, 5, { onCordon: true });
  const { cluster } = sim;
  label(sim, 'blue1', 'group', 'spare', 'terraform');
  await sim.run(61);
  label(sim, 'blue2', EXCLUDE, 'true', 'kubectl-label');
  await sim.run(61);
  cluster.patch('blue3', { cordoned: true, cordonWriter: 'kured' });
  await sim.run(61);
  sim.terminate('blue4');
  await sim.run(900);
  expect(sim.members()).toEqual(['blue5']);

  sim.restart();
  await sim.run(61);
  const mark = sim.journal.length;
  await sim.run(DAY);
  expect(sim.journal.slice(mark).filter((entry) => entry.kind !== 'order')).toEqual([]);
  expect(removals(sim)).toEqual([
    'Removed blue1 NotSelected by terraform',
    'Removed blue2 Excluded by kubectl-label',
    'Removed blue3 Cordoned by kured',
    'Removed blue4 NodeDeleted',
  ]);
  for (const word of ['blue4', '10.0.0.4']) {
    expect(historyOf([word], cluster.bindings).recentChanges).toMatchObject([
      { change: 'Added', count: 5 },
      { change: 'Removed', binding: 'web', name: 'blue4', address: '10.0.0.4', cause: 'NodeDeleted' },
    ]);
  }
});

test('the log and the metric tell what status does, and the metric goes with its leader', async () => {
  const sim = await bound('IP', { drainSeconds: 10 });
  const lines: object[] = [];
  const recent = new RecentChanges(pino({}, { write: (line) => lines.push(JSON.parse(line)) }));
  const recorder = new Recorder({ emit: () => {} } as unknown as Events);
  // Test files share one registry of metrics.
  recorder.close();
  sim.onPass = (pass) => (recent.note([], pass.changes, sim.now), recorder.note(pass));
  sim.cluster.patch('blue1', { taints: [SCALE_DOWN], taintWriters: { [SCALE_DOWN]: 'cluster-autoscaler' } });
  await sim.run(30);

  const changes = ['Draining', 'Removed'];
  expect(told(sim).slice(1)).toEqual(changes.map((change) => `${change} blue1 Terminating by cluster-autoscaler`));
  const facts = { member: 'blue1', address: '10.0.0.1', cause: 'Terminating', fieldManager: 'cluster-autoscaler' };
  expect(lines).toMatchObject(changes.map((change) => ({ ...facts, change, bindings: ['web'] })));
  const series = async () => (await register.getSingleMetric('poolbinder_member_changes_total')!.get()).values;
  expect(await series()).toEqual(
    changes.map((change) => ({ value: 1, labels: { binding: 'web', change, cause: 'Terminating' } })),
  );
  recorder.close();
  expect(await series()).toEqual([]);
});

test("an edit of the selector is not put down to the writer of a Node's label", async () => {
  const sim = await bound('IP', { groups: ['blue', 'green'] });
  label(sim, 'green1', 'group', 'green', 'kubelet');
  await sim.run(1);
  sim.cluster.apply('web', { groups: ['blue'] });
  await sim.run(61);
  expect(removals(sim)).toEqual(['Removed green1,green2 NotSelected']);
});

test.for(['NIC', 'Outbound'] as const)('members that come and go with their %s machines are told', async (kind) => {
  const sim = await bound(kind);
  await sim.run(120);
  sim.addNode('blue4', 'blue', { set: 'blue' });
  await sim.run(120);
  sim.terminate('blue1');
  await sim.run(120);
  const cause = kind === 'NIC' ? 'NodeDeleted' : 'MachineNotFound';
  expect(told(sim).slice(1)).toEqual(['Added blue4 Selected', `Removed blue1 ${cause}`]);
  expect(sim.status().recentChanges!.at(-1)!.members).toEqual([{ name: 'blue1', address: '10.0.0.1' }]);
});

test("drift is told, and a member's changes keep their order", async () => {
  const sim = await bound('IP');
  takeOutByHand(sim, 'blue2');
  sim.cluster.requestReconcile('web', 'now');
  await sim.run(5);
  expect(told(sim)).toEqual(['Added blue1,blue2,blue3 Selected', 'Removed blue2 Drift', 'Added blue2 Selected']);
});

test('5,000 joins, in waves or one by one, leave the removal in a small status', async () => {
  const sim = await bound('IP');
  sim.cluster.patch('blue1', { taints: [OUT_OF_SERVICE] });
  await sim.run(1);
  const owners = claimsOf(sim.cluster.binding('web')!, 'active', []);
  for (const [gapMs, counts] of [
    [10_000, [3, 1, 5000]],
    [61_000, [1, 1, 1, 1, 1, 1]],
    [0, [3, 1, 5000]],
  ] as const) {
    const recent = new RecentChanges(pino({ level: 'silent' }));
    const join = { pool: 'edge/web', change: 'Added', cause: 'Selected', message: '', kind: 'address' } as const;
    for (let n = 0; n < 5000; n++) {
      const member = { name: `aks-general-12345678-vmss${n}`, address: `10.1.${n >> 8}.${n & 255}`, owners };
      recent.note(sim.cluster.bindings, [{ ...join, ...member }], sim.now + n * gapMs);
    }
    const list = recent.of(sim.cluster.binding('web')!)!;
    expect(list.map(({ count }) => count)).toEqual(counts);
    expect(list).toContainEqual(expect.objectContaining({ cause: 'OutOfService' }));
    expect(JSON.stringify(list).length).toBeLessThan(2048);
  }
});

test('the last 20 are kept', async () => {
  const sim = await sized('IP', 23);
  for (let n = 1; n <= 21; n++) {
    sim.cluster.label(`blue${n}`, EXCLUDE, 'true');
    await sim.run(62);
  }
  expect(told(sim)).toEqual(Array.from({ length: 20 }, (_, n) => `Removed blue${n + 2} Excluded`));
});

test('a change that a new leader sees again is told once', async () => {
  const sim = await bound('IP', { drainSeconds: 10 });
  sim.cluster.label('blue1', EXCLUDE, 'true');
  await sim.run(2);
  sim.ledgersWritable = false;
  await sim.run(15);
  expect(removals(sim)).toHaveLength(1);
  sim.restart();
  sim.ledgersWritable = true;
  await sim.run(61);
  expect(sim.status().recentChanges!.map(({ count }) => count)).toEqual([3, 1, 1]);
});

test('a status that is written with no plan keeps the list, also for a new generation', async () => {
  const sim = await bound('IP');
  const { recentChanges } = sim.status();
  sim.cluster.apply('web', { minMembers: 2 });
  const moment = { now: sim.now, settings: { allowedPools: [], cloudProviderLoadBalancers: [], resyncMs: 60_000 } };
  const why = { reason: 'SpecPruned', message: '' } as const;
  const writes = new BindingWrites(() => {}).withoutPlan(sim.cluster.bindings, why, sim.now, moment);
  expect(recentChanges).toHaveLength(1);
  expect(writes).toMatchObject([{ status: { observedGeneration: 2, recentChanges } }]);
});

test('a dry run records nothing, even beside a binding that acts on its pool', async () => {
  const sim = await bound('IP');
  sim.cluster.apply('trial', { groups: ['blue', 'green'], dryRun: true });
  await sim.run(61);
  sim.cluster.label('blue1', EXCLUDE, 'true');
  await sim.run(61);
  expect([removals(sim), sim.status('trial').recentChanges]).toEqual([['Removed blue1 Excluded'], undefined]);
});

// The real reconciler on a virtual clock, while Kubernetes, Redis or the wall clock misbehave.
import { describe, expect, test } from 'vitest';
import { EXCLUSION_LABEL } from '../../src/api/terms.ts';
import { ObservationCache } from '../../src/controller/observation-cache.ts';
import { recordedLog } from '../kube/access.ts';
import { WEB } from '../plan/simulation/azure.ts';
import { BLUE, bound, ordered, takeOutByHand } from '../plan/simulation/scenes.ts';
import type { Simulation } from '../plan/simulation/simulation.ts';

const HOUR = 3_600_000;
const DRAINING = ['blue1 (down)', 'blue2', 'blue3'];

function hang(sim: Simulation): () => Promise<void> {
  const hung = (sim.hungWrites = [] as (() => void)[]);
  return async () => {
    sim.hungWrites = undefined;
    for (const resume of hung) resume();
    await new Promise(setImmediate);
  };
}

describe.for(['denied', 'hanging'])('with ledger writes %s', (how) => {
  const fail = (sim: Simulation) => (how === 'denied' ? (sim.ledgersWritable = false) : hang(sim));

  test('an excluded node is drained at once and then removed, while an addition waits', async () => {
    const sim = await bound('IP', { drainSeconds: 30 });
    fail(sim);
    sim.addNode('late', 'blue');
    await sim.run(1);
    sim.cluster.label('blue1', EXCLUSION_LABEL, 'true');
    await sim.run(1);
    expect(sim.members()).toEqual(DRAINING);
    await sim.run(90);
    expect([sim.members(), sim.state()]).toEqual([['blue2', 'blue3'], 'Reconciling KubernetesWriteFailed']);
  });

  test('the next leader takes back a drain that was never recorded', async () => {
    const sim = await bound('IP', { drainSeconds: 30 });
    fail(sim);
    sim.cluster.label('blue1', EXCLUSION_LABEL, 'true');
    await sim.run(1);
    [sim.ledgersWritable, sim.hungWrites] = [true, undefined];
    sim.restart();
    await sim.run(1);
    sim.cluster.label('blue1', EXCLUSION_LABEL, 'false');
    await sim.run(2);
    expect(sim.members()).toEqual(BLUE);
  });

  test('a finalizer stays', async () => {
    const sim = await bound('IP', { deletionPolicy: 'Retain' });
    fail(sim);
    sim.cluster.delete('web');
    await sim.run(60);
    expect(sim.cluster.bindings).toHaveLength(1);
  });
});

test('a recorded order stands while a later ledger is being written, one at a time', async () => {
  const sim = await bound('IP');
  sim.fleet.slow = () => true;
  sim.addNode('first', 'blue');
  await sim.run(1);
  const resume = hang(sim);
  for (const name of ['second', 'third']) {
    sim.addNode(name, 'blue');
    await sim.run(1);
  }
  expect([ordered(sim), sim.hungWrites!.length]).toEqual([['add first'], 1]);
  await resume();
  await sim.run(1);
  expect(ordered(sim)).toEqual(['add first', 'add second', 'add third']);
});

describe('the wall clock', () => {
  async function draining(): Promise<Simulation> {
    const sim = await bound('IP', { drainSeconds: 30 });
    sim.cluster.label('blue1', 'group', 'none');
    await sim.run(1);
    return sim;
  }

  test('stops no resync by stepping back', async () => {
    const sim = await bound('IP');
    sim.wallOffset = -HOUR;
    takeOutByHand(sim, 'blue1');
    await sim.run(75);
    expect(sim.members()).toEqual(BLUE);
  });

  test('cuts no drain short by stepping forward, and is what the ledger stores', async () => {
    const sim = await draining();
    sim.wallOffset = HOUR;
    sim.addNode('late', 'blue');
    await sim.run(20);
    expect(sim.members()).toEqual([...DRAINING, 'late']);
    expect((sim.now + HOUR - sim.ledgers.get(WEB)!.entries[sim.memberOf('late')]!.joinedAt!) / 1000).toBeCloseTo(20, 0);
    await sim.run(12);
    expect(sim.members()).toEqual(['blue2', 'blue3', 'late']);
  });

  test('of a new leader, an hour behind, holds a drain for no longer than a drain', async () => {
    const sim = await draining();
    sim.wallOffset = -HOUR;
    sim.restart();
    await sim.run(32);
    expect(sim.members()).toEqual(['blue2', 'blue3']);
  });
});

test('an Outbound binding is not Ready until each load balancer that may also give egress has been read', async () => {
  const sim = await bound('Outbound');
  sim.fleet.readFailure = (target) => (target.endsWith('/kubernetes') ? 'throttled' : undefined);
  sim.restart();
  sim.cluster.apply('web', { windowSeconds: 301 });
  await sim.run(30);
  expect([sim.members(), sim.status().conditions?.[0]?.status]).toEqual([BLUE, 'False']);
  expect(sim.status().nodes).toMatchObject(BLUE.map((name) => ({ name, reason: 'NotVerified' })));
  sim.heal();
  await sim.run(61);
  expect(sim.state()).toBe('Ready Converged');
});

test('an observation stamped after the last pass is refused, and shuts out no real one', async () => {
  const { log, messages } = recordedLog();
  const cache = new ObservationCache(
    1,
    { allowedPools: [], cloudProviderLoadBalancers: [], resyncMs: 1000 },
    log,
    () => {},
  );
  const cluster = { id: '', bindings: [], nodes: [], services: new Map(), uninstalling: false };
  const pass = () => cache.beginPass({ cluster, ledgers: new Map(), unreadableLedgers: new Map(), now: 0 });
  const { stamp } = pass();
  for (const sequence of [1e9, 2, 1])
    cache.observe({ target: 'a', stamp: { epoch: 1, sequence }, state: { kind: 'missing' }, writeFailures: [] }, 0);
  expect([pass().observed.get('a')?.read?.stamp, messages.length]).toEqual([stamp, 1]);
});

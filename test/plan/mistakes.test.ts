// Ordinary mistakes, under default settings. None of them may empty a pool.
import { describe, expect, test } from 'vitest';
import { API, ASSISTED, FAR, isSet, setID, SPARE, vmID, WEB } from './simulation/azure.ts';
import { EXCLUDE, OWNED } from './simulation/cluster.ts';
import { BLUE, bound, distortReads, GREEN, sized, unbound, writesDuring } from './simulation/scenes.ts';
import type { Simulation } from './simulation/simulation.ts';

const INBOUND = ['IP', 'NIC'] as const;
const HELD = 'Stalled RemovalHeld';
const everything = ({ azure }: Simulation, pool = WEB): string[] => [...azure.pools.get(pool)!.keys()].sort();

describe.for(INBOUND)('in a %s pool', (kind) => {
  test('a selector that one Node of 50 matches is held, with the numbers and the command', async () => {
    const sim = await sized(kind, 50);
    sim.addNode('odd', 'track');
    sim.cluster.apply('web', { groups: ['track'] });
    await sim.run(3600);
    expect([sim.members().length, sim.state()]).toEqual([51, HELD]);
    expect(sim.message()).toMatch(/leave 1 of 50 members.* no fewer than 25\..* poolbinder approve web$/);
    sim.cluster.revert('web');
    await sim.run(5);
    expect([sim.members().length, sim.state()]).toEqual([50, 'Ready Converged']);
  });

  test('a selector of Nodes that fail the probe is held, until they pass', async () => {
    const sim = await bound(kind);
    for (const machine of sim.azure.instancesOf(setID('green'))) sim.azure.broken.add(machine);
    sim.cluster.apply('web', { groups: ['green'] });
    await sim.run(900);
    expect([sim.members(), sim.state()]).toEqual([[...BLUE, ...GREEN], HELD]);
    expect(sim.message()).toContain(
      "passes Azure's probe on the rule web, and no member that would stay does (2 would)",
    );
    sim.azure.broken.clear();
    await sim.run(61);
    expect([sim.members(), sim.state()]).toEqual([GREEN, 'Ready Converged']);
  });

  test('the id of a pool that no rule uses is held, until a rule does', async () => {
    const sim = await bound(kind, { minMembers: 3, maxPerWindow: 1 });
    sim.cluster.apply('web', { pools: [SPARE] });
    await sim.run(900);
    expect([sim.members(), sim.members(SPARE), sim.state()]).toEqual([BLUE, BLUE, HELD]);
    expect(sim.message()).toContain('none uses edge/web2');
    sim.azure.ruleless.clear();
    await sim.run(61);
    expect(sim.members()).toEqual(['blue2', 'blue3']);
    await sim.run(660);
    expect([everything(sim), sim.state()]).toEqual([[], 'Ready Converged']);
  });

  test('deleting every Node is held, and so is their return without labels', async () => {
    const sim = await bound(kind);
    const [before, nodes] = [everything(sim), BLUE.map((name) => sim.cluster.node(name))];
    for (const name of BLUE) sim.cluster.unregister(name);
    await sim.run(3600);
    expect([everything(sim), sim.state()]).toEqual([before, HELD]);
    for (const { name, machine } of nodes) sim.register(name, machine!.id, undefined);
    await sim.run(3600);
    expect([everything(sim), sim.state()]).toEqual([before, HELD]);
  });

  test('the exclusion label on every Node is held, with the model', async () => {
    const sim = await bound(kind);
    const before = everything(sim);
    for (const name of BLUE) sim.cluster.label(name, EXCLUDE, 'true');
    await sim.run(3600);
    expect([everything(sim), sim.state()]).toEqual([before, HELD]);
    expect(sim.message()).toContain('exclusionLabel: Respect');
  });

  test('the exclusion label on one Node after another leaves the last', async () => {
    const sim = await bound(kind);
    for (const name of BLUE) {
      sim.cluster.label(name, EXCLUDE, 'true');
      await sim.run(1);
    }
    expect([sim.members(), sim.state()]).toEqual([['blue3'], HELD]);
  });
});

test('a NIC is not moved to a load balancer on which no rule uses the pool', async () => {
  const sim = await bound('NIC');
  sim.azure.ruleless.add(FAR);
  sim.cluster.apply('web', { pools: [FAR] });
  expect([await writesDuring(sim, 900), sim.fleet.orders.size, sim.state()]).toEqual([[], 0, HELD]);
});

test('a new pool id with a mistyped selector is held too', async () => {
  const sim = await sized('IP', 50);
  sim.addNode('odd', 'track');
  sim.cluster.apply('web', { groups: ['track'], pools: [API] });
  await sim.run(900);
  expect([sim.members().length, sim.state()]).toEqual([50, HELD]);
});

test('lone VMs keep their egress when their Nodes are deleted, even if their pool is dropped', async () => {
  const sim = await unbound('Outbound');
  const lone = ['lone1', 'lone2', 'lone3'];
  for (const name of lone) sim.addNode(name, 'blue');
  sim.cluster.apply('web');
  await sim.run(5);
  for (const name of lone) sim.cluster.unregister(name);
  expect([await writesDuring(sim, 3600), sim.state()]).toEqual([[], 'Ready Converged']);
  sim.cluster.apply('web', { pools: [API] });
  await sim.run(900);
  expect([sim.members(), sim.state()]).toEqual([lone.map(vmID), HELD]);
});

test('instances keep their egress when their Nodes are deleted before the ledger has their model', async () => {
  const sim = await bound('Outbound', { groups: ['blue', 'green'] });
  const before = [...sim.azure.pools.get(WEB)!.keys()];
  sim.restart({ losingLedgers: true });
  while (!sim.ledgers.has(WEB)) await sim.step();
  expect(Object.keys(sim.ledgers.get(WEB)!.entries)).not.toContain(setID('green'));
  for (const name of ['green1', 'green2']) sim.cluster.unregister(name);
  await sim.run(3600);
  expect([...sim.azure.pools.get(WEB)!.keys()]).toEqual(before);
});

test('a selected set whose Nodes were deleted keeps its egress when scaleSets is dropped, unless it is empty', async () => {
  for (const isEmpty of [false, true]) {
    const sim = await bound('Outbound', { groups: ['blue', 'green'], tagged: 'green' });
    for (const name of GREEN) sim.cluster.unregister(name);
    for (const instance of isEmpty ? sim.azure.instancesOf(setID('green')) : []) sim.azure.destroy(instance);
    await sim.run(130);
    sim.cluster.apply('web', { tagged: undefined });
    await sim.run(900);
    expect([sim.azure.carries(WEB, setID('green')), sim.members().length]).toEqual(isEmpty ? [false, 3] : [true, 5]);
  }
});

test.for(['a member', 'an excluded Node'])("%s that shows a foreign member's address does not take it", async (who) => {
  const sim = await bound('IP');
  const own = sim.memberOf('blue1');
  sim.azure.drift(WEB, '10.9.0.1', { name: 'theirs' });
  if (who !== 'a member') sim.cluster.label('blue1', EXCLUDE, 'true');
  await sim.run(61);
  // A new leader has never seen the old address, and goes by the ledger.
  if (who === 'a member') sim.cluster.patch('blue1', { addresses: { IPv4: '10.9.0.1' } });
  else sim.cluster.readdress('blue1', '10.9.0.1');
  const writes = await writesDuring(sim, 100);
  expect(sim.status().nodes).toMatchObject([{ name: 'blue1', reason: 'ForeignAddress' }]);
  sim.cluster.readdress('blue1', own);
  expect([writes, await writesDuring(sim, 100)]).toEqual([[], []]);
});

test.for(['excluded', 'not selected'])(
  'a lingering Node does not pin the address of a new one that is %s',
  async (how) => {
    const sim = await bound('IP');
    const { machine, addresses } = sim.cluster.node('blue1');
    sim.azure.destroy(machine!.id);
    sim.cluster.patch('blue1', { readySince: undefined });
    await sim.run(5);
    sim.azure.machines.add(vmID('heir'));
    sim.azure.addresses.set(addresses.IPv4!, vmID('heir'));
    sim.register('heir', vmID('heir'), how === 'excluded' ? 'blue' : 'other');
    await sim.run(5);
    if (how === 'excluded') sim.cluster.label('heir', EXCLUDE, 'true');
    await sim.run(5);
    expect([sim.members(), sim.state()]).toEqual([['blue2', 'blue3'], 'Ready Converged']);
  },
);

describe("an edit of a label-only binding's selector", () => {
  const labelled = ({ cluster }: Simulation): string[] =>
    cluster.nodes.filter(({ labels }) => labels[OWNED]).map(({ name }) => name);

  test.for([
    ['nothing', ['Blue'], BLUE],
    ['other Nodes', ['green'], [...BLUE, ...GREEN]],
  ] as const)('is held if it selects %s, until it is approved', async ([, groups, meanwhile]) => {
    const sim = await bound('IP', { pools: [], owning: true });
    sim.cluster.apply('web', { groups });
    await sim.run(5);
    sim.restart();
    await sim.run(3600);
    expect([labelled(sim), sim.state()]).toEqual([meanwhile, HELD]);
    expect(sim.message()).toMatch(/from 3 of the 3 nodes .* poolbinder approve web$/);
    const value = sim.cluster.approve('web');
    await sim.run(5);
    expect([labelled(sim), sim.state(), sim.status().handledApprovals]).toEqual([
      meanwhile.slice(3),
      'Ready Converged',
      [value],
    ]);
  });

  test('meets the shrink limit', async () => {
    const sim = await bound('IP', { pools: [], owning: true, groups: ['blue', 'green', 'lone'] });
    sim.addNode('lone', 'lone');
    await sim.run(5);
    sim.cluster.apply('web', { groups: ['green'] });
    await sim.run(5);
    expect([labelled(sim).length, sim.state()]).toEqual([6, HELD]);
    sim.cluster.apply('web', { groups: ['blue'] });
    await sim.run(5);
    expect([labelled(sim), sim.state()]).toEqual([BLUE, 'Ready Converged']);
  });

  test('is not taken as made by a dry run or a suspension', async () => {
    const sim = await bound('IP', { pools: [], owning: true });
    for (const terms of [
      { groups: ['Blue'], minMembers: 0, suspend: true },
      { minMembers: 1, suspend: false },
    ]) {
      sim.cluster.apply('web', terms);
      await sim.run(5);
    }
    expect([labelled(sim), sim.state()]).toEqual([BLUE, HELD]);
  });

  test('is not what relabelling the Nodes is', async () => {
    const sim = await bound('IP', { pools: [], owning: true });
    for (const name of BLUE) sim.cluster.label(name, 'group', 'none');
    await sim.run(5);
    expect([labelled(sim), sim.state()]).toEqual([[], 'Ready Converged']);
  });
});

describe('under Assist', () => {
  async function assisting(): Promise<Simulation> {
    const sim = await unbound('NIC');
    const members = [...BLUE, ...GREEN].map((name) => sim.memberOf(name));
    for (const member of [...members, setID('blue'), setID('green')]) sim.azure.drift(ASSISTED, member, { name: '' });
    sim.cluster.apply('web', { pools: [ASSISTED], assist: true, bystander: true });
    await sim.run(5);
    return sim;
  }

  test('an exit that cannot be recorded is not written, so nothing is lost with the leader', async () => {
    const sim = await assisting();
    const before = everything(sim, ASSISTED);
    sim.ledgersWritable = false;
    for (const name of BLUE) sim.cluster.label(name, EXCLUDE, 'true');
    await sim.run(30);
    sim.restart();
    sim.ledgersWritable = true;
    for (const name of BLUE) sim.cluster.label(name, EXCLUDE, undefined);
    await sim.run(120);
    expect(everything(sim, ASSISTED)).toEqual(before);
  });

  test('a node pool leaves while any other Ready Node is in the pool, and the last one is held', async () => {
    const sim = await assisting();
    for (const names of [BLUE, GREEN]) {
      for (const name of names) sim.cluster.label(name, EXCLUDE, 'true');
      await sim.run(5);
      expect(sim.members(ASSISTED)).toEqual(GREEN);
    }
    expect([everything(sim, ASSISTED).filter(isSet), sim.state()]).toEqual([[setID('green')], HELD]);
  });
});

test.for(INBOUND)('a refused %s binding does not call its own members foreign', async (kind) => {
  const sim = await bound(kind);
  sim.azure.drift(WEB, kind === 'IP' ? '10.9.0.1' : vmID('theirs'), { name: '' });
  const outboundRule = { allocatedPorts: 0 };
  distortReads(sim, (state) =>
    state.kind === 'loadBalancer' ? { ...state, pools: state.pools.map((pool) => ({ ...pool, outboundRule })) } : state,
  );
  await sim.run(61);
  expect([sim.state(), sim.status().pools![0]!.foreign]).toEqual(['Stalled PoolHasOutboundRule', 1]);
});

// A deleted binding leaves the members that it did not add, or was told to retain, in working order.
import { describe, expect, test } from 'vitest';
import { isSet, type Kind, setID, WEB } from './simulation/azure.ts';
import { BLUE, bound, unbound, writesDuring } from './simulation/scenes.ts';
import type { Simulation } from './simulation/simulation.ts';

const everything = ({ azure }: Simulation, pool = WEB): string[] => [...azure.pools.get(pool)!.keys()].sort();

describe('reverting an adoption', () => {
  async function adopted(kind: Kind): Promise<Simulation> {
    const sim = await unbound(kind);
    const members = [...BLUE.map((name) => sim.memberOf(name)), ...(kind === 'IP' ? [] : [setID('blue')])];
    for (const member of members) sim.azure.drift(WEB, member, { name: 'by-hand' });
    sim.cluster.apply('web');
    expect(await writesDuring(sim, 5)).toEqual([]);
    return sim;
  }

  test.for(['IP', 'NIC', 'Outbound'] as const)('leaves a %s pool as it was, and says so', async (kind) => {
    const sim = await adopted(kind);
    const before = everything(sim);
    sim.cluster.apply('web', { groups: ['blue', 'green'] });
    await sim.run(5);
    sim.restart();
    sim.cluster.delete('web');
    await sim.run(30);
    expect([everything(sim), sim.cluster.bindings, sim.ledgers.size]).toEqual([before, [], 0]);
    expect([...sim.warnings].join()).toMatch(
      /AdoptedMembersKept: edge\/web keeps \d members that poolbinder did not add/,
    );
  });

  test('leaves an adopted scale set its egress, though it was repaired and has grown', async () => {
    const sim = await adopted('Outbound');
    for (const member of everything(sim)) sim.azure.drift(WEB, member, undefined);
    await sim.run(61);
    sim.addNode('blue4', 'blue', { set: 'blue' });
    await sim.run(61);
    sim.cluster.apply('web', { pools: [] });
    await sim.run(30);
    expect([sim.members(), everything(sim).some(isSet)]).toEqual([[...BLUE, 'blue4'], true]);
  });

  test('takes out an instance that was born with a model of ours', async () => {
    const sim = await bound('NIC');
    sim.addNode('blue4', 'blue', { set: 'blue' });
    await sim.run(61);
    sim.cluster.delete('web');
    await sim.run(30);
    expect(everything(sim)).toEqual([]);
  });

  test.for([
    ['NIC', 0],
    ['Outbound', 4],
  ] as const)('goes by the traffic where a %s ledger does not say who is adopted', async ([kind, left]) => {
    const sim = await bound(kind);
    sim.ledgers.set(WEB, JSON.parse(JSON.stringify(sim.ledgers.get(WEB)).replaceAll('"adopted":false,', '')));
    sim.oracle.pool(WEB).added.clear();
    sim.restart();
    await sim.run(5);
    sim.cluster.delete('web');
    await sim.run(30);
    expect(everything(sim)).toHaveLength(left);
  });
});

describe('a Retain binding that is deleted during a drain', () => {
  async function draining(): Promise<Simulation> {
    const sim = await bound('IP', { deletionPolicy: 'Retain', onCordon: true, drainSeconds: 300 });
    sim.cluster.patch('blue1', { cordoned: true });
    await sim.run(5);
    expect(sim.members()).toContain('blue1 (down)');
    return sim;
  }

  test('undoes the drain first', async () => {
    const sim = await draining();
    sim.cluster.delete('web');
    await sim.run(5);
    expect([sim.members(), sim.cluster.bindings, sim.ledgers.size, [...sim.warnings]]).toEqual([BLUE, [], 0, []]);
  });

  test('lets go after two minutes if Azure refuses, with a warning', async () => {
    const sim = await draining();
    sim.fleet.fate = () => 'rejected';
    sim.cluster.delete('web');
    await sim.run(119);
    expect(sim.cluster.bindings).toHaveLength(1);
    await sim.run(2);
    expect([sim.cluster.bindings, [...sim.warnings].join()]).toEqual([
      [],
      expect.stringMatching(/^DrainLeft: .*10.0.0.1/),
    ]);
  });

  test('writes nothing when the CRD is deleted', async () => {
    const sim = await draining();
    sim.cluster.set({ uninstalling: true });
    sim.cluster.delete('web');
    expect([await writesDuring(sim, 5), sim.cluster.bindings]).toEqual([[], []]);
  });
});

// Story 2: changing a node pool's egress address, and the set-ups that cannot give a dependable one.
import { describe, expect, vi } from 'vitest';
import type { Machine } from '../sandbox/azure/simulator.ts';
import { byNIC, names, sandboxTest, type Sandbox, type Scene } from '../sandbox/fixture.ts';

vi.setConfig({ maxConcurrency: 10 });
const test = sandboxTest();

const EGRESS = 'example.com/egress';
const OUTBOUND = { outboundRule: true };

function bindEgress(scene: Scene, pool: string, spec: object = {}, name = 'egress'): Promise<string> {
  return scene.bind(name, { traffic: 'Outbound', backendPools: [byNIC(pool)], ...spec });
}

function siblings(scene: Scene) {
  const balancer = scene.loadBalancer({ pools: { blue: OUTBOUND, green: OUTBOUND } });
  return { blue: balancer.pool('blue'), green: balancer.pool('green') };
}

function strangers(scene: Scene) {
  return { blue: scene.pool(OUTBOUND, { name: 'blue' }), green: scene.pool(OUTBOUND, { name: 'green' }) };
}

function alwaysHaveEgress({ azure }: Sandbox, scene: Scene, machines: readonly Machine[]): void {
  scene.always(() => expect(names(machines.filter((machine) => azure.poolsOf(machine).length === 0))).toEqual([]));
}

describe.concurrent.for([
  { between: 'two pools of a load balancer', pools: siblings },
  { between: 'two load balancers', pools: strangers },
])('a move between $between', ({ pools }) => {
  test.for(['Manual', 'Automatic'] as const)(
    'leaves no machine without egress, under %s upgrades',
    async (upgradePolicy, { sandbox, azure, scene }) => {
      const { blue, green } = pools(scene);
      const { set } = await scene.nodePool('apps', { capacity: 2, upgradePolicy });
      set.scaleOut(1);
      const machines = [...set.machines, await scene.virtualMachine('lone')];
      const binding = await bindEgress(scene, blue);
      await sandbox.untilReady(binding);
      alwaysHaveEgress(sandbox, scene, machines);
      scene.always(() => expect(set.modelPools()).not.toEqual([]));

      await sandbox.edit(binding, { backendPools: [byNIC(green)] });
      await sandbox.untilReady(binding);
      expect([azure.members(blue), azure.members(green)]).toEqual([[], names(machines)]);
      expect(set.modelPools()).toEqual([green]);
      expect(scene.writes.filter(({ status }) => status === 400)).toEqual([]);
      expect(await scene.writesDuringResyncs()).toEqual([]);
    },
  );

  test('changes a whenMember label only once it is complete', async ({ sandbox, azure, scene }) => {
    const { blue, green } = pools(scene);
    const { machines, set } = await scene.nodePool('apps', { capacity: 1 });
    const label = async () => (await sandbox.labelsOf(machines[0]!))[EGRESS];
    const binding = await bindEgress(scene, blue, { nodeLabels: { whenMember: { [EGRESS]: 'blue' } } });
    await sandbox.untilReady(binding);
    expect(await label()).toBe('blue');

    const blind = azure.inject({ match: { path: scene.prefix }, fault: 'hang' });
    const held = azure.inject({ match: { path: set.id }, fault: 'hold' });
    await sandbox.edit(binding, { backendPools: [byNIC(green)], nodeLabels: { whenMember: { [EGRESS]: 'green' } } });
    await sandbox.untilReason(binding, 'NotVerified');
    expect(await label()).not.toBe('green');
    blind.release();
    await sandbox.until(`${set.name} is being written`, () => held.hits > 0);
    await sandbox.untilEqual(set.name, label, undefined);

    held.release();
    await sandbox.untilEqual(set.name, label, 'green');
    expect(azure.poolsOf(machines[0]!)).toEqual([green]);
  });

  test('does not start towards a mistyped pool', async ({ sandbox, azure, scene }) => {
    const { blue, green } = pools(scene);
    const { machines } = await scene.nodePool();
    const binding = await bindEgress(scene, blue);
    await sandbox.untilReady(binding);
    const before = scene.writes;

    await sandbox.edit(binding, { backendPools: [byNIC(`${green}x`)] });
    await sandbox.untilReason(binding, 'PoolNotFound');
    await scene.resyncs();
    expect(scene.writes).toEqual(before);
    expect(azure.members(blue)).toEqual(names(machines));
  });

  test('can be made by relabelling a node pool from one binding to another', async ({ sandbox, azure, scene }) => {
    const { blue, green } = pools(scene);
    const by = (colour: string) => ({
      nodeSelector: { matchLabels: { colour: scene.name(colour) } },
      removal: { minMembers: 0 },
    });
    const { machines, set } = await scene.nodePool('apps', { labels: { colour: scene.name('blue') } });
    const bindings = [
      await bindEgress(scene, blue, by('blue'), 'blue'),
      await bindEgress(scene, green, by('green'), 'green'),
    ];
    for (const binding of bindings) await sandbox.untilReady(binding);
    alwaysHaveEgress(sandbox, scene, machines);

    await sandbox.label(machines, { colour: scene.name('green') });
    const look = () => [azure.members(blue), azure.members(green), set.modelPools()];
    await sandbox.untilEqual(set.name, look, [[], names(machines), [green]]);
    for (const binding of bindings) await sandbox.untilReady(binding);
  });
});

describe.concurrent('OutboundAmbiguous', () => {
  test('names the other pool, and withholds the label until the node has left it', async ({
    sandbox,
    azure,
    scene,
  }) => {
    const { blue, green } = siblings(scene);
    const { machines } = await scene.nodePool('apps', { capacity: 2 });
    const [torn, plain] = machines as [Machine, Machine];
    azure.attach(torn, blue);
    azure.markForeign(blue, torn);
    const binding = await bindEgress(scene, green, { nodeLabels: { whenMember: { [EGRESS]: 'green' } } });

    expect((await sandbox.untilReason(binding, 'OutboundAmbiguous')).message).toMatch(
      new RegExp(`${torn.name}.*/blue`),
    );
    await sandbox.untilEqual(plain.name, async () => (await sandbox.labelsOf(plain))[EGRESS], 'green');
    await sandbox.untilMembers(green, machines);
    await scene.resyncs();
    expect(await sandbox.labelsOf(torn)).not.toHaveProperty([EGRESS]);
    expect((await sandbox.binding(binding)).status?.nodes).toMatchObject([
      { name: torn.name, reason: 'OutboundAmbiguous' },
    ]);

    azure.detach(torn, blue);
    await sandbox.untilReady(binding);
    await sandbox.untilEqual(torn.name, async () => (await sandbox.labelsOf(torn))[EGRESS], 'green');
  });

  test('is reported by both of two bindings that select one node pool', async ({ sandbox, scene }) => {
    const { blue, green } = siblings(scene);
    await scene.nodePool();
    const bindings = [await bindEgress(scene, blue, {}, 'blue'), await bindEgress(scene, green, {}, 'green')];
    for (const binding of bindings)
      expect((await sandbox.untilReason(binding, 'OutboundAmbiguous')).status).toBe('False');
  });
});

describe.concurrent('an outbound rule', () => {
  test('is waited for by an Outbound binding', async ({ sandbox, azure, scene }) => {
    const balancer = scene.loadBalancer({ pools: { egress: {} } });
    const pool = balancer.pool('egress');
    const { machines } = await scene.nodePool();
    const binding = await bindEgress(scene, pool);
    expect((await sandbox.untilReason(binding, 'NoOutboundRule')).message).toContain(scene.name('edge/egress'));
    const { status } = await sandbox.binding(binding);
    expect(status?.conditions).toContainEqual(expect.objectContaining({ type: 'Reconciling', status: 'True' }));
    await scene.resyncs();
    expect(scene.writes).toEqual([]);

    azure.deletePool(pool);
    azure.addPool(balancer, 'egress', OUTBOUND);
    await sandbox.untilReady(binding);
    expect(azure.members(pool)).toEqual(names(machines));
  });

  test('keeps an Inbound binding out, even when that is deleted', async ({ sandbox, azure, scene }) => {
    const pool = scene.pool(OUTBOUND);
    const { machines } = await scene.nodePool('apps', { pools: [pool] });
    const binding = await scene.bind('web', { backendPools: [byNIC(pool)] });
    expect((await sandbox.untilReason(binding, 'PoolHasOutboundRule')).message).toContain('traffic: Outbound');
    await sandbox.unbind(binding);
    await sandbox.untilGone(binding);
    expect(scene.writes).toEqual([]);
    expect(azure.members(pool)).toEqual(names(machines));
  });
});

describe.concurrent('PartialScaleSet', () => {
  test('refuses that set alone, until all of its Nodes are selected', async ({ sandbox, azure, scene }) => {
    const pool = scene.pool(OUTBOUND);
    const labels = { egress: scene.name('yes') };
    const whole = await scene.nodePool('whole', { labels });
    const half = await scene.nodePool('half');
    await sandbox.label(half.machines[0]!, labels);
    const binding = await bindEgress(scene, pool, { nodeSelector: { matchLabels: labels } });

    expect((await sandbox.untilReason(binding, 'PartialScaleSet')).message).toContain(half.set.name);
    await sandbox.untilMembers(pool, whole.machines);
    await scene.resyncs();
    expect(scene.writes.filter(({ path }) => path.includes(half.set.name))).toEqual([]);

    await sandbox.label(half.machines, labels);
    await sandbox.untilReady(binding);
    await sandbox.untilMembers(pool, [...whole.machines, ...half.machines]);
    expect(half.set.modelPools()).toEqual([pool]);
    expect(azure.poolsOf(half.set.scaleOut(1)[0]!)).toEqual([pool]);
  });

  test('keeps and repairs a set that is ours already', async ({ sandbox, azure, scene }) => {
    const pool = scene.pool(OUTBOUND);
    const { set, machines, nodeSelector } = await scene.nodePool();
    const binding = await bindEgress(scene, pool, { nodeSelector });
    await sandbox.untilReady(binding);

    await sandbox.label(machines[0]!, { agentpool: 'elsewhere' });
    await sandbox.untilReason(binding, 'PartialScaleSet');
    expect(await scene.writesDuringResyncs()).toEqual([]);
    expect(azure.members(pool)).toEqual(names(machines));

    set.setModelPools([]);
    set.upgradeInstances();
    await sandbox.untilMembers(pool, machines);
    expect(set.modelPools()).toEqual([pool]);
  });
});

test.concurrent(
  'a pool at its SNAT port cap gives the arithmetic, and fills a freed place',
  async ({ sandbox, azure, scene }) => {
    const pool = scene.pool({ outboundRule: { allocatedOutboundPorts: 32_000 } }, { frontendIPs: 2 });
    const first = await scene.nodePool('first', { capacity: 3 });
    const binding = await bindEgress(scene, pool);
    await sandbox.untilReady(binding);
    const second = await scene.nodePool('second', { capacity: 2 });

    const { message } = await sandbox.untilReason(binding, 'AzureRejected');
    expect(message).toContain('SpecifiedAllocatedOutboundPortsForOutboundRuleExceedsTotalNumberOfAvailablePorts');
    expect(message).toMatch(
      /64000 ports × 2 frontend IPs ÷ 32000 allocatedOutboundPorts = 4 machines\. Add a frontend IP/,
    );
    expect(scene.writes.find(({ requestID }) => message.includes(requestID))?.status).toBe(400);
    expect(azure.members(pool)).toEqual(expect.arrayContaining(names(first.machines)));

    await sandbox.deleteNode(first.machines[0]!);
    first.set.scaleIn([first.machines[0]!]);
    await sandbox.untilMembers(pool, [...first.set.machines, ...second.machines]);
    await sandbox.untilReady(binding);
  },
);

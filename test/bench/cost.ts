/** Whether the cost of a change follows the change, and not the size of the cluster. */
import { setTimeout as sleep } from 'node:timers/promises';
import type { Machine } from '../sandbox/azure/simulator.ts';
import { byIP, byNIC, EXCLUDE, type Product, type Sandbox } from '../sandbox/sandbox.ts';
import { inParallel } from '../sandbox/workloads.ts';
import { releaseMain } from './release.ts';
import { cpuMs, figure, median, peakMiB, progress, startLeader, startWorkers, withSandbox, type Row } from './rig.ts';
import { leadingRow, POOLS_EACH, range, setWithBindings, untilReady } from './scale.ts';

const WINDOW_MS = 15_000;
const HEARTBEAT_ROUND_MS = 30_000;
const EVENTS = 31;
const EXCLUSIONS = 9;
/** The leader renews its Lease and its orders this often, so windows of whole periods have equal idle work. */
const RENEWAL_MS = 2000;

export async function serviceRows(): Promise<Row[]> {
  const [small, large] = [await measureServices(100), await measureServices(1000)];
  return [small, large].flatMap(({ count, controller, seconds, peak, files, writes }) => [
    leadingRow(controller, {
      work: `${figure(count)} serviceRef bindings in ${count / POOLS_EACH} namespaces, from cold`,
      measured: `all Ready after ${figure(seconds, 1)} s, ${figure(peak)} MiB, ${files} open files`,
      target: '60 s, 300 MiB, 1.25 × the open files of 100',
      met: seconds <= 60 && peak <= 300 && files <= 1.25 * small.files,
    }),
    {
      work: `One new Node that serves none of ${figure(count)} bindings`,
      measured: `${writes} status writes in ${WINDOW_MS / 1000} s`,
      target: '10 every 5 s',
      met: writes <= 40,
    },
  ]);
}

/** Every binding selects the same 30 Nodes, and its Service has endpoints on two. Its pool is already right. */
function measureServices(count: number) {
  progress(`${count} serviceRef bindings`);
  return withSandbox(async (sandbox) => {
    const { azure, cluster } = sandbox;
    const [late, ...machines] = azure.addScaleSet({ name: 'edge', capacity: 31 }).machines;
    await sandbox.addNodes(machines);
    await inParallel(range(count / POOLS_EACH), async (index) => {
      const namespace = `team${index}`;
      const serving = [machines[index % 30]!, machines[(index + 1) % 30]!];
      const names = range(POOLS_EACH).map((at) => `web${at}`);
      const pools = Object.fromEntries(names.map((name) => [name, { addresses: serving }]));
      const loadBalancer = azure.addLoadBalancer({ name: namespace, pools });
      await cluster.request('POST', '/api/v1/namespaces', { metadata: { name: namespace } });
      for (const name of names) {
        // A cluster has too few Service addresses and node ports for this many.
        const spec = { clusterIP: 'None', selector: { app: name }, ports: [{ port: 80 }] };
        await cluster.request('POST', `/api/v1/namespaces/${namespace}/services`, { metadata: { name }, spec });
        await sandbox.setEndpoints({ namespace, name }, serving);
        const [backendPools, serviceRef] = [[byIP(loadBalancer.pool(name))], { namespace, name }];
        await sandbox.bind(`${namespace}-${name}`, { allNodes: true, backendPools, readiness: { serviceRef } });
      }
    });
    await startWorkers(sandbox);

    const start = performance.now();
    const controller = await startLeader(sandbox);
    await untilReady(sandbox, count);
    const seconds = (performance.now() - start) / 1000;
    await untilQuiet(sandbox, controller);
    const files = (await controller.metrics()).value('process_open_fds');

    const versions = () =>
      sandbox.latestBindings().reduce((sum, { metadata }) => sum + sandbox.history(metadata.name).length, 0);
    const before = versions();
    await sandbox.addNodes(late!);
    await sleep(WINDOW_MS);
    return { count, controller, seconds, files, writes: versions() - before, peak: await peakMiB(controller) };
  });
}

export async function eventRows(): Promise<Row[]> {
  const [small, large] = [await measureEvent(100), await measureEvent(1000)];
  const works = {
    active: 'One Node event that concerns 5 of 1,000 bindings',
    suspended: 'The same, with another binding suspended',
    exclusion: 'The exclusion of a Node from 5 of 1,000 pools, until status shows it',
  };
  return (['active', 'suspended', 'exclusion'] as const).map((event) => ({
    work: works[event],
    measured: `${figure(large[event], 1)} ms of CPU, and ${figure(small[event], 1)} ms among 100`,
    target: '1.5 × its cost among 100',
    met: large[event] <= 1.5 * small[event],
  }));
}

function measureEvent(count: number) {
  progress(`one Node event among ${count} bindings`);
  return withSandbox(async (sandbox) => {
    const nodes: Machine[] = [];
    await inParallel(
      range(count / POOLS_EACH),
      async (index) => (nodes[index] = await setWithBindings(sandbox, index)),
    );
    await startWorkers(sandbox);
    const controller = await startLeader(sandbox);
    await untilReady(sandbox, count);
    const medianMs = (events: number, periods: number, act: (turn: number) => Promise<unknown>) =>
      medianEventMs(sandbox, controller, { events, windowMs: periods * RENEWAL_MS }, act);
    const touch = (turn: number) => sandbox.label(nodes[0]!, { 'example.com/touched': `${turn}-${Date.now()}` });
    const active = await medianMs(EVENTS, 1, touch);
    await sandbox.edit('set1-0', { suspend: true });
    await sandbox.untilReason('set1-0', 'Suspended');
    const suspended = await medianMs(EVENTS, 1, touch);
    await sandbox.edit('set1-0', { suspend: false });
    const exclusion = await medianMs(EXCLUSIONS, 3, async (turn) => {
      await sandbox.label(nodes[turn + 2]!, { [EXCLUDE]: 'true' });
      const names = range(POOLS_EACH).map((at) => `set${turn + 2}-${at}`);
      await sandbox.until('it has left', () =>
        names.every((name) => sandbox.history(name).at(-1)?.status?.recentChanges?.at(-1)?.change === 'Removed'),
      );
    });
    return { active, suspended, exclusion };
  });
}

/** Less what an equal time costs with no event, so that idling does not count. */
async function medianEventMs(
  sandbox: Sandbox,
  controller: Product,
  { events, windowMs }: { events: number; windowMs: number },
  act: (turn: number) => Promise<unknown>,
): Promise<number> {
  await untilQuiet(sandbox, controller);
  const costs: number[] = [];
  for (const turn of range(events)) {
    const event = await msDuring(sandbox, controller, () => Promise.all([act(turn), sleep(windowMs)]));
    costs.push(event - (await msDuring(sandbox, controller, () => sleep(windowMs))));
  }
  return median(costs);
}

export async function loneRows(): Promise<Row[]> {
  const [small, large] = [await callsOfJoin(100), await callsOfJoin(1000)];
  const measured = `${large} calls, and ${small} among 100`;
  return [{ work: 'One VM joins 1,000 lone VMs in its group', measured, target: 'as among 100', met: large <= small }];
}

function callsOfJoin(count: number): Promise<number> {
  progress(`one VM joins ${count}`);
  return withSandbox(async (sandbox) => {
    const { azure } = sandbox;
    const pool = azure.addLoadBalancer({ name: 'edge', pools: { web: {} } }).pool('web');
    await sandbox.addNodes(range(count).map((index) => azure.addVirtualMachine({ name: `vm${index}`, pools: [pool] })));
    await sandbox.bind('web', { allNodes: true, backendPools: [byNIC(pool)] });
    await startWorkers(sandbox);
    const controller = await startLeader(sandbox);
    await sandbox.untilReady('web');
    await untilQuiet(sandbox, controller);
    azure.resetCalls();
    await sandbox.addNodes(azure.addVirtualMachine({ name: 'new' }));
    await sandbox.untilSummary('web', `${count + 1}/${count + 1}`);
    await untilQuiet(sandbox, controller);
    return azure.count();
  });
}

export async function heartbeatRows(size: number): Promise<Row[]> {
  const releasePath = await releaseMain();
  progress(`heartbeats of ${size} Nodes`);
  return withSandbox(async (sandbox) => {
    const labels = Object.fromEntries(range(26).map((index) => [`example.com/label-${index}`, `value-${index}`]));
    const machines = range(10).flatMap(
      (index) => sandbox.azure.addScaleSet({ name: `set${index}`, capacity: size / 10 }).machines,
    );
    await sandbox.addNodes(machines, { labels, images: 50 });
    const measure = async (main?: string) => {
      const controller = await startLeader(sandbox, main);
      await untilQuiet(sandbox, controller);
      const first = await percentOfRound(sandbox, controller, machines);
      const later = await percentOfRound(sandbox, controller, machines);
      await controller.stop();
      return { later, text: `${figure(later, 1)}% of a core (${figure(first, 1)}% for each Node's first)` };
    };
    const release = await measure(releasePath);
    const ours = await measure();
    return [
      {
        work: `A heartbeat from each of ${figure(size)} Nodes every 30 s`,
        measured: `${ours.text}; the release ${release.text}`,
        target: "half of the release's",
        met: ours.later <= release.later / 2,
      },
    ];
  });
}

async function percentOfRound(sandbox: Sandbox, controller: Product, machines: readonly Machine[]): Promise<number> {
  const start = performance.now();
  const ms = await msDuring(sandbox, controller, () =>
    inParallel(range(machines.length), async (index) => {
      await sleep(Math.max(0, start + ((index + 1) * HEARTBEAT_ROUND_MS) / machines.length - performance.now()));
      await sandbox.heartbeat(machines[index]!);
    }),
  );
  // Of the time that a round should take, so that a slow API server flatters nobody.
  return (100 * ms) / HEARTBEAT_ROUND_MS;
}

async function msDuring(sandbox: Sandbox, controller: Product, act: () => Promise<unknown>): Promise<number> {
  const before = await cpuMs(sandbox, controller);
  await act();
  return (await cpuMs(sandbox, controller)) - before;
}

/** Until three seconds go by without a pass. */
async function untilQuiet(sandbox: Sandbox, controller: Product): Promise<void> {
  const passes = async () => (await controller.metrics()).value('poolbinder_plan_seconds_count');
  await sandbox.until('the controller is at rest', async () => {
    const before = await passes();
    await sleep(3000);
    return before > 0 && before === (await passes());
  });
}

import { setTimeout as sleep } from 'node:timers/promises';
import { byIP } from '../sandbox/sandbox.ts';
import { progress, startLeader, startWorkers, withSandbox, type Row } from './rig.ts';

const NODES = 500;
const OVER_MS = 30_000;

export function joinRows(): Promise<Row[]> {
  progress('500 nodes joining over 30 s');
  return withSandbox(async (sandbox) => {
    const { azure } = sandbox;
    const pool = azure.addLoadBalancer({ name: 'edge', pools: { web: {} } }).pool('web');
    const { machines } = azure.addScaleSet({ name: 'edge', capacity: NODES });
    await startWorkers(sandbox);
    await startLeader(sandbox);
    await sandbox.bind('web', { nodeSelector: { matchLabels: { agentpool: 'edge' } }, backendPools: [byIP(pool)] });
    await sandbox.untilReady('web');

    const start = performance.now();
    for (const [index, machine] of machines.entries()) {
      await sleep(Math.max(0, start + (index * OVER_MS) / NODES - performance.now()));
      await sandbox.addNodes(machine, { labels: { agentpool: 'edge' } });
    }
    await sandbox.untilSummary('web', `${NODES}/${NODES}`);
    const writes = azure.count({ operation: 'pool.put' });
    return [
      { work: '500 nodes join an IP pool over 30 s', measured: `${writes} writes`, target: '15', met: writes <= 15 },
    ];
  });
}

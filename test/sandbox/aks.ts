import { expect } from 'vitest';
import type { Machine, PoolSpec } from './azure/simulator.ts';
import { CloudProvider } from './cloud-provider.ts';
import { names, type Sandbox } from './sandbox.ts';
import type { Scene } from './scene.ts';

/** The provider's load balancer, among the scene's machines. */
export function providerPools({ azure }: Sandbox, scene: Scene, inbound: PoolSpec = {}) {
  const pools = { kubernetes: inbound, aksOutboundBackendPool: { outboundRule: true } };
  const balancer = azure.addLoadBalancer({ name: 'kubernetes', resourceGroup: scene.machineGroup, pools });
  return { pool: balancer.pool('kubernetes'), outbound: balancer.pool('aksOutboundBackendPool') };
}

/** Two node pools that a running provider has put in its pool. Disposing of the result stops the provider. */
export async function aks(sandbox: Sandbox, scene: Scene, membership: 'NIC' | 'IP') {
  const { pool, outbound } = providerPools(sandbox, scene, membership === 'IP' ? { virtualNetwork: true } : {});
  const system = await scene.nodePool('system', { capacity: 2, pools: [outbound] });
  const batch = await scene.nodePool('batch', { capacity: 2, pools: [outbound] });
  const all = [...system.machines, ...batch.machines];
  const provider = await CloudProvider.start(sandbox, { pool, membership, scaleSets: [system.set, batch.set] });
  expect(sandbox.azure.members(pool)).toEqual(names(all));

  const assist = async () => {
    const binding = await scene.bind('assist', {
      mode: 'Assist',
      allNodes: true,
      backendPools: [{ id: pool, membership }],
    });
    await sandbox.untilReady(binding);
    return binding;
  };
  const settle = (machines: readonly Machine[], model: 'in' | 'out') => {
    const look = () => [sandbox.azure.members(pool), batch.set.modelPools().includes(pool)];
    return sandbox.untilEqual(batch.set.name, look, [names(machines), model === 'in']);
  };
  const expectSilence = async () => {
    expect(await provider.sync()).toEqual([]);
    expect(await scene.writesDuringResyncs()).toEqual([]);
  };
  const dispose = () => provider[Symbol.asyncDispose]();
  return {
    pool,
    outbound,
    system,
    batch,
    all,
    provider,
    assist,
    settle,
    expectSilence,
    [Symbol.asyncDispose]: dispose,
  };
}

import { expect } from 'vitest';
import { byIP, byNIC, names, type Sandbox } from './sandbox.ts';
import type { NodePool, Scene } from './scene.ts';

export const MEMBERSHIPS = [
  { membership: 'IP', by: byIP },
  { membership: 'NIC', by: byNIC },
] as const;

/** The label by which `converged` selects, so that a test can deselect single nodes. */
export const TIER = 'example.com/tier';

export interface Converged extends NodePool {
  readonly pool: string;
  readonly binding: string;
}

/** Selects the scene's Nodes of one tier. */
export function tier(scene: Scene, value: string): object {
  return { matchLabels: { ...scene.nodeSelector.matchLabels, [TIER]: value } };
}

/** A node pool of the tier `web`, which the binding `web` has put in a pool. */
export async function converged(
  sandbox: Sandbox,
  scene: Scene,
  { by = byIP, capacity = 3, spec = {} }: { by?: typeof byIP; capacity?: number; spec?: object } = {},
): Promise<Converged> {
  const pool = scene.pool();
  const nodes = await scene.nodePool('blue', { capacity, labels: { [TIER]: 'web' } });
  const binding = await scene.bind('web', { nodeSelector: tier(scene, 'web'), backendPools: [by(pool)], ...spec });
  await sandbox.untilReady(binding);
  expect(sandbox.azure.members(pool)).toEqual(names(nodes.machines));
  return { ...nodes, pool, binding };
}

/** The reason of each node that the binding's status lists. */
export async function nodeReasons(sandbox: Sandbox, binding: string): Promise<Record<string, string>> {
  const { nodes = [] } = (await sandbox.binding(binding)).status ?? {};
  return Object.fromEntries(nodes.map(({ name, reason }) => [name, reason]));
}

/** Waits until the counts of the binding's first pool include these. */
export async function untilCounts(sandbox: Sandbox, binding: string, counts: object): Promise<void> {
  await sandbox.until(`${binding} counts ${JSON.stringify(counts)}`, async () => {
    expect((await sandbox.binding(binding)).status?.pools?.[0]).toMatchObject(counts);
    return true;
  });
}

/** The one condition that is true: `Ready`, `Reconciling` or `Stalled`. */
export async function stateOf(sandbox: Sandbox, binding: string): Promise<string | undefined> {
  return (await sandbox.binding(binding)).status?.conditions?.find(({ status }) => status === 'True')?.type;
}

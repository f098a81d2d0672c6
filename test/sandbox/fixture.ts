import { test } from 'vitest';
import type { AzureSimulator } from './azure/simulator.ts';
import { Sandbox, type ProductOptions, type SandboxOptions } from './sandbox.ts';
import { Scene } from './scene.ts';

export * from './sandbox.ts';
export type { NodePool, Scene } from './scene.ts';

export interface FixtureOptions extends SandboxOptions {
  /** The options of the file's `poolbinder run`, or `false` if its tests start processes themselves. */
  readonly operator?: ProductOptions | false;
}

export interface Fixtures {
  /** One for the whole file. */
  sandbox: Sandbox;
  /** The same as `sandbox.azure`. */
  azure: AzureSimulator;
  /** This test's own names, load balancers, node pools and bindings. */
  scene: Scene;
}

/**
 * The `test` of an end-to-end file. A test also fails on anything in `sandbox.takeProblems()`: an unsafe request, a
 * crash, a secret in a log, or a status that breaks the rules.
 *
 *     const test = sandboxTest();
 *
 *     test.concurrent('a node pool joins', async ({ sandbox, azure, scene }) => {
 *       const pool = scene.pool();
 *       const edge = await scene.nodePool('edge');
 *       const web = await scene.bind('web', { nodeSelector: edge.nodeSelector, backendPools: [byNIC(pool)] });
 *       await sandbox.untilReady(web);
 *       expect(azure.members(pool)).toEqual(names(edge.machines));
 *       expect(await scene.writesDuringResyncs()).toEqual([]);
 *     });
 *
 * Tests mostly wait, so run them concurrently, and give faults a `match: { path: scene.prefix }`. One that restarts a
 * process, sets a switch of the simulator or uses `allNodes` has to run in turn, as a plain `test`.
 */
export function sandboxTest(options: FixtureOptions = {}) {
  return test.extend<Fixtures & { checks: void }>({
    sandbox: [
      // oxlint-disable-next-line no-empty-pattern -- vitest reads a fixture's dependencies from this pattern
      async ({}, use) => {
        const sandbox = await Sandbox.start(options);
        try {
          if (options.operator !== false) await sandbox.startOperator(options.operator);
          await use(sandbox);
        } finally {
          await sandbox.stop();
        }
        failOnProblems(sandbox);
      },
      { scope: 'file' },
    ],
    checks: [
      async ({ sandbox }, use) => {
        await use();
        failOnProblems(sandbox);
      },
      { auto: true },
    ],
    azure: ({ sandbox }, use) => use(sandbox.azure),
    scene: async ({ sandbox }, use) => {
      const scene = new Scene(sandbox);
      await use(scene);
      await scene.clear();
    },
  });
}

function failOnProblems(sandbox: Sandbox): void {
  const problems = sandbox.takeProblems();
  if (problems.length > 0) throw new Error(`This must never happen:\n${problems.join('\n')}`);
}

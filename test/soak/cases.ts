import { afterAll, beforeAll, expect, test } from 'vitest';
import type { Fault, Stage } from './faults.ts';
import type { FleetOptions } from './fleet.ts';
import { Rig } from './rig.ts';

/** One short case of each fault, in turn, under the soak's checks. */
export function testFaults(faults: readonly Fault[], processes: FleetOptions['processes']): () => Rig {
  let rig: Rig;

  beforeAll(async () => {
    rig = await Rig.create({ seed: 1, processes, resyncSeconds: 1, quietResyncs: 1, operationMs: 50 });
    await rig.watching(() => rig.begin());
  });
  afterAll(() => rig?.stop());

  test.for(faults.map((fault) => [fault.name, fault] as const))(
    'after %s, no rule was broken and Azure equals the plan',
    async ([, fault], { onTestFailed }) => {
      onTestFailed(() => console.error(rig.journal.slice(-40).join('\n')));
      const stage: Stage = {
        sandbox: rig.sandbox,
        fleet: rig.fleet,
        provoke: () => rig.churn.provoke(),
        choose: (...options) => options[0]!,
        linger: async () => {},
      };
      const judged = (): number => rig.verdicts.made.get('joining') ?? 0;
      const before = judged();
      await rig.watching(async () => {
        await fault.strike(stage);
        await rig.settle();
      });
      expect(judged()).toBeGreaterThan(before);
    },
  );
  return () => rig;
}

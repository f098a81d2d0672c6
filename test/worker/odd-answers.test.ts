import { expect, it } from 'vitest';
import { Arm } from '../../src/azure/arm.ts';
import { AzureError } from '../../src/azure/failure.ts';
import type { Attachable } from '../../src/azure/interfaces.ts';
import { readInstance, readScaleSet, readScaleSetList, scaleSetState } from '../../src/azure/scale-set.ts';
import type { Transport } from '../../src/azure/transport.ts';
import { readInterface, readVirtualMachineList, virtualMachineState } from '../../src/azure/virtual-machine.ts';
import { faultFinder } from '../../src/json/validator.ts';
import { scaleSetListOf, virtualMachineListOf } from '../../src/types/ids.ts';
import { observationSchema, type State } from '../../src/types/observation.ts';
import { systemClock } from '../../src/types/worker-clock.ts';
import { OpenBudget } from '../azure/connection.ts';
import { damaged } from '../azure/damage.ts';
import { idOf, inPool, openWorksite } from './worksite.ts';

const OPTIONS = { urgent: false, deferrable: false };
const faultIn = faultFinder(observationSchema);

it('gives a valid state or an Azure error, whichever field of an answer is missing or null', async () => {
  const { simulator, azure } = await openWorksite();
  const edge = simulator.addLoadBalancer({ name: 'edge', pools: { web: {}, old: {} } });
  const spec = { ipv6: true, secondaryNic: true, references: true, pools: [edge.pool('old')] };
  const set = simulator.addScaleSet({ name: 'set', capacity: 1, upgradePolicy: 'Rolling', maxSurge: true, ...spec });
  const vm = simulator.addVirtualMachine({ name: 'vm', ...spec });
  const machines = await azure.read(virtualMachineListOf(vm.id));
  const nic = machines.kind === 'virtualMachineList' ? machines.virtualMachines[0]!.primaryInterface : '';

  const edited = <Holder extends Attachable>(holder: Holder | undefined): Holder => {
    holder!.bodyWith({ additions: [inPool(edge.pool('web'), [])], removals: [idOf(edge.pool('old'))] });
    return holder!;
  };
  const reads: ((arm: Arm) => Promise<State>)[] = [
    async (arm) =>
      scaleSetState(edited(await readScaleSet(arm, idOf(set), OPTIONS)), [
        edited(await readInstance(arm, idOf(set.machines[0]!), OPTIONS)),
      ]),
    async (arm) =>
      virtualMachineState(idOf(vm), { primaryInterface: nic }, edited(await readInterface(arm, nic, OPTIONS))),
    (arm) => readScaleSetList(arm, scaleSetListOf(set.id), OPTIONS),
    (arm) => readVirtualMachineList(arm, virtualMachineListOf(vm.id), OPTIONS),
  ];
  const answers: unknown[] = [];
  simulator.inject({ fault: { kind: 'rewrite', edit: (body) => void answers.push(structuredClone(body)) } });

  const faults: string[] = [];
  let states = 0;
  for (const read of reads) {
    await read(azure.arm);
    for (const { path, json } of damaged(answers.splice(0))) {
      const transport = { urlOf: () => '', send: async () => ({ status: 200, headers: {}, body: json.shift() }) };
      try {
        const state = await read(new Arm(transport as unknown as Transport, new OpenBudget(), systemClock));
        const observation = { target: '', stamp: { epoch: 1, sequence: 1 }, state, writeFailures: [] };
        if (faultIn(JSON.parse(JSON.stringify(observation))) !== undefined) faults.push(`${path}: an invalid state`);
        states++;
      } catch (error) {
        if (!(error instanceof AzureError)) faults.push(`${path}: ${String(error)}`);
      }
    }
  }
  expect(faults).toEqual([]);
  expect(states).toBeGreaterThan(500);
});

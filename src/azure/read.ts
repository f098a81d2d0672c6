import type { PublicIPAddress } from '@azure/arm-network';
import type { RequestOptions } from '../budget/budget.ts';
import { kindOf } from '../types/ids.ts';
import type { State } from '../types/observation.ts';
import type { Arm } from './arm.ts';
import { queryHealth } from './health.ts';
import { loadBalancerState, readLoadBalancer } from './load-balancer.ts';
import { readPermissions } from './permissions.ts';
import { listInstances, readScaleSet, readScaleSetList, scaleSetState } from './scale-set.ts';
import { readInterface, readVirtualMachine, readVirtualMachineList, virtualMachineState } from './virtual-machine.ts';
import { addressIn, type Resource, type Wire } from './wire.ts';

type PublicIPJSON = Wire<PublicIPAddress> & Resource;

const MISSING: State = { kind: 'missing' };

/** Reads a target of any kind in full. `target` is in lower case. */
export async function readState(arm: Arm, target: string, options: RequestOptions): Promise<State> {
  switch (kindOf(target)) {
    case 'loadBalancer': {
      const json = await readLoadBalancer(arm, target, options);
      return json ? loadBalancerState(json) : MISSING;
    }
    case 'scaleSet': {
      const set = await readScaleSet(arm, target, options);
      const instances = set && (await listInstances(arm, set, options));
      return set && instances ? scaleSetState(set, instances) : MISSING;
    }
    case 'virtualMachine': {
      const machine = await readVirtualMachine(arm, target, options);
      return machine
        ? virtualMachineState(target, machine, await readInterface(arm, machine.primaryInterface, options))
        : MISSING;
    }
    case 'scaleSetList':
      return readScaleSetList(arm, target, options);
    case 'virtualMachineList':
      return readVirtualMachineList(arm, target, options);
    case 'publicIP': {
      const json = await arm.get<PublicIPJSON>({ operation: 'publicIP.get', resource: target }, options);
      return json ? { kind: 'publicIP', ip: addressIn(json.properties.ipAddress) } : MISSING;
    }
    case 'healthQuery':
      return queryHealth(arm, target, options);
    case 'permissions':
      return readPermissions(arm, target, options);
  }
}

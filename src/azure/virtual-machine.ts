import type { VirtualMachine as VirtualMachineModel } from '@azure/arm-compute';
import type { NetworkInterface } from '@azure/arm-network';
import type { RequestOptions } from '../budget/budget.ts';
import { canonical, resourceGroupOf } from '../types/ids.ts';
import type { State, VirtualMachine } from '../types/observation.ts';
import type { Arm } from './arm.ts';
import { AzureError } from './failure.ts';
import { type Attachable, attachmentOf, editInterfaces, membershipIn, primaryOf } from './interfaces.ts';
import { referencesIn, type Resource, statusOf, type Wire } from './wire.ts';

type VirtualMachineJSON = Wire<VirtualMachineModel> & Resource;
type NetworkInterfaceJSON = Wire<NetworkInterface> & Resource;

/** Undefined for a VM that is being deleted, or has no NIC yet. */
function virtualMachineOf(json: VirtualMachineJSON): VirtualMachine | undefined {
  const primaryInterface = primaryOf(json.properties.networkProfile?.networkInterfaces)?.id;
  if (!primaryInterface || statusOf(json).deleting) return undefined;
  const scaleSet = json.properties.virtualMachineScaleSet?.id;
  return {
    id: canonical(json.id),
    primaryInterface: canonical(primaryInterface),
    ...(scaleSet && { scaleSet: canonical(scaleSet) }),
  };
}

/** A VM that is being deleted has no `primaryInterface`. */
export type VirtualMachineRead = Partial<Pick<VirtualMachine, 'primaryInterface' | 'scaleSet'>>;

export type NetworkInterfaceRead = Attachable & Pick<VirtualMachine, 'references'>;

/** Undefined means that the VM is missing. */
export async function readVirtualMachine(
  arm: Arm,
  id: string,
  options: RequestOptions,
): Promise<VirtualMachineRead | undefined> {
  const json = await arm.get<VirtualMachineJSON>({ operation: 'virtualMachine.get', resource: id }, options);
  return json && (virtualMachineOf(json) ?? {});
}

export async function readInterface(
  arm: Arm,
  id: string | undefined,
  options: RequestOptions,
): Promise<NetworkInterfaceRead | undefined> {
  if (id === undefined) return undefined;
  const call = { operation: 'interface.get', resource: id } as const;
  const json = await arm.get<NetworkInterfaceJSON>(call, options);
  return (
    json && {
      resource: id,
      id: json.id,
      operation: 'interface.put',
      ...statusOf(json),
      ...membershipIn([json]),
      references: referencesIn(json.properties, json.id),
      // A PUT of a NIC resets every field that it leaves out, so the whole NIC is sent.
      bodyWith: (edit) => ({ ...json, ...editInterfaces([json], edit)[0] }),
    }
  );
}

export function virtualMachineState(
  id: string,
  { primaryInterface, scaleSet }: VirtualMachineRead,
  nic: NetworkInterfaceRead | undefined,
): State {
  if (!nic) return { kind: 'virtualMachine', attachments: [] };
  const isLone = primaryInterface !== undefined && scaleSet === undefined;
  const lone = isLone && { lone: { id, primaryInterface, main: nic.main, references: nic.references } };
  return { kind: 'virtualMachine', attachments: [attachmentOf(id, nic)], ...lone };
}

type InterfaceDetails = readonly [nic: string, details: Pick<VirtualMachine, 'main' | 'references'>];

/** Empty if we lack the right to list the group's NICs, so that its VMs are still reported. */
async function readInterfaceDetails(arm: Arm, group: string, options: RequestOptions): Promise<InterfaceDetails[]> {
  const call = {
    operation: 'interface.list',
    resource: `${group}/providers/microsoft.network/networkinterfaces`,
  } as const;
  // Most NICs of a group refer to the same few resources, so equal lists share one array.
  const shared = new Map<string, string[]>();
  const trim = (json: NetworkInterfaceJSON): InterfaceDetails => {
    const found = referencesIn(json.properties, json.id);
    const references = shared.get(found.join(' ')) ?? found;
    shared.set(found.join(' '), references);
    return [canonical(json.id), { main: membershipIn([json]).main, references }];
  };
  try {
    return (await arm.list(call, options, trim)) ?? [];
  } catch (error) {
    if (error instanceof AzureError && error.failure.kind === 'forbidden') return [];
    throw error;
  }
}

export async function readVirtualMachineList(arm: Arm, target: string, options: RequestOptions): Promise<State> {
  const found = await arm.list({ operation: 'virtualMachine.list', resource: target }, options, virtualMachineOf);
  if (!found) return { kind: 'missing' };
  const machines = found.filter((machine) => machine !== undefined);
  // A VM names only its NICs, and not their IP configurations.
  const groups = [...new Set(machines.map(({ primaryInterface }) => resourceGroupOf(primaryInterface)))];
  const lists = groups.map((group) => readInterfaceDetails(arm, group, { ...options, deferrable: false }));
  const details = new Map((await Promise.all(lists)).flat());
  const virtualMachines = machines.map((machine) => ({ ...machine, ...details.get(machine.primaryInterface) }));
  return { kind: 'virtualMachineList', virtualMachines };
}

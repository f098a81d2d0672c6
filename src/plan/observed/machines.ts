import { type IPFamily, isInstance, isModel, parentOf, scaleSetListOf, virtualMachineListOf } from '../../types/ids.ts';
import { memoized } from '../../types/memoized.ts';
import type { MainConfigurations, PoolState, ScaleSetModel, VirtualMachine } from '../../types/observation.ts';
import { isAtLeast, type Stamp } from '../../types/stamp.ts';
import type { AzureView } from './azure-view.ts';

/** `missing` when a read lacks it, and `unknown` when there has been no read. */
export type Lookup<T> = T | 'missing' | 'unknown';

/** A list of VMs and NICs takes about two calls for this many VMs, and so does a read of one VM and its NIC. */
const VMS_PER_PAGE = 50;

/** Looks up scale sets and VMs for one NIC pool. A lookup asks for the list that it needs, through `AzureView`. */
export class Machines {
  readonly #azure: AzureView;
  readonly #after: Stamp;
  readonly #virtualMachines = new Map<string, ReadonlyMap<string, VirtualMachine> | undefined>();
  readonly #interfacesOf = memoized((pool: PoolState) => new Set(pool.interfaces));
  /** By list: the VMs whose own read this plan awaits in place of that list. */
  readonly #awaited = new Map<string, Set<string>>();
  /** By NIC: the VMs that were looked up, and whose own read is newer than their list. */
  readonly #readAlone = new Map<string, string>();
  #byInterface: ReadonlyMap<string, string> | undefined;

  constructor(azure: AzureView, after: Stamp) {
    this.#azure = azure;
    this.#after = after;
  }

  scaleSetsIn(resourceGroup: string): readonly ScaleSetModel[] | undefined {
    const state = this.#azure.poll('scaleSetList', scaleSetListOf(resourceGroup), this.#after);
    return state && (state.kind === 'missing' ? [] : state.scaleSets);
  }

  readonly scaleSet = memoized((id: string): Lookup<ScaleSetModel> => {
    const all = this.scaleSetsIn(id);
    return all ? (all.find((set) => set.id === id) ?? 'missing') : 'unknown';
  });

  virtualMachine(id: string): Lookup<VirtualMachine> {
    const all = this.#virtualMachinesBeside(id);
    if (!all) return 'unknown';
    const newer = all.size > VMS_PER_PAGE ? this.#readSinceList(id) : undefined;
    if (newer) this.#readAlone.set(newer.primaryInterface, id);
    return newer ?? all.get(id) ?? 'missing';
  }

  /** The VM that has this primary NIC, among the lists that have been looked at. */
  virtualMachineWith(nic: string): string | undefined {
    this.#byInterface ??= new Map(
      [...this.#virtualMachines.values()].flatMap((all) =>
        [...(all?.values() ?? [])].map((vm) => [vm.primaryInterface, vm.id]),
      ),
    );
    return this.#readAlone.get(nic) ?? this.#byInterface.get(nic);
  }

  /** The scale set of a machine, or of a model. */
  scaleSetOf(machine: string): string | undefined {
    if (isInstance(machine) || isModel(machine)) return parentOf(machine);
    const found = this.virtualMachine(machine);
    return typeof found === 'string' ? undefined : found.scaleSet;
  }

  /**
   * Only a read that was ordered after the machine's Node was first `seen` can show that the machine does not exist. A
   * list can wrongly omit a machine, so a list that lacks one is read again at the next resync.
   */
  existence(machine: string, seen: Stamp): Lookup<'found'> {
    if (!isInstance(machine)) {
      // A VM that was re-created under its old name has a new NIC, so it is read again even if the list has the name.
      const source = this.#sourceOf(machine, seen);
      const fresh = this.#azure.requireFresh(source, seen) === 'done';
      if (!fresh && source === machine) this.#azure.requireOnce('virtualMachine', machine, seen);
      if (typeof this.virtualMachine(machine) !== 'string') return 'found';
      if (source !== machine) this.#azure.rereadAtResync(source);
      return fresh ? 'missing' : 'unknown';
    }
    const scaleSet = parentOf(machine);
    const set = this.scaleSet(scaleSet);
    if (typeof set === 'string') {
      return this.#azure.requireFresh(scaleSetListOf(machine), seen) === 'done' ? 'missing' : 'unknown';
    }
    // A Flexible set has no numbered instances. The Node is matched to its VM once the list of VMs has been read.
    if (set.orchestration === 'Flexible') {
      this.#azure.requireFresh(virtualMachineListOf(machine), seen);
      this.#azure.rereadAtResync(virtualMachineListOf(machine));
      return 'missing';
    }
    const { instanceList: list } = this.#azure.observed(scaleSet) ?? {};
    if (!list || list.instances.has(machine) || !isAtLeast(list.stamp, seen)) return 'found';
    this.#azure.rereadAtResync(scaleSet);
    return 'missing';
  }

  /** Whether the last list of its set's instances has this one. Undefined if there has been none. */
  isInInstanceList(instance: string): boolean | undefined {
    return this.#azure.observed(parentOf(instance))?.instanceList?.instances.has(instance);
  }

  /** Whether a list lacks this VM or scale set, though no read of the resource itself has found it gone. */
  isOmittedFromList(id: string): boolean {
    const list = isModel(id) ? scaleSetListOf(id) : virtualMachineListOf(id);
    if ((isModel(id) ? this.scaleSet(id) : this.virtualMachine(id)) !== 'missing') return false;
    const { state, stamp = this.#after } = this.#azure.observed(list)?.read ?? {};
    if (state?.kind === 'missing' || this.#azure.observed(id)?.read?.state.kind === 'missing') return false;
    this.#azure.requireFresh(id, stamp);
    // A list that is older than the VM's Node is not wrong to lack the VM.
    if (!this.#awaited.get(list)?.has(id)) this.#azure.rereadAtResync(list);
    return true;
  }

  /** A Uniform set's instances are as of its last list. */
  machinesOf(set: ScaleSetModel): readonly string[] {
    if (set.orchestration === 'Uniform') return [...(this.#azure.observed(set.id)?.instanceList?.instances ?? [])];
    const all = [...(this.#virtualMachinesBeside(set.id)?.values() ?? [])];
    return all.filter((machine) => machine.scaleSet === set.id).map((machine) => machine.id);
  }

  /** A Flexible set's machines come from the list of VMs. Until that list has been read, the set only seems empty. */
  knowsMachinesOf(set: ScaleSetModel): boolean {
    return set.orchestration === 'Uniform' || this.#virtualMachinesBeside(set.id) !== undefined;
  }

  /** Has a set's machines listed at every resync, for as long as a plan asks. */
  pollMachinesOf(set: ScaleSetModel): void {
    if (set.orchestration === 'Uniform') this.#azure.poll('scaleSet', set.id, this.#after);
    else this.#azure.poll('virtualMachineList', virtualMachineListOf(set.id), this.#after);
  }

  /** Whether the machine's main IP configuration of `family` is in the pool, or without a family whether any is. */
  presenceIn(pool: PoolState, machine: string, family?: IPFamily): 'in' | 'out' | 'unknown' {
    const interfaces = this.#interfacesOf(pool);
    if (isInstance(machine)) {
      return !interfaces.has(machine) ? 'out' : family ? this.#presenceOfInstance(pool, machine, family) : 'in';
    }
    const found = this.virtualMachine(machine);
    if (typeof found === 'string') return found === 'missing' ? 'out' : found;
    // A job found the VM gone, so the list that still has it is out of date.
    if (this.#azure.cached('virtualMachine', machine)?.kind === 'missing') {
      this.#azure.requireReadBack(machine, virtualMachineListOf(machine));
    }
    if (!interfaces.has(found.primaryInterface)) return 'out';
    return !family || hasConfiguration(pool, found.primaryInterface, this.mainOf(machine), family) ? 'in' : 'out';
  }

  /** From the machine's own read if there has been one, and otherwise from its model or the list of VMs. */
  mainOf(machine: string): MainConfigurations | undefined {
    const target = isInstance(machine) ? parentOf(machine) : machine;
    const fromList = isInstance(machine) ? this.scaleSet(target) : this.virtualMachine(machine);
    const direct = this.#azure.directRead({ key: machine, target });
    return direct?.main ?? (typeof fromList === 'string' ? undefined : fromList.main);
  }

  #presenceOfInstance(pool: PoolState, instance: string, family: IPFamily): 'in' | 'out' | 'unknown' {
    const set = this.scaleSet(parentOf(instance));
    if (typeof set === 'string' || hasConfiguration(pool, instance, this.mainOf(instance), family)) return 'in';
    if (this.#azure.directRead({ key: instance, target: set.id })) return 'out';
    // An instance that is behind its model may have other names for its configurations.
    this.pollMachinesOf(set);
    return this.isInInstanceList(instance) === false ? 'out' : 'unknown';
  }

  /** What to read to learn of a VM as of `seen`: the VM itself while that takes fewer calls, and otherwise its list. */
  #sourceOf(machine: string, seen: Stamp): string {
    const list = virtualMachineListOf(machine);
    const all = this.#virtualMachinesBeside(machine);
    if (!all || all.size <= VMS_PER_PAGE || this.#azure.wasReadSince(list, seen)) return list;
    // Only the list settles that a VM is missing, and which VMs a Flexible set has.
    if (this.#azure.wasReadSince(machine, seen)) return this.#readSinceList(machine) ? machine : list;
    const isListDue = this.#azure.reads.has(list);
    if (isListDue || all.get(machine)?.scaleSet !== undefined || this.#azure.observed(machine)?.failure) return list;
    const awaited = (this.#awaited.get(list) ?? new Set()).add(machine);
    this.#awaited.set(list, awaited);
    return awaited.size * VMS_PER_PAGE < all.size ? machine : list;
  }

  #readSinceList(id: string): VirtualMachine | undefined {
    const { read } = this.#azure.observed(id) ?? {};
    if (read?.state.kind !== 'virtualMachine') return undefined;
    return this.#azure.wasReadSince(virtualMachineListOf(id), read.stamp) ? undefined : read.state.lone;
  }

  #virtualMachinesBeside(id: string): ReadonlyMap<string, VirtualMachine> | undefined {
    const list = virtualMachineListOf(id);
    if (!this.#virtualMachines.has(list)) {
      const state = this.#azure.requireOnce('virtualMachineList', list, this.#after);
      const all = state && (state.kind === 'missing' ? [] : state.virtualMachines);
      this.#virtualMachines.set(list, all && new Map(all.map((machine) => [machine.id, machine])));
    }
    return this.#virtualMachines.get(list);
  }
}

/** If the configurations' names are not known, any IP configuration of the interface counts. */
function hasConfiguration(
  pool: PoolState,
  id: string,
  main: MainConfigurations | undefined,
  family: IPFamily,
): boolean {
  const configurations = pool.configurations?.[id];
  return !configurations || !main || configurations.includes(main[family] ?? '');
}

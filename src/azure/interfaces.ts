import type * as compute from '@azure/arm-compute';
import type * as network from '@azure/arm-network';
import type { Operation } from '../budget/buckets.ts';
import { canonical, type IPFamily, sameID } from '../types/ids.ts';
import type { Attachment, MainConfigurations } from '../types/observation.ts';
import type { PoolChanges } from '../types/order.ts';
import { idsOf, itemsOf, nameIn, type ResourceStatus, type Wire } from './wire.ts';

const FAMILIES = ['IPv4', 'IPv6'] as const;

/** A NIC, or its description in a scale set's model or instance. The two agree in every field that is used here. */
type InterfaceJSON = Wire<network.NetworkInterface | compute.VirtualMachineScaleSetNetworkConfiguration>;
type IPConfigurationJSON = Wire<
  network.NetworkInterfaceIPConfiguration | compute.VirtualMachineScaleSetIPConfiguration
>;

/** A member is one IP configuration: the main one of its family, on the primary NIC. The others are not ours. */
export interface PoolReferences {
  readonly families: readonly IPFamily[];
  readonly main: MainConfigurations;
  /** On the main configurations, in lower case. */
  readonly pools: readonly string[];
}

interface PoolEdit {
  readonly additions: readonly PoolChanges[];
  readonly removals: readonly string[];
}

/** What can refer to a NIC pool: a scale set's model, an instance, or a VM's NIC. */
export interface Attachable extends ResourceStatus, PoolReferences {
  /** Its id in lower case. */
  readonly resource: string;
  /** Its id as Azure spells it. Azure may take the spelling of a PUT's URL for the resource's new name. */
  readonly id: string;
  readonly operation: Operation;
  /** A write of ours has replaced this read's etag, so the read may be out of date. */
  readonly superseded?: true;
  /** Whether an instance's running operation is its creation. Not set for a NIC, which is written apart from its VM. */
  readonly creating?: boolean;
  /** The smallest body that makes this edit. */
  bodyWith(edit: PoolEdit): object;
}

/** Azure may leave out `primary` when there is only one item. */
export function primaryOf<T extends { readonly properties?: { readonly primary?: boolean } }>(
  items: readonly T[] | undefined,
): T | undefined {
  const present = itemsOf(items);
  return present.find(({ properties }) => properties?.primary) ?? present[0];
}

function configurationsOf(nic: InterfaceJSON | undefined): readonly IPConfigurationJSON[] {
  return itemsOf<IPConfigurationJSON>(nic?.properties?.ipConfigurations);
}

function referencesOf({ properties }: IPConfigurationJSON): readonly network.SubResource[] {
  return itemsOf<network.SubResource>(properties?.loadBalancerBackendAddressPools);
}

function mainConfigurationsOf(nic: InterfaceJSON | undefined): Map<IPFamily, IPConfigurationJSON> {
  const byFamily = Map.groupBy(configurationsOf(nic), (each) => each.properties?.privateIPAddressVersion ?? 'IPv4');
  return new Map(
    FAMILIES.flatMap((family) => {
      const configuration = primaryOf(byFamily.get(family));
      return configuration ? [[family, configuration] as const] : [];
    }),
  );
}

export function membershipIn(interfaces: readonly InterfaceJSON[] | undefined): PoolReferences {
  const nic = primaryOf(interfaces);
  const configurations = [...mainConfigurationsOf(nic)];
  const named = configurations.filter(([, each]) => nameIn(nic) && nameIn(each));
  const references = configurations.flatMap(([, each]) => referencesOf(each));
  return {
    families: configurations.map(([family]) => family),
    main: Object.fromEntries(named.map(([family, each]) => [family, canonical(`${nameIn(nic)}/${nameIn(each)}`)])),
    pools: idsOf(references),
  };
}

export function attachmentOf(member: string, attachable: Attachable): Attachment {
  const { pools, main, updating, superseded, creating, failed } = attachable;
  return {
    member,
    pools,
    main,
    ...((updating || superseded) && { busy: true }),
    ...(creating && { creating: true }),
    ...(failed && { failed: true }),
  };
}

/** Edits the main configurations, and leaves everything else as it was read. */
export function editInterfaces(
  interfaces: readonly InterfaceJSON[] | undefined,
  { additions, removals }: PoolEdit,
): InterfaceJSON[] {
  const primary = primaryOf(interfaces);
  const main = mainConfigurationsOf(primary);
  const edit = (configuration: IPConfigurationJSON): IPConfigurationJSON => {
    const family = FAMILIES.find((each) => main.get(each) === configuration);
    if (!family) return configuration;
    const before = referencesOf(configuration);
    const kept = before.filter(({ id }) => !removals.some((pool) => sameID(pool, id ?? '')));
    const added = additions.filter(
      (addition) => addition.family === family && !kept.some(({ id }) => sameID(addition.pool, id ?? '')),
    );
    if (kept.length === before.length && added.length === 0) return configuration;
    const loadBalancerBackendAddressPools = [...kept, ...added.map(({ pool }) => ({ id: pool }))];
    return { ...configuration, properties: { ...configuration.properties, loadBalancerBackendAddressPools } };
  };
  return itemsOf(interfaces).map((nic) =>
    nic === primary && main.size > 0
      ? { ...nic, properties: { ...nic.properties, ipConfigurations: configurationsOf(nic).map(edit) } }
      : nic,
  );
}

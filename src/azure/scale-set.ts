import { hash } from 'node:crypto';
import { deflateRawSync, inflateRawSync } from 'node:zlib';
import type { VirtualMachineScaleSet, VirtualMachineScaleSetVM } from '@azure/arm-compute';
import type { RequestOptions } from '../budget/budget.ts';
import { canonical } from '../types/ids.ts';
import type { ScaleSetModel, ScaleSetState, State } from '../types/observation.ts';
import type { Arm } from './arm.ts';
import { type Attachable, attachmentOf, editInterfaces, type PoolReferences, membershipIn } from './interfaces.ts';
import { referencesIn, type Resource, statusOf, type Wire } from './wire.ts';

/** Azure refuses a Flexible set's model that names no version. This one is sent only when the read showed none. */
const FLEXIBLE_NETWORK_API_VERSION = '2020-11-01';

type ScaleSetJSON = Wire<VirtualMachineScaleSet> & Resource;
type InstanceJSON = Wire<VirtualMachineScaleSetVM> & Resource;

export interface ScaleSetResource extends Attachable {
  readonly model: ScaleSetModel;
}

export interface Instance extends Attachable {
  readonly latestModelApplied: boolean;
  /** Model changes are never rolled out to it. */
  readonly protectedFromModel: boolean;
}

function scaleSetOf(json: ScaleSetJSON): ScaleSetResource {
  const { location, extendedLocation, tags, properties } = json;
  const profile = properties.virtualMachineProfile?.networkProfile;
  const membership = membershipIn(profile?.networkInterfaceConfigurations);
  const flexible = properties.orchestrationMode === 'Flexible';
  const { mode, rollingUpgradePolicy } = properties.upgradePolicy ?? {};
  const upgradePolicy = mode === 'Automatic' || mode === 'Rolling' ? mode : 'Manual';
  const model: ScaleSetModel = {
    id: canonical(json.id),
    orchestration: flexible ? 'Flexible' : 'Uniform',
    upgradePolicy,
    // A Manual set may keep the setting, but rolls nothing out.
    ...(upgradePolicy !== 'Manual' && rollingUpgradePolicy?.maxSurge && { maxSurge: true }),
    capacity: json.sku?.capacity ?? 0,
    deleting: statusOf(json).deleting,
    tags: tags ?? {},
    references: referencesIn(profile, json.id),
    ...membership,
  };
  return {
    resource: model.id,
    id: json.id,
    operation: 'scaleSet.put',
    ...statusOf(json),
    ...membership,
    model,
    // Sending the whole resource back could undo a scaling, and would need rights to the set's image.
    bodyWith: (edit): Wire<VirtualMachineScaleSet> => {
      const version: typeof profile = flexible ? { networkApiVersion: FLEXIBLE_NETWORK_API_VERSION } : {};
      const networkInterfaceConfigurations = editInterfaces(profile?.networkInterfaceConfigurations, edit);
      const networkProfile = { ...version, ...profile, networkInterfaceConfigurations };
      // Compute would keep the tags anyway, but Azure Policy judges the request as it is sent.
      return { location, extendedLocation, tags, properties: { virtualMachineProfile: { networkProfile } } };
    },
  };
}

type ProfileJSON = NonNullable<InstanceJSON['properties']['networkProfileConfiguration']>;

/** An instance's network profile, kept compressed: it may have a hundred IP configurations that differ only in name. */
interface Profile {
  readonly membership: PoolReferences;
  readonly compressed: string;
}

/** `known` has the profiles seen so far, by their hash, since most instances of a list have the same one. */
function profileOf(json: ProfileJSON, known: Map<string, Profile>): Profile {
  const text = JSON.stringify(json);
  const key = hash('sha256', text);
  const profile = known.get(key) ?? {
    membership: membershipIn(json.networkInterfaceConfigurations),
    compressed: deflateRawSync(text, { level: 1 }).toString('base64'),
  };
  known.set(key, profile);
  return profile;
}

function instanceOf({ id, etag, location, properties }: InstanceJSON, known = new Map<string, Profile>()): Instance {
  const { hardwareProfile } = properties;
  const { membership, compressed } = profileOf(properties.networkProfileConfiguration ?? {}, known);
  return {
    resource: canonical(id),
    id,
    operation: 'instance.put',
    ...statusOf({ id, etag, properties }),
    ...membership,
    creating: properties.provisioningState === 'Creating',
    latestModelApplied: properties.latestModelApplied ?? true,
    protectedFromModel: properties.protectionPolicy?.protectFromScaleSetActions ?? false,
    bodyWith: (edit): Wire<VirtualMachineScaleSetVM> => {
      const profile = JSON.parse(inflateRawSync(Buffer.from(compressed, 'base64')).toString()) as ProfileJSON;
      const networkInterfaceConfigurations = editInterfaces(profile.networkInterfaceConfigurations, edit);
      return {
        location,
        properties: { hardwareProfile, networkProfileConfiguration: { ...profile, networkInterfaceConfigurations } },
      };
    },
  };
}

export async function readScaleSet(
  arm: Arm,
  id: string,
  options: RequestOptions,
): Promise<ScaleSetResource | undefined> {
  const json = await arm.get<ScaleSetJSON>({ operation: 'scaleSet.get', resource: id }, options);
  return json && scaleSetOf(json);
}

export async function readInstance(arm: Arm, id: string, options: RequestOptions): Promise<Instance | undefined> {
  const json = await arm.get<InstanceJSON>({ operation: 'instance.get', resource: id }, options);
  return json && instanceOf(json);
}

/** A Flexible set has VMs in place of instances. Undefined means that the set has gone. */
export async function listInstances(
  arm: Arm,
  set: ScaleSetResource,
  options: RequestOptions,
): Promise<Instance[] | undefined> {
  if (set.model.orchestration === 'Flexible') return [];
  const profiles = new Map<string, Profile>();
  const call = { operation: 'instance.list', resource: set.resource } as const;
  return arm.list(call, options, (json: InstanceJSON) => instanceOf(json, profiles));
}

export function scaleSetState(set: ScaleSetResource, instances: readonly Instance[]): ScaleSetState {
  return {
    kind: 'scaleSet',
    instances: set.deleting ? [] : instances.filter(({ deleting }) => !deleting).map(({ resource }) => resource),
    attachments: [set, ...instances].map((attachable) => attachmentOf(attachable.resource, attachable)),
  };
}

export async function readScaleSetList(arm: Arm, target: string, options: RequestOptions): Promise<State> {
  const call = { operation: 'scaleSet.list', resource: target } as const;
  const scaleSets = await arm.list(call, options, (json: ScaleSetJSON) => scaleSetOf(json).model);
  return scaleSets ? { kind: 'scaleSetList', scaleSets } : { kind: 'missing' };
}

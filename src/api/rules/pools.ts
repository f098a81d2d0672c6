import type { BindingSpec, PoolReference } from '../binding.ts';
import { type Path, valueAt } from '../violation.ts';
import { labelKey } from './names.ts';
import { fieldRules, rule, specRule, type UpdateRule, type ValidationRule } from './rule.ts';
import {
  and,
  everyPool,
  FILLED,
  is,
  isEmpty,
  isFilled,
  isNot,
  isOff,
  isTrue,
  lacks,
  matches,
  or,
  type Test,
} from './tests.ts';

type Pools = readonly PoolReference[];

// Ids become request paths, so no segment may contain a '?', a '%' or only dots.
const RESOURCE_GROUP = String.raw`/subscriptions/[\w-]+/resourceGroups/[\p{L}\p{N}_().-]*[\p{L}\p{N}_()-]`;
const NETWORK = String.raw`${RESOURCE_GROUP}/providers/Microsoft\.Network`;
const NAME = String.raw`\w[\w.-]*`;
const GROUP_FORM = '/subscriptions/<id>/resourceGroups/<group>';

const azureID = (pattern: string): Test => matches(new RegExp(`^${pattern}$`, 'iu'));
const percentage = matches(/^(100|[1-9][0-9]?)%$/);

const lowerAscii = (text: string): string => text.replace(/[A-Z]/g, (letter) => letter.toLowerCase());
const samePool = (a: PoolReference, b: PoolReference): boolean => lowerAscii(a.id) === lowerAscii(b.id);
const allPools = (membership: string): Test => or(lacks('backendPools'), everyPool(is('membership', membership)));
const NOT_OUTBOUND = isNot('traffic', 'Outbound');
const MANAGES_INBOUND = and(is('traffic', 'Inbound'), is('mode', 'Manage'));
const NO_DRAIN = is('removal.drainSeconds', 0);

/** A rule for one field that applies only with `mode: Assist`. */
export function assistRule(field: string, test: Test, message: string): ValidationRule {
  return specRule(field, or(isNot('mode', 'Assist'), test), message);
}

/** For a field of `removal` that says which signals on a Node take it out. Its default is allowed anywhere. */
function exitRule(name: keyof BindingSpec['removal'], isDefault: (field: string) => Test): ValidationRule {
  const message = `${name} is for traffic: Inbound with mode: Manage only: remove it`;
  return specRule(`removal.${name}`, or(MANAGES_INBOUND, isDefault(`removal.${name}`)), message);
}

function egressRule(field: keyof BindingSpec, isDefault: (field: string) => Test): ValidationRule {
  const message = `${field} is for egress only: remove it, or set traffic: Outbound`;
  return specRule(field, or(is('traffic', 'Outbound'), isDefault(field)), message);
}

export function ipPoolRule(field: keyof PoolReference): ValidationRule {
  const message = `${field} is for IP pools only: remove it, or set membership: IP`;
  return fieldRules('spec.backendPools.*')(field, or(is('membership', 'IP'), lacks(field)), message);
}

/** For the list at `at`. `path` leads from an item to the text that must be unique, whatever its letter case. */
export function noRepeatRule(at: string, path: Path, message: string): ValidationRule<readonly unknown[]> {
  const [a, b] = ['a', 'b'].map((item) => [item, ...path, 'lowerAscii()'].join('.'));
  const firstRepeat = (items: readonly unknown[]): number =>
    items.map((item) => lowerAscii(String(valueAt(item, path)))).findIndex((one, i, all) => all.indexOf(one) < i);
  const cel = `self.all(a, self.exists_one(b, ${b} == ${a}))`;
  return { at, cel, check: (self) => firstRepeat(self) < 0, blame: (self) => [firstRepeat(self), ...path], message };
}

export const POOL_RULES: readonly ValidationRule[] = [
  rule(
    'spec.backendPools.*.id',
    azureID(`${NETWORK}/loadBalancers/${NAME}/backendAddressPools/${NAME}`),
    `is not a backend pool's id: write ${GROUP_FORM}/providers/Microsoft.Network/loadBalancers/<name>/backendAddressPools/<pool>`,
  ),
  rule(
    'spec.backendPools.*.virtualNetworkID',
    azureID(`${NETWORK}/virtualNetworks/${NAME}`),
    `is not a virtual network's id: write ${GROUP_FORM}/providers/Microsoft.Network/virtualNetworks/<name>, with no subnet`,
  ),
  noRepeatRule(
    'spec.backendPools',
    ['id'],
    'backendPools lists one pool twice (Azure ignores letter case): remove the repeat',
  ),
  ipPoolRule('virtualNetworkID'),
  specRule(
    'traffic',
    or(NOT_OUTBOUND, allPools('NIC')),
    'an IP pool gives no dependable egress address: with traffic: Outbound, set membership: NIC on every pool',
  ),
  specRule(
    'readiness',
    or(NOT_OUTBOUND, lacks('readiness')),
    'a node needs egress before it is ready: with traffic: Outbound, remove readiness',
  ),
  specRule(
    'health.probes',
    or(NOT_OUTBOUND, lacks('health'), isOff('health.probes')),
    'an outbound rule has no probe: with traffic: Outbound, remove health.probes',
  ),
  egressRule('scaleSets', isEmpty),
  rule(
    'spec.scaleSets.*.resourceGroupID',
    azureID(RESOURCE_GROUP),
    `is not a resource group's id: write ${GROUP_FORM}`,
  ),
  rule(
    'spec.scaleSets.*.matchTags',
    FILLED,
    'an empty matchTags would take every scale set of the group: add a tag, such as aks-managed-poolName',
  ),
  specRule(
    'removal.drainSeconds',
    or(NO_DRAIN, allPools('IP')),
    'only IP pools can drain: remove drainSeconds, or move the NIC pools to a binding of their own',
  ),
  {
    at: 'spec.removal.maxPerWindow',
    cel: `type(self) == int ? self >= 1 : ${percentage.cel('self')}`,
    check: (self: number | string) => (typeof self === 'number' ? self >= 1 : percentage.check(self)),
    message: 'maxPerWindow must be a count of at least 1, without quotes, or a whole percentage from 1% to 100%',
  },
  exitRule('exclusionLabel', lacks),
  exitRule('onCordon', isOff),
  exitRule('onTaints', isEmpty),
  rule('spec.removal.onTaints.*', labelKey, 'is not the key of a taint: give the key alone, with no value or effect'),
  specRule(
    'services',
    or(isEmpty('services'), and(MANAGES_INBOUND, isFilled('backendPools'))),
    'services is for a binding with backendPools, traffic: Inbound and mode: Manage only: remove it',
  ),
  specRule(
    'standby',
    or(isOff('standby'), and(MANAGES_INBOUND, allPools('IP'))),
    'standby is for IP pools with traffic: Inbound and mode: Manage only: remove it',
  ),
  rule(
    'spec.takeOverFrom.*',
    matches(/^[0-9a-f]{8}$/),
    'is not a cluster id: give the 8 lower-case hexadecimal characters from status.pools[].otherClusters, in quotes',
  ),
  specRule(
    'requireProviderID',
    or(lacks('requireProviderID'), isTrue('requireProviderID'), allPools('IP')),
    'a NIC pool needs the machine that a providerID names: remove requireProviderID, or use membership: IP',
  ),
  egressRule('writeWhileCreating', isOff),
  assistRule(
    'mode',
    isTrue('allNodes'),
    "the cloud provider's pools hold every node: with mode: Assist, set allNodes: true and no nodeSelector",
  ),
  assistRule(
    'traffic',
    is('traffic', 'Inbound'),
    'mode: Assist is for inbound pools only: remove traffic, or set mode: Manage',
  ),
  assistRule('readiness', lacks('readiness'), 'mode: Assist follows the exclusion label only: remove readiness'),
  assistRule('removal.drainSeconds', NO_DRAIN, 'mode: Assist does not drain: remove drainSeconds'),
  assistRule(
    'removal.maxPerWindow',
    lacks('removal.maxPerWindow'),
    'mode: Assist does not pace removals: remove maxPerWindow',
  ),
];

function immutable(field: 'mode' | 'traffic'): UpdateRule {
  return {
    at: `spec.${field}`,
    cel: 'self == oldSelf',
    check: (self, oldSelf) => self === oldSelf,
    message: `${field} is immutable: create a binding with another name, and delete this one`,
  };
}

/** A rule on the whole list, since the API server pairs items by exact id and would miss a change of letter case. */
function immutableInPool(field: 'membership' | 'ipFamily', whenAbsent?: string): UpdateRule {
  const cel = (p: string): string =>
    whenAbsent ? `(has(${p}.${field}) ? ${p}.${field} : '${whenAbsent}')` : `${p}.${field}`;
  const read = (pool: PoolReference): string | undefined => pool[field] ?? whenAbsent;
  return {
    at: 'spec.backendPools',
    cel: `self.all(p, oldSelf.all(o, o.id.lowerAscii() != p.id.lowerAscii() || ${cel('o')} == ${cel('p')}))`,
    check: (self: Pools, oldSelf: Pools) =>
      self.every((pool) => oldSelf.every((old) => !samePool(old, pool) || read(old) === read(pool))),
    message: `a listed pool's ${field} is immutable: move to another pool, or drop this one and list it again once it is empty`,
  };
}

export const UPDATE_RULES: readonly UpdateRule[] = [
  immutable('mode'),
  immutable('traffic'),
  immutableInPool('membership'),
  immutableInPool('ipFamily', 'IPv4'),
];

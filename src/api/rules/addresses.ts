/** Fixed addresses. CEL has no IP library before Kubernetes 1.31, so these rules are regular expressions. */
import type { PoolReference } from '../binding.ts';
import { assistRule, ipPoolRule, noRepeatRule } from './pools.ts';
import { rule, type ValidationRule } from './rule.ts';
import { and, everyPool, lacks, matches, not, or } from './tests.ts';

const ADDRESS = 'spec.backendPools.*.addresses.*';

const OCTET = '(25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])';
const GROUP = '[0-9a-f]{1,4}';

const ipv4 = matches(new RegExp(String.raw`^${OCTET}(\.${OCTET}){3}$`));
const fullIPv6 = matches(new RegExp(`^${GROUP}(:${GROUP}){7}$`, 'i'));
const shortIPv6 = matches(new RegExp(`^(${GROUP}(:${GROUP})*)?::(${GROUP}(:${GROUP})*)?$`, 'i'));
/** A `::` stands for at least one group, so an address with `::` and eight groups is invalid. */
const eightGroups = matches(/^:*([^:]+:+){7}[^:]/);
/** Unspecified, loopback, link-local, and multicast with all that lies above it. */
const special = matches(
  /^((0|127|22[4-9]|2[3-5][0-9])\.|169\.254\.|[0:]+:0*1?$|[0:]+:ffff:|fe[89ab][0-9a-f]:|ff[0-9a-f]{2}:)/i,
);

const isAddress = or(ipv4, fullIPv6, and(shortIPv6, not(eightGroups)));

const firstOfWrongFamily = ({ addresses = [], ipFamily }: PoolReference): number =>
  addresses.findIndex((address) => address.includes(':') !== (ipFamily === 'IPv6'));

export const ADDRESS_RULES: readonly ValidationRule[] = [
  rule(ADDRESS, isAddress, 'is not an IP address: write one such as 10.0.0.4 or fd00::4, with no prefix length'),
  rule(
    ADDRESS,
    not(special),
    'is a loopback, link-local, multicast or unspecified address: use one of the virtual network',
  ),
  noRepeatRule('spec.backendPools.*.addresses', [], 'addresses lists one address twice: remove the repeat'),
  {
    at: 'spec.backendPools.*',
    field: 'addresses',
    cel: "!has(self.addresses) || self.addresses.all(a, a.contains(':') == (has(self.ipFamily) && self.ipFamily == 'IPv6'))",
    check: (self: PoolReference) => firstOfWrongFamily(self) < 0,
    blame: (self: PoolReference) => [firstOfWrongFamily(self)],
    message: "an address is not of the pool's ipFamily, which is IPv4 when left out: correct one of the two",
  },
  ipPoolRule('addresses'),
  assistRule(
    'backendPools',
    or(lacks('backendPools'), everyPool(lacks('addresses'))),
    'the cloud provider would remove a fixed address from its pool: with mode: Assist, remove addresses',
  ),
];

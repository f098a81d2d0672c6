/** A machine in two outbound pools uses the one it joined first, so its egress address is in doubt. */
import { canonical, shortName } from '../model/ids.ts';
import type { PoolState } from '../model/observation.ts';
import type { Finding } from './finding.ts';
import { isPresent, type Member } from './members.ts';
import { type PoolContext, termsOf } from './pool-context.ts';

/** By member. */
export function ambiguousEgress(pool: PoolContext, members: readonly Member[]): ReadonlyMap<string, Finding> {
  const findings = new Map<string, Finding>();
  if (termsOf(pool).traffic !== 'Outbound') return findings;
  const wanted = members.filter((member) => member.kind === 'machine' && member.desire.kind === 'wanted');

  for (const other of otherOutboundPools(pool)) {
    const addresses = new Set(other.addresses.map((address) => address.ip));
    for (const member of wanted) {
      const byAddress = addresses.has(member.node?.addresses[pool.lead.family] ?? '');
      if (!byAddress && !(pool.machines.isIn(other, member.key) && isSameFamily(pool, other))) continue;
      const finding = verdict(pool, other, member);
      if (finding) findings.set(member.key, finding);
    }
  }
  return findings;
}

function otherOutboundPools({ id, world }: PoolContext): PoolState[] {
  return [...world.azure.values()]
    .flatMap(({ read }) => (read?.state.kind === 'loadBalancer' ? read.state.pools : []))
    .filter((other) => other.outboundRule && canonical(other.id) !== id);
}

/** Azure does not show a NIC pool's family. Our own pools have it in their ledger, and others by custom in their name. */
function isSameFamily({ world, lead }: PoolContext, other: PoolState): boolean {
  const family = world.ledgers.get(canonical(other.id))?.family ?? (/v6$/i.test(other.id) ? 'IPv6' : 'IPv4');
  return family === lead.family;
}

function verdict({ world }: PoolContext, other: PoolState, member: Member): Finding | undefined {
  const name = shortName(other.id);
  const entry = world.ledgers.get(canonical(other.id))?.entries[member.key];
  if (entry && !isPresent(member)) return undefined;
  const stillListed = world.cluster.bindings.some(
    ({ metadata, spec }) =>
      entry?.bindings.includes(metadata.name) &&
      metadata.deletionTimestamp === undefined &&
      spec.backendPools?.some(({ id }) => canonical(id) === canonical(other.id)),
  );
  if (entry && (entry.leaving || !stillListed)) return { reason: 'Applying', message: `Leaving ${name}.` };
  const message = `It is also in the outbound pool ${name}, and may keep that egress address. Take it out of one of the two.`;
  return { reason: 'OutboundAmbiguous', message };
}

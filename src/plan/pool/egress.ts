/** What an outbound pool's plan has to know of other outbound pools that have, or want, the same machine. */
import { isDeleted } from '../../api/terms.ts';
import { canonical, isInstance, parentOf, resourceGroupOf, shortName } from '../../types/ids.ts';
import type { PoolState } from '../../types/observation.ts';
import { BEGINNING } from '../../types/stamp.ts';
import type { Claim } from '../bindings/claims.ts';
import { factsOf, takesEffect } from '../bindings/facts.ts';
import { providerLoadBalancers } from '../bindings/neighbours.ts';
import { anySelects, type PoolContext } from '../bindings/pool-context.ts';
import { isPresent, type Member } from '../desired/members.ts';
import { ADDITIONS_FIRST_MS } from '../gate/census.ts';
import { DEPARTING, inPhase, JOINING } from '../phase.ts';
import type { Problem } from '../problem.ts';

/** By member. A machine in two outbound pools uses the one it joined first, which may not be the one asked for. */
export function ambiguousEgress(pool: PoolContext, members: readonly Member[]): ReadonlyMap<string, Problem> {
  const problems = new Map<string, Problem>();
  if (!pool.policy.givesEgress) return problems;
  for (const member of members.filter(({ kind, desired }) => kind === 'machine' && desired.kind === 'wanted')) {
    const overlaps = otherOutboundPools(pool, member).flatMap((other) => overlapWith(pool, other, member) ?? []);
    const problem = overlaps.at(-1) ?? (isPresent(member) ? awaitOthers(pool, member) : undefined);
    if (problem) problems.set(member.key, problem);
  }
  return problems;
}

/**
 * The outbound pool that a leaving machine or model is about to join for another binding. The removal is made in the
 * same write as that addition, so the machine never lacks egress. It waits for `ADDITIONS_FIRST_MS` at most.
 */
export function nextEgress(pool: PoolContext, key: string, leavingSince: number): string | undefined {
  const { id, policy, neighbours, nodes, machines, input, clock } = pool;
  if (!policy.givesEgress) return undefined;
  // An outbound pool takes scale sets whole. A binding that is new has no ledger yet, so its selector counts too.
  const behind = [nodes.behind(key) ?? [], nodes.onUniformSet(machines.scaleSetOf(key) ?? '')].flat();
  const wants = (other: Claim): boolean =>
    inPhase(input.ledgers.get(other.pool)?.entries[key], ...JOINING) ||
    behind.some((node) => anySelects([other], node));
  const heir = neighbours.egressClaims.find(
    (other) => other.pool !== id && other.family === policy.family && wants(other),
  );
  return heir && clock.waitUntil(leavingSince + ADDITIONS_FIRST_MS) === 'pending' ? heir.pool : undefined;
}

function otherOutboundPools(pool: PoolContext, { key, node }: Member): PoolState[] {
  const { id, policy, machines, neighbours } = pool;
  const machine = isInstance(key) ? 'missing' : machines.virtualMachine(key);
  const byNIC = neighbours.outboundPoolsOf(typeof machine === 'string' ? key : machine.primaryInterface);
  const byAddress = neighbours.outboundPoolsOf(node?.addresses[policy.family] ?? '');
  const others = [...byAddress, ...byNIC.filter((other) => isSameFamily(pool, other))];
  return others.filter((other) => canonical(other.id) !== id);
}

/** A load balancer that has not been read yet may have the machine too. */
function awaitOthers({ azure, input, neighbours }: PoolContext, { key }: Member): Problem | undefined {
  const outbound = neighbours.attachersOf(key).filter(({ binding }) => factsOf(binding).givesEgress);
  const targets = [
    ...outbound.map(({ pool }) => parentOf(pool)),
    ...providerLoadBalancers(input, resourceGroupOf(key)),
  ];
  const unread = targets.find((target) => azure.pollOptional(target, BEGINNING) === 'pending');
  return unread === undefined ? undefined : { reason: 'NotVerified', message: `Waiting to read ${shortName(unread)}.` };
}

/** Azure does not show a NIC pool's IP family. Our ledgers have it. Any other IPv6 pool has a name that ends in v6. */
function isSameFamily({ input, policy }: PoolContext, other: PoolState): boolean {
  const family = input.ledgers.get(canonical(other.id))?.family ?? (/v6$/i.test(other.id) ? 'IPv6' : 'IPv4');
  return family === policy.family;
}

function overlapWith({ input, neighbours }: PoolContext, other: PoolState, member: Member): Problem | undefined {
  const [id, name] = [canonical(other.id), shortName(other.id)];
  const entry = input.ledgers.get(id)?.entries[member.key];
  if (entry && !isPresent(member)) return undefined;
  const stillListed = neighbours
    .attachersOf(member.key)
    .some(({ pool, listed, binding }) => pool === id && (listed || !takesEffect(binding)) && !isDeleted(binding));
  if (entry && (inPhase(entry, ...DEPARTING) || !stillListed))
    return { reason: 'Applying', message: `Leaving ${name}.` };
  const fix = id.includes('/aksoutboundbackendpool')
    ? 'AKS puts back a machine that is taken out, so give the cluster an outbound type other than loadBalancer.'
    : 'Take it out of one of the two.';
  const message = `It is also in the outbound pool ${name}, and may keep that egress address. ${fix}`;
  return { reason: 'OutboundAmbiguous', message };
}

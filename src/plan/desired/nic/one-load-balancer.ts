/**
 * Azure lets a NIC refer to one public and one internal load balancer. Relying on Azure's refusal is not enough: as
 * soon as an upgrade dropped a machine from the older binding's pool, the newer binding would take the machine.
 */
import type { Binding } from '../../../api/binding.ts';
import { isDeleted } from '../../../api/terms.ts';
import type { ClusterNode } from '../../../types/cluster.ts';
import { canonical, parentOf, shortName } from '../../../types/ids.ts';
import { memoized } from '../../../types/memoized.ts';
import { BEGINNING } from '../../../types/stamp.ts';
import { type Claim, oldestFirst } from '../../bindings/claims.ts';
import { factsOf } from '../../bindings/facts.ts';
import { activeClaims, anySelects, type PoolContext } from '../../bindings/pool-context.ts';
import { DEPARTING, inPhase } from '../../phase.ts';
import type { Problem } from '../../problem.ts';
import type { DesiredMembers } from '../desired-members.ts';

export function yieldToOlderBindings(pool: PoolContext, draft: DesiredMembers): void {
  const [oldest] = activeClaims(pool);
  if (!oldest || loadBalancerTypeOf(pool, pool.id) === undefined) return;
  const objectionBy = memoized((other: Claim) => objectionOf(pool, oldest, other));
  for (const [member, { desired, node }] of draft.all) {
    for (const other of desired.kind === 'wanted' ? pool.neighbours.attachersOf(member) : []) {
      const blocked = objectionBy(other);
      if (!blocked || !keeps(pool, other, member, node)) continue;
      for (const key of [member, pool.machines.scaleSetOf(member) ?? member]) draft.block(key, blocked);
    }
  }
}

export function loadBalancerTypeOf({ azure }: PoolContext, pool: string): string | undefined {
  const state = azure.cached('loadBalancer', parentOf(pool));
  return state?.kind === 'loadBalancer' ? state.type : undefined;
}

/** A conflict exists if `other` is older, and attaches machines to another load balancer of the same type. */
function objectionOf(pool: PoolContext, oldest: Claim, other: Claim): Problem | undefined {
  if (parentOf(other.pool) === parentOf(pool.id) || !cameFirst(other, oldest)) return undefined;
  if (pool.azure.pollOptional(parentOf(other.pool), BEGINNING) === 'pending') {
    return { reason: 'NotVerified', message: `Waiting to read ${shortName(other.pool)}, which also has it.` };
  }
  if (loadBalancerTypeOf(pool, other.pool) !== loadBalancerTypeOf(pool, pool.id)) return undefined;
  const otherFix = pool.policy.canUseAddresses ? ', or membership: IP' : '';
  const message = `The binding ${other.name} attaches it to ${shortName(other.pool)}, and Azure allows a NIC one public and one internal load balancer. Use a pool on that load balancer${otherFix}.`;
  return { reason: 'BindingConflict', message };
}

function cameFirst({ binding, name, pool }: Claim, ours: Claim): boolean {
  const place = placeIn(binding, pool);
  if (place < 0 || isDeleted(binding) || !factsOf(binding).ownsMembers) return false;
  return name === ours.name ? place < placeIn(binding, ours.pool) : oldestFirst(binding, ours.binding) < 0;
}

function placeIn({ spec }: Binding, pool: string): number {
  return (spec.backendPools ?? []).findIndex(({ id }) => canonical(id) === pool);
}

function keeps({ input }: PoolContext, other: Claim, member: string, node: ClusterNode | undefined): boolean {
  const entry = input.ledgers.get(other.pool)?.entries[member];
  const recorded = entry !== undefined && !inPhase(entry, ...DEPARTING) && entry.bindings.includes(other.name);
  return recorded || (other.listed && node !== undefined && anySelects([other], node));
}

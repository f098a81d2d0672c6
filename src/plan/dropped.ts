/** Pools that a binding no longer lists: emptied last, so that a mistyped id removes nobody. */
import { parentOf } from '../model/ids.ts';
import type { Claim } from './claims.ts';
import type { Nodes } from './nodes.ts';
import { planPool, type PoolPlan } from './pool.ts';
import type { World } from './world.ts';

/** Plans `plan` again if what its dropped claims may do follows from the plans of the pools that they still list. */
export function releaseDropped(
  plan: PoolPlan,
  listedBy: (binding: string) => readonly PoolPlan[] | undefined,
  world: World,
  nodes: Nodes,
): PoolPlan {
  const moves = new Map<string, string>();
  const claims = plan.claims.map((claim): Claim => {
    const listed = claim.listed || claim.role !== 'paused' || claim.refusal ? undefined : listedBy(claim.name);
    if (!listed) return claim;
    for (const destination of listed.filter((other) => cannotCoexist(plan, claim, other))) {
      for (const { key, change, bindings } of destination.outcomes.values()) {
        if (change?.action === 'add' && bindings.includes(claim.name)) moves.set(key, destination.id);
      }
    }
    return listed.every((other) => hasConverged(other, claim, world)) ? { ...claim, role: 'removing' } : claim;
  });
  const changed = moves.size > 0 || claims.some((claim, index) => claim !== plan.claims[index]);
  return changed ? planPool(plan.id, claims, world, nodes, moves) : plan;
}

/** Azure lets a NIC refer to one public and one internal load balancer, so there the addition cannot come first. */
function cannotCoexist(plan: PoolPlan, claim: Claim, other: PoolPlan): boolean {
  const sameType = plan.loadBalancerType !== undefined && plan.loadBalancerType === other.loadBalancerType;
  return claim.membership === 'NIC' && sameType && parentOf(plan.id) !== parentOf(other.id);
}

function hasConverged(plan: PoolPlan, { name, binding }: Claim, world: World): boolean {
  const claim = plan.claims.find((candidate) => candidate.name === name);
  if (!claim || claim.refusal || typeof plan.state !== 'object') return false;
  if (plan.evidence.unverified(world.bindingSeen(binding).stamp).length > 0) return false;
  const ours = [...plan.outcomes.values()].filter((outcome) => outcome.bindings.includes(name));
  const members = ours.filter((outcome) => outcome.progress === 'member');
  // A new pool that is converged because it is empty cannot take the old one's traffic.
  const enough = members.filter((outcome) => outcome.kind !== 'model').length >= binding.spec.removal.minMembers;
  return enough && !ours.some((outcome) => outcome.progress === 'adding');
}

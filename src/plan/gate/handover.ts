/** A dropped pool is emptied last, so that a mistyped pool id interrupts no traffic. */
import { maxShrinkOf } from '../../api/terms.ts';
import { shortName } from '../../types/ids.ts';
import type { Claim } from '../bindings/claims.ts';
import type { PoolContext } from '../bindings/pool-context.ts';
import { counted, type Problem } from '../problem.ts';
import { hold, type Rule, wait } from './hold.ts';
import { fewestAllowed } from './shrink.ts';

export const CONVERGING = wait('It goes once every pool still listed has converged.');
const NO_EGRESS = hold('Its Node was deleted, so it has joined no listed pool, and its machine would lose its egress.');

export function handoverRule({ claims, policy }: PoolContext): Rule {
  return (leaver) => {
    const { key, kind, bindings, desired, entry, behind } = leaver;
    const owners = claims.filter(({ name, handover }) => handover && bindings.includes(name));
    // A move adds and removes in one write, so there is no addition to wait for.
    const moves = desired.movesTo !== undefined;
    const converging = !moves && owners.some(({ handover }) => handover?.converging);
    const guarding = entry.leaving.approved ? [] : owners.filter(({ binding }) => binding.spec.removal.minMembers > 0);
    const losesEgress = policy.givesEgress && kind === 'machine' && !behind;
    return (
      guarding.map(withoutRule).find(Boolean) ??
      (converging ? CONVERGING : undefined) ??
      (moves ? undefined : guarding.map(tooFewMembers).find(Boolean)) ??
      (losesEgress && guarding.some(({ handover }) => !handover?.takes(key)) ? NO_EGRESS : undefined)
    );
  };
}

/** Whether the listed pools can take over all of a dropped pool's traffic. */
export function isHandedOver(claim: Claim): boolean {
  const held = claim.binding.spec.removal.minMembers > 0 && (withoutRule(claim) ?? tooFewMembers(claim)) !== undefined;
  return claim.handover?.converging === false && !held;
}

function withoutRule({ handover }: Claim): Problem | undefined {
  if (handover?.withoutRule === undefined) return undefined;
  return hold(
    `A rule uses this pool, and none uses ${shortName(handover.withoutRule)}, which the binding now lists. Check that pool's id, or move the rule.`,
  );
}

function tooFewMembers({ handover, binding }: Claim): Problem | undefined {
  const { removal } = binding.spec;
  const { members = 0, replaces = 0, converging } = handover ?? {};
  const fewest = fewestAllowed(replaces, maxShrinkOf(removal));
  if (converging || members >= Math.max(removal.minMembers, fewest)) return undefined;
  const limit =
    members < removal.minMembers
      ? `removal.minMembers is ${removal.minMembers}`
      : `removal.maxShrinkPercent allows no fewer than ${fewest} in place of ${replaces}`;
  return hold(`A pool that the binding now lists has ${counted(members, 'member')}, and ${limit}. Check the selector.`);
}

import { STANDBY } from '../departures.ts';
import { isConfirmed } from '../ledger/entries.ts';
import type { Outcome } from './outcomes.ts';
import type { BindingPlan, PoolPlan } from './pool.ts';

/** Whether the binding has asked for standby, and none of its members takes traffic in this pool any more. */
export function isOnStandbyIn({ claim, plan }: BindingPlan['pools'][number]): boolean {
  const { name, binding, refusal } = claim;
  const isHeld = plan.ledger?.standbyHeld?.includes(name);
  if (!binding.spec.standby || refusal || typeof plan.state !== 'object' || isHeld) return false;
  return !plan.outcomes.values().some(({ bindings, presence }) => presence === 'in' && bindings.includes(name));
}

export function isOnStandby({ pools }: BindingPlan): boolean {
  const listed = pools.filter(({ claim }) => claim.listed);
  return listed.length > 0 && listed.every(isOnStandbyIn);
}

/** While standby is held, the binding's members go on serving: they get labels, and open readiness gates. */
export function servesUntilStandby({ ledger }: PoolPlan, member: Outcome): boolean {
  return (
    member.desired === STANDBY && ledger?.standbyHeld !== undefined && member.progress === 'held' && isConfirmed(member)
  );
}

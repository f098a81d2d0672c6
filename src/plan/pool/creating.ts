/** A write may cancel an instance's creation. But an instance that needs egress to boot cannot finish without one. */
import type { PoolContext } from '../bindings/pool-context.ts';
import type { Outcome } from './outcomes.ts';

const PATIENCE_MS = 60_000;

export function withCreationRule({ policy, claims, azure, clock }: PoolContext, outcome: Outcome): Outcome {
  const { change, kind, bindings, pending } = outcome;
  if (!policy.givesEgress || kind !== 'machine' || change?.action !== 'add') return outcome;
  const { creating, busySince } = azure.directRead(outcome) ?? {};
  if (!creating || busySince === undefined || clock.waitUntil(busySince + PATIENCE_MS) === 'pending') return outcome;
  // A suspended binding or a dry run may own the instance too, but the write is not made for it.
  const writers = claims.filter(({ role, dropped }) => role === 'active' || dropped === 'fallback');
  if (writers.some(({ name, binding }) => bindings.includes(name) && binding.spec.writeWhileCreating)) {
    return { ...outcome, change: { ...change, awaitsRollout: undefined, whileCreating: true } };
  }
  const message =
    'Azure is still creating it, so it is not written. If it needs egress to finish, see writeWhileCreating.';
  return { ...outcome, pending: pending && { ...pending, message }, explainsBusy: true };
}

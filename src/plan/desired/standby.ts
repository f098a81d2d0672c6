/** `spec.standby` takes a binding's members out. While the gate holds that, the binding goes on adding members. */
import type { Claim } from '../bindings/claims.ts';
import type { PoolContext } from '../bindings/pool-context.ts';
import { firstOf, STANDBY } from '../departures.ts';
import { inPhase } from '../phase.ts';
import type { Candidate } from './state.ts';

export function underStandby({ ledger }: PoolContext, claim: Claim, candidates: Candidate[]): Candidate[] {
  if (!claim.binding.spec.standby) return candidates;
  const held = ledger.standbyHeld?.includes(claim.name) === true;
  return candidates.map((candidate) => {
    const { key, desired } = candidate;
    if (key === undefined) return candidate;
    if (desired.kind === 'unwanted') return { ...candidate, desired: firstOf(desired, STANDBY) };
    // While standby is held, new members still join. After that they wait at the gate with the others.
    const joinsFirst = held && !inPhase(ledger.entries[key], 'member', 'leaving');
    return joinsFirst ? candidate : { ...candidate, desired: STANDBY };
  });
}

/** Whether Azure still shows a member that is to leave. A pipeline waits for this before it destroys the old nodes. */
import type { Claim } from '../bindings/claims.ts';
import { isPresent } from '../desired/members.ts';
import { DEPARTING, inPhase } from '../phase.ts';
import { describeMember, type Outcome } from '../pool/outcomes.ts';
import type { PoolPlan } from '../pool/pool.ts';
import { counted, someNames, type Verdict } from '../problem.ts';

/** Furthest from done first. */
const STAGES = ['Held', 'Paced', 'Waiting', 'Draining', 'Removing'] as const;

export function removalsIn(pools: readonly { claim: Claim; plan: PoolPlan }[], wallOffset = 0): Verdict {
  const leaving = pools.flatMap(({ claim, plan }) => {
    const candidates = plan.candidates.get(claim.name) ?? [];
    const unwanted = new Set(candidates.filter(({ desired }) => desired.kind === 'unwanted').map(({ key }) => key));
    return [...plan.outcomes.values()].flatMap((outcome) => {
      const { kind, key, bindings, desired } = outcome;
      // Another binding that is not acting keeps the member, and owns it alone meanwhile.
      const isPinned = desired.kind === 'frozen' && unwanted.has(key) && mayBePresent(outcome);
      const stage = isPinned ? 'Waiting' : kind !== 'model' && bindings.includes(claim.name) && stageOf(outcome, claim);
      return stage ? [{ outcome, stage }] : [];
    });
  });
  const byStage = Map.groupBy(leaving, ({ stage }) => stage);
  const parts = STAGES.flatMap((stage) => {
    const outcomes = byStage.get(stage)?.map(({ outcome }) => outcome);
    return outcomes ? [{ stage, text: describe(stage, outcomes, wallOffset) }] : [];
  });
  if (!parts[0]) return { status: 'False', reason: 'NoneLeaving', message: 'No member is to leave.' };
  return { status: 'True', reason: parts[0].stage, message: parts.map(({ text }) => text).join(' ') };
}

function mayBePresent(outcome: Outcome): boolean {
  return isPresent(outcome) || outcome.unsure;
}

function stageOf(outcome: Outcome, { dropped }: Claim): (typeof STAGES)[number] | undefined {
  const { progress, pending } = outcome;
  if (progress === 'draining') return 'Draining';
  if (progress === 'removing') return 'Removing';
  const unseen = outcome.presence === 'unknown' && outcome.desired.kind === 'unwanted';
  const interrupted = outcome.desired.kind === 'frozen' && inPhase(outcome.entry, ...DEPARTING);
  if (progress !== 'held') return unseen || ((dropped ?? interrupted) && mayBePresent(outcome)) ? 'Waiting' : undefined;
  return pending?.reason === 'RemovalHeld' ? 'Held' : pending?.reason === 'RemovalPaced' ? 'Paced' : 'Waiting';
}

function describe(stage: string, outcomes: readonly Outcome[], wallOffset: number): string {
  const end = outcomes.reduce((last, { drainEnd = 0 }) => Math.max(last, drainEnd), 0);
  const until = end > 0 ? `, until ${new Date(end + wallOffset).toISOString().replace(/\.\d+/, '')}` : '';
  return `${stage}: ${counted(outcomes.length, 'member')} (${someNames(outcomes.map(describeMember))})${until}.`;
}

/** The gate: the one step that decides whether a member may leave. `departures.ts` has the table that it goes by. */
import type { Ledger } from '../../types/ledger.ts';
import type { PoolContext } from '../bindings/pool-context.ts';
import { GUARDS } from '../departures.ts';
import type { Member } from '../desired/members.ts';
import type { Tracked } from '../ledger/entries.ts';
import type { Problem } from '../problem.ts';
import { type Census, isStaying, expectedOf, isLeaver, type Leaver, takesTraffic } from './census.ts';
import { Removals, isHoldable } from './removals.ts';
import { CONVERGING, handoverRule } from './handover.ts';
import { wait } from './hold.ts';
import { holdAllRule, holdLastRule } from './min-members.ts';
import { additionsFirstRule, freshReadRule, windowRule } from './pace.ts';
import type { Permit } from './permit.ts';
import { type GateContext, ProbeAnswers } from './probe-answers.ts';
import { probeCheckRule } from './probe-check.ts';
import { aged, baselineOf, shrinkRule, sizeBefore } from './shrink.ts';
import { isOfStandby, standbyHeldOf, standbyRule } from './standby.ts';
import { whileProbing } from './without-node.ts';

const INSTANCES_FIRST = wait('The model waits for the guards on its instances.');
const UNCONFIRMED = wait('Verifying.');

export interface Gated extends Pick<Ledger, 'window' | 'baseline' | 'standbyHeld'> {
  /** The members, with the probes' findings added to their ledger entries. */
  readonly members: readonly Tracked[];
  /** For a member that is to leave: the permit, or why it has to wait. */
  readonly answerFor: (member: Member) => Permit | Problem;
  /** The members whose presence made the removals safe. */
  readonly preconditions: readonly string[];
}

export function gate(pool: PoolContext, members: readonly Tracked[]): Gated {
  const { policy, ledger, clock } = pool;
  const removals = new Removals(members);
  const atRest = !ledger.baseline && !ledger.standbyHeld && members.every(({ desired }) => desired.kind !== 'unwanted');
  if (atRest) return { members, answerFor: () => UNCONFIRMED, window: ledger.window, preconditions: [] };

  removals.apply(handoverRule(pool), removals.where('handover', true));
  const context: GateContext = { ...pool, ...censusOf(pool, members, removals), probes: new ProbeAnswers(pool) };
  const onStandby = new Set(removals.leavers.filter((leaver) => isHoldable(leaver) && isOfStandby(pool, leaver)));
  const isOrdinary = (leaver: Leaver): boolean => isHoldable(leaver) && !onStandby.has(leaver);

  const checked = removals.where('checked', true).filter(isHoldable);
  const baseline = baselineOf(context, checked);
  const before = sizeBefore(checked, context, baseline);
  removals.apply(holdAllRule(context), removals.where('minMembers', 'all').filter(isOrdinary));
  removals.apply(shrinkRule(context, before), checked.filter(isOrdinary));

  const toStandby = removals.where('minMembers', 'all').filter((leaver) => onStandby.has(leaver));
  const standby = standbyRule(context, [...onStandby], before);
  removals.apply(standby.rule, toStandby);

  const paced = removals.where('paced', true);
  removals.apply(additionsFirstRule(context), removals.due(paced));
  removals.apply(freshReadRule(pool), removals.due(removals.where('minMembers', 'all')));
  removals.apply(probeCheckRule(context, checked), removals.unheld(checked.filter(isOrdinary)));
  const { rule: windowed, window } = windowRule(context, paced, removals.due(paced));
  removals.apply(windowed, paced);

  // Urgent exits are judged last, since a member whose removal is held can keep the pool serving in their place.
  const signalled = removals.where('minMembers', 'last').filter(isHoldable);
  const remaining = [...context.staying, ...removals.held.filter(stillServes)];
  const standIns = signalled.some(isOrdinary) ? [] : standby.passing;
  const last = holdLastRule(context, signalled, remaining, standIns);
  removals.apply(last.rule, signalled);

  probeNodeless(context, removals);
  holdModels(removals);
  return {
    members: members.map((member) => withProbeRecord(member, context.probes)),
    answerFor: answerer(removals, last.hasOthers),
    window,
    baseline: aged(baseline, removals.unheld(checked).length < checked.length, clock.now),
    standbyHeld: standbyHeldOf(pool, toStandby, standby.rule),
    preconditions: [
      ...new Set([
        ...standby.passing.slice(0, Math.max(1, policy.minMembers)),
        ...last.relyOn.slice(0, policy.minMembers),
      ]),
    ],
  };
}

/** A dropped pool's members count as staying while its handover is held. Fixed addresses come last, oldest first. */
function censusOf(pool: PoolContext, members: readonly Member[], removals: Removals): Census {
  const staying = [...members.filter(isStaying), ...removals.held.filter(stillServes)];
  staying.sort((a, b) => (a.fixed?.at ?? 0) - (b.fixed?.at ?? 0));
  return { members, staying, expected: expectedOf(pool, members) };
}

/** Whether a member whose removal is held counts as staying. */
function stillServes(leaver: Leaver): boolean {
  const { desired, behind, fixed } = leaver;
  const known = !desired.nodeless && (behind ?? fixed) !== undefined;
  return known && takesTraffic(leaver) && desired.why.reason !== 'NotServing';
}

function probeNodeless(pool: GateContext, { holds, leavers }: Removals): void {
  for (const leaver of pool.policy.servesConnections ? leavers : []) {
    const held = leaver.desired.nodeless && leaver.kind !== 'model' && holds.get(leaver.key);
    if (held) holds.set(leaver.key, whileProbing(pool, leaver, held));
  }
}

/** If a model loses the pool, the next upgrade removes every instance. So a model waits while any instance has to. */
function holdModels({ holds, leavers }: Removals): void {
  const instances = leavers.filter(({ kind, key }) => kind !== 'model' && holds.has(key));
  const bySet = Map.groupBy(instances, ({ scaleSet }) => scaleSet);
  for (const { key, desired } of leavers.filter((one) => one.kind === 'model')) {
    // The listed pools converge only once a moving model has moved, so that model cannot wait for their convergence.
    const awaited = bySet.get(key)?.filter((one) => !desired.movesTo || holds.get(one.key) !== CONVERGING);
    if (!awaited?.length) continue;
    // Ask a person to approve the model's removal only if an instance's removal needs approval too.
    if (!holds.has(key) || instances.every((one) => !holds.get(one.key)?.approvable)) holds.set(key, INSTANCES_FIRST);
  }
}

function answerer({ holds }: Removals, hasOthers: boolean): Gated['answerFor'] {
  return (member) => {
    const { key, kind, desired, presence } = member;
    if (desired.kind !== 'unwanted') return UNCONFIRMED;
    const counted = GUARDS[desired.cause].minMembers !== 'none' && isHoldable(member);
    // The rules have not judged a member whose addition may still land, and that member may become the pool's last.
    if (!isLeaver(member) && counted && (holds.size > 0 || !hasOthers)) return UNCONFIRMED;
    const conditional = counted && kind === 'address' && presence === 'in';
    return holds.get(key) ?? ({ member: key, conditional } as Permit);
  };
}

function withProbeRecord(member: Tracked, { records }: ProbeAnswers): Tracked {
  const record = records.get(member.key);
  if (!record || !isLeaver(member)) return member;
  const probe = Object.values(record).some((value) => value !== undefined) ? record : undefined;
  return { ...member, entry: { ...member.entry, leaving: { ...member.entry.leaving, probe } } };
}

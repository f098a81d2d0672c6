/** The probe check: members that Azure confirms in a pool may still serve nothing, as when a selector is wrong. */
import { nameOf } from '../../types/ids.ts';
import { memoized } from '../../types/memoized.ts';
import type { Member } from '../desired/members.ts';
import { isAdmitted, type Leaver, sinceOf } from './census.ts';
import { hold, type Rule, wait } from './hold.ts';
import { type GateContext, PROBE_PATIENCE_MS, type ProbeAnswer } from './probe-answers.ts';

const ASKING = wait("Asking Azure's probes before removing.");
const UNPROBED = wait("Waiting for a staying member to pass Azure's probe.");

/** If on some rule one of the `leavers` passes, and no staying member does, all of the `leavers` stay. */
export function probeCheckRule(pool: GateContext, leavers: readonly Leaver[]): Rule {
  const { clock, azure, state, policy, probes, staying } = pool;
  const serving = leavers.filter(({ kind, presence }) => kind !== 'model' && presence === 'in');
  if (serving.length === 0 || policy.minMembers === 0 || !state.probedRules?.length) return () => undefined;

  const someStayerPasses = memoized(({ standingOf }: ProbeAnswer) =>
    staying.some((one) => standingOf(one) === 'passes'),
  );
  const fallsShort = memoized(
    (answer: ProbeAnswer) => !someStayerPasses(answer) && serving.some((one) => answer.standingOf(one) === 'passes'),
  );
  // Azure gives no result for a machine that it takes to be off. If the Node is running, the machine may still pass.
  const isInconclusive = memoized((answer: ProbeAnswer) => {
    const isSilent = (one: Member): boolean => !!one.behind && !one.stopped && answer.standingOf(one) === 'unprobed';
    return serving.some(isSilent) && !someStayerPasses(answer);
  });
  const lastUnprobedJoin = memoized(({ standingOf }: ProbeAnswer) => {
    const joins = staying.flatMap((one) => (standingOf(one) === 'unprobed' ? (one.entry?.joinedAt ?? 0) : []));
    return joins.length > 0 ? Math.max(...joins) : undefined;
  });
  const awaitsFirstProbe = (answer: ProbeAnswer, leaver: Leaver): boolean => {
    const joined = lastUnprobedJoin(answer);
    return joined !== undefined && clock.waitUntil(Math.max(joined, sinceOf(leaver)) + PROBE_PATIENCE_MS) === 'pending';
  };
  const held = (where: string): ReturnType<Rule> =>
    hold(
      `A leaving member passes Azure's probe${where}, and no member that would stay does (${staying.length} would). Check the selector, and what runs on those nodes.`,
    );

  return (leaver) => {
    if (leaver.kind === 'model') return undefined;
    const { given, awaited } = probes.about(leaver);
    const short = given.filter(fallsShort);
    const failing = short.find((answer) => !awaitsFirstProbe(answer, leaver));
    // A hold does not end because Azure stops answering.
    const unrefuted =
      probes.recordOf(leaver).passesAlone &&
      (given.length < (state.probedRules?.length ?? 0) || given.some(isInconclusive));
    probes.note(leaver, { passesAlone: failing || unrefuted ? true : undefined });
    if (failing || unrefuted) return held(failing ? ` on the rule ${nameOf(failing.rule)}` : '');
    for (const answer of short) probes.askAgainSoon(answer);
    // A plan that is only shown has not really added its new members, and assumes that they will pass.
    if (short.length > 0 && !azure.hypothetical) return UNPROBED;
    return awaited && !isAdmitted(leaver) ? ASKING : undefined;
  };
}

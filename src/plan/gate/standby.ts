/** A binding goes to standby only while others serve. This is the one place where foreign members count as staying. */
import { parentOf } from '../../types/ids.ts';
import type { PoolContext } from '../bindings/pool-context.ts';
import type { Member } from '../desired/members.ts';
import type { Probed } from '../observed/probe-results.ts';
import { counted, type Problem } from '../problem.ts';
import type { Leaver } from './census.ts';
import { hold, type Rule, wait } from './hold.ts';
import { type GateContext, PROBE_PATIENCE_MS, type ProbeAnswer } from './probe-answers.ts';
import { fewestAllowed } from './shrink.ts';

const ASKING = wait("Asking Azure's probes whether the other members serve.");

/** Whether every binding that owns the member asks for standby. */
export function isOfStandby({ claims }: PoolContext, { bindings }: Member): boolean {
  const owners = claims.filter(({ name }) => bindings.includes(name));
  return owners.length > 0 && owners.every(({ binding, listed }) => listed && binding.spec.standby);
}

interface Standby {
  /** This rule replaces `minMembers`, the shrink limit and the probe check. */
  readonly rule: Rule;
  /**
   * The addresses that stay and pass, which become the write's preconditions. If two clusters go to standby at the same
   * moment, each write needs the other cluster's addresses, so the second write is not made.
   */
  readonly passing: readonly string[];
}

/** `leavers` are those of bindings that ask for standby, longest leaving first. `before` is the shrink limit's baseline. */
export function standbyRule(pool: GateContext, leavers: readonly Leaver[], before: number): Standby {
  const { policy, state, clock, probes } = pool;
  const [first] = leavers;
  if (!first) return { rule: () => undefined, passing: [] };
  const { given, awaited } = probes.about(first);
  const answered = given.length > 0 && given.length === state.probedRules?.length;
  if (!answered) {
    const cause = state.probedRules?.length
      ? 'Azure will not say what its probes see'
      : 'No rule of the pool has a probe';
    const silence = awaited
      ? ASKING
      : hold(
          `${cause}, so nothing shows that other members would serve. Standby needs a probed rule, and the right to query it.`,
        );
    return { rule: () => silence, passing: [] };
  }

  const others = othersIn(pool);
  const passes = (answer: ProbeAnswer, member: Probed): boolean => answer.standingOf(member) === 'passes';
  // A rule on which no member passes, ours included, has no traffic to lose.
  const served = given.filter((answer) => [...leavers, ...others].some((member) => passes(answer, member)));
  const passing =
    served.length === 0 ? [] : others.filter((member) => served.every((answer) => passes(answer, member)));
  const fewest = Math.max(policy.minMembers, fewestAllowed(before, policy.maxShrinkPercent));
  let shortfall: Problem | undefined;
  if (passing.length < fewest) {
    const unprobed = others.filter((member) => given.some((answer) => answer.standingOf(member) === 'unprobed'));
    const mayYetPass =
      passing.length + unprobed.length >= fewest &&
      clock.waitUntil(first.entry.leaving.since + PROBE_PATIENCE_MS) === 'pending';
    if (mayYetPass) for (const answer of given) probes.askAgainSoon(answer);
    const message = `Standby would leave ${counted(passing.length, 'member')} of others that pass Azure's probe, and removal.minMembers and maxShrinkPercent ask for ${fewest}. Bring the other cluster into the pool first.`;
    shortfall = mayYetPass ? ASKING : hold(message);
  }
  return { rule: () => shortfall, passing: passing.map(({ key }) => key) };
}

/** The addresses that would be left and are not Down: foreign ones, and those of bindings that stay. */
function othersIn(pool: GateContext): Probed[] {
  const ours = new Set(pool.members.filter(({ bindings }) => bindings.length > 0).map(({ key }) => key));
  const foreign = pool.state.addresses.filter(({ ip, down }) => !down && !ours.has(ip));
  return [
    ...pool.staying.filter((member) => !isOfStandby(pool, member)),
    ...foreign.map(({ ip }) => ({ kind: 'address', key: ip, target: parentOf(pool.id) }) as const),
  ];
}

/**
 * The next `Ledger.standbyHeld`. `judged` are the leavers that the rule was applied to. A binding's state stays as it
 * was while the rule only waits, or while the binding has no member to judge. An approval ends the hold.
 */
export function standbyHeldOf(pool: PoolContext, judged: readonly Leaver[], rule: Rule): string[] | undefined {
  const { claims, ledger, approving } = pool;
  const held = claims.filter(({ name, binding }) => {
    if (!binding.spec.standby || approving.has(name)) return false;
    const leaver = judged.find(({ bindings }) => bindings.includes(name));
    const answer = leaver && rule(leaver);
    if (leaver && !answer) return false;
    return answer?.approvable ?? ledger.standbyHeld?.includes(name);
  });
  return held.length > 0 ? held.map(({ name }) => name).sort() : undefined;
}

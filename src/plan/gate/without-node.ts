/** Finds out whether a held member that has no Node still serves. Only Azure's probes can tell. */
import type { Problem } from '../problem.ts';
import type { Leaver } from './census.ts';
import { wait } from './hold.ts';
import { type GateContext, PROBE_PATIENCE_MS } from './probe-answers.ts';

/** If Azure gives no probe result for this long, the member's cause changes from `vanished` to `signalled`. */
const SILENCE_MS = 10 * 60_000;

const ASKING = wait("Asking Azure's probes whether its machine still serves.");

/** Notes the probes' finding, from which the next pass takes the member's cause. Returns what to report meanwhile. */
export function whileProbing({ clock, azure, probes }: GateContext, leaver: Leaver, held: Problem): Problem {
  const { given, awaited } = probes.about(leaver);
  const passes = given.some(({ standingOf }) => standingOf(leaver) === 'passes');
  const { silentSince, failingSince, finding } = probes.recordOf(leaver);
  if (passes) {
    probes.note(leaver, { failingSince: undefined, finding: undefined });
  } else if (silentSince === undefined) {
    const answeredAt = Math.min(...given.map(({ at }) => at));
    const since = failingSince ?? clock.now;
    const isDue = clock.waitUntil(since + PROBE_PATIENCE_MS) === 'done';
    const dead = answeredAt >= since + PROBE_PATIENCE_MS;
    if (isDue && !dead) for (const answer of given) probes.askAgainSoon(answer);
    probes.note(leaver, { failingSince: since, finding: dead ? 'dead' : undefined });
  } else if (!awaited && clock.waitUntil(silentSince + SILENCE_MS) === 'done') {
    probes.note(leaver, { finding: 'unknowable' });
  }
  const next = probes.recordOf(leaver).finding;
  if (next !== finding && !azure.hypothetical) clock.requeueAt(clock.now);
  const isDecided = passes || (next === 'unknowable' && finding === 'unknowable');
  return isDecided || !held.approvable ? held : ASKING;
}

/** Asks Azure's probes about the members that are to leave one pool, and keeps what they say for the ledger. */
import { healthQueryOf } from '../../types/ids.ts';
import type { ProbeRecord } from '../../types/ledger.ts';
import { isAtLeast, latest, type Stamp } from '../../types/stamp.ts';
import type { PoolContext } from '../bindings/pool-context.ts';
import { trustMs } from '../input.ts';
import { isUp, type Probed, ProbeResults } from '../observed/probe-results.ts';
import type { Census, Leaver } from './census.ts';

/** How long to wait for an answer, for a new member's first probe, and for a member with no Node to pass again. */
export const PROBE_PATIENCE_MS = 2 * 60_000;

/** `Down_Admin` hides the probe's result for an address whose drain has been undone since the answer. */
const NOT_PROBED_YET = new Set(['NA', 'Down_Admin', 'Down_Probe_ApproachingHealthyThreshold']);

export type Standing = 'passes' | 'fails' | 'unprobed' | 'unidentified';

/** One rule's answer. */
export interface ProbeAnswer {
  readonly rule: string;
  readonly at: number;
  readonly standingOf: (member: Probed) => Standing;
}

export interface RuleAnswers {
  /** The answers that rules have given since the member began to leave. */
  readonly given: readonly ProbeAnswer[];
  /** Another rule has not answered yet, and still may. */
  readonly awaited: boolean;
}

/** What the gate's rules judge by. */
export interface GateContext extends PoolContext, Census {
  readonly probes: ProbeAnswers;
}

export class ProbeAnswers {
  /** By member: the next `Leaving.probe`, for those that were asked about. */
  readonly records = new Map<string, ProbeRecord>();
  readonly #pool: PoolContext;
  readonly #answers = new Map<string, ProbeAnswer>();
  readonly #asked = new Set<string>();

  constructor(pool: PoolContext) {
    this.#pool = pool;
  }

  /** Call this for the longest leaving member first. A newer stamp would replace the query that it waits for. */
  about(leaver: Leaver): RuleAnswers {
    const { state, after, clock, input, claims } = this.#pool;
    const since = latest(after, leaver.entry.leaving.stamp);
    const answers = (state.probedRules ?? []).map((rule) => this.#ask(rule, since));
    const given = answers.filter((answer) => typeof answer === 'object');
    const complete = answers.length > 0 && given.length === answers.length;
    const identified = given.every(({ standingOf }) => standingOf(leaver) !== 'unidentified');
    const { silentSince = clock.now } = this.recordOf(leaver);
    this.note(leaver, { silentSince: complete && identified ? undefined : silentSince });
    // A new leader starts the wait again, since nobody may have been asking while there was no leader.
    const asking = Math.max(silentSince, ...claims.map(({ binding }) => input.bindingSeen(binding).at));
    return { given, awaited: answers.includes('pending') && clock.waitUntil(asking + PROBE_PATIENCE_MS) === 'pending' };
  }

  /** For an answer that is about to change, and should not wait for the next resync. */
  askAgainSoon({ rule }: ProbeAnswer): void {
    this.#pool.azure.requireAgain(healthQueryOf(rule));
  }

  recordOf({ key, entry }: Leaver): ProbeRecord {
    return this.records.get(key) ?? entry.leaving.probe ?? {};
  }

  note(leaver: Leaver, change: ProbeRecord): void {
    this.records.set(leaver.key, { ...this.recordOf(leaver), ...change });
  }

  #ask(rule: string, since: Stamp): ProbeAnswer | 'pending' | 'refused' {
    const { azure, clock, input } = this.#pool;
    const target = healthQueryOf(rule);
    const { read, failure, answered } = azure.observed(target) ?? {};
    const tried = answered !== undefined && isAtLeast(answered, since);
    const fresh = read && isAtLeast(read.stamp, since) && clock.now < read.at + trustMs(input);
    const refused = failure?.kind === 'forbidden' || failure?.kind === 'rejected' || read?.state.kind === 'missing';
    if (tried) azure.sample(target, 'resync');
    if (fresh && read.state.kind === 'healthQuery') {
      const answer = this.#answers.get(rule) ?? this.#answerOf(rule, read.at, new ProbeResults(read.state.results));
      this.#answers.set(rule, answer);
      return answer;
    }
    // A plan that is only shown cannot wait for a retry, so any failure is final there.
    if (tried && (refused || azure.hypothetical)) return 'refused';
    if (!this.#asked.has(rule)) azure.requireFresh(target, since);
    this.#asked.add(rule);
    return 'pending';
  }

  #answerOf(rule: string, at: number, results: ProbeResults): ProbeAnswer {
    const { machines, policy } = this.#pool;
    const standingOf = (member: Probed): Standing => {
      const result = results.of(member, machines, policy.family);
      if (typeof result === 'string') return result === 'absent' ? 'unprobed' : result;
      return NOT_PROBED_YET.has(result.reason) ? 'unprobed' : isUp(result) ? 'passes' : 'fails';
    };
    return { rule, at, standingOf };
  }
}

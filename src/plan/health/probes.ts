/** What Azure's health probes see, as status reports it. */
import { healthQueryOf, nameOf, parentOf } from '../../types/ids.ts';
import { memoized } from '../../types/memoized.ts';
import type { AzureView } from '../observed/azure-view.ts';
import type { Clock } from '../observed/clock.ts';
import { isUp, type Probed, ProbeResults } from '../observed/probe-results.ts';
import type { BindingPlan, PoolPlan } from '../pool/pool.ts';

const ROUNDS_TRUSTED = 3;
/** Time for a query to end. Azure asks for 10 s before the first poll. */
const QUERY_MS = 15_000;

/** Azure gives a state with these reasons too, but no probe is behind it. */
const NOT_FROM_PROBE = new Set(['NA', 'Up_Admin', 'Down_Admin']);

export interface Probe {
  readonly result: 'passing' | 'failing' | 'unknown';
  /** With Azure's reason, where it gave one. */
  readonly message: string;
  /** No query has been answered yet. */
  readonly awaited?: true;
}

const PASSING: Probe = { result: 'passing', message: "Azure's probe passes." };

export class Probes {
  readonly #resultsOf: (rule: string) => ProbeResults | Probe;

  /** `rules` is how many rules are probed in all, since they share one budget. */
  constructor(rules: number, azure: AzureView, clock: Clock, resyncMs: number) {
    this.#resultsOf = memoized((rule) => readRule(rule, rules, azure, clock, resyncMs));
  }

  /** A member passes if it does so for every rule of its pool. */
  of(pool: PoolPlan, member: Probed): Probe {
    const probes = probedRulesOf(pool).map((rule) => this.#ofRule(rule, pool, member));
    const none: Probe = { result: 'unknown', message: 'No load balancing rule of the pool has a probe.' };
    const worst = (result: Probe['result']): Probe | undefined => probes.find((probe) => probe.result === result);
    return worst('failing') ?? worst('unknown') ?? worst('passing') ?? none;
  }

  #ofRule(rule: string, pool: PoolPlan, member: Probed): Probe {
    const results = this.#resultsOf(rule);
    if ('result' in results) return results;
    const answer = pool.machines && pool.policy && results.of(member, pool.machines, pool.policy.family);
    const found = typeof answer === 'object' ? answer : undefined;
    if (!found || NOT_FROM_PROBE.has(found.reason)) {
      const why = found && found.reason !== 'NA' ? ` (${found.reason})` : '';
      return { result: 'unknown', message: `Azure has no probe result for it on the rule ${nameOf(rule)}${why}.` };
    }
    if (isUp(found)) return PASSING;
    return { result: 'failing', message: `Azure's probe fails on the rule ${nameOf(rule)}: ${found.reason}.` };
  }
}

function readRule(rule: string, rules: number, azure: AzureView, clock: Clock, resyncMs: number): ProbeResults | Probe {
  const target = healthQueryOf(rule);
  const { read, failure } = azure.observed(target) ?? {};
  const state = read?.state.kind === 'healthQuery' ? read.state : undefined;
  const roundMs = Math.max(resyncMs, rules * (state?.spacingMs ?? 0));
  // If the budget limits the queries, a rule that was just queried waits a round, so that every rule gets its turn.
  const hadTurn = read && roundMs > resyncMs && clock.waitUntil(read.at + roundMs) === 'pending';
  if (!hadTurn) azure.sample(target, 'resync');
  if (read && state && clock.waitUntil(read.at + ROUNDS_TRUSTED * roundMs + QUERY_MS) === 'pending') {
    return new ProbeResults(state.results);
  }
  const asking = `the probes of the rule ${nameOf(rule)} on ${nameOf(parentOf(rule))}`;
  if (failure) return { result: 'unknown', message: `Azure will not say what ${asking} see: ${failure.code}.` };
  return { result: 'unknown', message: `Waiting to hear what ${asking} see.`, awaited: read ? undefined : true };
}

export function countProbedRules(bindings: readonly BindingPlan[]): number {
  const probed = bindings.flatMap(({ binding, pools }) => (binding.spec.health?.probes ? pools : []));
  return new Set(probed.flatMap(({ plan }) => probedRulesOf(plan))).size;
}

function probedRulesOf({ state }: PoolPlan): readonly string[] {
  return (typeof state === 'object' && state.probedRules) || [];
}

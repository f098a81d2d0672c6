/** The planner's cache may save work, and must change no result. */
import { isDeepStrictEqual } from 'node:util';
import type { Pass } from '../../../src/controller/reconciler.ts';
import type { Plan } from '../../../src/plan/pass/result.ts';
import { plan } from '../../../src/plan/plan.ts';
import { patchesOf } from '../../../src/types/labels.ts';

function resultsOf({ writes, reads, queries, consulted, pools, reports, groups, gates, addresses, labels }: Plan) {
  const finalizers = groups.flatMap(({ conclusions }) => conclusions.map(({ finalizer }) => finalizer));
  const ledgers = [...pools].map(([id, { ledger }]) => [id, ledger]);
  const outcomes = [...pools].map(([id, pool]) => [id, pool.outcomes]);
  return {
    writes,
    reads,
    queries,
    consulted,
    ledgers,
    outcomes,
    reports,
    finalizers,
    gates,
    addresses,
    labels: patchesOf(labels),
  };
}

export class FreshPlans {
  #labelReverts: Plan['labels']['reverts'] = new Map();

  /** Plans the pass again from nothing, and says what differs. */
  differenceIn({ input, plan: cached }: Pass): string | undefined {
    const reverts = this.#labelReverts;
    this.#labelReverts = cached.labels.reverts;
    const fresh = plan(input, reverts);
    if (cached.wakeAt > fresh.wakeAt) return 'A plan from the cache wakes later than a fresh one';
    const expected: Record<string, unknown> = resultsOf(fresh);
    const [part] = Object.entries(resultsOf(cached)).find(([key, got]) => !isDeepStrictEqual(got, expected[key])) ?? [];
    return part && `A plan from the cache differs from a fresh one in its ${part}`;
  }

  restarted(): void {
    this.#labelReverts = new Map();
  }
}

/** The plan of one group: first its pools, and then, once the labels of all groups are planned, its bindings. */
import { shortName } from '../../types/ids.ts';
import { Faults } from '../faults.ts';
import { healthOf } from '../health/health.ts';
import { Probes } from '../health/probes.ts';
import { type Gate, lastGates, memberGates } from '../labels/gates.ts';
import type { LabelPlan } from '../labels/labels.ts';
import { AzureView, newest, type OwedReads } from '../observed/azure-view.ts';
import { Clock } from '../observed/clock.ts';
import { planDropped, withoutHeldMoves } from '../pool/dropped.ts';
import { type BindingPlan, type PassContext, planPool, type PoolPlan, stalledPool } from '../pool/pool.ts';
import type { Problem } from '../problem.ts';
import type { AddressWrite, Publisher } from '../services/publish.ts';
import { type FinalizerAction, finalizerActionOf, hasLetGo } from '../status/finalizer.ts';
import { type BindingReport, reportOn, unplannedReport } from '../status/report.ts';
import type { Group } from './groups.ts';

export interface PlannedPools {
  readonly pools: ReadonlyMap<string, PoolPlan>;
  readonly bindings: readonly BindingPlan[];
  readonly faults: Faults;
}

/** What has been worked out across all groups. */
export interface Shared {
  readonly labels: LabelPlan;
  readonly probedRules: number;
  readonly publisher: Publisher;
}

export interface Conclusion {
  readonly report: BindingReport;
  readonly finalizer: FinalizerAction;
  readonly gates: readonly Gate[];
  readonly addresses: readonly AddressWrite[];
}

export interface GroupPlan extends PlannedPools {
  readonly conclusions: readonly Conclusion[];
  readonly reads: OwedReads;
  readonly queries: OwedReads;
  /** Every target that the plan looked at. */
  readonly consulted: ReadonlySet<string>;
  readonly wakeAt: number;
  /** Whether it has a fault, or anything to read or write other than a ledger or a binding. */
  readonly hasWork: boolean;
}

export function planPools({ claimants, pools: ids }: Group, pass: PassContext): PlannedPools {
  const faults = new Faults();
  const all = claimants.flatMap((claimant) => claimant.claims);
  const claims = Map.groupBy(all, (claim) => claim.pool);
  const contained = (id: string, step: () => PoolPlan): [string, PoolPlan] => [
    id,
    faults.contain(shortName(id), step, (why) => stalledPool(id, claims.get(id) ?? [], pass, why)),
  ];
  const first = new Map(ids.map((id) => contained(id, () => planPool(id, claims.get(id) ?? [], pass))));
  const listedBy = (name: string): PoolPlan[] =>
    all.flatMap((claim) => (claim.listed && claim.name === name && first.get(claim.pool)) || []);
  const pools = withoutHeldMoves(
    new Map([...first].map(([id, pool]) => contained(id, () => planDropped(pool, listedBy, pass)))),
  );
  const bindings = claimants.map(({ binding, role, claims: own }): BindingPlan => {
    const mine = own.flatMap(({ pool: id, name }) => {
      const pool = pools.get(id);
      return pool?.claims.flatMap((claim) => (claim.name === name ? { claim, plan: pool } : [])) ?? [];
    });
    return { binding, role, pools: mine };
  });
  return { pools, bindings, faults };
}

export function conclude(planned: PlannedPools, shared: Shared, pass: PassContext): GroupPlan {
  const [{ labels, probedRules, publisher }, { input, nodes }] = [shared, pass];
  const clock = new Clock(input.now);
  const advice = new AzureView(input, clock);
  const context = { input, azure: advice, probes: new Probes(probedRules, advice, clock, input.settings.resyncMs) };
  const conclusionOf = (one: BindingPlan): Conclusion => {
    const letGo = hasLetGo(one, labels, input);
    const publication = publisher.of(one, letGo, advice, clock);
    return {
      report: reportOn(one, { labels, publication, health: healthOf(one, publication.publicIPs, context) }, input),
      finalizer: finalizerActionOf(one, letGo && publication.status.length === 0, pass),
      gates: letGo ? lastGates(one.binding, input) : memberGates(one, input, nodes),
      addresses: publication.writes,
    };
  };
  const conclusions = planned.bindings.map((one) => {
    const { binding } = one;
    const failed = (why: Problem): Conclusion => {
      const report = unplannedReport(binding, why, input.bindingSeen(binding).at);
      return { report, finalizer: 'keep', gates: [], addresses: [] };
    };
    return planned.faults.contain(`the binding ${binding.metadata.name}`, () => conclusionOf(one), failed);
  });
  const pools = [...planned.pools.values()];
  const views = pools.flatMap((pool) => [pool.azure, readBacksOf(pool, pass)]);
  const [reads, queries] = [newest(views.map((view) => view.reads)), advice.reads];
  const consulted = new Set([...views, advice].flatMap((view) => [...view.consulted]));
  const wakeAt = Math.min(clock.wakeAt, ...pools.map((pool) => pool.clock.wakeAt));
  const hasWork =
    reads.size + queries.size + planned.faults.all.size > 0 ||
    conclusions.some(({ gates, addresses }) => gates.length + addresses.length > 0) ||
    pools.some(({ outcomes }) => outcomes.values().some(({ change }) => change));
  // No spread, which would give each plan a shape of its own, and slow every loop over all groups.
  return {
    pools: planned.pools,
    bindings: planned.bindings,
    faults: planned.faults,
    conclusions,
    reads,
    queries,
    consulted,
    wakeAt,
    hasWork,
  };
}

/** The reads that confirm a pool's writes get a view of their own, since status does not wait for them. */
function readBacksOf({ outcomes, clock }: PoolPlan, { input }: PassContext): AzureView {
  const readBacks = new AzureView(input, clock);
  for (const { change, target, readBackFrom } of outcomes.values()) {
    if (change) readBacks.requireReadBack(target, readBackFrom);
  }
  return readBacks;
}

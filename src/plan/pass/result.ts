import type { ClusterNode } from '../../types/cluster.ts';
import { diff } from '../../types/diff.ts';
import type { PoolChanges } from '../../types/order.ts';
import type { Gate } from '../labels/gates.ts';
import type { LabelPlan } from '../labels/labels.ts';
import { newest, type OwedReads } from '../observed/azure-view.ts';
import { writesOf } from '../pool/orders.ts';
import type { PoolPlan } from '../pool/pool.ts';
import type { AddressWrite } from '../services/publish.ts';
import type { BindingReport } from '../status/report.ts';
import type { Conclusion, GroupPlan } from './group-plan.ts';

export interface PlanParts extends Pick<Plan, 'groups' | 'nodes' | 'labels' | 'wakeAt' | 'preview'> {
  readonly labelFaults: Plan['faults'];
}

/** The plans of all groups as one. What covers every binding is put together only if someone asks for it. */
export class Plan {
  /** The plan of a group that was not planned again is the same object as in the last pass. */
  readonly groups: readonly GroupPlan[];
  /** The cluster's Nodes, each with the machine and the addresses that it was taken to stand for. */
  readonly nodes: readonly ClusterNode[];
  readonly labels: LabelPlan;
  /** When time alone may change the plan. */
  readonly wakeAt: number;
  /**
   * The plan as it would be with no binding suspended or a dry run. Absent when none is, and never carried out. Unless
   * the input is `hypothetical`, it lacks the groups that those bindings' reports do not depend on.
   */
  readonly preview?: Plan;
  /** By pool, for the groups that have work to do. */
  readonly busyPools: ReadonlyMap<string, PoolPlan>;
  /** By target. */
  readonly writes: ReadonlyMap<string, readonly PoolChanges[]>;
  readonly reads: OwedReads;
  /** Reads of probes, rights and public addresses, which no change of a pool waits for. */
  readonly queries: OwedReads;
  readonly gates: readonly Gate[];
  readonly addresses: readonly AddressWrite[];
  /** By the part of the plan that threw it. */
  readonly faults: ReadonlyMap<string, unknown>;
  #pools: Plan['pools'] | undefined;
  #reports: Plan['reports'] | undefined;

  constructor({ groups, nodes, labels, labelFaults, wakeAt, preview }: PlanParts) {
    [this.groups, this.nodes, this.labels, this.preview] = [groups, nodes, labels, preview];
    const ofGroups = groups.reduce((first, group) => Math.min(first, group.wakeAt), Infinity);
    this.wakeAt = Math.min(wakeAt, ofGroups, labels.wakeAt, preview?.wakeAt ?? Infinity);
    const busy = groups.filter(({ hasWork }) => hasWork);
    const readers = preview ? [...busy, preview] : busy;
    this.reads = newest(readers.map(({ reads }) => reads));
    this.queries = newest(readers.map(({ queries }) => queries));
    this.busyPools = poolsIn(busy);
    this.writes = writesOf(this.busyPools.values());
    this.gates = busy.flatMap(({ conclusions }) => conclusions.flatMap(({ gates }) => gates));
    this.addresses = busy.flatMap(({ conclusions }) => conclusions.flatMap(({ addresses }) => addresses));
    this.faults = new Map([...labelFaults, ...busy.flatMap(({ faults }) => [...faults.all])]);
  }

  /** By pool, for every pool that a binding or a ledger names. */
  get pools(): ReadonlyMap<string, PoolPlan> {
    return (this.#pools ??= poolsIn(this.groups));
  }

  /** By binding. For one that is suspended or a dry run, the report tells what it would do. */
  get reports(): ReadonlyMap<string, BindingReport> {
    return (this.#reports ??= new Map([...conclusionsIn(this.groups)].map(([name, { report }]) => [name, report])));
  }

  /** Every target that the plan or its preview looked at. */
  get consulted(): ReadonlySet<string> {
    return new Set([...this.groups, ...(this.preview?.groups ?? [])].flatMap(({ consulted }) => [...consulted]));
  }
}

export interface Replanned {
  /** By pool: its new plan, or undefined for a pool that is no longer planned. */
  readonly pools: ReadonlyMap<string, PoolPlan | undefined>;
  /** The same by binding. */
  readonly conclusions: ReadonlyMap<string, Conclusion | undefined>;
}

/** Tells one reader of plans which parts of each plan it has not seen before. */
export class PlanReader {
  #groups: readonly GroupPlan[] = [];

  next({ groups }: Plan): Replanned {
    const { gone, added } = diff(this.#groups, groups);
    this.#groups = groups;
    const changesIn = <Part>(
      partsIn: (some: readonly GroupPlan[]) => Map<string, Part>,
    ): Map<string, Part | undefined> =>
      new Map([...[...partsIn(gone)].map(([key]) => [key, undefined] as const), ...partsIn(added)]);
    return { pools: changesIn(poolsIn), conclusions: changesIn(conclusionsIn) };
  }
}

function poolsIn(groups: readonly GroupPlan[]): Map<string, PoolPlan> {
  return new Map(groups.flatMap(({ pools }) => [...pools]));
}

/** By binding. */
export function conclusionsIn(groups: readonly GroupPlan[]): Map<string, Conclusion> {
  return new Map(groups.flatMap((group) => group.conclusions).map((one) => [one.report.binding.metadata.name, one]));
}

import type { Binding } from '../api/binding.ts';
import { sameJSON } from '../json/equal.ts';
import type { Participant } from '../kube/election.ts';
import { pause } from '../kube/pause.ts';
import { packPools, writeReport } from '../kube/report-store.ts';
import type { PlanInput } from '../plan/input.ts';
import { PlanReader, type Replanned } from '../plan/pass/result.ts';
import type { PoolPlan } from '../plan/pool/pool.ts';
import { compareNames, firstNames } from '../plan/problem.ts';
import { monotonicNow } from '../telemetry/clock.ts';
import { messageOf } from '../telemetry/log.ts';
import { ProblemLog } from '../telemetry/problem-log.ts';
import { VERSION } from '../telemetry/version.ts';
import { canonical, parentOf, sameID } from '../types/ids.ts';
import {
  type OperatorReport,
  type PoolReport,
  type PoolsReport,
  REPORT_INTERVAL_MS,
  type WorkerInfo,
} from '../types/report.ts';
import type { Pass } from './reconciler.ts';

const LOOK_MS = 1000;
const RETRY_MS = 5000;
const MAX_WORKERS = 50;

interface ReporterOptions extends Participant {
  readonly isLeading: () => boolean;
  readonly problem: () => string | undefined;
  readonly redisProblem: () => string | undefined;
  readonly workers: () => readonly WorkerInfo[] | undefined;
}

/** Publishes the report that `poolbinder check` reads. No pass waits for the report, and it starts no pass. */
export class Reporter {
  readonly #options: ReporterOptions;
  readonly #problems: ProblemLog;
  readonly #plans = new PlanReader();
  /** By binding, and then by pool. */
  readonly #pools = new Map<string, PoolsReport['pools']>();
  /** Undefined once `#pools` has changed. */
  #packed: Promise<string> | undefined;
  #written: { readonly operator: object; readonly packedPools: string; readonly at: number } | undefined;

  constructor(options: ReporterOptions) {
    this.#options = options;
    this.#problems = new ProblemLog(options.log);
  }

  note({ input, plan }: Pass): void {
    const { pools, conclusions } = this.#plans.next(plan);
    for (const [name, conclusion] of conclusions) {
      const reports = conclusion && poolsOf(conclusion.report.binding, input, pools);
      if (!sameJSON(reports, this.#pools.get(name))) this.#packed = undefined;
      if (reports) this.#pools.set(name, reports);
      else this.#pools.delete(name);
    }
  }

  /** Never rejects. */
  async run(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      try {
        await this.#publishIfDue(signal);
        this.#problems.clear('report', 'The report is published again');
        await pause(LOOK_MS, signal);
      } catch (error) {
        const message = `Cannot publish the report, so "poolbinder check" will fail: ${messageOf(error)}`;
        if (!signal.aborted) this.#problems.report('report', { cause: 'report', message });
        await pause(RETRY_MS, signal);
      }
    }
  }

  async #publishIfDue(signal: AbortSignal): Promise<void> {
    const { client, namespace, isLeading } = this.#options;
    const packedPools = await (this.#packed ??= packPools(merged(this.#pools.values())));
    const operator = this.#operator();
    const [last, at] = [this.#written, monotonicNow()];
    const isCurrent = last?.packedPools === packedPools && sameJSON(last.operator, operator);
    if ((isCurrent && at - last.at < REPORT_INTERVAL_MS) || !isLeading()) return;
    const time = new Date().toISOString();
    await writeReport(client, namespace, { operator: { time, ...operator }, packedPools }, { signal });
    this.#written = { operator, packedPools, at };
  }

  #operator(): Omit<OperatorReport, 'time'> {
    const { identity, problem, redisProblem } = this.#options;
    const workers = this.#options.workers();
    return {
      leader: identity,
      version: VERSION,
      problem: problem(),
      redisProblem: redisProblem(),
      workers: workers?.toSorted(troubledFirst).slice(0, MAX_WORKERS),
      workerCount: workers?.length,
    };
  }
}

function troubledFirst(a: WorkerInfo, b: WorkerInfo): number {
  const isFine = ({ signIn }: WorkerInfo): number => Number(signIn.state === 'signedIn');
  return isFine(a) - isFine(b) || compareNames(a.name, b.name);
}

/** Undefined for a pool whose bindings are all refused, since nothing then says which Nodes belong in it. */
function straysIn({ otherClusters, policy }: PoolPlan): PoolReport['strays'] {
  const strays = otherClusters
    .filter(({ strayNodes }) => strayNodes.length > 0)
    .map(({ id, strayNodes }) => ({ cluster: id, nodes: firstNames(strayNodes), count: strayNodes.length }));
  return policy && strays.length > 0 ? strays : undefined;
}

/** The pools that the binding names and a worker has read. */
function poolsOf({ spec }: Binding, { observed }: PlanInput, plans: Replanned['pools']): PoolsReport['pools'] {
  const reports = (spec.backendPools ?? []).flatMap(({ id }): [string, PoolReport][] => {
    const [state, plan] = [observed.get(parentOf(id))?.read?.state, plans.get(canonical(id))];
    const { frontends: [frontend] = [], pools = [] } = state?.kind === 'loadBalancer' ? state : {};
    return pools
      .filter((pool) => sameID(pool.id, id))
      .map(({ sku, rules = [], outboundRule }) => [
        canonical(id),
        { sku, rules, outboundRule: outboundRule && true, frontend, strays: plan && straysIn(plan) },
      ]);
  });
  return Object.fromEntries(reports);
}

/** A dry run has no plan of its pool, and so no strays. Another binding's report of that pool wins. */
function merged(byBinding: Iterable<PoolsReport['pools']>): PoolsReport['pools'] {
  const all = [...byBinding].flatMap((pools) => Object.entries(pools));
  return Object.fromEntries([...all, ...all.filter(([, { strays }]) => strays)]);
}

import type { Binding, BindingStatus } from '../api/binding.ts';
import { hasFinalizer } from '../api/terms.ts';
import { sameJSON } from '../json/equal.ts';
import type { Conclusion } from '../plan/pass/group-plan.ts';
import { conclusionsIn, type Plan, PlanReader } from '../plan/pass/result.ts';
import type { Problem } from '../plan/problem.ts';
import { type BindingReport, unplannedReport } from '../plan/status/report.ts';
import { type Moment, planStatus, type ReasonSince } from '../plan/status/status.ts';
import { canonical, shortName } from '../types/ids.ts';
import type { Unstored } from './ledgers.ts';
import { generationOf } from './observation-cache.ts';
import type { RecentChanges } from './recent-changes.ts';
import { hasStoredApproval, keepsFinalizer } from './write-ahead.ts';

export type BindingWrite =
  | { readonly kind: 'addFinalizer' | 'removeFinalizer'; readonly report: BindingReport }
  | { readonly kind: 'status'; readonly report: BindingReport; readonly status: BindingStatus };

export interface Troubles {
  /** By binding: why an earlier write of its finalizer, or to a Node, a pod or a Service, is failing. */
  readonly writeFailures: ReadonlyMap<string, Problem>;
  /** Why the queue is unavailable, if it is. */
  readonly queueProblem: string | undefined;
  /** False only when it is known that no worker is connected. */
  readonly hasWorkers: boolean;
}

/** What the controller knows and the planner does not. */
interface OperatorState extends Troubles {
  /** By pool. */
  readonly unstored: ReadonlyMap<string, Unstored>;
  /** If this is absent, `status.recentChanges` stays as it is. */
  readonly recent?: RecentChanges;
}

/** Picks the writes of status and finalizers that each binding is due. */
export class BindingWrites {
  readonly #requeueAt: (time: number) => void;
  /** By binding generation. */
  #reasonSince = new Map<string, ReasonSince>();
  readonly #plans = new PlanReader();
  #lastPlan: Plan | undefined;
  /** By binding: the conclusions that the next pass has to look at again, even if they do not change. */
  readonly #open = new Map<string, Conclusion>();
  /** The reports that have no problem, and that status already shows. */
  readonly #shown = new WeakSet<BindingReport>();

  constructor(requeueAt: (time: number) => void) {
    this.#requeueAt = requeueAt;
  }

  afterPlan(plan: Plan, moment: Moment, operator: OperatorState): BindingWrite[] {
    const earlier = this.#reasonSince;
    [this.#reasonSince, this.#lastPlan] = [new Map(), plan];
    const { conclusions } = this.#plans.next(plan);
    for (const [name, conclusion] of [...conclusions, ...(hasTrouble(operator) ? conclusionsIn(plan.groups) : [])]) {
      if (conclusion) this.#open.set(name, conclusion);
      else this.#open.delete(name);
    }
    const rank = ({ finalizer }: Conclusion): number => (finalizer === 'addFirst' ? 0 : 1);
    const inTurn = [...this.#open.values()].sort((a, b) => rank(a) - rank(b));
    return inTurn.flatMap(({ report: planned, finalizer }): BindingWrite[] => {
      const { binding, pools } = planned;
      const { unstored, writeFailures, recent } = operator;
      const recentChanges = recent?.of(binding) ?? binding.status?.recentChanges;
      const ofLedgers = pools.flatMap(({ id }) => ledgerProblem(id, unstored.get(canonical(id))));
      const ofQueue = pools.length > 0 ? queueProblems(planned, operator) : [];
      const failure = writeFailures.get(binding.metadata.name);
      const problems = [ofQueue, ofLedgers, failure ?? [], planned.problems].flat();
      const isQuiet = problems.length === 0 && finalizer === 'keep' && planned.handledApproval === undefined;
      const isShown = isQuiet && this.#shown.has(planned) && sameJSON(recentChanges, binding.status?.recentChanges);

      const handledApproval =
        planned.handledApproval && hasStoredApproval(planned, unstored) ? planned.handledApproval : undefined;
      const report = { ...planned, problems, handledApproval };
      const status = isShown ? [] : this.#status(report, earlier, moment, recentChanges);
      if (isQuiet && status.length === 0) {
        this.#shown.add(planned);
        this.#open.delete(binding.metadata.name);
      }

      const ifFailing = failure ? status : [];
      if (finalizer === 'add' || finalizer === 'addFirst') return [{ kind: 'addFinalizer', report }, ...ifFailing];
      if (finalizer === 'releaseNow' || (finalizer === 'release' && !keepsFinalizer(report, unstored)))
        return hasFinalizer(binding) ? [{ kind: 'removeFinalizer', report }, ...ifFailing] : [];
      // A binding becomes Ready only once its ledgers are stored, so that the next leader knows which members are ours.
      const storing = report.problems.length === 0 && pools.some(({ id }) => unstored.has(canonical(id)));
      return storing && !isReady(binding) ? [] : status;
    });
  }

  /** With no plan, each status reports `why`. For `NotVerified`, the old status is kept until its last read expires. */
  withoutPlan(bindings: readonly Binding[], why: Problem, since: number, moment: Moment): BindingWrite[] {
    const problem = { ...why, message: `Nothing is changed. ${why.message}` };
    return bindings.flatMap((binding) => {
      const last = this.#lastPlan?.reports.get(binding.metadata.name);
      const readAt =
        last && generationOf(last.binding) === generationOf(binding) ? Math.min(last.readAt, since) : since;
      return this.#status(unplannedReport(binding, problem, since, readAt), this.#reasonSince, moment);
    });
  }

  #status(
    report: BindingReport,
    earlier: ReadonlyMap<string, ReasonSince>,
    moment: Moment,
    recentChanges = report.binding.status?.recentChanges,
  ): BindingWrite[] {
    const generation = generationOf(report.binding);
    const { status: planned, reasonSince, wakeAt } = planStatus(report, earlier.get(generation), moment);
    const status = { ...planned, recentChanges };
    this.#reasonSince.set(generation, reasonSince);
    this.#requeueAt(wakeAt);
    return sameJSON(status, report.binding.status) ? [] : [{ kind: 'status', report, status }];
  }
}

/** Whether the operator has a problem that may concern a binding whose plan has not changed. */
function hasTrouble({ queueProblem, hasWorkers, writeFailures, unstored }: OperatorState): boolean {
  const ledgerFails = unstored.values().some(({ error }) => error !== undefined);
  return queueProblem !== undefined || !hasWorkers || writeFailures.size > 0 || ledgerFails;
}

function isReady({ metadata, status }: Binding): boolean {
  return status?.observedGeneration === metadata.generation && status.conditions?.[0]?.status === 'True';
}

function queueProblems({ needsWorker, problems }: BindingReport, { queueProblem, hasWorkers }: Troubles): Problem[] {
  if (queueProblem !== undefined)
    return [{ reason: 'QueueUnavailable', message: `Azure is neither read nor written. ${queueProblem}` }];
  const isWorkOpen = needsWorker || problems.some(({ reason }) => reason === 'NotVerified');
  const message =
    "No worker is connected to Redis, so Azure is neither read nor written. Check the workers' pods and logs.";
  return isWorkOpen && !hasWorkers ? [{ reason: 'NoWorkers', message }] : [];
}

function ledgerProblem(pool: string, unstored: Unstored | undefined): Problem[] {
  if (unstored?.error === undefined) return [];
  const message = `Cannot store the ledger of ${shortName(pool)}, so only urgent exits are made: ${unstored.error}`;
  return [{ reason: 'KubernetesWriteFailed', message }];
}

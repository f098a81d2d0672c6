/** Turns a sequence of plans into metrics and events. */
import type { Events } from '../kube/events.ts';
import { PlanReader } from '../plan/pass/result.ts';
import { isPreviewed } from '../plan/plan.ts';
import { describeMember } from '../plan/pool/outcomes.ts';
import type { PoolPlan } from '../plan/pool/pool.ts';
import { counted, someNames, type Note } from '../plan/problem.ts';
import type { BindingReport } from '../plan/status/report.ts';
import { shortName } from '../types/ids.ts';
import { convergeSeconds, countMemberChange, driftRepaired, exposeBinding, withdrawBinding } from './metrics.ts';
import { generationOf } from './observation-cache.ts';
import type { Pass } from './reconciler.ts';

export class Recorder {
  readonly #events: Events;
  /** By binding: since when it has had something left to do, and the warnings that have had their event. */
  readonly #bindings = new Map<string, { openSince?: number; warned: readonly string[] }>();
  /** By pool: the members that drifted and are not repaired yet. */
  readonly #drifted = new Map<string, ReadonlySet<string>>();
  readonly #plans = new PlanReader();

  constructor(events: Events) {
    this.#events = events;
  }

  note({ plan, changes, input: { now } }: Pass): void {
    const { pools, conclusions } = this.#plans.next(plan);
    for (const [id, pool] of pools) {
      if (pool) this.#drifted.set(id, this.#noteDrift(pool));
      else this.#drifted.delete(id);
    }
    for (const [name, conclusion] of conclusions) {
      if (conclusion) this.#noteReport(name, conclusion.report, now);
      else this.#forget(name);
    }
    for (const { kind, owners, change, cause } of changes) {
      for (const { name } of kind === 'model' ? [] : owners) countMemberChange({ binding: name, change, cause });
    }
  }

  /** Only the leader exports the bindings' metrics. */
  close(): void {
    for (const name of this.#bindings.keys()) this.#forget(name);
  }

  #forget(name: string): void {
    this.#bindings.delete(name);
    withdrawBinding(name);
  }

  #noteReport(name: string, report: BindingReport, now: number): void {
    const { binding, problems, warnings } = report;
    const { openSince, warned = [] } = this.#bindings.get(name) ?? {};
    exposeBinding(name, report);
    // A warning gets one event for as long as it applies, so that a binding at rest causes no writes.
    const keyOf = ({ message }: Note): string => `${generationOf(binding)} ${message}`;
    for (const one of warnings)
      if (!warned.includes(keyOf(one))) this.#events.emit(binding, { type: 'Warning', ...one });
    if (problems.length === 0 && openSince !== undefined) convergeSeconds.observe((now - openSince) / 1000);
    const working = problems.some(({ reason }) => reason !== 'NotVerified') && !isPreviewed(binding);
    const since = problems.length > 0 ? (openSince ?? (working ? now : undefined)) : undefined;
    this.#bindings.set(name, { openSince: since, warned: warnings.map(keyOf) });
  }

  #noteDrift(pool: PoolPlan): ReadonlySet<string> {
    const outstanding = new Set<string>();
    const repaired = [...(this.#drifted.get(pool.id) ?? [])].flatMap((key) => {
      const outcome = pool.outcomes.get(key);
      if (outcome?.pending) outstanding.add(key);
      // A member that vanished with its machine was not repaired.
      const putRight = outcome?.progress === 'member' || outcome?.desired.kind === 'unwanted';
      return outcome && putRight && !outcome.pending ? [outcome] : [];
    });
    for (const { key, transition } of pool.outcomes.values()) if (transition === 'reverted') outstanding.add(key);

    for (const { name, binding } of repaired.length > 0 ? pool.claims : []) {
      const names = repaired.filter((outcome) => outcome.bindings.includes(name)).map(describeMember);
      if (names.length === 0) continue;
      driftRepaired.inc({ binding: name }, names.length);
      const message = `Repaired ${counted(names.length, 'member')} of ${shortName(pool.id)} that changed in Azure: ${someNames(names)}.`;
      this.#events.emit(binding, { type: 'Normal', reason: 'DriftRepaired', message });
    }
    return outstanding;
  }
}

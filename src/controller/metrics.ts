import { Counter, Gauge, Histogram } from 'prom-client';
import { conditionOf } from '../api/terms.ts';
import type { BindingReport } from '../plan/status/report.ts';
import { type PoolCount, sum } from '../plan/status/status.ts';
import { monotonicNow } from '../telemetry/clock.ts';

/** By binding. */
const reports = new Map<string, BindingReport>();

/** A value that is not finite leaves the binding's series out. */
function perBinding(name: string, help: string, valueOf: (report: BindingReport) => number): Gauge {
  return new Gauge({
    name,
    help,
    labelNames: ['binding'],
    collect(): void {
      this.reset();
      for (const [binding, report] of reports)
        if (Number.isFinite(valueOf(report))) this.set({ binding }, valueOf(report));
    },
  });
}

/** A count that has not been read is unknown, not 0. */
function count(field: PoolCount): (report: BindingReport) => number {
  return ({ pools, unread }) => (unread || pools.some((pool) => pool[field] === undefined) ? NaN : sum(pools, field));
}

function failingProbes({ binding, unread, health }: BindingReport): number {
  const probes = [...(health?.pools.values() ?? [])].flatMap((pool) => [...pool.probes.values()]);
  return binding.spec.health?.probes && !unread ? probes.filter(({ result }) => result === 'failing').length : NaN;
}

perBinding('poolbinder_members_wanted', 'Members that belong in the pools of a binding.', count('wanted'));
perBinding('poolbinder_members_confirmed', 'Wanted members that a read of Azure confirmed.', count('members'));
perBinding('poolbinder_members_serving', 'Members that take traffic.', count('serving'));
perBinding('poolbinder_members_failing_probe', "Members that fail Azure's probe.", failingProbes);
perBinding(
  'poolbinder_members_foreign',
  "Members of a binding's pools that poolbinder does not own.",
  count('foreign'),
);
perBinding('poolbinder_removals_held', 'Members whose removal a guard holds back.', count('held'));
perBinding(
  'poolbinder_verified_read_age_seconds',
  'Time since the oldest read of Azure that the status of a binding depends on.',
  ({ readAt }) => (monotonicNow() - readAt) / 1000,
);

new Gauge({
  name: 'poolbinder_binding_status',
  help: 'Always 1. The state is Ready, Reconciling or Stalled.',
  labelNames: ['binding', 'state', 'reason'],
  collect(): void {
    this.reset();
    for (const [name, { binding }] of reports) {
      const state = conditionOf(binding.status, 'Reconciling', 'Stalled') ?? conditionOf(binding.status, 'Ready');
      if (state) this.set({ binding: name, state: state.type, reason: state.reason }, 1);
    }
  },
});

new Gauge({
  name: 'poolbinder_binding_condition',
  help: 'Always 1. The type is Serving, Authorized or RemovalsPending.',
  labelNames: ['binding', 'type', 'status', 'reason'],
  collect(): void {
    this.reset();
    for (const [name, { binding }] of reports) {
      for (const { type, status, reason } of binding.status?.conditions ?? [])
        if (!['Ready', 'Reconciling', 'Stalled'].includes(type)) this.set({ binding: name, type, status, reason }, 1);
    }
  },
});

export const driftRepaired = new Counter({
  name: 'poolbinder_drift_repaired_total',
  help: 'Members and models that another writer changed in Azure, and that poolbinder repaired.',
  labelNames: ['binding'],
});

const memberChanges = new Counter({
  name: 'poolbinder_member_changes_total',
  help: 'Members that were added, began to drain, or were removed.',
  labelNames: ['binding', 'change', 'cause'],
});

type ChangeLabels = Readonly<Record<'binding' | 'change' | 'cause', string>>;

/** The label sets of `memberChanges` by binding, so that a deleted binding's series can be removed. */
const changeSeries = new Map<string, Map<string, ChangeLabels>>();

export function countMemberChange(labels: ChangeLabels, by = 1): void {
  const series = changeSeries.get(labels.binding) ?? new Map<string, ChangeLabels>();
  changeSeries.set(labels.binding, series.set(`${labels.change} ${labels.cause}`, labels));
  memberChanges.inc(labels, by);
}

export const convergeSeconds = new Histogram({
  name: 'poolbinder_converge_seconds',
  help: 'Time from a binding having work to do until Azure confirms all of it.',
  // A quantile is only as exact as its bucket is narrow. From 30 s on, each bound is at most a third above the last.
  buckets: [
    0.5, 1, 2, 5, 10, 15, 20, 30, 40, 50, 60, 80, 100, 120, 150, 180, 240, 300, 360, 480, 600, 720, 900, 1200, 1500,
    1800, 2400, 3000, 3600, 4800, 6000, 7200,
  ],
});

export const planSeconds = new Histogram({
  name: 'poolbinder_plan_seconds',
  help: 'Time spent on one planning pass.',
  buckets: [0.001, 0.005, 0.025, 0.1, 0.25, 1, 5],
});

export const leading = new Gauge({ name: 'poolbinder_leader', help: '1 on the controller that leads, else 0.' });

export function exposeBinding(binding: string, report: BindingReport): void {
  // Prometheus misses the increment that creates a series, so the counters that alerts use start at 0.
  if (!reports.has(binding)) {
    driftRepaired.inc({ binding }, 0);
    for (const change of ['Draining', 'Removed']) countMemberChange({ binding, change, cause: 'Terminating' }, 0);
  }
  reports.set(binding, report);
}

export function withdrawBinding(binding: string): void {
  reports.delete(binding);
  driftRepaired.remove({ binding });
  for (const labels of changeSeries.get(binding)?.values() ?? []) memberChanges.remove(labels);
  changeSeries.delete(binding);
}

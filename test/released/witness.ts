/** Notes every name that the product puts out during a simulation: in status, in events, and by `plan` and `explain`. */
import type { BindingStatus } from '../../src/api/binding.ts';
import { explanationOf } from '../../src/cli/explain/document.ts';
import { historyOf } from '../../src/cli/explain/history.ts';
import { probesOf } from '../../src/cli/explain/probes.ts';
import { liveOf } from '../../src/cli/live/live.ts';
import { documentOf } from '../../src/cli/plan/document.ts';
import { applyFiles, pruned } from '../../src/cli/plan/files.ts';
import type { RemovalLimits } from '../../src/cli/plan/limits.ts';
import { simulate } from '../../src/cli/simulate/simulate.ts';
import { BindingWrites } from '../../src/controller/binding-writes.ts';
import { ChangeEvents } from '../../src/controller/change-events.ts';
import type { Pass } from '../../src/controller/reconciler.ts';
import { Recorder } from '../../src/controller/recorder.ts';
import type { PlanInput } from '../../src/plan/input.ts';
import { plan } from '../../src/plan/plan.ts';
import type { Problem } from '../../src/plan/problem.ts';
import { withFinalizer } from '../../src/plan/status/finalizer.ts';
import { patchesOf } from '../../src/types/labels.ts';
import { mergeObservation } from '../../src/types/observed.ts';
import { BEGINNING } from '../../src/types/stamp.ts';
import type { Simulation } from '../plan/simulation/simulation.ts';

const NAMESPACE = 'poolbinder-system';
const LATEST = { epoch: Infinity, sequence: 0 };
const READINESS = ['Ready', 'Reconciling', 'Stalled'];
const RUNNING = { state: 'running', holder: 'leader', renewedAt: 0 } as const;

interface PlanFlags extends RemovalLimits {
  /** As `-f`, by name. */
  readonly files?: Readonly<Record<string, object>>;
  readonly prune?: boolean;
}

export class Witness {
  /** By the headings of `offered/words.yaml`. */
  readonly #words = new Map<string, Set<string>>();
  readonly #sim: Simulation;
  #pass!: Pass;

  constructor(sim: Simulation) {
    this.#sim = sim;
    const emit = (_: unknown, { reason }) => this.#note('event reasons', reason);
    const events: any = { emit, emitOnNode: emit };
    const [changes, recorder] = [new ChangeEvents(events), new Recorder(events)];
    sim.onPass = (pass) => {
      this.#pass = pass;
      changes.note(pass);
      recorder.note(pass);
      for (const patch of patchesOf(pass.plan.labels)) {
        changes.noteLabels(pass.plan.reports.get(patch.binding)!.binding, patch);
      }
      changes.close();
      for (const { reason } of pass.plan.gates) this.#note('pod condition reasons', reason);
      // No output names the cause for a member that has no Node and simply stays, so that cause is taken from the plan.
      for (const { node, desired } of [...pass.plan.pools.values()].flatMap(({ outcomes }) => [...outcomes.values()])) {
        if (!node && desired.kind === 'keepIfPresent') this.#note('node reasons', desired.why.reason);
      }
      for (const { status } of sim.cluster.snapshot().bindings) this.#noteStatus(status);
    };
  }

  words(kind: string): string[] {
    return [...(this.#words.get(kind) ?? [])];
  }

  /** The statuses of the last pass, had the controller met a fault that the simulation has no switch for. */
  replan(input: Partial<PlanInput>, faults: object = {}): void {
    const changed = { ...this.#pass.input, ...input };
    const operator = { unstored: new Map(), writeFailures: new Map(), queueProblem: undefined, hasWorkers: true };
    const writes = new BindingWrites(() => {}).afterPlan(plan(changed), changed, { ...operator, ...faults });
    for (const write of writes) if (write.kind === 'status') this.#noteStatus(write.status);
  }

  /** The statuses that the leader writes while `why` keeps it from planning. */
  unplanned(why: Problem): void {
    const { input } = this.#pass;
    const writes = new BindingWrites(() => {}).withoutPlan(input.cluster.bindings, why, input.now, input);
    for (const write of writes) if (write.kind === 'status') this.#noteStatus(write.status);
  }

  /** `poolbinder plan -o json`, on the cluster and Azure as they are now. */
  async plan({ files = {}, prune, ...limits }: PlanFlags = {}): Promise<void> {
    const { input, reads, live } = this.#snapshot();
    const loaded: any = Object.entries(files).map(([name, spec]) => ({ name, spec }));
    const applied = applyFiles(input.cluster.bindings, loaded, input.now);
    const { bindings, sources } = prune ? pruned(applied, input.now) : applied;
    const simulation = await simulate({ ...input, cluster: { ...input.cluster, bindings } }, reads);
    const document = documentOf(simulation, { sources, live, namespace: NAMESPACE, limits, stalledBefore: [] });

    this.#note('results of plan', document.result);
    for (const { reason } of document.live.problems) this.#note('reasons of live problems', reason);
    for (const { reason } of [...document.errors, ...document.warnings]) {
      this.#note('reasons of errors and warnings', reason);
    }
    for (const { source, state } of document.bindings) {
      this.#note('sources of bindings', source);
      this.#note('states of bindings', state);
    }
    for (const { action, kind, reason } of document.members) {
      this.#note('member actions', action);
      this.#note('member kinds', kind);
      this.#note('node reasons', reason);
    }
    for (const { action } of document.labels) this.#note('label actions', action);
  }

  /** `poolbinder explain <name> -o json` */
  async explain(name: string): Promise<void> {
    const { input, reads, live } = this.#snapshot();
    const node = this.#sim.cluster.node(name);
    const simulation = await simulate(input, reads);
    const probes = await probesOf(node, input.cluster.bindings, simulation.actual.first, reads);
    const { bindings } = explanationOf(node, { simulation, live, namespace: NAMESPACE }, probes, historyOf([], []));
    for (const { decision, presence, probe } of bindings.flatMap(({ pools }) => pools)) {
      this.#note('decisions of explain', decision.desire);
      this.#note('node reasons', decision.reason);
      this.#note('presences of explain', presence);
      this.#note('probe results of explain', probe?.result);
      this.#note('probe sources of explain', probe?.source);
    }
  }

  /** What the commands would read from an API server and from Azure. */
  #snapshot() {
    const { fleet, ledgers, now } = this.#sim;
    const cluster = this.#sim.cluster.snapshot();
    const known = new Map();
    const read = async (targets: Iterable<string>) => {
      for (const target of targets) {
        const kind = fleet.readFailure(target);
        const failure = kind && { kind, resource: target, code: 'Refused', message: 'No.' };
        const answer = failure ? { failure } : { state: await fleet.read(target) };
        const observation = { target, stamp: LATEST, writeFailures: [], ...answer };
        known.set(target, mergeObservation(undefined, observation, BEGINNING, now));
      }
    };
    const input: PlanInput = {
      ...this.#pass.input,
      cluster: { ...cluster, bindings: cluster.bindings.map(withFinalizer) },
      ledgers: new Map(ledgers),
      observed: new Map(),
      hypothetical: true,
      now,
      requestSeen: () => undefined,
      bindingSeen: () => ({ stamp: BEGINNING, at: 0 }),
      nodeSeen: () => BEGINNING,
    };
    return { input, reads: { known, read }, live: liveOf(RUNNING, cluster.bindings) };
  }

  #noteStatus(status: BindingStatus | undefined): void {
    for (const { type, reason } of status?.conditions ?? []) {
      this.#note('condition types', type);
      this.#note(READINESS.includes(type) ? 'condition reasons' : `reasons of ${type}`, reason);
    }
    for (const { reason } of status?.nodes ?? []) {
      this.#note('node reasons', reason);
      this.#note('reasons in status.nodes', reason);
    }
  }

  #note(kind: string, word: string | undefined): void {
    if (word) this.#words.set(kind, (this.#words.get(kind) ?? new Set<string>()).add(word));
  }
}

/** A plan's writes to Kubernetes: finalizers, status, labels and readiness gates. */
import type { Binding, BindingStatus } from '../api/binding.ts';
import { addFinalizer, removeFinalizer, writeStatus } from '../kube/bindings.ts';
import type { KubeClient } from '../kube/client.ts';
import type { Events } from '../kube/events.ts';
import { openGate } from '../kube/gates.ts';
import { applyLabels } from '../kube/labels.ts';
import { sameJSON } from '../model/equal.ts';
import { hasFinalizer, isDeleted } from '../plan/claims.ts';
import type { Finding } from '../plan/finding.ts';
import type { Plan } from '../plan/plan.ts';
import type { Report } from '../plan/report.ts';
import { type Onsets, planStatus } from '../plan/status.ts';
import type { World } from '../plan/world.ts';
import type { Log } from '../telemetry/log.ts';
import { type Errand, Errands } from './errands.ts';
import { generationOf } from './memory.ts';

const WRITES_AT_ONCE = 8;

export interface WriteBackOptions {
  readonly client: KubeClient;
  readonly events: Events;
  readonly log: Log;
  /** Told of each binding as it was written. */
  readonly remember: (binding: Binding) => void;
  readonly wake: (at: number) => void;
}

/** What the planner cannot know about a binding, such as a queue that is down. */
export interface Troubles {
  readonly findings: readonly Finding[];
  /** The ledgers of its pools are stored as they were planned. */
  readonly recorded: boolean;
}

export class WriteBack {
  readonly #options: WriteBackOptions;
  // Two lines, so that status does not wait behind the labels of thousands of Nodes.
  readonly #bindings: Errands;
  readonly #nodes: Errands;
  #onsets = new Map<string, Onsets>();

  constructor(options: WriteBackOptions) {
    this.#options = options;
    this.#bindings = new Errands(WRITES_AT_ONCE, options.log, options.wake);
    this.#nodes = new Errands(WRITES_AT_ONCE, options.log, options.wake);
  }

  apply(plan: Plan, world: World, troubles: (report: Report) => Troubles): void {
    const failures = this.#nodes.failures();
    const onsets = new Map<string, Onsets>();
    const errands = [...plan.reports].flatMap(([name, planned]): Errand[] => {
      const { binding } = planned;
      const { findings, recorded } = troubles(planned);
      const failure = failures.get(name);
      const report = { ...planned, findings: [...findings, ...(failure ? [failure] : []), ...planned.findings] };
      const next = planStatus(report, this.#onsets.get(generationOf(binding)), world);
      onsets.set(generationOf(binding), next.onsets);
      this.#options.wake(next.wakeAt);

      // A namespace that is being deleted takes no ledger, and must not hold up an uninstall.
      const mayGo = report.released && (recorded || world.cluster.uninstalling);
      if (mayGo) return hasFinalizer(binding) ? [this.#release(binding)] : [];
      if (!hasFinalizer(binding) && !isDeleted(binding) && !binding.spec.dryRun) return [this.#claim(binding)];
      return sameJSON(next.status, binding.status) ? [] : [this.#status(report, next.status)];
    });
    this.#onsets = onsets;
    this.#bindings.assign(errands, world.now);
    this.#nodes.assign(this.#nodeErrands(plan), world.now);
  }

  async stop(): Promise<void> {
    await Promise.all([this.#bindings.stop(), this.#nodes.stop()]);
  }

  #claim(binding: Binding): Errand {
    return this.#errand(binding, 'add the finalizer', binding.metadata.resourceVersion, addFinalizer);
  }

  #release(binding: Binding): Errand {
    return this.#errand(binding, 'remove the finalizer', binding.metadata.resourceVersion, removeFinalizer);
  }

  #status({ binding, warnings }: Report, status: BindingStatus): Errand {
    const { events, log } = this.#options;
    const [ready, cause] = status.conditions ?? [];
    // A change of reason is written at once. Counts alone are written once a second at most.
    const signature = [status.observedGeneration, ready?.reason, cause?.type].join(' ');
    return this.#errand(binding, 'write the status', signature, async (client) => {
      const written = await writeStatus(client, binding, status);
      if (!written || !ready) return written;
      const [readyBefore, causeBefore] = binding.status?.conditions ?? [];
      const { reason, message } = ready;
      if (reason !== readyBefore?.reason || cause?.type !== causeBefore?.type) {
        log.info({ binding: binding.metadata.name, ready: ready.status, reason, message }, 'Status changed');
        const routine = reason === 'Applying' || reason === 'NotVerified' || binding.spec.dryRun;
        if (!routine) events.record(binding, { type: cause ? 'Warning' : 'Normal', reason, message });
      }
      for (const warning of warnings) events.record(binding, { type: 'Warning', ...warning });
      return written;
    });
  }

  #errand(
    binding: Binding,
    purpose: string,
    version: string | undefined,
    write: (client: KubeClient, binding: Binding) => Promise<Binding | undefined>,
  ): Errand {
    const { client, remember } = this.#options;
    const run = async (): Promise<void> => {
      const written = await write(client, binding);
      if (written) remember(written);
    };
    return {
      key: binding.metadata.uid,
      signature: `${purpose} ${version}`,
      binding: binding.metadata.name,
      purpose,
      run,
    };
  }

  #nodeErrands({ gates, labels }: Plan): Errand[] {
    const { client } = this.#options;
    return [
      ...gates.map(({ binding, pod }) => ({
        key: `${pod.uid} ${binding}`,
        signature: '',
        binding,
        purpose: `open the readiness gate of pod ${pod.namespace}/${pod.name}`,
        run: (): Promise<unknown> => openGate(client, pod, binding),
      })),
      ...labels.patches.map((patch) => ({
        key: `${patch.node.uid} ${patch.binding}`,
        signature: JSON.stringify(patch),
        binding: patch.binding,
        purpose: `write the labels of node ${patch.node.name}`,
        run: (): Promise<unknown> => applyLabels(client, patch),
      })),
    ];
  }
}

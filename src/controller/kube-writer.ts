/** A plan's writes to Kubernetes: finalizers, status, labels, readiness gates and the addresses of Services. */
import type { Binding, BindingStatus } from '../api/binding.ts';
import { serviceKey } from '../api/terms.ts';
import { addFinalizer, removeFinalizer, writeStatus } from '../kube/bindings.ts';
import type { Events } from '../kube/events.ts';
import { openGate } from '../kube/gates.ts';
import { applyLabels } from '../kube/labels.ts';
import { writeAddresses } from '../kube/services.ts';
import type { KubeAccess } from '../kube/watch.ts';
import type { Gate } from '../plan/labels/gates.ts';
import type { Plan } from '../plan/pass/result.ts';
import type { Problem } from '../plan/problem.ts';
import type { AddressWrite } from '../plan/services/publish.ts';
import type { BindingReport } from '../plan/status/report.ts';
import type { LabelPatch } from '../types/labels.ts';
import type { BindingWrite } from './binding-writes.ts';
import { labelBacklog } from './label-backlog.ts';
import { announceStatus } from './status-events.ts';
import { StatusPace } from './status-pace.ts';
import { backlogOf, type Task } from './task.ts';
import { WorkQueue } from './work-queue.ts';

const WRITES_AT_ONCE = 8;

interface KubeWriterOptions extends KubeAccess {
  readonly events: Events;
  /** Told of each binding as it was written. */
  readonly remember: (binding: Binding) => void;
  /** Told of each write of labels, with those of its changes that have landed. */
  readonly onLabelled: (binding: Binding, patch: LabelPatch) => void;
  readonly wake: (at: number) => void;
}

export class KubeWriter {
  readonly #options: KubeWriterOptions;
  readonly #pace: StatusPace;
  // A queue for each kind, so that none waits behind the labels of thousands of Nodes.
  readonly #queues: Readonly<Record<'finalizers' | 'statuses' | 'gates' | 'services' | 'labels', WorkQueue>>;

  constructor(options: KubeWriterOptions) {
    this.#options = options;
    this.#pace = new StatusPace(options.wake);
    const queue = (): WorkQueue => new WorkQueue(WRITES_AT_ONCE, options.log, options.wake);
    this.#queues = { finalizers: queue(), statuses: queue(), gates: queue(), services: queue(), labels: queue() };
  }

  apply(plan: Plan, bindings: readonly BindingWrite[], now: number): void {
    const { gates, services, labels } = this.#queues;
    gates.assign(backlogOf(plan.gates.map((gate) => this.#gate(gate))), now);
    services.assign(backlogOf(plan.addresses.map((write) => this.#addresses(write))), now);
    this.writeBindings(bindings, now);
    labels.assign(
      labelBacklog(plan.labels.batches, (patch) => this.#label(patch, plan.reports.get(patch.binding)?.binding)),
      now,
    );
  }

  writeBindings(bindings: readonly BindingWrite[], now: number): void {
    const due = this.#pace.due(bindings, now);
    const ofFinalizers = due.flatMap(({ kind, report }) => (kind === 'status' ? [] : this.#finalizer(report, kind)));
    const ofStatus = due.flatMap((write) => (write.kind === 'status' ? this.#status(write.report, write.status) : []));
    this.#queues.finalizers.assign(backlogOf(ofFinalizers), now);
    this.#queues.statuses.assign(backlogOf(ofStatus), now);
  }

  /** By binding: why a write to a Node, a pod, a Service or its finalizer is failing. */
  failures(): ReadonlyMap<string, Problem> {
    const { finalizers, gates, services, labels } = this.#queues;
    const all = [finalizers, gates, services, labels].flatMap((queue) => [...queue.failures.problems()]);
    // Rejections are repeated last, so that they replace a binding's other failures.
    return new Map([...all, ...all.filter(([, { reason }]) => reason === 'KubernetesRejected')]);
  }

  retry(binding: string): void {
    for (const queue of Object.values(this.#queues)) queue.failures.retry(binding);
  }

  async stop(): Promise<void> {
    await Promise.all(Object.values(this.#queues).map((queue) => queue.stop()));
  }

  #finalizer({ binding }: BindingReport, kind: 'addFinalizer' | 'removeFinalizer'): Task {
    const [verb, write] = kind === 'addFinalizer' ? ['add', addFinalizer] : ['remove', removeFinalizer];
    const run = (): Promise<Binding | undefined> => write(this.#options.client, binding);
    return this.#task(binding, `${verb} the finalizer`, `${binding.metadata.resourceVersion}`, run);
  }

  #status({ binding }: BindingReport, status: BindingStatus): Task {
    // A change of reason is written at once. Counts alone are written once a second at most.
    const reasons = status.conditions?.map(({ type, reason }) => type + reason).join();
    return this.#task(binding, 'write the status', `${status.observedGeneration} ${reasons}`, async () => {
      const written = await writeStatus(this.#options.client, binding, status);
      if (written) announceStatus(binding, status, this.#options);
      return written;
    });
  }

  async #label(patch: LabelPatch, binding: Binding | undefined): Promise<void> {
    const { client, onLabelled } = this.#options;
    await applyLabels(client, patch, (changes) => binding && onLabelled(binding, { ...patch, changes }));
  }

  #task(binding: Binding, purpose: string, version: string, write: () => Promise<Binding | undefined>): Task {
    const run = (): Promise<void> => write().then((written) => written && this.#options.remember(written));
    const { uid, name } = binding.metadata;
    return { key: uid, signature: `${purpose} ${version}`, binding: name, object: name, purpose, run };
  }

  #addresses(write: AddressWrite): Task {
    const { binding, service, addresses } = write;
    const key = serviceKey(service);
    const run = async (): Promise<void> => {
      await writeAddresses(this.#options.client, service, write);
      this.#options.log.info({ binding, service: key, addresses }, "Wrote a Service's addresses");
    };
    const purpose = `write the address of the Service ${key}`;
    return { key, signature: addresses.join(), binding, object: service.name, purpose, run };
  }

  #gate({ binding, pod, reason }: Gate): Task {
    const purpose = `open the readiness gate of pod ${pod.namespace}/${pod.name}`;
    const run = (): Promise<unknown> => openGate(this.#options.client, pod, binding, reason);
    return { key: `${pod.uid} ${binding}`, signature: '', binding, object: pod.name, purpose, run };
  }
}

import type { V1CustomResourceDefinition, V1Lease, V1Pod } from '@kubernetes/client-node';
import { type Binding, BINDINGS_PATH } from '../api/binding.ts';
import { isDeleted } from '../api/terms.ts';
import { sameJSON } from '../json/equal.ts';
import type { AKSLock, Cluster, ClusterNode } from '../types/cluster.ts';
import { trimBinding } from './bindings.ts';
import { Deletions } from './deletions.ts';
import { Heartbeats } from './heartbeats.ts';
import {
  AKS_LEASE,
  aksLockOf,
  clusterIDOf,
  CRD,
  type CRDState,
  crdStateOf,
  hostOf,
  namespaceNamed,
  operatorPodsIn,
  SYSTEM_NAMESPACE,
} from './installation.ts';
import { NODES_PATH, NodeTrimmer, type RawNode } from './nodes.ts';
import { isTerminating, type ObjectRef, type Raw } from './objects.ts';
import { ServiceWatch } from './service-watch.ts';
import { Watch, type WatcherOptions, type WatchOptions } from './watch.ts';

/** Most Node events are heartbeats, which cost less in batches. A real change among them waits this long at most. */
const NODE_REST_MS = 100;

type AnyWatch = Pick<Watch<never, unknown>, 'synced' | 'error' | 'start' | 'stop'>;

/** Keeps a `Cluster` current. Parts that have not changed keep their identity from one snapshot to the next. */
export class ClusterWatch {
  readonly #options: WatcherOptions;
  readonly #nodes: Watch<RawNode, ClusterNode>;
  readonly #bindings: Watch<Binding, Binding>;
  readonly #lease: Watch<Raw<V1Lease>, AKSLock>;
  readonly #crd: Watch<Raw<V1CustomResourceDefinition>, CRDState>;
  readonly #namespace: Watch<Raw, boolean>;
  readonly #system: Watch<Raw, string>;
  readonly #pods: Watch<Raw<V1Pod>, string>;
  /** All of the above, by what messages call them. */
  readonly #watches = new Map<string, AnyWatch>();
  readonly #deletions: Deletions;
  readonly #services: ServiceWatch;
  /** Our own writes, until the watch has caught up with them. */
  readonly #written = new Map<string, Binding>();
  #bindingList: readonly Binding[] | undefined;
  #snapshot: Cluster | undefined;
  #running = false;

  constructor(options: WatcherOptions) {
    this.#options = options;
    const { namespace } = options;
    const changed = (): void => this.#changed();
    const trimmer = new NodeTrimmer();
    this.#nodes = this.#add('Nodes', {
      path: NODES_PATH,
      parser: new Heartbeats(),
      restMs: NODE_REST_MS,
      trim: (raw: RawNode): ClusterNode => trimmer.trim(raw, this.#nodes.items.get(raw.metadata.name)),
    });
    this.#bindings = this.#add('bindings', {
      path: BINDINGS_PATH,
      trim: (raw: Binding) => this.#trimBinding(raw),
      onChange: (before, after) => {
        // Snapshots already show our own write, so its echo starts no pass.
        const isEcho = before && after && after === this.#written.get(after.metadata.name);
        if (isEcho) this.#written.delete(after.metadata.name);
        else this.#bindingChanged(before, after);
      },
    });
    const one = <R, T>(what: string, { collection, name }: ObjectRef, trim: (raw: R) => T | undefined): Watch<R, T> =>
      this.#add(what, { path: collection, fieldSelector: `metadata.name=${name}`, trim });
    this.#lease = one(`the Lease ${AKS_LEASE.name}`, AKS_LEASE, aksLockOf);
    this.#crd = one('the CRD', CRD, crdStateOf);
    this.#namespace = one("the operator's namespace", namespaceNamed(namespace), isTerminating);
    this.#pods = this.#add("the operator's pods", { ...operatorPodsIn(namespace), trim: hostOf });
    this.#system = one(`the namespace ${SYSTEM_NAMESPACE}`, namespaceNamed(SYSTEM_NAMESPACE), clusterIDOf);
    this.#deletions = new Deletions({ ...options, onChange: changed });
    this.#services = new ServiceWatch({ ...options, onChange: changed });
  }

  /** Why there is no snapshot. Only Nodes and bindings must be current: any other broken watch keeps its last items. */
  get problem(): string | undefined {
    if (!this.#running) return 'The cluster is not being watched';
    if (this.#nodes.error) return `Cannot watch Nodes: ${this.#nodes.error.message}`;
    if (this.#bindings.error) return `Cannot watch bindings: ${this.#bindings.error.message}`;
    for (const [what, { synced, error }] of this.#watches) if (!synced && !error) return `Still listing ${what}`;
    if (!this.#crd.synced) return `Cannot read the CRD: ${this.#crd.error?.message}`;
    if (this.#system.items.size > 0) return undefined;
    return `Cannot read the namespace ${SYSTEM_NAMESPACE}: ${this.#system.error?.message ?? 'it does not exist'}`;
  }

  /** As last seen, even while there is no snapshot. */
  get bindings(): readonly Binding[] {
    return (this.#bindingList ??= [...this.#bindings.items]
      .map(([name, watched]) => this.#written.get(name) ?? watched)
      .filter((binding) => !isFinalized(binding)));
  }

  start(): void {
    this.#running = true;
    for (const watch of this.#watches.values()) watch.start();
  }

  /** Final: each term of leadership has its own `ClusterWatch`. */
  stop(): void {
    this.#running = false;
    for (const part of [...this.#watches.values(), this.#deletions, this.#services]) part.stop();
  }

  snapshot(): Cluster | undefined {
    const [[id], [crd]] = [this.#system.values, this.#crd.values];
    if (id === undefined || this.problem !== undefined) return undefined;
    return (this.#snapshot ??= {
      id,
      bindings: this.bindings,
      nodes: this.#nodes.values,
      services: this.#services.states,
      aksLock: this.#lease.values[0],
      operatorNodes: new Set(this.#pods.values),
      // A synced watch without an item means that its object is gone.
      uninstalling:
        this.#deletions.uninstalling ||
        (crd?.terminating ?? true) ||
        (this.#namespace.values[0] ?? this.#namespace.synced),
      missingFields: crd?.missingFields,
      unconfirmedDeletions: this.#deletions.unconfirmed,
    });
  }

  /** Puts the result of our own write into snapshots until the watch has caught up with it. */
  remember(binding: Binding): void {
    const { name } = binding.metadata;
    const earlier = this.#written.get(name);
    if (!this.#running || (earlier && !supersedes(binding, earlier))) return;
    this.#written.set(name, binding);
    this.#bindingChanged(earlier ?? this.#bindings.items.get(name), binding);
  }

  /** Returns the known object if nothing differs, so that the echo of our own write keeps its identity. */
  #trimBinding(raw: Binding): Binding {
    const { name } = raw.metadata;
    const known = this.#written.get(name) ?? this.#bindings.items.get(name);
    const binding = trimBinding(raw, known);
    return known && sameJSON(known, binding) ? known : binding;
  }

  /** Goes through all bindings only for a deletion, since a cold start brings several events for each binding. */
  #bindingChanged(before: Binding | undefined, after: Binding | undefined): void {
    const name = (after ?? before)?.metadata.name ?? '';
    const [written, watched] = [this.#written.get(name), this.#bindings.items.get(name)];
    if (written && !(watched && supersedes(written, watched))) this.#written.delete(name);
    this.#bindingList = undefined;
    const versions = [before, after, written].filter((version) => version !== undefined);
    // An older CRD prunes fields from the spec. The pruned binding may arrive before that CRD, so read the CRD again.
    if (before && after && changedWithoutEdit(before, after)) this.#crd.relist();
    const current = this.#written.get(name) ?? watched;
    this.#services.noteBinding(name, current && !isFinalized(current) ? current : undefined);
    if (versions.some(isDeleted)) this.#deletions.follow(this.bindings);
    this.#changed();
  }

  #add<R, T>(
    what: string,
    options: Partial<WatchOptions<R, T>> & Pick<WatchOptions<R, T>, 'path' | 'trim'>,
  ): Watch<R, T> {
    const changed = (): void => this.#changed();
    const watch = new Watch({ ...this.#options, onChange: changed, onHealth: changed, ...options });
    this.#watches.set(what, watch);
    return watch;
  }

  #changed(): void {
    this.#snapshot = undefined;
    this.#options.onChange();
  }
}

function changedWithoutEdit(before: Binding, after: Binding): boolean {
  const sameEdit =
    before.metadata.uid === after.metadata.uid && before.metadata.generation === after.metadata.generation;
  return sameEdit && !sameJSON(before.spec, after.spec);
}

/** The last finalizer has gone, and so has the object. */
function isFinalized(binding: Binding): boolean {
  return isDeleted(binding) && !binding.metadata.finalizers?.length;
}

/** Whether `a` is newer. Resource versions are growing integers, but removing the last finalizer keeps the old one. */
function supersedes(a: Binding, b: Binding): boolean {
  const [x = '', y = ''] = [a.metadata.resourceVersion, b.metadata.resourceVersion];
  if (x === y) return isFinalized(a);
  return x.length === y.length ? x > y : x.length > y.length;
}

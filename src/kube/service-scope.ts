import type { V1EndpointSlice, V1Pod, V1Service } from '@kubernetes/client-node';
import { serviceKey } from '../api/terms.ts';
import type { ServiceState } from '../types/cluster.ts';
import { Interner } from './interner.ts';
import type { Namespaced } from './objects.ts';
import {
  assemble,
  type PodPart,
  SERVICE_NAME_LABEL,
  type ServicePart,
  type SlicePart,
  trimPod,
  trimService,
  trimSlice,
} from './service-parts.ts';
import { collectionOf } from './services.ts';
import { type KubeAccess, Watch } from './watch.ts';

/** What an object is looked up by: the namespace of a Service or a pod, and the Service of an EndpointSlice. */
interface Grouped {
  readonly group: string;
  readonly name: string;
}

type LabelPairs = readonly (readonly [key: string, value: string])[];
type PodLabels = Readonly<Record<string, string>>;
type WatchedService = Grouped & ServicePart & { readonly key: string; readonly matchLabels: LabelPairs };
type WatchedSlice = Grouped & SlicePart;
type WatchedPod = Grouped & PodPart & { readonly labels: PodLabels };

interface ServiceScopeOptions extends KubeAccess {
  /** Undefined for the whole cluster. */
  readonly namespace: string | undefined;
  /** Called with the `namespace/name` of each Service whose state may have changed. */
  readonly onTouched: (key: string) => void;
  /** Called when a watch syncs, breaks or recovers, which may change the state of every Service. */
  readonly onHealth: () => void;
}

/** Three watches that show every Service of one namespace, or of the cluster, with its EndpointSlices and pods. */
export class ServiceScope {
  readonly #services: Watch<Namespaced<V1Service>, WatchedService>;
  readonly #slices: Watch<Namespaced<V1EndpointSlice>, WatchedSlice>;
  readonly #pods: Watch<Namespaced<V1Pod>, WatchedPod | undefined>;
  readonly #servicesByNamespace = new GroupIndex<WatchedService>();
  readonly #slicesByService = new GroupIndex<WatchedSlice>();
  readonly #podsByNamespace = new GroupIndex<WatchedPod>();

  constructor({ namespace, onTouched, ...shared }: ServiceScopeOptions) {
    const labels = new Interner<PodLabels>();
    this.#services = new Watch({
      ...shared,
      path: collectionOf('services', namespace),
      trim: keepService,
      onChange: (before, after) => {
        for (const { key } of this.#servicesByNamespace.replace(before, after)) onTouched(key);
      },
    });
    this.#slices = new Watch({
      ...shared,
      path: collectionOf('endpointslices', namespace),
      labelSelector: SERVICE_NAME_LABEL,
      trim: keepSlice,
      onChange: (before, after) => {
        for (const { group } of this.#slicesByService.replace(before, after)) onTouched(group);
      },
    });
    this.#pods = new Watch({
      ...shared,
      path: collectionOf('pods', namespace),
      trim: (pod) => keepPod(pod, labels),
      onChange: (before, after) => {
        for (const pod of this.#podsByNamespace.replace(before, after)) {
          for (const service of this.#servicesByNamespace.of(pod.group))
            if (selects(service, pod)) onTouched(service.key);
        }
      },
    });
    for (const watch of [this.#services, this.#slices, this.#pods]) watch.start();
  }

  stop(): void {
    for (const watch of [this.#services, this.#slices, this.#pods]) watch.stop();
  }

  /** Undefined until every watch that the Service needs has synced. */
  stateOf(key: string): ServiceState | undefined {
    const service = this.#services.items.get(key);
    const needed = [this.#services, this.#slices, ...(service?.selector ? [this.#pods] : [])];
    const error = needed.find((watch) => watch.error)?.error;
    if (error) return { kind: 'unreadable', message: error.message };
    if (!service) return this.#services.synced ? { kind: 'missing' } : undefined;
    if (needed.some(({ synced }) => !synced)) return undefined;
    const pods = this.#podsByNamespace.of(service.group).filter((pod) => selects(service, pod));
    return assemble(service, [...this.#slicesByService.of(key)], [...pods]);
  }
}

function keepService(raw: Namespaced<V1Service>): WatchedService {
  const { namespace, name } = raw.metadata;
  const matchLabels = Object.entries(raw.spec?.selector ?? {});
  return { group: namespace, name, key: serviceKey(raw.metadata), matchLabels, ...trimService(raw) };
}

function keepSlice(raw: Namespaced<V1EndpointSlice>): WatchedSlice {
  const { namespace, name, labels } = raw.metadata;
  return { group: serviceKey({ namespace, name: labels?.[SERVICE_NAME_LABEL] ?? '' }), name, ...trimSlice(raw) };
}

/** Nothing is kept of an ordinary pod. The pods of one DaemonSet or ReplicaSet share one copy of their labels. */
function keepPod(raw: Namespaced<V1Pod>, interner: Interner<PodLabels>): WatchedPod | undefined {
  const { namespace, name, labels = {} } = raw.metadata;
  const part = trimPod(raw);
  return part && { group: namespace, name, labels: interner.intern(labels), ...part };
}

function selects({ matchLabels }: WatchedService, { labels }: WatchedPod): boolean {
  return matchLabels.length > 0 && matchLabels.every(([key, value]) => labels[key] === value);
}

class GroupIndex<T extends Grouped> {
  readonly #groups = new Map<string, Map<string, T>>();

  of(group: string): IteratorObject<T> {
    return this.#groups.get(group)?.values() ?? [].values();
  }

  /** Returns the versions that exist. An object that stays in its group keeps its position there. */
  replace(before: T | undefined, after: T | undefined): T[] {
    if (before && before.group !== after?.group) {
      const others = this.#groups.get(before.group);
      if (others?.delete(before.name) && others.size === 0) this.#groups.delete(before.group);
    }
    if (after)
      this.#groups.set(after.group, (this.#groups.get(after.group) ?? new Map<string, T>()).set(after.name, after));
    return [before, after].filter((version) => version !== undefined);
  }
}

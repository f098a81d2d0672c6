import type { V1EndpointSlice, V1Pod, V1Service } from '@kubernetes/client-node';
import type { ServiceRef } from '../api/binding.ts';
import { serviceKey } from '../api/terms.ts';
import type { ServiceState } from '../types/cluster.ts';
import { ListIndex } from '../types/diff.ts';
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

type LabelPairs = readonly (readonly [key: string, value: string])[];
type PodLabels = Readonly<Record<string, string>>;
/** `key` is the `namespace/name` of the Service. */
type WatchedService = ServicePart & ServiceRef & { readonly key: string; readonly matchLabels: LabelPairs };
type WatchedSlice = SlicePart & { readonly name: string; readonly key: string };
type WatchedPod = PodPart & ServiceRef & { readonly labels: PodLabels };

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
  readonly #pods: Watch<Namespaced<V1Pod>, WatchedPod>;
  readonly #servicesByNamespace = new ListIndex<WatchedService>(({ namespace }) => [namespace], byName);
  readonly #slicesByService = new ListIndex<WatchedSlice>(({ key }) => [key], byName);
  readonly #podsByNamespace = new ListIndex<WatchedPod>(({ namespace }) => [namespace], byName);

  constructor({ namespace, onTouched, ...shared }: ServiceScopeOptions) {
    const labels = new Interner<PodLabels>();
    const touch = (...versions: (WatchedService | WatchedSlice | undefined)[]): void => {
      for (const version of versions) if (version) onTouched(version.key);
    };
    const pathOf = (resource: Parameters<typeof collectionOf>[0]): string => collectionOf(resource, namespace);
    this.#services = new Watch({ ...shared, path: pathOf('services'), trim: keepService, onChange: touch });
    const labelSelector = SERVICE_NAME_LABEL;
    this.#slices = new Watch({
      ...shared,
      path: pathOf('endpointslices'),
      labelSelector,
      trim: keepSlice,
      onChange: touch,
    });
    this.#pods = new Watch({
      ...shared,
      path: pathOf('pods'),
      trim: (pod) => keepPod(pod, labels),
      onChange: (...versions) => {
        for (const pod of versions.filter((version) => version !== undefined)) {
          const beside = this.#servicesByNamespace.find(this.#services.values, pod.namespace);
          touch(...beside.filter((service) => selects(service, pod)));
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
    const pods = this.#podsByNamespace
      .find(this.#pods.values, service.namespace)
      .filter((pod) => selects(service, pod));
    return assemble(service, this.#slicesByService.find(this.#slices.values, key), pods);
  }
}

function keepService(raw: Namespaced<V1Service>): WatchedService {
  const { namespace, name } = raw.metadata;
  const matchLabels = Object.entries(raw.spec?.selector ?? {});
  return { namespace, name, key: serviceKey(raw.metadata), matchLabels, ...trimService(raw) };
}

function keepSlice(raw: Namespaced<V1EndpointSlice>): WatchedSlice {
  const { namespace, name, labels } = raw.metadata;
  return { key: serviceKey({ namespace, name: labels?.[SERVICE_NAME_LABEL] ?? '' }), name, ...trimSlice(raw) };
}

/** Nothing is kept of an ordinary pod. The pods of one DaemonSet or ReplicaSet share one copy of their labels. */
function keepPod(raw: Namespaced<V1Pod>, interner: Interner<PodLabels>): WatchedPod | undefined {
  const { namespace, name, labels = {} } = raw.metadata;
  const part = trimPod(raw);
  return part && { namespace, name, labels: interner.intern(labels), ...part };
}

function selects({ matchLabels }: WatchedService, { labels }: WatchedPod): boolean {
  return matchLabels.length > 0 && matchLabels.every(([key, value]) => labels[key] === value);
}

function byName(a: { readonly name: string }, b: { readonly name: string }): number {
  return a.name.localeCompare(b.name);
}

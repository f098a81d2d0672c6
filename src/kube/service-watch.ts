import { isDeepStrictEqual } from 'node:util';
import type { Binding, ServiceRef } from '../api/binding.ts';
import type { ServiceState } from '../types/cluster.ts';
import { ServiceScope } from './service-scope.ts';
import { servicesNamedBy } from './services.ts';
import type { WatcherOptions } from './watch.ts';

/** Each namespace takes three connections. The whole cluster takes three in all, but brings every pod's events. */
const MAX_NAMESPACE_SCOPES = 4;

type ServiceWatchOptions = Omit<WatcherOptions, 'namespace'>;

/** Follows the Services that bindings name. A Service's state keeps its identity until something in it changes. */
export class ServiceWatch {
  readonly #options: ServiceWatchOptions;
  /** The Services that each binding names, by binding. */
  readonly #named = new Map<string, ReadonlyMap<string, ServiceRef>>();
  /** By namespace, and under `undefined` for the whole cluster. */
  readonly #scopes = new Map<string | undefined, ServiceScope>();
  /** The scope of each named Service. It never changes, since another scope's watches might show an older state. */
  readonly #followed = new Map<string, ServiceScope>();
  readonly #touched = new Set<string>();
  #states: ReadonlyMap<string, ServiceState> = new Map();
  #namesChanged = false;
  #updateDue = false;

  constructor(options: ServiceWatchOptions) {
    this.#options = options;
  }

  /** By `namespace/name`. A Service that has not been read yet is absent. */
  get states(): ReadonlyMap<string, ServiceState> {
    return this.#states;
  }

  /** Pass undefined for a binding that is gone. */
  noteBinding(name: string, binding: Binding | undefined): void {
    const named = servicesNamedBy(binding ? [binding] : []);
    if (isDeepStrictEqual(named, this.#named.get(name) ?? new Map())) return;
    if (named.size > 0) this.#named.set(name, named);
    else this.#named.delete(name);
    this.#namesChanged = true;
    this.#updateSoon();
  }

  stop(): void {
    for (const scope of this.#scopes.values()) scope.stop();
    for (const collection of [this.#named, this.#scopes, this.#followed, this.#touched]) collection.clear();
    this.#states = new Map();
  }

  /** A list announces its objects one by one in the same tick, so one update covers them all. */
  #updateSoon(): void {
    if (this.#updateDue) return;
    this.#updateDue = true;
    queueMicrotask(() => {
      this.#updateDue = false;
      try {
        this.#update();
      } catch (err) {
        this.#options.log.error({ err }, 'A watch callback failed');
      }
    });
  }

  #update(): void {
    if (this.#namesChanged) this.#followNamed();
    this.#namesChanged = false;
    let states: Map<string, ServiceState> | undefined;
    for (const key of this.#touched) {
      const state = this.#followed.get(key)?.stateOf(key);
      if (isDeepStrictEqual(state, this.#states.get(key))) continue;
      states ??= new Map(this.#states);
      if (state) states.set(key, state);
      else states.delete(key);
    }
    this.#touched.clear();
    if (!states) return;
    this.#states = states;
    this.#options.onChange();
  }

  #followNamed(): void {
    const named = new Map(this.#named.values().flatMap((refs) => refs));
    const hasManyNamespaces = new Set(named.values().map(({ namespace }) => namespace)).size > MAX_NAMESPACE_SCOPES;
    for (const key of new Set(named.keys()).symmetricDifference(this.#followed)) {
      const ref = named.get(key);
      if (ref) this.#followed.set(key, this.#scopeFor(ref, hasManyNamespaces));
      else this.#followed.delete(key);
      this.#touched.add(key);
    }
    const used = new Set(this.#followed.values());
    for (const [namespace, scope] of this.#scopes) {
      if (used.has(scope)) continue;
      scope.stop();
      this.#scopes.delete(namespace);
    }
  }

  #scopeFor(ref: ServiceRef, hasManyNamespaces: boolean): ServiceScope {
    const running = this.#scopes.get(ref.namespace) ?? this.#scopes.get(undefined);
    if (running) return running;
    const { client, log } = this.#options;
    const namespace = hasManyNamespaces ? undefined : ref.namespace;
    const onTouched = (key: string): void => {
      if (!this.#followed.has(key)) return;
      this.#touched.add(key);
      this.#updateSoon();
    };
    const onHealth = (): void => this.#followed.keys().forEach(onTouched);
    const scope = new ServiceScope({ client, log, namespace, onTouched, onHealth });
    this.#scopes.set(namespace, scope);
    return scope;
  }
}

import { setTimeout as sleep } from 'node:timers/promises';
import { inspect, isDeepStrictEqual } from 'node:util';
import { API_VERSION, BINDINGS_PATH, KIND, type Binding } from '../../src/api/binding.ts';
import { decodeLedger, LEDGER_LABEL, poolOf, type LedgerConfigMap } from '../../src/kube/ledger-format.ts';
import type { Ledger } from '../../src/types/ledger.ts';
import type { AzureSimulator } from './azure/simulator.ts';
import type { LocalCluster } from './cluster.ts';
import { names, unlessMissing, Workloads, type Nodes } from './workloads.ts';

export const NAMESPACE = 'poolbinder-system';

/** A binding's `Ready` condition. `Unknown` until the controller has looked at the current generation. */
export interface Readiness {
  readonly status: 'True' | 'False' | 'Unknown';
  readonly reason: string;
  readonly message: string;
}

export interface BindingEvent {
  readonly type: 'Normal' | 'Warning';
  readonly reason: string;
  readonly message: string;
  readonly count: number;
}

export interface Wait {
  /** Default: the sandbox's `timeoutMs`. */
  readonly timeoutMs?: number;
}

/** An entry of `backendPools`, with further fields such as `ipFamily`. It names the simulator's default network. */
export function byIP(id: string, more: object = {}): object {
  const network = `${id.split('/', 3).join('/')}/resourceGroups/network/providers/Microsoft.Network/virtualNetworks/vnet`;
  return { id, membership: 'IP', virtualNetworkID: network, ...more };
}

/** An entry of `backendPools`, with further fields such as `ipFamily`. */
export function byNIC(id: string, more: object = {}): object {
  return { id, membership: 'NIC', ...more };
}

export function readinessOf(binding: Binding | undefined): Readiness {
  const ready = binding?.status?.conditions?.find(({ type }) => type === 'Ready');
  const current = ready && binding?.status?.observedGeneration === binding?.metadata.generation;
  if (!current) return { status: 'Unknown', reason: '', message: '' };
  return { status: ready.status, reason: ready.reason, message: ready.message };
}

/** Bindings, and waiting for what the operator makes of them. */
export abstract class Bindings extends Workloads {
  readonly azure: AzureSimulator;
  /** How long a wait lasts before it fails. It only bounds a failure. */
  timeoutMs = 90_000;

  constructor(cluster: LocalCluster, azure: AzureSimulator) {
    super(cluster);
    this.azure = azure;
  }

  /** What a failed wait prints: status, Azure's state and the end of the logs, cut to lines that hold `about`. */
  abstract describe(about?: string): Promise<string>;

  /** `bind('web', { nodeSelector: { matchLabels: { agentpool: 'edge' } }, backendPools: [byIP(pool)] })` */
  bind(name: string, spec: object, metadata: object = {}): Promise<Binding> {
    const binding = { apiVersion: API_VERSION, kind: KIND, metadata: { name, ...metadata }, spec };
    return this.cluster.request('POST', `${BINDINGS_PATH}?fieldValidation=Strict`, binding);
  }

  /** A merge patch of the spec: maps merge, lists are replaced, `null` removes. */
  edit(name: string, patch: object): Promise<Binding> {
    return this.cluster.request('PATCH', `${BINDINGS_PATH}/${name}?fieldValidation=Strict`, { spec: patch });
  }

  /** Asks for deletion. `untilGone` waits for the finalizer. */
  async unbind(name: string): Promise<void> {
    await this.cluster.request('DELETE', `${BINDINGS_PATH}/${name}`);
  }

  binding(name: string): Promise<Binding> {
    return this.cluster.request('GET', `${BINDINGS_PATH}/${name}`);
  }

  async bindings(): Promise<Binding[]> {
    return (await this.cluster.request('GET', BINDINGS_PATH)).items;
  }

  async ready(name: string): Promise<Readiness> {
    return readinessOf(await this.binding(name));
  }

  /** The Events about a binding, oldest first. */
  async events(name: string): Promise<BindingEvent[]> {
    const selector = `involvedObject.kind=${KIND},involvedObject.name=${name}`;
    const { items } = await this.cluster.request('GET', `/api/v1/events?fieldSelector=${selector}`);
    return items
      .toSorted((a: any, b: any) => a.metadata.resourceVersion - b.metadata.resourceVersion)
      .map(({ type, reason, message, count = 1 }: any) => ({ type, reason, message, count }));
  }

  /** The ledgers that can be read, each with the name of its ConfigMap. `pool` is in lower case. */
  async ledgers(): Promise<(Ledger & { readonly configMap: string })[]> {
    const path = `/api/v1/namespaces/${NAMESPACE}/configmaps?labelSelector=${LEDGER_LABEL}`;
    const { items } = await this.cluster.request<{ items: LedgerConfigMap[] }>('GET', path);
    return items.flatMap((stored) => {
      const decoded = decodeLedger(stored, poolOf(stored) ?? '', NAMESPACE);
      return typeof decoded === 'object' ? [{ ...decoded, configMap: stored.metadata.name }] : [];
    });
  }

  async ledger(pool: string): Promise<(Ledger & { readonly configMap: string }) | undefined> {
    return (await this.ledgers()).find((ledger) => ledger.pool === pool.toLowerCase());
  }

  /**
   * Polls until `probe` gives something truthy, and returns that. A probe that throws, as a failed `expect` does, is
   * tried again, but it has to end by returning something: `eventually` is for assertions.
   */
  async until<T>(what: string, probe: () => T | Promise<T>, wait: Wait = {}): Promise<NonNullable<T>> {
    const deadline = performance.now() + (wait.timeoutMs ?? this.timeoutMs);
    for (let pause = 20; ; pause = Math.min(pause * 1.5, 200)) {
      let last = '';
      try {
        const outcome = await probe();
        if (outcome) return outcome;
      } catch (error) {
        last = `\nLast: ${error instanceof Error ? error.message : String(error)}`;
      }
      if (performance.now() > deadline) {
        // A scene's names start with its prefix, which tells its lines from those of tests running beside it.
        const about = /\bt\d{3}-/.exec(what)?.[0];
        throw new Error(`Gave up waiting until ${what}.${last}\n\n${await this.describe(about)}`);
      }
      await sleep(pause);
    }
  }

  /** Polls until the assertions pass: `eventually(() => expect(set.modelPools()).toEqual([pool]))`. */
  async eventually(assertions: () => unknown, wait?: Wait): Promise<void> {
    await this.until('the assertions pass', async () => (await assertions(), true), wait);
  }

  /** Polls until `look` gives a value deeply equal to `wanted`. */
  async untilEqual(what: string, look: () => unknown, wanted: unknown, wait?: Wait): Promise<void> {
    const probe = async () => {
      const seen = await look();
      if (!isDeepStrictEqual(seen, wanted)) throw new Error(inspect(seen, { depth: 5 }));
      return true;
    };
    await this.until(`${what} is ${inspect(wanted, { depth: 5 })}`, probe, wait);
  }

  /** Waits for `Ready=True` with `Converged` at the current generation. Node churn alone does not clear that. */
  untilReady(name: string, wait?: Wait): Promise<Readiness> {
    return this.untilReason(name, 'Converged', wait);
  }

  /** Waits until `Ready` has this reason at the current generation. */
  untilReason(name: string, reason: string, wait?: Wait): Promise<Readiness> {
    const probe = async () => {
      const ready = await this.ready(name);
      return ready.reason === reason ? ready : undefined;
    };
    return this.until(`${name} has the reason ${reason}`, probe, wait);
  }

  /** Waits until `status.membersSummary` is this, such as `3/3`. */
  untilSummary(name: string, summary: string, wait?: Wait): Promise<void> {
    const look = async () => (await this.binding(name)).status?.membersSummary;
    return this.untilEqual(`the summary of ${name}`, look, summary, wait);
  }

  async untilGone(name: string, wait?: Wait): Promise<void> {
    await this.until(`${name} is gone`, async () => !(await this.binding(name).catch(unlessMissing)), wait);
  }

  /** Waits until the pool holds exactly these machines (or bare addresses), drained or not. */
  untilMembers(pool: string, machines: Nodes, wait?: Wait): Promise<void> {
    const what = `pool ${pool.split('/').at(-3)}/${pool.split('/').at(-1)}`;
    return this.untilEqual(what, () => this.azure.members(pool), names(machines), wait);
  }

  /**
   * Waits until the operator has read each watched load balancer `count` more times: the way to show, without a clock,
   * that nothing more is written. Watched are those that a binding names and that have been read before; `about`
   * keeps only those with that text in their id.
   */
  async resyncs(count = 2, about = '', wait?: Wait): Promise<void> {
    const reads = new Map<string, number>();
    const counted = new WeakSet(this.azure.calls);
    const probe = async () => {
      for (const call of this.azure.calls) {
        if (call.method !== 'GET' || call.status === 0) continue;
        const path = call.path.toLowerCase();
        reads.set(path, (reads.get(path) ?? 0) + (counted.has(call) ? 0 : 1));
        counted.add(call);
      }
      const watched = (await this.bindings())
        .flatMap(({ spec }) => spec.backendPools ?? [])
        .map(({ id }) => id.toLowerCase().split('/').slice(0, -2).join('/'))
        .filter((id) => id.includes(about.toLowerCase()) && reads.has(id));
      if (watched.length === 0) throw new Error('no binding names a load balancer that has been read');
      return watched.every((id) => reads.get(id)! >= count);
    };
    await this.until(`the load balancers ${about} have been read ${count} more times`, probe, wait);
  }
}

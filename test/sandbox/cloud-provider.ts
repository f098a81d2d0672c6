import { setTimeout as sleep } from 'node:timers/promises';
import type { Machine, ScaleSet } from './azure/simulator.ts';
import type { Sandbox } from './sandbox.ts';
import { RequestError, type LocalCluster } from './cluster.ts';
import { EXCLUDE, unlessMissing } from './workloads.ts';

const LEASES = '/apis/coordination.k8s.io/v1/namespaces/kube-system/leases';
const LOCK = 'aks-managed-resource-locker';
const LOCK_SECONDS = 900;
const RETRY_MS = 200;
const FALSE = /^(0|f|F|false|False|FALSE)$/;

/** Takes the Lease that AKS and the cloud provider share, unless another party holds it. Nobody ever renews it. */
export async function takeLock(cluster: LocalCluster, holder: string, seconds = LOCK_SECONDS): Promise<boolean> {
  const lease = await readLock(cluster);
  const { holderIdentity, acquireTime, leaseDurationSeconds } = lease?.spec ?? {};
  const unexpired = Date.now() < Date.parse(acquireTime) + leaseDurationSeconds * 1000;
  if (holderIdentity && holderIdentity !== holder && unexpired) return false;
  const now = new Date().toISOString().replace('Z', '000Z');
  const spec = { holderIdentity: holder, acquireTime: now, leaseDurationSeconds: seconds };
  try {
    if (lease) await cluster.request('PUT', `${LEASES}/${LOCK}`, { ...lease, spec });
    else await cluster.request('POST', LEASES, { metadata: { name: LOCK }, spec });
    return true;
  } catch (error) {
    if (error instanceof RequestError && error.status === 409) return false;
    throw error;
  }
}

export async function releaseLock(cluster: LocalCluster): Promise<void> {
  await cluster.request('PATCH', `${LEASES}/${LOCK}`, { spec: { holderIdentity: '' } }).catch(unlessMissing);
}

export function readLock(cluster: LocalCluster): Promise<any> {
  return cluster.request('GET', `${LEASES}/${LOCK}`).catch(unlessMissing);
}

export interface CloudProviderOptions {
  /** Its pool, on a load balancer named `kubernetes`. */
  readonly pool: string;
  /** `NIC` is the pool type `nodeIPConfiguration`, and `IP` is `nodeIP`. */
  readonly membership: 'NIC' | 'IP';
  readonly scaleSets: readonly ScaleSet[];
}

interface KnownNode {
  readonly machine: Machine;
  readonly set: ScaleSet;
  readonly labels: Readonly<Record<string, string>>;
  readonly doomed: boolean;
}

/**
 * A stand-in for cloud-provider-azure with one LoadBalancer Service, flaws included:
 *
 * - It syncs only when a Node comes or goes, or its providerID or parsed exclusion label changes. So it repairs no
 *   drift, and misses a label that goes from `false` to absent.
 * - One half of it parses the exclusion label, and the other looks only for the key. A node labelled `false` stays out
 *   of a NIC pool, and is removed from an IP pool and added again at every sync.
 * - It never takes its pool off a model, and never empties a pool.
 * - It silently skips a machine that refers to another load balancer, and gives up on models at the first that does.
 *
 * It edits the simulator directly, so the simulator's `writes` stay those of the product.
 */
export class CloudProvider implements AsyncDisposable {
  /** What it has written, such as `add edge000000`, oldest first. */
  readonly writes: string[] = [];
  readonly #sandbox: Sandbox;
  readonly #options: CloudProviderOptions;
  readonly #stopped = new AbortController();
  /** By Node name, what has to change for a sync to start. */
  readonly #triggers = new Map<string, string>();
  #running: Promise<unknown> = Promise.resolve();
  #next: Promise<string[]> | undefined;

  /** Resolves after its first sync. */
  static async start(sandbox: Sandbox, options: CloudProviderOptions): Promise<CloudProvider> {
    const provider = new CloudProvider(sandbox, options);
    const { items, metadata } = await sandbox.cluster.request('GET', '/api/v1/nodes');
    for (const node of items) provider.#triggers.set(node.metadata.name, triggerOf(node));
    const path = `/api/v1/nodes?watch=true&resourceVersion=${metadata.resourceVersion}`;
    void sandbox.cluster.watch(path, ({ type, object }) => provider.#see(type, object), provider.#stopped.signal);
    await provider.sync();
    return provider;
  }

  private constructor(sandbox: Sandbox, options: CloudProviderOptions) {
    this.#sandbox = sandbox;
    this.#options = options;
  }

  /** Syncs, as an edit of the Service would make it do, and returns what that wrote. It waits for the Lease. */
  sync(): Promise<string[]> {
    this.#next ??= this.#running.then(() => {
      this.#next = undefined;
      return this.#syncLocked();
    });
    return (this.#running = this.#next);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#stopped.abort();
    await this.#running;
  }

  #see(type: string, node: any): void {
    const { name } = node.metadata;
    const trigger = type === 'DELETED' ? '' : triggerOf(node);
    if (this.#triggers.get(name) === trigger) return;
    this.#triggers.set(name, trigger);
    void this.sync();
  }

  async #syncLocked(): Promise<string[]> {
    const { cluster } = this.#sandbox;
    while (!(await takeLock(cluster, 'cloud-controller-manager'))) {
      if (this.#stopped.signal.aborted) return [];
      await sleep(RETRY_MS);
    }
    const start = this.writes.length;
    const nodes = await this.#nodes();
    if (this.#options.membership === 'NIC') this.#syncInterfaces(nodes);
    else this.#syncAddresses(nodes);
    await releaseLock(cluster);
    return this.writes.slice(start);
  }

  async #nodes(): Promise<KnownNode[]> {
    const { items } = await this.#sandbox.cluster.request('GET', '/api/v1/nodes');
    return this.#options.scaleSets.flatMap((set) =>
      set.machines.flatMap((machine) => {
        const node = items.find(({ spec }: any) => spec.providerID === machine.providerID);
        const doomed = node?.spec.taints?.some(({ key }: any) => key === 'ToBeDeletedByClusterAutoscaler') ?? false;
        return node ? [{ machine, set, labels: node.metadata.labels, doomed }] : [];
      }),
    );
  }

  #syncInterfaces(nodes: readonly KnownNode[]): void {
    const { azure } = this.#sandbox;
    const { pool } = this.#options;
    const isIn = ({ machine }: KnownNode) => azure.poolsOf(machine).includes(pool);
    const leaving = nodes.filter((node) => isIn(node) && isLeftOutByKey(node));
    for (const { machine } of leaving.length < azure.members(pool).length ? leaving : []) {
      this.#write(`remove ${machine.name}`, () => azure.detach(machine, pool));
    }

    const eligible = nodes.filter((node) => isOffered(node) && !isLeftOutByKey(node));
    for (const { machine } of eligible.filter((node) => !isIn(node))) {
      const byNIC = azure.poolsOf(machine).filter((id) => azure.addresses(id).length === 0);
      if (!byNIC.some(isForeign)) this.#write(`add ${machine.name}`, () => azure.attach(machine, pool));
    }
    for (const set of new Set(eligible.map((node) => node.set))) {
      const pools = set.modelPools();
      if (pools.includes(pool)) continue;
      if (pools.some(isForeign)) return;
      this.#write(`add the model of ${set.name}`, () => set.setModelPools([...pools, pool]));
    }
  }

  #syncAddresses(nodes: readonly KnownNode[]): void {
    const { azure } = this.#sandbox;
    const { pool } = this.#options;
    const offered = nodes.filter(isOffered);
    const put = (what: string, kept: ReturnType<typeof azure.addresses>, added: readonly Machine[] = []) =>
      this.#write(what, () => azure.setAddresses(pool, [...kept, ...added]));
    const keepOnly = (wanted: readonly KnownNode[]) => {
      const [kept, gone] = [true, false].map((stays) =>
        azure.addresses(pool).filter(({ ip }) => wanted.some(({ machine }) => machine.ipv4 === ip) === stays),
      );
      if (gone!.length > 0 && kept!.length > 0) put(`remove ${gone!.map(({ ip }) => ip).join(', ')}`, kept!);
    };
    keepOnly(offered.filter((node) => !isLeftOutByKey(node)));

    const missing = offered.map(({ machine }) => machine).filter(({ name }) => !azure.members(pool).includes(name));
    if (missing.length > 0) put(`add ${missing.map(({ ipv4 }) => ipv4).join(', ')}`, azure.addresses(pool), missing);
  }

  #write(what: string, write: () => void): void {
    this.writes.push(what);
    write();
  }
}

function parsesAsExcluded(labels: KnownNode['labels'] = {}): boolean {
  return EXCLUDE in labels && !FALSE.test(labels[EXCLUDE]!);
}

function triggerOf({ metadata, spec }: any): string {
  return `${spec.providerID} ${parsesAsExcluded(metadata.labels)}`;
}

/** Whether Kubernetes' own service controller hands the node to the Azure code. */
function isOffered({ labels, doomed }: KnownNode): boolean {
  return !parsesAsExcluded(labels) && !doomed && !isUnmanaged(labels);
}

function isLeftOutByKey({ labels }: KnownNode): boolean {
  return EXCLUDE in labels || isUnmanaged(labels);
}

function isUnmanaged(labels: KnownNode['labels']): boolean {
  return labels['kubernetes.azure.com/managed'] === 'false' || 'node-role.kubernetes.io/control-plane' in labels;
}

function isForeign(pool: string): boolean {
  return !/\/loadBalancers\/kubernetes(-internal)?\//i.test(pool);
}

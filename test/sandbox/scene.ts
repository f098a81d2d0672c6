import { BINDINGS_PATH } from '../../src/api/binding.ts';
import type { Call, LoadBalancer, LoadBalancerSpec, Machine, PoolSpec, ScaleSet } from './azure/simulator.ts';
import type { ScaleSetSpec, VirtualMachineSpec } from './azure/specs.ts';
import type { Sandbox } from './sandbox.ts';
import { unlessMissing, type NodeOptions } from './workloads.ts';

/** A scale set with a Node for each machine. */
export interface NodePool {
  readonly set: ScaleSet;
  /** The machines it started with. */
  readonly machines: Machine[];
  /** What its Nodes are labelled with: `agentpool`, and the labels asked for. */
  readonly labels: Readonly<Record<string, string>>;
  /** Selects exactly its Nodes. */
  readonly nodeSelector: { readonly matchLabels: { readonly agentpool: string } };
  /** Adds machines with Nodes, and returns them. */
  readonly scaleOut: (count: number, options?: NodeOptions) => Promise<Machine[]>;
}

let scenes = 0;

/**
 * One test's share of a sandbox. Every name in it starts with its prefix, such as `t001-`, so that tests can run side
 * by side. When the test ends, the bindings and Nodes with that prefix are deleted.
 */
export class Scene {
  readonly prefix = `t${`${++scenes}`.padStart(3, '0')}-`;
  /** The resource group of its machines. A load balancer `kubernetes` in here is the cloud provider's. */
  readonly machineGroup = `MC_${this.prefix}nodes`;
  /** A label that all its Nodes have. */
  readonly nodeSelector = { matchLabels: { 'example.com/scene': this.name('scene') } };
  readonly #sandbox: Sandbox;
  readonly #invariants: (() => void)[] = [];

  constructor(sandbox: Sandbox) {
    this.#sandbox = sandbox;
  }

  /** `name('web')` is `t001-web`. */
  name(name: string): string {
    return this.prefix + name;
  }

  /** Adds a load balancer. Its `name` (default `edge`) gets the prefix. */
  loadBalancer(spec: Partial<LoadBalancerSpec> = {}): LoadBalancer {
    return this.#sandbox.azure.addLoadBalancer({ ...spec, name: this.name(spec.name ?? 'edge') });
  }

  /** Adds a load balancer with the one pool `web`, and returns the pool's id. */
  pool(pool: PoolSpec = {}, loadBalancer: Partial<LoadBalancerSpec> = {}): string {
    return this.loadBalancer({ ...loadBalancer, pools: { web: pool } }).pool('web');
  }

  /** Adds a scale set (default: 3 machines) and its Nodes: `nodePool('edge', { capacity: 2, labels: { tier: 'web' } })`. */
  async nodePool(name = 'edge', spec: Partial<ScaleSetSpec> & NodeOptions = {}): Promise<NodePool> {
    const agentpool = this.name(name);
    const set = this.#sandbox.azure.addScaleSet({
      capacity: 3,
      resourceGroup: this.machineGroup,
      ...spec,
      name: agentpool,
    });
    const labels = { ...this.nodeSelector.matchLabels, agentpool, ...spec.labels };
    await this.#sandbox.addNodes(set.machines, { ...spec, labels });
    const scaleOut = async (count: number, options: NodeOptions = {}) => {
      const machines = set.scaleOut(count);
      await this.#sandbox.addNodes(machines, { ...options, labels: { ...labels, ...options.labels } });
      return machines;
    };
    return { set, machines: set.machines, labels, nodeSelector: { matchLabels: { agentpool } }, scaleOut };
  }

  /** Adds a VM and its Node. */
  async virtualMachine(name: string, spec: Partial<VirtualMachineSpec> & NodeOptions = {}): Promise<Machine> {
    const { azure } = this.#sandbox;
    const machine = azure.addVirtualMachine({ resourceGroup: this.machineGroup, ...spec, name: this.name(name) });
    await this.#sandbox.addNodes(machine, { ...spec, labels: { ...this.nodeSelector.matchLabels, ...spec.labels } });
    return machine;
  }

  /** Creates a binding and returns its full name. Unless the spec says otherwise, it selects the scene's Nodes. */
  async bind(name: string, spec: object): Promise<string> {
    const selection = 'allNodes' in spec ? {} : { nodeSelector: this.nodeSelector };
    return (await this.#sandbox.bind(this.name(name), { ...selection, ...spec })).metadata.name;
  }

  /** The ARM calls about its resources, oldest first. Polls of operations are not among them. */
  get calls(): Call[] {
    return this.#sandbox.azure.calls.filter(({ path }) => path.includes(this.prefix));
  }

  /** The ARM writes to its resources, accepted or not, oldest first. */
  get writes(): Call[] {
    return this.#sandbox.azure.writes.filter(({ path }) => path.includes(this.prefix));
  }

  /** Waits until each of its load balancers that a binding names has been read `count` more times. */
  resyncs(count = 2): Promise<void> {
    return this.#sandbox.resyncs(count, this.prefix);
  }

  /** The writes that arrive during the next resyncs: `expect(await scene.writesDuringResyncs()).toEqual([])`. */
  async writesDuringResyncs(count = 2): Promise<Call[]> {
    const earlier = new Set(this.writes);
    await this.resyncs(count);
    return this.writes.filter((call) => !earlier.has(call));
  }

  /** Runs assertions after every change in Azure, until the test ends or the returned function is called. */
  always(assertions: () => void): () => void {
    const stop = this.#sandbox.azure.onChange(assertions);
    this.#invariants.push(stop);
    return stop;
  }

  /** Takes its bindings and Nodes out of the cluster. Azure stays as it is. */
  async clear(): Promise<void> {
    const sandbox = this.#sandbox;
    const { cluster } = sandbox;
    for (const stop of this.#invariants) stop();
    const own = (items: readonly { metadata: { name: string } }[]) =>
      items.map(({ metadata }) => metadata.name).filter((name) => name.startsWith(this.prefix));
    for (const name of own(await sandbox.bindings())) {
      await sandbox.edit(name, { deletionPolicy: 'Retain', suspend: false, dryRun: false }).catch(unlessMissing);
      await sandbox.unbind(name).catch(unlessMissing);
      // The test may have left no controller to let go of it.
      await sandbox
        .untilGone(name, { timeoutMs: 3000 })
        .catch(() => cluster.request('PATCH', `${BINDINGS_PATH}/${name}`, { metadata: { finalizers: null } }))
        .catch(unlessMissing);
    }
    await sandbox.deleteNode(own((await cluster.request('GET', '/api/v1/nodes')).items));
  }
}

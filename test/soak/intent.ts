import { isDeepStrictEqual } from 'node:util';
import { newApprovalFor } from '../../src/api/approval.ts';
import { APPROVAL_ANNOTATION, BINDINGS_PATH, type Binding } from '../../src/api/binding.ts';
import { RequestError } from '../sandbox/cluster.ts';
import { byIP, byNIC, EXCLUDE, type Sandbox } from '../sandbox/sandbox.ts';
import {
  type BindingState,
  isOutbound,
  type Labels,
  type NodeState,
  type Pool,
  standingOf,
  stays,
  type View,
} from './rules.ts';

export const FIXED_BINDING = 'fixed';

const RETIRED = 'example.com/retired';
const CONTROL_PLANE = 'node-role.kubernetes.io/control-plane';
const SPOT_MESSAGES = { advisory: 'SpotRebalanceRecommendation Advisory', preempted: 'Preempt Scheduled' };
/** Each matches the text after which its typo goes. */
const TYPOS = {
  key: /^agentpool$/,
  pool: /backendAddressPools\/.+/i,
  loadBalancer: /loadBalancers\/[^/]+/i,
  resourceGroup: /resourceGroups\/[^/]+$/i,
};

interface Version<T> {
  readonly value: T;
  readonly at: number;
}

/** One generation of a binding, and when it was first sent. */
export interface Generation {
  readonly binding: BindingState;
  readonly number: number;
  readonly sentAt: number;
}

/**
 * What the cluster has been told, and every state that it has passed through since the last calm.
 *
 * The controller may lag by any time, and its watches of Nodes and of bindings may lag differently. So it acts on some
 * pair of a past state of the Nodes and a past state of the bindings: one of `views`. That holds as long as changes are
 * made one at a time, and each is recorded before it is sent.
 */
export class Intent {
  /** By binding: its generations that have not been seen to converge. */
  readonly unconfirmed = new Map<string, Generation[]>();
  /** By name. They are in no view, since they may change nothing. */
  readonly dryRuns = new Set<string>();
  /** What `FIXED_BINDING` lists, while it exists. It is in no view, since it selects no Node. */
  fixed: { readonly pool: Pool; readonly address: string } | undefined;
  /** Pools that have at some time had no binding. */
  readonly released = new Set<Pool>();
  /** Pools for which a person has approved removals since the last calm. */
  readonly #approved = new Set<Pool>();
  readonly #sandbox: Sandbox;
  readonly #resourceGroupID: string;
  readonly #generations = new Map<string, number>();
  #nodes: Version<View['nodes']>[] = [{ value: new Map(), at: 0 }];
  #bindings: Version<View['bindings']>[] = [{ value: [], at: 0 }];

  constructor(sandbox: Sandbox, resourceGroupID: string) {
    this.#sandbox = sandbox;
    this.#resourceGroupID = resourceGroupID;
  }

  get now(): View {
    return viewOf(this.#nodes.at(-1)!, this.#bindings.at(-1)!);
  }

  get atLastCalm(): View {
    return viewOf(this.#nodes[0]!, this.#bindings[0]!);
  }

  get views(): View[] {
    return this.#nodes.flatMap((nodes) => this.#bindings.map((bindings) => viewOf(nodes, bindings)));
  }

  /** Call it once the operator is known to have seen the present state and to have nothing under way. */
  forgetThePast(): void {
    this.#approved.clear();
    this.#nodes = this.#nodes.slice(-1);
    this.#bindings = this.#bindings.slice(-1);
  }

  async addNode(node: NodeState): Promise<void> {
    this.#recordNode(node.machine.name, node);
    await this.#send(() => this.#sandbox.addNodes(node.machine, { labels: labelsOf(node), ready: node.ready }), 409);
  }

  /** One request for each record, so that the Node passes through no state that is not recorded. */
  async editNode(name: string, change: Partial<NodeState>): Promise<void> {
    if ('spot' in change) await this.#announce(name, change.spot);
    const node = { ...this.now.nodes.get(name)!, ...change };
    this.#recordNode(name, node);
    const labels = { [RETIRED]: null, [EXCLUDE]: null, [CONTROL_PLANE]: null, ...labelsOf(node) };
    const taints = node.taint ? [{ key: node.taint, effect: 'NoSchedule' }] : [];
    const patch = { metadata: { labels }, spec: { taints } };
    const sandbox = this.#sandbox;
    await this.#send(() =>
      'ready' in change
        ? sandbox.setReady(name, node.ready)
        : sandbox.cluster.request('PATCH', `/api/v1/nodes/${name}?fieldManager=kubectl-edit`, patch),
    );
  }

  async deleteNode(name: string): Promise<void> {
    this.#recordNode(name, undefined);
    await this.#send(() => this.#sandbox.deleteNode(name), 404);
  }

  /** Takes a label off a Node behind its owner's back. */
  async stripLabel(name: string, key: string): Promise<void> {
    await this.#send(() => this.#sandbox.label(name, { [key]: null }));
  }

  async bind(binding: BindingState): Promise<void> {
    this.#recordBinding(binding.name, binding);
    await this.#send(() => this.#sandbox.bind(binding.name, this.#specOf(binding)), 409);
  }

  async edit(binding: BindingState, change: Partial<BindingState>): Promise<void> {
    const edited = { ...binding, ...change };
    if (isDeepStrictEqual(edited, binding)) return;
    this.#recordBinding(binding.name, edited);
    await this.#send(() => this.#sandbox.edit(binding.name, this.#specOf(edited)));
  }

  async unbind(name: string): Promise<void> {
    this.#recordBinding(name, undefined);
    await this.#send(() => this.#sandbox.unbind(name), 404);
  }

  async listAddress(pool: Pool, address: string): Promise<void> {
    const [exists, spec] = [this.fixed !== undefined, { backendPools: [byIP(pool.id, { addresses: [address] })] }];
    this.fixed = { pool, address };
    await this.#send(() => this.#sandbox[exists ? 'edit' : 'bind'](FIXED_BINDING, spec), 409);
  }

  /** Sets the annotation that `poolbinder approve` would. Resolves to false if the binding has that already. */
  async approve(seen: Binding): Promise<boolean> {
    const [{ name, annotations }, value] = [seen.metadata, newApprovalFor(seen)];
    if (annotations?.[APPROVAL_ANNOTATION] === value) return false;
    const versions = this.#bindings.flatMap((version) => version.value.filter((binding) => binding.name === name));
    const pools = name === FIXED_BINDING ? [this.fixed!.pool] : versions.flatMap((binding) => binding.pools);
    for (const pool of pools) this.#approved.add(pool);
    const patch = { metadata: { annotations: { [APPROVAL_ANNOTATION]: value } } };
    await this.#send(() => this.#sandbox.cluster.request('PATCH', `${BINDINGS_PATH}/${name}`, patch), 404);
    return true;
  }

  /** The controller may take up an approval at any later time, so it covers whoever was to leave in some view. */
  isApproved(pool: Pool, member: string): boolean {
    return this.#approved.has(pool) && this.views.some((view) => !stays(standingOf(view, pool, member)));
  }

  /** Creates the dry run, or deletes it if it exists. Resolves to whether it now does. */
  async toggleDryRun(binding: BindingState): Promise<boolean> {
    const { name } = binding;
    if (this.dryRuns.delete(name)) {
      await this.#send(() => this.#sandbox.unbind(name), 404);
      return false;
    }
    this.dryRuns.add(name);
    await this.#send(() => this.#sandbox.bind(name, { ...this.#specOf(binding), dryRun: true }), 409);
    return true;
  }

  async #announce(name: string, spot: NodeState['spot']): Promise<void> {
    const node = this.now.nodes.get(name)!;
    if (node.spot === spot) return;
    this.#recordNode(name, { ...node, spot });
    const [status, message] = spot ? ['True', SPOT_MESSAGES[spot]] : ['False', ''];
    const patch = { status: { conditions: [{ type: 'PreemptionScheduled', status, message }] } };
    const [path, type] = [`/api/v1/nodes/${name}/status`, 'application/strategic-merge-patch+json'];
    await this.#send(() => this.#sandbox.cluster.request('PATCH', path, patch, type));
  }

  #recordNode(name: string, node: NodeState | undefined): void {
    const value = new Map(this.now.nodes);
    if (node) value.set(name, node);
    else value.delete(name);
    this.#nodes.push({ value, at: Date.now() });
  }

  #recordBinding(name: string, binding: BindingState | undefined): void {
    const others = this.now.bindings.filter((other) => other.name !== name);
    const value = binding ? [...others, binding] : others;
    for (const pool of this.now.bindings.flatMap(({ pools }) => pools)) {
      if (!value.some(({ pools }) => pools.includes(pool))) this.released.add(pool);
    }
    this.#bindings.push({ value, at: Date.now() });
    if (!binding) return;
    const number = (this.#generations.get(name) ?? 0) + 1;
    this.#generations.set(name, number);
    this.unconfirmed.set(name, [...(this.unconfirmed.get(name) ?? []), { binding, number, sentAt: Date.now() }]);
  }

  /** Outlasts a restart of the API server. `done` is the status that says that an earlier try got through. */
  async #send(request: () => Promise<unknown>, done?: number): Promise<void> {
    await this.#sandbox.until('the API server takes a change', () =>
      request().then(
        () => true,
        (error: unknown) => (error instanceof RequestError && error.status === done) || Promise.reject(error),
      ),
    );
  }

  #specOf(binding: BindingState): object {
    const { pools, groups, removal, owned, whenMember, misspelt } = binding;
    const spelt = (id: string): string => (misspelt ? id.replace(TYPOS[misspelt], '$&x') : id);
    const inGroups = { key: spelt('agentpool'), operator: 'In', values: groups };
    const common = {
      backendPools: pools.map(({ id, membership }) => (membership === 'IP' ? byIP(spelt(id)) : byNIC(spelt(id)))),
      removal,
      ...((owned ?? whenMember) && { nodeLabels: { owned, whenMember } }),
    };
    if (!isOutbound(binding)) {
      return { ...common, nodeSelector: { matchExpressions: [inGroups, { key: RETIRED, operator: 'DoesNotExist' }] } };
    }
    const scaleSets = groups.map((group) => ({ resourceGroupID: spelt(this.#resourceGroupID), matchTags: { group } }));
    return { ...common, traffic: 'Outbound', nodeSelector: { matchExpressions: [inGroups] }, scaleSets };
  }
}

/** The labels that are the soak's own, which the operator must leave as they are. */
export function labelsOf({ group, retired, exclusion }: NodeState): Labels {
  const excluded =
    exclusion === 'kubeadm' ? { [EXCLUDE]: '', [CONTROL_PLANE]: '' } : exclusion && { [EXCLUDE]: exclusion };
  return { agentpool: group, ...(retired && { [RETIRED]: 'true' }), ...excluded };
}

function viewOf(nodes: Version<View['nodes']>, bindings: Version<View['bindings']>): View {
  return { nodes: nodes.value, bindings: bindings.value, since: Math.max(nodes.at, bindings.at) };
}

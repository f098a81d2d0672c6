/**
 * The promise that mistakes must not break, judged by what really carries traffic. poolbinder never takes the last
 * serving member from a listed pool that a rule uses, unless a person said so. Nor does it take egress from the
 * machine of a deleted Node.
 */
import type { ClusterNode } from '../../../src/types/cluster.ts';
import { isInstance, isSet, ownerOf, POOLS, type PoolChange } from './azure.ts';
import { type Bound, OUT_OF_SERVICE } from './cluster.ts';
import * as rules from './rules.ts';
import type { Simulation } from './simulation.ts';

const APPROVAL = 'poolbinder.dev/approve-removals';
/** How long after a failed query of the probes a removal may rest on Azure's silence. */
const SILENCE_MS = 15 * 60_000;

export class TrafficOracle {
  readonly #sim: Simulation;
  /** By member: its Node as last seen. */
  readonly #lastNodes = new Map<string, ClusterNode>();
  /** By pool and member: removals that were excused, for as long as no binding wants the member again. */
  readonly #excused = new Set<string>();
  /** The same for those that were rightly let go without the probes' word. */
  readonly #unprobed = new Set<string>();
  /** By address: the machine that had it when it was last wanted. */
  readonly #machines = new Map<string, string | undefined>();
  /** By approval: the spec that it was given under. */
  readonly #approvals = new Map<string, string>();
  #silentAt = -Infinity;

  constructor(sim: Simulation) {
    this.#sim = sim;
  }

  /** A query of the probes has failed, or was lost. */
  silenced(): void {
    this.#silentAt = this.#sim.now;
  }

  /** Whether a person has let this member go, or it is gone. */
  mayGo(pool: string, member: string): boolean {
    return this.#excused.has(`${pool} ${member}`);
  }

  /** Call it before the orders of a pass are judged. */
  follow(): void {
    const { cluster, oracle } = this.#sim;
    // A Node whose address has changed still stands behind its old one.
    for (const [member, last] of this.#lastNodes)
      this.#lastNodes.set(member, cluster.nodes.find(({ uid }) => uid === last.uid) ?? last);
    for (const node of cluster.nodes) this.#lastNodes.set(oracle.memberOf(node), node);
    const approved = cluster.bindings.some((binding) => this.#isApproved(binding));
    for (const pool of POOLS) this.#noteExcuses(pool, approved);
  }

  planned(changes: readonly PoolChange[]): void {
    const { azure } = this.#sim;
    for (const pool of POOLS) {
      const going = changes.filter((one) => one.pool === pool && (one.action === 'drain' || one.action === 'remove'));
      const leaving = going.map(({ member }) => member).filter((member) => !isSet(member));
      if (azure.kind === 'Outbound') this.#checkEgress(pool, going);
      else if (leaving.length > 0) this.#checkLastMember(pool, leaving);
    }
  }

  /** An approval is good for the spec that it came with, until status says that it was used. */
  #isApproved({ metadata, spec, status }: Bound): boolean {
    const value = metadata.annotations?.[APPROVAL];
    if (value === undefined || status?.handledApprovals?.includes(value)) return false;
    const terms = JSON.stringify({ ...spec, suspend: false });
    if (!this.#approvals.has(value)) this.#approvals.set(value, terms);
    return this.#approvals.get(value) === terms;
  }

  /** What a person's word has let go is not called back when that word is withdrawn. */
  #noteExcuses(pool: string, approved: boolean): void {
    const sim = this.#sim;
    const listers = this.#listers(pool);
    for (const member of sim.azure.pools.get(pool)?.keys() ?? []) {
      const [key, node] = [`${pool} ${member}`, this.#lastNodes.get(member)];
      const wanted = rules.verdictOn(sim, listers.filter(rules.isActive), member) === 'joins';
      if (wanted) this.#machines.set(member, sim.azure.addresses.get(member));
      const passedOn = this.#machines.has(member) && this.#machines.get(member) !== sim.azure.addresses.get(member);
      const excluded = node ? rules.isExcluded(node) : isInstance(member);
      const respected = excluded && listers.some(({ terms }) => terms.exclusionLabel === 'Respect');
      const lifted = listers.every(({ spec }) => spec.removal.minMembers === 0);
      const signalledOff = node?.taints.includes(OUT_OF_SERVICE) && sim.azure.kind !== 'Outbound';
      if (!wanted && (approved || respected || lifted || signalledOff || passedOn)) this.#excused.add(key);
      else if (wanted && sim.oracle.pool(pool).read && sim.ledgersWritable)
        for (const set of [this.#excused, this.#unprobed]) set.delete(key);
    }
  }

  #listers(pool: string): Bound[] {
    return rules.listers(this.#sim, pool).filter((binding) => !rules.isDeleted(binding) && !binding.spec.dryRun);
  }

  #checkLastMember(pool: string, leaving: readonly string[]): void {
    const sim = this.#sim;
    const { azure, oracle } = sim;
    if (this.#listers(pool).length === 0 || azure.ruleless.has(pool)) return;
    const serves = (member: string): boolean => azure.carries(pool, member) && azure.answers(member);
    // Deleting the Node of a machine that an autoscaler has signalled says that the machine is gone.
    const terminated = (member: string): boolean =>
      !rules.nodeBehind(sim, member) && rules.isTerminating(this.#lastNodes.get(member));
    const taken = leaving.filter((one) => serves(one) && !this.#excused.has(`${pool} ${one}`) && !terminated(one));
    const others = [...oracle.pool(pool).ours.keys()].filter((member) => !isSet(member) && !leaving.includes(member));
    if (taken.length === 0 || others.some((member) => serves(member) || oracle.pool(pool).leftUnseen(member))) return;

    // An urgent exit waits for no probe, and Azure may not say. Kubernetes' word on the others is then all there is.
    const lookFine = others.some((member) => azure.carries(pool, member) && this.#looksFine(pool, member));
    const silent = azure.unprobed.has(pool) || sim.now < this.#silentAt + SILENCE_MS;
    const unasked = (member: string): boolean =>
      this.#unprobed.has(`${pool} ${member}`) || this.#asksNoProbe(pool, member);
    const unjust = taken.find((member) => !(lookFine && (silent || unasked(member))));
    if (unjust) oracle.fail(`Taking ${unjust} out of ${pool} leaves no member that serves`);
    for (const member of taken) this.#unprobed.add(`${pool} ${member}`);
  }

  #looksFine(pool: string, member: string): boolean {
    const fixed = this.#sim.oracle.pool(pool).wasFixed(member);
    return fixed || rules.nodeBehind(this.#sim, member)?.readySince !== undefined;
  }

  #asksNoProbe(pool: string, member: string): boolean {
    const sim = this.#sim;
    const last = this.#lastNodes.get(member);
    const moved = sim.cluster.nodes.find(({ uid }) => uid === last?.uid);
    if (rules.signalOf(sim, moved)) return true;
    const node = rules.nodeBehind(sim, member);
    if (node)
      return rules.signalOf(sim, node) !== undefined || this.#listers(pool).some((one) => rules.selects(one, node));
    return last !== undefined && (last.readySince === undefined || last.cordoned || rules.isExcluded(last));
  }

  #checkEgress(pool: string, going: readonly PoolChange[]): void {
    const sim = this.#sim;
    const { azure, cluster, oracle } = sim;
    const deleting = cluster.bindings.some(
      (binding) => rules.isDeleted(binding) || rules.poolsOf(binding).length === 0,
    );
    const lifted = cluster.bindings.some(({ spec }) => spec.removal.minMembers === 0);
    for (const { member, movesTo } of going) {
      const [key, hadNode] = [`${pool} ${member}`, this.#lastNodes.has(member)];
      const elsewhere = movesTo !== undefined || POOLS.some((other) => other !== pool && azure.carries(other, member));
      // An outbound pool takes scale sets whole, so an instance follows its model.
      const withModel =
        isInstance(member) && (!oracle.pool(pool).keeps(ownerOf(member)) || this.#isDeselected(pool, ownerOf(member)));
      const hasNode = !hadNode || rules.nodeBehind(sim, member) !== undefined;
      const excused = hasNode || deleting || lifted || elsewhere || withModel || this.#excused.has(key);
      if (azure.machines.has(member) && azure.carries(pool, member) && !excused) {
        oracle.fail(`${member} loses its egress in ${pool} because its Node was deleted`);
      }
    }
  }

  /** Whether a set whose Nodes are all deleted would not be wanted even if they came back as they were. */
  #isDeselected(pool: string, set: string): boolean {
    const sim = this.#sim;
    const active = this.#listers(pool).filter(rules.isActive);
    if (rules.nodesOn(sim, set).length > 0 || rules.isWhole(sim, active, set)) return false;
    const lastNodes = sim.azure.instancesOf(set).flatMap((instance) => this.#lastNodes.get(instance) ?? []);
    return lastNodes.some((node) => !active.some((binding) => rules.selects(binding, node)));
  }
}

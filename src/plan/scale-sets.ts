/** The model rule: when a scale set's model holds the pool, and what that means for its instances. */
import type { ScaleSetSelector } from '../api/binding.ts';
import type { ClusterNode } from '../model/cluster.ts';
import { canonical, isWithin, nameOf } from '../model/ids.ts';
import type { Entry } from '../model/ledger.ts';
import type { ScaleSetModel } from '../model/observation.ts';
import { assistModel } from './assist.ts';
import type { Claim } from './claims.ts';
import { type Desire, kept, WANTED } from './desire.ts';
import type { Finding } from './finding.ts';
import { isInstance } from './machines.ts';
import { activeClaims, type PoolContext, successors, termsOf } from './pool-context.ts';
import { EXCLUDED, hasReadiness, isExcluded } from './select.ts';
import { union, type Wishes } from './wishes.ts';

/** A new Node's labels may come late, so for this long it does not cost its set the pool. */
const LABEL_GRACE_MS = 2 * 60_000;

const UNREAD: Finding = { reason: 'NotVerified', message: 'Waiting to read its scale set.' };
const DELETING = { reason: 'ScaleSetDeleting', message: 'Its scale set is being deleted.' };

/** What a scale set's plan has to tell the bindings that select it. */
export interface ScaleSetRemark {
  readonly scaleSet: string;
  readonly bindings: readonly string[];
  /** Present when the set is refused. Otherwise it is held per instance, which upgrades undo. */
  readonly refusal?: Finding;
}

interface ScaleSet {
  readonly model: ScaleSetModel;
  readonly nodes: readonly ClusterNode[];
  /** Its machines that are in the pool. */
  readonly members: readonly string[];
  /** The active claims that select a Node of it, or match its tags. */
  readonly claims: readonly Claim[];
  readonly tagged: boolean;
}

/** Adds wishes for models and for machines without a selected Node. Call it after the Nodes' own wishes are in. */
export function wishScaleSets(pool: PoolContext, wishes: Wishes): ScaleSetRemark[] {
  const { machines, ledger } = pool;
  const known = new Set([...wishes.all.keys(), ...wishes.adopted.keys(), ...Object.keys(ledger.entries)]);
  const bySet = Map.groupBy(known, (member) => machines.scaleSetOf(member));
  const inPool = Map.groupBy(pool.state.interfaces.filter(isInstance), (member) => machines.scaleSetOf(member));
  const tagged = taggedSets(pool);
  const remarks: ScaleSetRemark[] = [];

  for (const id of new Set([...bySet.keys(), ...tagged.keys()])) {
    const model = id === undefined ? 'missing' : machines.scaleSet(id);
    if (model === 'missing') continue;
    if (model === 'unknown' || model.deleting) {
      leaveAlone(pool, wishes, bySet.get(id) ?? [], model);
      continue;
    }
    const set = describe(pool, wishes, model, inPool.get(id) ?? [], tagged.get(model.id) ?? []);
    const remark = termsOf(pool).mode === 'Assist' ? assist(pool, wishes, set) : manage(pool, wishes, set);
    if (remark) remarks.push(remark);
  }
  return remarks;
}

function taggedSets(pool: PoolContext): ReadonlyMap<string, readonly Claim[]> {
  const tagged = new Map<string, Claim[]>();
  for (const claim of activeClaims(pool)) {
    for (const selector of claim.binding.spec.scaleSets ?? []) {
      const sets = pool.machines.scaleSetsIn(selector.resourceGroupID) ?? [];
      for (const { id } of sets.filter((set) => hasTags(set, selector))) {
        tagged.set(id, [...(tagged.get(id) ?? []), claim]);
      }
    }
  }
  return tagged;
}

/** Azure ignores the letter case of a tag's name, but not of its value. */
function hasTags(set: ScaleSetModel, { resourceGroupID, matchTags }: ScaleSetSelector): boolean {
  const tags = new Map(Object.entries(set.tags).map(([name, value]) => [canonical(name), value]));
  const wanted = Object.entries(matchTags);
  return isWithin(set.id, resourceGroupID) && wanted.every(([name, value]) => tags.get(canonical(name)) === value);
}

function leaveAlone(
  pool: PoolContext,
  wishes: Wishes,
  members: readonly string[],
  model: ScaleSetModel | 'unknown',
): void {
  for (const member of members) {
    const wish = wishes.all.get(member);
    if (wish && model === 'unknown') {
      wishes.overrule(member, { kind: 'wanted', blocked: UNREAD });
    } else {
      const bindings = wish?.bindings ?? pool.ledger.entries[member]?.bindings ?? [];
      const why = model === 'unknown' ? UNREAD : DELETING;
      wishes.all.set(member, { desire: { kind: 'pinned', why }, bindings, node: wish?.node });
    }
  }
}

function describe(
  pool: PoolContext,
  wishes: Wishes,
  model: ScaleSetModel,
  instancesInPool: readonly string[],
  tagging: readonly Claim[],
): ScaleSet {
  const uniform = model.orchestration === 'Uniform';
  const machines = uniform ? [] : pool.machines.machinesOf(model);
  const nodes = uniform ? pool.nodes.onUniformSet(model.id) : machines.flatMap((id) => pool.nodes.behind(id) ?? []);
  const members = uniform ? instancesInPool : machines.filter((id) => pool.machines.isIn(pool.state, id));
  const selecting = new Set(nodes.flatMap((node) => wishes.all.get(node.machine?.id ?? '')?.bindings ?? []));
  const claims = activeClaims(pool).filter((claim) => selecting.has(claim.name) || tagging.includes(claim));
  return { model, nodes, members, claims, tagged: tagging.length > 0 };
}

function assist(pool: PoolContext, wishes: Wishes, { model, nodes, claims }: ScaleSet): undefined {
  const entry = pool.ledger.entries[model.id];
  const desire = model.families.includes(pool.lead.family) ? assistModel(nodes, entry) : undefined;
  const bindings = entry?.bindings ?? claims.map((claim) => claim.name);
  if (desire && activeClaims(pool).length > 0) wishes.add(model.id, { desire, bindings });
}

function manage(pool: PoolContext, wishes: Wishes, set: ScaleSet): ScaleSetRemark | undefined {
  const { model } = set;
  const entry = pool.ledger.entries[model.id];
  const inherited = successors(pool, entry?.bindings ?? []).filter((claim) => claim.role === 'active');
  const owners = set.claims.length > 0 ? set.claims : inherited;
  const bindings = union(owners.map((claim) => claim.name));
  const verdict = verdictOn(pool, wishes, set, owners);
  const byTags = set.tagged || undefined;
  const holdsPool = model.pools.includes(pool.id);
  const hasModel = model.families.includes(pool.lead.family);

  // A refused set that is already ours is still repaired: dropping it would be the outage that the refusal prevents.
  const staysWhole = verdict === 'whole' || (verdict === 'refused' && isWanted(entry));
  if (staysWhole && hasModel) wishes.add(model.id, { desire: WANTED, bindings, byTags });
  if (verdict === 'excluded') wishes.add(model.id, { desire: EXCLUDED, bindings });
  if (holdsPool && verdict !== 'refused' && set.nodes.length > 0 && set.nodes.every((node) => isOurs(wishes, node))) {
    wishes.adopt(model.id, union(bindings, ...set.nodes.map((node) => wishes.adopted.get(machineID(node)) ?? [])));
  }

  const refusal = verdict === 'refused' ? partialScaleSet(pool, set) : undefined;
  if (refusal && !staysWhole) {
    for (const node of set.nodes) wishes.overrule(machineID(node), { kind: 'wanted', blocked: refusal });
  }
  if (staysWhole && termsOf(pool).traffic === 'Outbound') {
    if (hasModel || model.families.length === 0) wishEveryMachine(pool, wishes, set, bindings);
  } else {
    const modelOwners = wishes.all.get(model.id)?.bindings ?? wishes.adopted.get(model.id) ?? entry?.bindings;
    wishUnselected(pool, wishes, set, { verdict, staysWhole, modelOwners });
  }
  const heldPerInstance = verdict === 'partial' && model.orchestration === 'Uniform';
  return refusal || heldPerInstance ? { scaleSet: model.id, bindings, refusal } : undefined;
}

type Verdict = 'whole' | 'excluded' | 'partial' | 'refused' | 'unselected';

function verdictOn(pool: PoolContext, wishes: Wishes, set: ScaleSet, owners: readonly Claim[]): Verdict {
  if (set.tagged) return 'whole';
  const entry = pool.ledger.entries[set.model.id];
  const wasWanted = isWanted(entry);
  const unconditional = new Set(owners.filter((claim) => !hasReadiness(claim.binding)).map((claim) => claim.name));
  const nodes = wasWanted ? set.nodes.filter((node) => !isNewcomer(pool, wishes, node)) : set.nodes;
  if (nodes.length === 0) return wasWanted && !entry?.byTags && unconditional.size > 0 ? 'whole' : 'unselected';

  const outbound = termsOf(pool).traffic === 'Outbound';
  const wishOf = (node: ClusterNode): readonly string[] => wishes.all.get(machineID(node))?.bindings ?? [];
  const selected = nodes.filter((node) => wishOf(node).length > 0);
  const ours = owners.length > 0 && (entry !== undefined || selected.length === nodes.length);
  if (!outbound && ours && nodes.every(isExcluded)) return 'excluded';
  if (selected.length === 0) return 'unselected';
  // A selected Node that has no address yet is no member, and no reason to give up the set either.
  const covering = owners.filter((claim) => unconditional.has(claim.name));
  if (nodes.every((node) => covering.some((claim) => pool.nodes.isSelected(node, claim.binding.spec)))) return 'whole';
  return outbound || set.model.upgradePolicy !== 'Manual' ? 'refused' : 'partial';
}

/** Not so an entry that is leaving, or that only waits for its removal to settle. */
function isWanted(entry: Entry | undefined): boolean {
  return (entry?.joiningSince ?? entry?.joinedAt) !== undefined;
}

function machineID(node: ClusterNode): string {
  return node.machine?.id ?? '';
}

function isOurs(wishes: Wishes, node: ClusterNode): boolean {
  return wishes.all.has(machineID(node)) || wishes.adopted.has(machineID(node));
}

function isNewcomer(pool: PoolContext, wishes: Wishes, node: ClusterNode): boolean {
  const member = machineID(node);
  const everSelected =
    wishes.all.get(member)?.node !== undefined ||
    pool.ledger.entries[member]?.node?.uid === node.uid ||
    pool.ledger.removed[member] !== undefined;
  return !everSelected && !pool.evidence.hasPassed(node.createdAt + LABEL_GRACE_MS);
}

function partialScaleSet(pool: PoolContext, { model }: ScaleSet): Finding {
  const cause =
    termsOf(pool).traffic === 'Outbound'
      ? 'An outbound rule needs every instance of it. Select all of its Nodes, or none.'
      : `Its ${model.upgradePolicy} upgrade policy undoes changes to single instances. Select all of its Nodes without readiness, or use membership: IP.`;
  return { reason: 'PartialScaleSet', message: `The scale set ${nameOf(model.id)} is not wanted whole. ${cause}` };
}

/** Egress cannot wait for a Node: an instance needs it in order to become one. */
function wishEveryMachine(pool: PoolContext, wishes: Wishes, set: ScaleSet, bindings: readonly string[]): void {
  const agrees = set.members.length === set.model.capacity;
  if (!agrees) pool.machines.watchMachinesOf(set.model);
  for (const member of new Set([...set.members, ...(agrees ? [] : pool.machines.machinesOf(set.model))])) {
    wishes.add(member, { desire: WANTED, bindings });
  }
}

/** The members of a set that no binding selects. Those left without a wish here leave like any other. */
function wishUnselected(
  pool: PoolContext,
  wishes: Wishes,
  set: ScaleSet,
  { verdict, staysWhole, modelOwners }: { verdict: Verdict; staysWhole: boolean; modelOwners?: readonly string[] },
): void {
  for (const member of set.members) {
    const entry = pool.ledger.entries[member];
    const owners = entry?.bindings ?? modelOwners;
    if (wishes.all.has(member) || owners === undefined) continue;
    const node = pool.nodes.behind(member);
    const awaitsNode = node === undefined && entry?.node === undefined;
    const desire = ((): Desire | undefined => {
      if (awaitsNode && verdict === 'excluded') return EXCLUDED;
      if (awaitsNode && verdict !== 'unselected') return kept('NoNode', 'Its instance has no Node yet.');
      if (!node || !staysWhole || isExcluded(node)) return undefined;
      if (verdict === 'refused') return kept('PartialScaleSet', 'It stays while its scale set is in the pool.');
      return isNewcomer(pool, wishes, node) ? kept('NotSelected', 'Its labels may still come.') : undefined;
    })();
    if (desire) wishes.add(member, { desire, bindings: union(successors(pool, owners).map((claim) => claim.name)) });
    else wishes.adopt(member, owners);
  }
}

/** The desired state of scale set models, and of the machines in a set that have no selected Node. */
import type { ScaleSetSelector } from '../../../api/binding.ts';
import { indexBy } from '../../../types/diff.ts';
import {
  canonical,
  isInstance,
  isWithin,
  nameOf,
  parentOf,
  scaleSetListOf,
  virtualMachineListOf,
} from '../../../types/ids.ts';
import type { ScaleSetModel } from '../../../types/observation.ts';
import { BEGINNING, latest } from '../../../types/stamp.ts';
import { type Claim, namesOf } from '../../bindings/claims.ts';
import { activeClaims, anySelects, nextOwners, type PoolContext } from '../../bindings/pool-context.ts';
import { inPhase, JOINING } from '../../phase.ts';
import type { Note, Problem } from '../../problem.ts';
import { assistModel } from '../assist.ts';
import { type DesiredMembers, union } from '../desired-members.ts';
import { excludedBy, UNDECIDED } from '../exits.ts';
import { type DesiredState, keepIfPresent, WANTED } from '../state.ts';
import {
  type Coverage,
  coverageOf,
  hasOnlyTags,
  isExcludedBy,
  type PoolScaleSet,
  waitForLabels,
} from './model-rule.ts';

const UNREAD: Problem = { reason: 'NotVerified', message: 'Waiting to read its scale set.' };
const NO_NODE = keepIfPresent('NoNode', 'Its instance has no Node yet.');
const DELETING: Note = { reason: 'ScaleSetDeleting', message: 'Its scale set is being deleted.' };

/** A scale set of which only some instances are wanted. */
export interface PartialSet {
  readonly scaleSet: string;
  readonly bindings: readonly string[];
  /** Present when the set is refused. Otherwise its instances are attached one by one, which upgrades undo. */
  readonly refusal?: Problem;
}

/** The pool's candidates must be in `draft` already. */
export function addScaleSets(pool: PoolContext, draft: DesiredMembers): PartialSet[] {
  const { machines, ledger } = pool;
  const known = new Set([...draft.all.keys(), ...draft.unrecorded.keys(), ...Object.keys(ledger.entries)]);
  const bySet = Map.groupBy(known, (member) => machines.scaleSetOf(member));
  const inPool = Map.groupBy(pool.state.interfaces.filter(isInstance), (member) => machines.scaleSetOf(member));
  const tagged = taggedSets(pool);
  const partialSets: PartialSet[] = [];

  for (const id of new Set([...bySet.keys(), ...tagged.keys()])) {
    const model = id === undefined ? 'missing' : machines.scaleSet(id);
    // A set whose instances the load balancer still shows has not gone, whatever one list says.
    if (model === 'missing' && !inPool.has(id)) continue;
    if (typeof model === 'string' || !machines.knowsMachinesOf(model)) awaitRead(pool, draft, bySet.get(id) ?? []);
    else if (model.deleting) freeze(pool, draft, bySet.get(id) ?? [], DELETING);
    else {
      const recorded = (bySet.get(id) ?? []).filter((key) => key !== id && ledger.entries[key]);
      const set = { ...describe(pool, model, inPool.get(id) ?? [], tagged.get(model.id) ?? []), recorded };
      if (pool.policy.ownsMembers) partialSets.push(...manage(pool, draft, set));
      else assist(pool, draft, set);
    }
  }
  return partialSets;
}

function taggedSets(pool: PoolContext): ReadonlyMap<string, readonly Claim[]> {
  return indexBy(activeClaims(pool), ({ binding }) =>
    (binding.spec.scaleSets ?? []).flatMap((selector) => {
      const sets = pool.machines.scaleSetsIn(selector.resourceGroupID) ?? [];
      return sets.filter((set) => hasTags(set, selector)).map(({ id }) => id);
    }),
  );
}

/** Azure ignores the letter case of a tag's name, but not of its value. */
function hasTags(set: ScaleSetModel, { resourceGroupID, matchTags }: ScaleSetSelector): boolean {
  const tags = new Map(Object.entries(set.tags).map(([name, value]) => [canonical(name), value]));
  const wanted = Object.entries(matchTags);
  return isWithin(set.id, resourceGroupID) && wanted.every(([name, value]) => tags.get(canonical(name)) === value);
}

function awaitRead(pool: PoolContext, draft: DesiredMembers, members: readonly string[]): void {
  for (const member of members) draft.block(member, UNREAD);
  const orphans = members.filter((member) => !draft.all.has(member));
  freeze(pool, draft, orphans, UNREAD);
}

function freeze(pool: PoolContext, draft: DesiredMembers, members: readonly string[], why: Note): void {
  for (const member of members) {
    const { bindings: owners, node } = draft.all.get(member) ?? {};
    const bindings = owners ?? pool.ledger.entries[member]?.bindings ?? [];
    draft.all.set(member, { desired: { kind: 'frozen', why }, bindings, node });
  }
}

function describe(
  pool: PoolContext,
  model: ScaleSetModel,
  inPool: readonly string[],
  tagging: readonly Claim[],
): Omit<PoolScaleSet, 'recorded'> {
  const uniform = model.orchestration === 'Uniform';
  const machines = uniform ? [] : pool.machines.machinesOf(model);
  const nodes = uniform ? pool.nodes.onUniformSet(model.id) : machines.flatMap((id) => pool.nodes.behind(id) ?? []);
  const members = uniform ? inPool : machines.filter((id) => pool.machines.presenceIn(pool.state, id) === 'in');
  const entry = pool.ledger.entries[model.id];
  const asking = activeClaims(pool).filter(
    (claim) => tagging.includes(claim) || nodes.some((node) => anySelects([claim], node)),
  );
  const owners = nextOwners(pool, entry?.bindings ?? []).filter((claim) => claim.role === 'active');
  return { model, entry, nodes, members, claims: asking.length > 0 ? asking : owners, tagged: tagging.length > 0 };
}

function assist(pool: PoolContext, draft: DesiredMembers, { model, entry, nodes, claims }: PoolScaleSet): void {
  const desired = model.families.includes(pool.policy.family) ? assistModel(nodes, entry) : undefined;
  if (desired && claims.length > 0) draft.add(model.id, { desired, bindings: namesOf(claims) });
}

function manage(pool: PoolContext, draft: DesiredMembers, set: PoolScaleSet): PartialSet[] {
  const { model, entry } = set;
  const bindings = namesOf(set.claims);
  const coverage = coverageOf(pool, set);
  const fallbacks = nextOwners(pool, entry?.bindings ?? []).filter((claim) => claim.dropped === 'fallback');
  if (coverage === 'whole' || coverage === 'tolerated') addWhole(pool, draft, set, bindings);
  else if (fallbacks.length > 0 && inPhase(entry, ...JOINING, 'member', 'leaving'))
    addWhole(pool, draft, set, namesOf(fallbacks));
  else if (coverage === 'excluded') draft.add(model.id, { desired: exclusionFrom(set), bindings });
  else if (coverage === 'undecided') draft.add(model.id, { desired: UNDECIDED, bindings });
  else if (coverage !== 'refused') ownModel(pool, draft, set);
  addUnselected(pool, draft, set, coverage);

  const refusal = coverage === 'refused' || coverage === 'tolerated' ? partialScaleSet(pool, set) : undefined;
  if (coverage === 'refused') for (const { machine } of set.nodes) draft.block(machine?.id ?? '', refusal);
  const isPerInstance = coverage === 'partial' && model.orchestration === 'Uniform';
  return refusal || isPerInstance ? [{ scaleSet: model.id, bindings, refusal }] : [];
}

function exclusionFrom({ claims }: PoolScaleSet): DesiredState {
  return excludedBy(claims.map(({ binding }) => binding.spec));
}

function addWhole(pool: PoolContext, draft: DesiredMembers, set: PoolScaleSet, bindings: readonly string[]): void {
  const { model, members } = set;
  const hasFamily = model.families.includes(pool.policy.family);
  if (hasFamily) draft.add(model.id, { desired: WANTED, bindings, byTags: hasOnlyTags(set) || undefined });
  // Egress cannot wait for a Node: an instance needs it in order to become one.
  if (!pool.policy.needsWholeScaleSet || (!hasFamily && model.families.length > 0)) return;
  // A load balancer goes on showing deleted instances for a while, so a matching count alone proves nothing.
  const exists = (member: string): boolean =>
    !isInstance(member) || pool.nodes.behind(member) !== undefined || pool.machines.isInInstanceList(member) === true;
  const agrees = members.length === model.capacity && members.every(exists);
  if (!agrees) pool.machines.pollMachinesOf(model);
  // An upgrade shows first as a new instance, or as a Node that is new or has rebooted.
  const isNew = !agrees && pool.machines.machinesOf(model).length !== model.capacity;
  if (isNew) pool.azure.pollForEgress(model.orchestration === 'Uniform' ? model.id : virtualMachineListOf(model.id));
  const booted = set.nodes.map(pool.input.nodeSeen).reduce(latest, BEGINNING);
  for (const target of [parentOf(pool.id), scaleSetListOf(model.id)]) pool.azure.rereadAfter(target, booted);
  for (const member of new Set([...members, ...(agrees ? [] : pool.machines.machinesOf(model))])) {
    draft.add(member, { desired: WANTED, bindings });
  }
  for (const member of set.recorded) if (!draft.all.has(member)) draft.add(member, { desired: NO_NODE, bindings });
}

/** A model that refers to the pool is ours if all of its Nodes are, even without a ledger entry. */
function ownModel(pool: PoolContext, draft: DesiredMembers, { model, nodes }: PoolScaleSet): void {
  const owners = nodes.map(({ machine }) => draft.ownersOf(machine?.id ?? ''));
  if (model.pools.includes(pool.id) && nodes.length > 0 && owners.every((names) => names.length > 0)) {
    draft.own(model.id, union(...owners));
  }
}

/** If a model is ours, so are its instances. An instance that gets no desired state here is treated as an orphan. */
function addUnselected(pool: PoolContext, draft: DesiredMembers, set: PoolScaleSet, coverage: Coverage): void {
  const modelOwners = union(draft.ownersOf(set.model.id), set.entry?.bindings ?? []);
  for (const member of [...new Set([...set.members, ...set.recorded])].filter((key) => !draft.all.has(key))) {
    const owners = pool.ledger.entries[member]?.bindings ?? modelOwners;
    if (owners.length === 0) continue;
    const desired = stateOfUnselected(pool, set, coverage, member);
    if (desired) draft.add(member, { desired, bindings: namesOf(nextOwners(pool, owners)) });
    else draft.own(member, owners);
  }
}

function stateOfUnselected(
  pool: PoolContext,
  set: PoolScaleSet,
  coverage: Coverage,
  member: string,
): DesiredState | undefined {
  const node = pool.nodes.behind(member);
  if (!node) {
    if (pool.ledger.entries[member]?.node || coverage === 'unselected') return undefined;
    return coverage === 'excluded' ? exclusionFrom(set) : NO_NODE;
  }
  if (pool.policy.servesConnections && isExcludedBy(set.claims, node)) return undefined;
  if (coverage === 'tolerated') return keepIfPresent('PartialScaleSet', 'It stays while its scale set is in the pool.');
  return coverage === 'whole' && waitForLabels(pool, set, node) === 'pending'
    ? keepIfPresent('NotSelected', 'Its labels may still come.')
    : undefined;
}

function partialScaleSet(pool: PoolContext, { model }: PoolScaleSet): Problem {
  const cause = pool.policy.needsWholeScaleSet
    ? 'An outbound rule needs every instance of it. Select all of its Nodes, or none.'
    : `Its ${model.upgradePolicy} upgrade policy undoes changes to single instances. Select all of its Nodes without readiness, or use membership: IP.`;
  return { reason: 'PartialScaleSet', message: `The scale set ${nameOf(model.id)} is not wanted whole. ${cause}` };
}

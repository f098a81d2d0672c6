/** Orphans are members that we own and that no active binding asks for. This says why each leaves, or why it stays. */
import { type Claim, isUndoingDrains, namesOf, takesFrom } from '../bindings/claims.ts';
import { takesEffect } from '../bindings/facts.ts';
import { anySelects, nextOwners, type PoolContext } from '../bindings/pool-context.ts';
import { BINDING_DELETED, firstOf, MOVING, POOL_DROPPED, TAKEN_OVER, TAKEN_OVER_GONE } from '../departures.ts';
import { inPhase, JOINING } from '../phase.ts';
import { staysOnDeletion } from './adoption.ts';
import { type DesiredMember, type DesiredMembers, union } from './desired-members.ts';
import { whyAbsent } from './node-source.ts';
import { type DesiredState, keepIfPresent, leavesBy, leavesUrgently, WANTED } from './state.ts';

const PAUSED: DesiredState = {
  kind: 'frozen',
  why: { reason: 'Pinned', message: 'A binding that is not acting has it.' },
};
const RETAINED: DesiredState = { kind: 'frozen', why: { reason: 'Retained', message: 'A binding left it behind.' } };
const UNDRAINING = keepIfPresent('Retained', 'Its binding lets go of it, and first undoes its drain.');

export function addOrphans(pool: PoolContext, draft: DesiredMembers): void {
  const { entries } = pool.ledger;
  const { ownsMembers } = pool.policy;
  if (ownsMembers) ownByName(pool, draft);

  const anyPaused = pool.claims.some((claim) => claim.role === 'paused');
  const ours = [...Object.keys(entries), ...draft.unrecorded.keys()];
  for (const key of new Set(anyPaused ? ours : ours.filter((other) => !draft.all.has(other)))) {
    const owners = nextOwners(pool, union(entries[key]?.bindings ?? [], draft.unrecorded.get(key) ?? []));
    const paused = owners.filter((claim) => claim.role === 'paused');
    if (paused.length > 0) {
      const state = paused.every((claim) => claim.dropped) ? inDroppedPool(pool, key, paused) : undefined;
      draft.add(key, { desired: PAUSED, ...state, bindings: namesOf(paused) });
    } else if (ownsMembers && !draft.all.has(key)) {
      draft.add(key, orphan(pool, key, owners));
    }
  }
  freezeUnrecorded(pool, draft);
}

function orphan(pool: PoolContext, key: string, all: readonly Claim[]): DesiredMember {
  const owners = all.filter(({ role }) => role !== 'undraining');
  if (owners.length === 0) return letGo(pool, key, all);
  const from = takenFrom(pool, key);
  // If a cluster is removed from `takeOverFrom`, its members become foreign again.
  if (from !== undefined && !owners.some((claim) => takesFrom(claim, from))) return letGo(pool, key, owners);
  const desired = from === undefined ? whyAbsent(pool, key, owners) : whyTakenOver(pool, key);
  const bindings = namesOf(owners);
  if (!owners.every(({ role }) => role === 'removing')) return { desired, bindings };
  if (owners.some(({ handover }) => handover)) return { desired: droppedOr(desired), bindings };
  if (leavesBy(desired, 'gone')) return { desired, bindings };
  if (!staysOnDeletion(pool, key)) return { desired: BINDING_DELETED, bindings };
  return { ...letGo(pool, key, owners), leftBy: bindings };
}

/** The cluster that a member was taken over from. Undefined once a binding of this cluster has wanted the member. */
export function takenFrom({ ledger, addresses }: PoolContext, key: string): string | undefined {
  const entry = ledger.entries[key];
  return entry?.bindings.length ? entry.takenFrom : addresses.takenFrom(key);
}

function whyTakenOver({ ledger, nodes, policy }: PoolContext, key: string): DesiredState {
  const reused = policy.membership === 'IP' && nodes.behind(key) !== undefined;
  return reused || ledger.entries[key]?.leaving?.probe?.finding === 'dead' ? TAKEN_OVER_GONE : TAKEN_OVER;
}

/** Leaves a member in the pool with no owner. If we set it Down, we undo that first, since nobody else would. */
function letGo({ ledger, input, clock }: PoolContext, key: string, owners: readonly Claim[]): DesiredMember {
  const undoing = ledger.entries[key]?.setDown && owners.some(({ binding }) => isUndoingDrains(binding, input, clock));
  return undoing ? { desired: UNDRAINING, bindings: namesOf(owners) } : { desired: RETAINED, bindings: [] };
}

/** The selector does not apply to a dropped pool. A member leaves before the handover only if its Node says so. */
function droppedOr(desired: DesiredState): DesiredState {
  return desired.kind === 'unwanted' && desired.cause !== 'unasked' ? firstOf(desired, POOL_DROPPED) : POOL_DROPPED;
}

function ownByName({ claims, addresses, ledger, state }: PoolContext, draft: DesiredMembers): void {
  const acting = claims.filter(({ role }) => role === 'active' || role === 'removing');
  for (const ip of acting.length > 0 ? addresses.namedOurs : []) {
    if (!draft.all.has(ip) && !ledger.entries[ip]) draft.own(ip, namesOf(acting));
  }
  // A binding that is being deleted takes nothing more over.
  const takers = acting.filter(({ role, binding }) => role === 'active' && binding.spec.takeOverFrom?.length);
  for (const { ip } of takers.length > 0 ? state.addresses : []) {
    const from = draft.all.has(ip) || ledger.entries[ip]?.bindings.length ? undefined : addresses.takenFrom(ip);
    const owners = takers.filter((claim) => from !== undefined && takesFrom(claim, from));
    if (owners.length > 0) draft.own(ip, namesOf(owners));
  }
}

/** A dropped pool carries traffic until it is handed over, so it is repaired while its successor is unusable. */
function inDroppedPool(
  pool: PoolContext,
  key: string,
  owners: readonly Claim[],
): Pick<DesiredMember, 'desired' | 'node'> | undefined {
  if (takenFrom(pool, key) !== undefined) return undefined;
  const desired = droppedOr(whyAbsent(pool, key, owners));
  if (desired !== POOL_DROPPED) return { desired };
  if (owners.every(({ handover }) => handover)) {
    const movesTo = owners.map(({ handover }) => handover?.moves.get(key)).find((id) => id !== undefined);
    return { desired: movesTo === undefined ? desired : { ...MOVING, movesTo } };
  }
  const entry = pool.ledger.entries[key];
  const node = entry?.node && pool.nodes.withUID(entry.node.uid);
  const repairs =
    owners.some((claim) => claim.dropped === 'fallback') && inPhase(entry, ...JOINING, 'member', 'leaving');
  return repairs && (node ?? entry?.listed) ? { desired: WANTED, node } : undefined;
}

/** A member with no ledger entry might belong to a paused binding, so only an urgent signal removes it. */
function freezeUnrecorded(pool: PoolContext, draft: DesiredMembers): void {
  const paused = pool.claims.filter(
    ({ role, refusal, binding }) => role === 'paused' && !refusal && takesEffect(binding),
  );
  if (paused.length === 0) return;
  for (const [key, { desired }] of draft.all) {
    const node = pool.nodes.behind(key);
    const mayHave = !node || anySelects(paused, node);
    if (mayHave && !pool.ledger.entries[key] && desired.kind === 'unwanted' && !leavesUrgently(desired)) {
      draft.add(key, { desired: PAUSED, bindings: namesOf(paused) });
    }
  }
}

/** Brings each member's ledger entry up to date with what is desired and what was read. */
import type { ClusterNode } from '../../types/cluster.ts';
import { parentOf } from '../../types/ids.ts';
import type { Entry, Leaving, Reverts } from '../../types/ledger.ts';
import { BEGINNING, latest, type Stamp } from '../../types/stamp.ts';
import type { PoolContext } from '../bindings/pool-context.ts';
import { adoptionOf } from '../desired/adoption.ts';
import { lastSeenOf } from '../desired/deleted-nodes.ts';
import { isPresent, type Member } from '../desired/members.ts';
import { takenFrom } from '../desired/orphans.ts';
import { hasLostNode, leavesBy } from '../desired/state.ts';
import type { RuleInput } from '../input.ts';
import { DEPARTING, inPhase, JOINING, PAST_GUARDS } from '../phase.ts';

export interface Tracked extends Member {
  /** Set in the one pass that first sees another writer undo our work, or a removal complete. */
  readonly transition?: 'reverted' | 'removed';
  readonly reverts?: Reverts;
}

/** Surely in the pool, with no write in flight, and not drained by us. */
export function isConfirmed(member: Member): boolean {
  return isPresent(member) && !member.unsure && !member.entry?.doubt && !member.entry?.setDown;
}

/** Whether the member should be added, or set back from Down. */
export function needsAdding({ desired, presence, entry }: Member): boolean {
  if (desired.kind === 'frozen' || desired.kind === 'unwanted') return false;
  if (presence === 'down') return entry?.setDown === true;
  return presence === 'out' && desired.kind === 'wanted' && !desired.blocked;
}

export function track(pool: PoolContext, member: Member): Tracked {
  const { desired, presence, entry, bindings } = member;
  if (desired.kind === 'frozen' || (presence === 'unknown' && entry)) {
    // An address that was left on purpose keeps an entry that says so, or its name would make it ours again.
    const forgotten = bindings.length === 0 && (presence === 'out' || member.kind !== 'address');
    return { ...member, entry: entry && !forgotten ? { ...entry, bindings } : undefined };
  }
  const doubt = writeInFlight(pool, member);
  return desired.kind === 'unwanted' ? trackLeaving(pool, member, doubt) : trackStaying(pool, member, doubt);
}

/**
 * The entry's `doubt`: the stamp since which a write may be in flight with no order behind it.
 *
 * 1. We order a removal, and a worker sends it to Azure.
 * 2. The member is wanted again, so we withdraw the order. Reads still show the member.
 * 3. The guards count it and let another member go, and then the first removal lands.
 *
 * To prevent 3, the member counts for nothing until the job on its target has ended and the result has been read.
 */
function writeInFlight(pool: PoolContext, member: Member): Stamp | undefined {
  const { id, state, input, azure } = pool;
  const { desired, presence, entry } = member;
  const isModel = member.kind === 'model';
  const admitted = inPhase(entry, ...PAST_GUARDS);
  const hasLanded = presence === 'in' && !member.unsure;
  const additionWithdrawn = inPhase(entry, 'adding', 'restoring') && !needsAdding(member) && !hasLanded;
  const removalWithdrawn = admitted && desired.kind !== 'unwanted';
  // Keep the entry, and so the finalizer, until the operation that removed the member has ended. Until a model's
  // operation has ended, new instances still join the pool, and only the model's entry shows that they are ours.
  const lastRemoval = admitted && (isModel || leavesBy(desired, 'bindingDeleted', 'poolDropped')) && presence === 'out';
  // One stale read must not end our ownership of a member that we have yet to remove. If the Node was deleted, the
  // machine has probably gone with it, unless the load balancer has never shown the member.
  const toRemove = desired.kind === 'unwanted' && (!hasLostNode(desired) || entry?.leaving?.unconfirmed === true);
  const vanished = toRemove && inPhase(entry, 'member', 'leaving') && presence === 'out';
  const arises = additionWithdrawn || removalWithdrawn || lastRemoval || vanished;
  const since = arises ? input.stamp : entry?.doubt && reachable(entry.doubt, input);
  if (!since || azure.requireSettled(member, since, state.updating === true) === 'pending') return since;
  // Our addition may have landed unseen, and will not be ordered again. Only the entry shows that the member is ours.
  if (desired.kind === 'keepIfPresent' && presence === 'out' && member.unsure) return since;
  return isModel && azure.requireReadBack(member.target, parentOf(id)) === 'pending' ? since : undefined;
}

/** A ledger restored from another cluster may have a later epoch than ours, which no read would ever reach. */
function reachable(stored: Stamp, { stamp }: RuleInput): Stamp {
  return stored.epoch > stamp.epoch ? stamp : stored;
}

function identityOf(node: ClusterNode | undefined): Entry['node'] {
  return node && { name: node.name, uid: node.uid };
}

/** Keeps the state of a deleted Node, even if another Node has taken the address. */
function lastSeen(pool: PoolContext, { behind, desired, entry }: Member): Entry['lastSeen'] {
  return behind && !hasLostNode(desired) ? lastSeenOf(pool, behind) : entry?.lastSeen;
}

function trackStaying(pool: PoolContext, member: Member, doubt: Stamp | undefined): Tracked {
  const { desired, presence, entry: was, bindings, byTags } = member;
  const { now } = pool.clock;
  const setDown = presence === 'down' || doubt ? was?.setDown : undefined;
  const confirmed = isPresent(member) && !doubt && !setDown;
  const joining = desired.kind === 'wanted' || (desired.kind === 'keepIfPresent' && desired.soon === true);
  const toRestore =
    !confirmed && (was !== undefined || (desired.kind === 'keepIfPresent' && desired.droppedByProvider));
  const matters = pool.policy.ownsMembers ? isPresent(member) || joining || doubt : toRestore;
  if (!matters) return { ...member, entry: undefined };

  // An instance that stays with its scale set forgets its deleted Node, or it would later leave as `NodeDeleted`.
  const stillItsNode =
    !member.node && was?.node && (desired.kind === 'keepIfPresent' || pool.nodes.withUID(was.node.uid));
  const pendingSince = inPhase(was, ...JOINING) ? was?.joiningSince : undefined;
  const entry: Entry = {
    bindings,
    node: identityOf(member.node) ?? (stillItsNode ? was?.node : undefined),
    lastSeen: lastSeen(pool, member),
    adopted: adoptionOf(pool, member.key, isPresent(member) ? 'present' : needsAdding(member) ? 'ordered' : 'neither'),
    takenFrom: desired.kind === 'wanted' || member.node ? undefined : was?.takenFrom,
    byTags,
    listed: member.fixed,
    joiningSince: confirmed ? was?.joiningSince : joining ? (pendingSince ?? now) : undefined,
    joinedAt: confirmed ? (was?.joinedAt ?? now) : undefined,
    addingSince: needsAdding(member) ? (was?.addingSince ?? now) : undefined,
    setDown,
    doubt,
  };
  const reverted = desired.kind === 'wanted' && presence === 'out' && inPhase(was, 'member');
  return { ...member, entry, transition: reverted ? 'reverted' : undefined };
}

function trackLeaving(pool: PoolContext, member: Member, doubt: Stamp | undefined): Tracked {
  const { presence, entry: was, bindings } = member;
  const { now } = pool.clock;
  const node = identityOf(member.node) ?? was?.node;
  if (!isPresent(member)) {
    // The last read may be behind: an instance can be created in the pool, or be added by a job that is still running.
    if (member.kind === 'machine' && member.node) {
      pool.azure.requireFresh(member.readBackFrom, latest(doubt ?? BEGINNING, pool.input.nodeSeen(member.node)));
    }
    // Under Assist the entry stays, so that the member is restored when its exclusion ends.
    const entry =
      doubt || !pool.policy.ownsMembers
        ? { bindings, node, lastSeen: lastSeen(pool, member), adopted: was?.adopted, listed: member.fixed, doubt }
        : undefined;
    return { ...member, entry, transition: inPhase(was, ...PAST_GUARDS) ? 'removed' : undefined };
  }
  const cameBack = !inPhase(was, ...DEPARTING) && pool.ledger.removed[member.key] !== undefined;
  // A plan that has read the pass's stamp cannot be reused, so the stamp is not read for a member that has left.
  const { stamp } = pool.input;
  const leaving: Leaving = was?.leaving
    ? { ...was.leaving, stamp: reachable(was.leaving.stamp, pool.input) }
    : { since: now, stamp, unconfirmed: cameBack || (was !== undefined && !inPhase(was, 'member')) || undefined };
  const approved = leaving.approved ?? (bindings.some((name) => pool.approving.has(name)) || undefined);
  const drained = presence === 'down' && inPhase(was, ...PAST_GUARDS) && !doubt;
  const entry: Entry = {
    bindings,
    node,
    lastSeen: lastSeen(pool, member),
    adopted: adoptionOf(pool, member.key, 'present'),
    takenFrom: member.node ? undefined : takenFrom(pool, member.key),
    byTags: was?.byTags,
    listed: member.fixed,
    leaving: { ...leaving, approved, drainedAt: drained ? (leaving.drainedAt ?? now) : undefined },
    setDown: was?.setDown,
    doubt,
  };
  const undrained = inPhase(was, 'drained') && presence === 'in';
  return { ...member, entry, transition: cameBack || undrained ? 'reverted' : undefined };
}

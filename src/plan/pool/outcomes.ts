/** The next write for each member, or what it is waiting for. */
import type { ClusterNode } from '../../types/cluster.ts';
import { shortName } from '../../types/ids.ts';
import { own } from '../../types/labels.ts';
import type { Entry, Leaving, Reverts } from '../../types/ledger.ts';
import type { Action } from '../../types/order.ts';
import type { PoolContext } from '../bindings/pool-context.ts';
import { isCloudProviders } from '../bindings/refusals.ts';
import { CONTENTION_MS, resetBackoff, noteRevert } from '../contention.ts';
import { addressName } from '../address-names.ts';
import { isPresent, type Member } from '../desired/members.ts';
import { leavesBy, leavesUrgently } from '../desired/state.ts';
import type { Gated } from '../gate/gate.ts';
import { wait } from '../gate/hold.ts';
import { type Permit, type PlannedChange, takeOut } from '../gate/permit.ts';
import { isConfirmed, needsAdding, type Tracked } from '../ledger/entries.ts';
import type { Note, Problem } from '../problem.ts';
import { nextEgress } from './egress.ts';

export type Progress = 'member' | 'adding' | 'draining' | 'removing' | 'held' | 'outside';

interface NextStep {
  readonly progress: Progress;
  /** The write to order now. */
  readonly change?: PlannedChange;
  /** The write that the member waits for, or `hold` if that write needs a person. */
  readonly next?: Action | 'hold';
  /** What is left to do, if that counts against Ready. */
  readonly pending?: Problem;
  readonly entry?: Entry;
  /** When the drain ends. Absent until the ledger has stored when it began. */
  readonly drainEnd?: number;
}

type WholeStep = Record<keyof NextStep | 'reverts', unknown>;

export interface Outcome extends Tracked, NextStep {
  /** Why the model's reference to the pool stays in Azure, though we give the model up. */
  readonly leftBehind?: Note;
  /** `pending` says more than the worker's report that it is busy. */
  readonly explainsBusy?: true;
}

export function nodeNameOf({ node, entry }: Outcome): string | undefined {
  return node?.name ?? entry?.node?.name;
}

/** The name of the member's Node, where it has one. */
export function describeMember(outcome: Outcome): string {
  const { kind, key } = outcome;
  if (kind === 'model') return `the model of ${shortName(key)}`;
  return nodeNameOf(outcome) ?? (kind === 'address' ? key : shortName(key));
}

export function outcomeOf(pool: PoolContext, member: Tracked, { answerFor }: Gated): Outcome {
  const step = member.desired.kind === 'unwanted' ? leave(pool, member, answerFor(member)) : stay(pool, member);
  const { progress, change, next, pending, drainEnd, entry = member.entry } = step;
  const restoresEgress = progress === 'adding' && pool.policy.givesEgress;
  const backoff = restoresEgress ? pool.input.settings.resyncMs : CONTENTION_MS;
  const ofRemoval = member.desired.kind === 'unwanted' || undefined;
  const stored = pool.ledger.reverts[member.key];
  const earlier = stored && stored.ofRemoval === ofRemoval ? resetBackoff(stored, pool.requested?.at) : undefined;
  const reverts =
    member.transition === 'reverted' ? { ...noteRevert(earlier, pool.clock.now, backoff), ofRemoval } : earlier;
  const obstacle = change && (contended(pool, reverts) ?? (restoresEgress ? undefined : lockedByAKS(pool, member)));
  // Field by field, since a second spread for each of thousands of members slows a pass by a sixth.
  const outcome = { ...member, progress, change, next, pending, drainEnd, entry, reverts } satisfies WholeStep;
  return obstacle ? { ...outcome, change: undefined, pending: { ...obstacle, since: pending?.since } } : outcome;
}

function stay(pool: PoolContext, member: Member): NextStep {
  const { key, kind, desired, entry, presence } = member;
  if (desired.kind === 'frozen') return { progress: isPresent(member) ? 'member' : 'outside' };
  const hold = desired.kind === 'keepIfPresent' && isPresent(member) ? desired.hold : undefined;
  if (hold && !needsAdding(member)) return { progress: 'held', next: 'hold', pending: hold };
  if (isConfirmed(member)) return { progress: 'member' };
  if (needsAdding(member)) {
    const name = kind === 'address' ? addressName(pool.input.cluster.id, key) : undefined;
    const change: PlannedChange =
      presence === 'down' ? { action: 'undrain', member: key } : { action: 'add', member: key, name };
    return { progress: 'adding', change, next: change.action, pending: wait('Adding.', entry?.addingSince) };
  }
  if (desired.kind === 'keepIfPresent' && !isPresent(member)) return { progress: 'outside' };
  const blocked = desired.kind === 'wanted' && !isPresent(member) ? desired.blocked : undefined;
  const next = blocked && presence === 'out' ? 'hold' : undefined;
  return { progress: 'adding', next, pending: blocked ?? wait('Verifying.') };
}

function leave(pool: PoolContext, member: Member, answer: Permit | Problem): NextStep {
  const { desired, entry, presence } = member;
  if (!entry?.leaving || presence === 'unknown') {
    if (!entry?.doubt) return { progress: 'outside' };
    // Our addition may be about to land. An urgent removal cannot wait for a long job to end, so order it anyway.
    const mayLand = member.kind === 'machine' && !pool.azure.wasReadSince(member.target, entry.doubt);
    const removeNow = mayLand && leavesUrgently(desired) && 'member' in answer;
    const change = removeNow ? takeOut(answer, 'remove', { urgent: true }) : undefined;
    return { progress: 'removing', change, pending: wait('Verifying.') };
  }
  const { leaving } = entry;
  if ('member' in answer) {
    return { ...remove(pool, member, answer, { ...entry, leaving: { ...leaving, admitted: true } }), next: 'remove' };
  }
  const next = answer.reason === 'RemovalHeld' ? 'hold' : 'remove';
  return { progress: 'held', next, pending: { ...answer, since: leaving.since } };
}

/** Past the gate, a member loses its `whenMember` labels, is drained, and is then removed. */
function remove(
  pool: PoolContext,
  member: Member,
  permit: Permit,
  entry: Entry & { readonly leaving: Leaving },
): NextStep {
  const { key, desired, presence } = member;
  const { since, drainedAt } = entry.leaving;
  const urgent = leavesUrgently(desired) || undefined;
  const gone = leavesBy(desired, 'gone');
  if (!urgent && !gone && memberLabelsOn(pool, member).length > 0) {
    return { progress: 'removing', entry, pending: wait('Removing its whenMember labels first.', since) };
  }
  const terms = { urgent, movesTo: destinationOf(member) ?? nextEgress(pool, key, since) };
  const drainMs = member.kind === 'address' && !gone ? pool.policy.drainMs : 0;
  if (drainMs > 0 && presence === 'in') {
    const change = takeOut(permit, 'drain', terms);
    return { progress: 'draining', entry: { ...entry, setDown: true }, change, pending: wait('Draining.', since) };
  }
  // An urgent drain is ordered before its ledger is stored, so a leader that died may have left no record of it.
  const drained = drainMs > 0 && urgent ? { ...entry, setDown: true as const } : entry;
  const drainEnd = drainMs > 0 ? (drainedAt ?? pool.clock.now) + drainMs : since;
  if (drainMs > 0 && pool.clock.waitUntil(drainEnd) === 'pending') {
    const recorded = pool.ledger.entries[key]?.leaving?.drainedAt !== undefined;
    return { progress: 'draining', entry: drained, drainEnd: recorded ? drainEnd : undefined };
  }
  const change = takeOut(permit, 'remove', terms);
  return { progress: 'removing', entry, change, pending: wait('Removing.', drainEnd) };
}

/** The pool on another load balancer that the member moves to. */
export function destinationOf({ desired }: Member): string | undefined {
  return desired.kind === 'unwanted' ? desired.movesTo : undefined;
}

/** Pods are scheduled by these labels, so the labels have to go before the member does. */
function memberLabelsOn(pool: PoolContext, member: Member): string[] {
  const nodes = nodesLeavingWith(pool, member);
  return pool.claims
    .filter(({ name, listed }) => listed && member.bindings.includes(name))
    .flatMap(({ name, binding }) => {
      const owned = nodes.flatMap((node) => own(node.ownedLabels, name) ?? []);
      return owned.filter((label) => own(binding.spec.nodeLabels?.whenMember, label) !== undefined);
    });
}

function nodesLeavingWith({ nodes, machines }: PoolContext, { key, kind }: Member): readonly ClusterNode[] {
  if (kind !== 'model') return [nodes.behind(key)].filter((node) => node !== undefined);
  const model = machines.scaleSet(key);
  return typeof model === 'object' && model.upgradePolicy !== 'Manual' ? nodes.onUniformSet(key) : [];
}

function contended({ clock }: PoolContext, reverts: Reverts | undefined): Problem | undefined {
  if (reverts?.retryAt === undefined || clock.waitUntil(reverts.retryAt) === 'done') return undefined;
  const message =
    "Another writer keeps undoing this, so retries are slowed. Find it in Azure's activity log, and stop it.";
  return { reason: 'Contended', message };
}

function lockedByAKS({ id, state, input, nodes, clock }: PoolContext, member: Member): Problem | undefined {
  const lock = input.cluster.aksLock;
  const inCompute = member.target === member.scaleSet;
  if (!lock || !(inCompute || isCloudProviders(id, input.settings, nodes, state))) return undefined;
  // A move is one write, and the plan of the destination pool has already checked the lock.
  if (destinationOf(member) !== undefined || clock.waitUntil(lock.expiresAt) === 'done') return undefined;
  const message = `${lock.holder} holds the Lease kube-system/aks-managed-resource-locker. Writes resume when it lets go.`;
  return { reason: 'WaitingForAKS', message };
}

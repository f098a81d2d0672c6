/** Which bindings claim which pool, and in what role. */
import type { Binding } from '../../api/binding.ts';
import { hasFinalizer, isDeleted } from '../../api/terms.ts';
import { canonical, canonicalIP, type IPFamily } from '../../types/ids.ts';
import type { Ledger } from '../../types/ledger.ts';
import { memoizedByObject } from '../../types/memoized.ts';
import { ORDER_LIFETIME_MS } from '../../types/order.ts';
import type { RuleInput } from '../input.ts';
import type { Clock } from '../observed/clock.ts';
import { compareNames, type Problem } from '../problem.ts';
import { leavesMembers, takesEffect } from './facts.ts';

export type Role =
  /** Adds and removes. */
  | 'active'
  /** Changes nothing, and keeps other bindings from removing its members. */
  | 'paused'
  /** Takes its members out, or passes them to another binding. */
  | 'removing'
  /** Will become `retaining`, but first sets the addresses that it had drained back to Up. */
  | 'undraining'
  /** Gives up its members, and leaves them in the pool. */
  | 'retaining';

/** How long an `undraining` binding tries to undo its drains. */
const UNDRAIN_MS = 2 * 60_000;

/** How ready the pools that a binding still lists are to take over from one that it has dropped. */
export interface Handover {
  /** Members are still joining the listed pools. */
  readonly converging: boolean;
  /** The first listed pool that no rule uses, if a rule uses the dropped pool. */
  readonly withoutRule?: string;
  /** Of the listed pools, the lowest number of members that count towards `minMembers`. */
  readonly members: number;
  /** If the selector has changed too, the dropped pool's number of such members. Otherwise 0. */
  readonly replaces: number;
  /** Whether a listed pool has this member, or is adding it. */
  readonly takes: (member: string) => boolean;
  /** By member: the listed pool that it can join only in the same write that takes it out of the dropped pool. */
  readonly moves: ReadonlyMap<string, string>;
}

/** One binding's claim on one pool. */
export interface Claim {
  readonly binding: Binding;
  readonly name: string;
  readonly role: Role;
  /** In lower case. */
  readonly pool: string;
  /** As the binding spells it. */
  readonly poolID: string;
  /** False for a pool that is known only from its ledger: one dropped from `backendPools`, or a dry run's. */
  readonly listed: boolean;
  /**
   * A dropped pool is `waiting`, and paused, until it is handed over to the pools that the binding still lists. If one of
   * those cannot be used, the dropped pool is its `fallback`, and its members are still repaired.
   */
  readonly dropped?: 'waiting' | 'fallback';
  /** For a dropped pool, once the listed pools have been read. Absent if none is listed, which is a deletion. */
  readonly handover?: Handover;
  readonly membership: 'IP' | 'NIC';
  readonly family: IPFamily;
  readonly virtualNetworkID?: string;
  /** Canonical. */
  readonly addresses?: readonly string[];
  /** Why the binding may not act on this pool. A refused claim is paused. */
  readonly refusal?: Problem;
}

export function oldestFirst(a: Binding, b: Binding): number {
  // Kubernetes writes every time in UTC and in one format, so the texts sort as the times do.
  const age = compareNames(a.metadata.creationTimestamp, b.metadata.creationTimestamp);
  return age || compareNames(a.metadata.name, b.metadata.name);
}

/** A binding with all of its claims. */
export interface Claimant {
  readonly binding: Binding;
  readonly role: Role;
  readonly claims: readonly Claim[];
  /** The ledgers that name the binding. */
  readonly ledgers: readonly Ledger[];
  /** When time alone may change its role or its claims. */
  readonly wakeAt: number;
}

export const byAge = (a: Claimant, b: Claimant): number => oldestFirst(a.binding, b.binding);

/** Whether the claim counts when the pool's policy and members are worked out. */
export function isAccepted(claim: Claim): boolean {
  return !claim.refusal && claim.role !== 'retaining';
}

/** `cluster` is empty for a ledger that names no cluster. Any binding with `takeOverFrom` takes such a ledger over. */
export function takesFrom({ binding }: Claim, cluster: string): boolean {
  const { takeOverFrom = [] } = binding.spec;
  return cluster === '' ? takeOverFrom.length > 0 : takeOverFrom.includes(cluster);
}

export function namesOf(claims: readonly Claim[]): readonly string[] {
  return [...new Set(claims.map((claim) => claim.name))].toSorted();
}

const namesIn = memoizedByObject(
  ({ entries }: Ledger) => new Set(Object.values(entries).flatMap(({ bindings }) => bindings)),
);

export function ownersIn(ledger: Ledger | undefined): ReadonlySet<string> {
  return ledger ? namesIn(ledger) : new Set();
}

/** `unconfirmed`: the binding's deletion may still turn out to be part of an uninstall. */
export function roleOf(binding: Binding, input: RuleInput, unconfirmed: boolean, clock: Clock): Role {
  const { suspend } = binding.spec;
  const { uninstalling } = input.cluster;
  // A binding writes nothing until it has its finalizer. Otherwise deleting it could leave members behind.
  if (!isDeleted(binding))
    return suspend || !takesEffect(binding) || uninstalling || !hasFinalizer(binding) ? 'paused' : 'active';
  if (uninstalling || !hasFinalizer(binding)) return 'retaining';
  if (suspend) return 'paused';
  if (!takesEffect(binding) || leavesMembers(binding)) return 'retaining';
  if (unconfirmed) return 'paused';
  // Wait until the binding's last orders have expired. If it was renamed, its successor arrives in that time.
  return clock.waitUntil(input.bindingSeen(binding).at + ORDER_LIFETIME_MS) === 'done' ? 'removing' : 'paused';
}

export function isUndoingDrains(binding: Binding, input: RuleInput, clock: Clock): boolean {
  return clock.waitUntil(input.bindingSeen(binding).at + UNDRAIN_MS) === 'pending';
}

/** The addresses that this binding has set Down. */
export function drainedBy(binding: string, ledger: Ledger | undefined): string[] {
  const entries = Object.entries(ledger?.entries ?? {});
  return entries.filter(([, { setDown, bindings }]) => setDown && bindings.includes(binding)).map(([key]) => key);
}

/**
 * Makes a `retaining` claim undo its drains first. That is skipped in an uninstall or a dry run, which write nothing,
 * and for a binding without the finalizer, which may be gone before the write.
 */
export function undrainingFirst(claim: Claim, input: RuleInput, clock: Clock): Claim {
  const { role, binding, name, pool } = claim;
  if (role !== 'retaining' || input.cluster.uninstalling || !takesEffect(binding) || !hasFinalizer(binding))
    return claim;
  const undoes = drainedBy(name, input.ledgers.get(pool)).length > 0 && isUndoingDrains(binding, input, clock);
  return undoes ? { ...claim, role: 'undraining' } : claim;
}

export function claimsOf(binding: Binding, role: Role, ledgers: readonly Ledger[]): Claim[] {
  // A dry run claims no pool that it lists. It only keeps the members that the ledgers say it already had.
  const backendPools = takesEffect(binding) ? (binding.spec.backendPools ?? []) : [];
  const shared = { binding, name: binding.metadata.name };
  const listed = backendPools.map(({ id, membership, ipFamily = 'IPv4', virtualNetworkID, addresses }): Claim => {
    // The API server cannot tell that two spellings are one IPv6 address.
    const distinct = addresses && [...new Set(addresses.map(canonicalIP))];
    const terms = { membership, family: ipFamily, virtualNetworkID, addresses: distinct };
    return { ...shared, ...terms, role, pool: canonical(id), poolID: id, listed: true };
  });
  const whenActive: Pick<Claim, 'role' | 'dropped'> = leavesMembers(binding)
    ? { role: 'retaining' }
    : { role: 'paused', dropped: 'waiting' };
  const dropped = ledgers
    .filter((ledger) => !listed.some((claim) => claim.pool === ledger.pool))
    .map(({ pool, membership, family }): Claim => {
      const terms = { pool, poolID: pool, listed: false, membership, family };
      return { ...shared, ...terms, ...(role === 'active' ? whenActive : { role }) };
    });
  return [...listed, ...dropped];
}

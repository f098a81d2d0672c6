/** What has to wait for a stored ledger. If Azure were written first, a crash could leave a member with no owner. */
import { sameJSON } from '../json/equal.ts';
import { ownersIn } from '../plan/bindings/claims.ts';
import type { Plan } from '../plan/pass/result.ts';
import type { PoolPlan } from '../plan/pool/pool.ts';
import type { BindingReport } from '../plan/status/report.ts';
import { canonical } from '../types/ids.ts';
import type { Entry } from '../types/ledger.ts';
import type { Change, PoolChanges } from '../types/order.ts';
import type { Unstored } from './ledgers.ts';

type UnstoredLedgers = ReadonlyMap<string, Unstored>;
type MayOrder = (pool: string, change: Change) => boolean;

/** The writes that may be ordered. A change waits only for its own entry, so a newer ledger withdraws no order. */
export function recordedWrites({ writes, busyPools: plans }: Plan, unstored: UnstoredLedgers): Plan['writes'] {
  if (unstored.size === 0) return writes;
  const keptFilled = new Set(unstored.keys().filter((pool) => wouldLoseNetwork(plans.get(pool), unstored.get(pool))));
  const mayOrderIn: MayOrder = (pool, change) => {
    if (change.action === 'remove' && keptFilled.has(pool)) return false;
    // An urgent exit need not wait, since it makes no member ours. Under Assist it must: only its entry restores it.
    if (change.urgent && plans.get(pool)?.policy?.ownsMembers !== false) return true;
    return isRecorded(change, unstored.get(pool));
  };
  const recorded = [...writes].map(([target, pools]) => [target, recordedOf(pools, mayOrderIn)] as const);
  return new Map(recorded.filter(([, pools]) => pools.length > 0));
}

/** Whether a ledger would outlive the binding, or go on naming it, if its finalizer went now. */
export function keepsFinalizer({ binding, pools }: BindingReport, unstored: UnstoredLedgers): boolean {
  const ids = new Set(pools.map(({ id }) => canonical(id)));
  return [...unstored].some(
    ([pool, { planned, possiblyStored }]) =>
      possiblyStored.some((ledger) => ownersIn(ledger).has(binding.metadata.name)) ||
      (ids.has(pool) && (!planned || possiblyStored.includes(undefined))),
  );
}

/** Whether each approved member is marked in the stored ledgers. Only then may status show the approval as used. */
export function hasStoredApproval({ pools }: BindingReport, unstored: UnstoredLedgers): boolean {
  return pools.every(({ id }) => {
    const { planned, possiblyStored = [] } = unstored.get(canonical(id)) ?? {};
    const approved = Object.keys(planned?.entries ?? {}).filter((key) => planned?.entries[key]?.leaving?.approved);
    return possiblyStored.every((ledger) => approved.every((key) => ledger?.entries[key]?.leaving?.approved));
  });
}

/** Whether the plan removes the pool's last addresses while only they name its network, which a refill needs. */
function wouldLoseNetwork(plan: PoolPlan | undefined, unstored: Unstored | undefined): boolean {
  if (typeof plan?.state !== 'object' || unstored?.planned?.virtualNetwork === undefined) return false;
  if (plan.claims.every(({ virtualNetworkID }) => virtualNetworkID)) return false;
  if (unstored.possiblyStored.every((ledger) => ledger?.virtualNetwork)) return false;
  return plan.state.addresses.every(({ ip }) => plan.outcomes.get(ip)?.change?.action === 'remove');
}

function recordedOf(pools: readonly PoolChanges[], mayOrder: MayOrder): PoolChanges[] {
  const all = pools.flatMap(({ pool, changes }) => changes.map((change) => ({ pool: canonical(pool), change })));
  const waiting = new Set<string>();
  const keyOf = (pool: string, { member }: Change): string => `${pool} ${member}`;
  for (const { pool, change } of all) if (!mayOrder(pool, change)) waiting.add(keyOf(pool, change));
  for (const { pool, change } of all) {
    // A move is one write, so its halves wait for each other.
    const halves = change.movesTo === undefined ? [] : [keyOf(pool, change), keyOf(change.movesTo, change)];
    if (halves.some((half) => waiting.has(half))) for (const half of halves) waiting.add(half);
  }
  return pools.flatMap((pool) => {
    const id = canonical(pool.pool);
    const changes = pool.changes.filter((change) => !waiting.has(keyOf(id, change)));
    const preconditions = changes.some(({ guarded }) => guarded) ? pool.preconditions : undefined;
    return changes.length > 0 ? [{ ...pool, changes, preconditions }] : [];
  });
}

function isRecorded(change: Change, unstored: Unstored | undefined): boolean {
  // An undrain only takes back our own drain.
  if (!unstored || change.action === 'undrain') return true;
  const planned = unstored.planned?.entries[change.member];
  return unstored.possiblyStored.every((ledger) => ledger && records(ledger.entries[change.member], planned, change));
}

function records(stored: Entry | undefined, planned: Entry | undefined, { action }: Change): boolean {
  if (sameJSON(stored, planned)) return true;
  if (action === 'add') return stored?.addingSince !== undefined;
  const admitted = stored?.leaving?.admitted === true && stored.leaving.since === planned?.leaving?.since;
  return admitted && (action === 'remove' || stored.setDown === true);
}

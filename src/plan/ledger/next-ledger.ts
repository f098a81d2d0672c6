import { sameJSON } from '../../json/equal.ts';
import type { Entry, Ledger, Reverts } from '../../types/ledger.ts';
import { ownersIn } from '../bindings/claims.ts';
import type { PoolPolicy } from '../bindings/pool-policy.ts';
import { CONTENTION_MS, isStale } from '../contention.ts';
import { hasLostNode } from '../desired/state.ts';
import type { Tracked } from './entries.ts';

export function emptyLedger(pool: string, { membership, family }: PoolPolicy): Ledger {
  return { pool, membership, family, entries: {}, removed: {}, reverts: {} };
}

export function withNetwork(ledger: Ledger, virtualNetwork: string | undefined): Ledger {
  return ledger.membership === 'NIC' || ledger.virtualNetwork === virtualNetwork
    ? ledger
    : { ...ledger, virtualNetwork };
}

/** The ledger with only these bindings. The other bindings' members stay in Azure, and are no longer ours. */
export function keepOnly(ledger: Ledger, bindings: readonly string[]): Ledger {
  if ([...ownersIn(ledger)].every((name) => bindings.includes(name))) return ledger;
  const entries = Object.entries(ledger.entries).flatMap(([member, entry]): [string, Entry][] => {
    const remaining = entry.bindings.filter((name) => bindings.includes(name));
    if (remaining.length > 0) return [[member, { ...entry, bindings: remaining }]];
    // An address would still be ours by its name, so the ledger has to say that it was left on purpose.
    return ledger.membership === 'IP' ? [[member, { bindings: [], setDown: entry.setDown }]] : [];
  });
  return { ...ledger, entries: Object.fromEntries(entries) };
}

export function nextLedger(
  ledger: Ledger,
  outcomes: readonly Tracked[],
  { window, baseline, standbyHeld }: Pick<Ledger, 'window' | 'baseline' | 'standbyHeld'>,
  now: number,
): Ledger {
  const recorded = outcomes.filter((outcome) => outcome.entry);
  const removed = { ...ledger.removed };
  const reverts: Record<string, Reverts> = { ...ledger.reverts };
  for (const outcome of outcomes) {
    const { key, transition, desired } = outcome;
    if (outcome.reverts) reverts[key] = outcome.reverts;
    if (transition === 'removed' && !hasLostNode(desired)) removed[key] = now;
    else if (key in removed && (transition === 'reverted' || desired.kind !== 'unwanted')) delete removed[key];
  }
  const unchanged =
    recorded.length === Object.keys(ledger.entries).length &&
    recorded.every(({ key, entry }) => sameJSON(entry, ledger.entries[key])) &&
    sameJSON(
      [window, standbyHeld, removed, reverts],
      [ledger.window, ledger.standbyHeld, ledger.removed, ledger.reverts],
    ) &&
    (baseline === undefined || sameJSON(baseline, ledger.baseline));
  if (unchanged) return ledger;

  const entries: Record<string, Entry> = {};
  for (const { key, entry } of recorded) if (entry) entries[key] = entry;
  // Expired history is dropped only when the ledger changes anyway, so that nothing is written at rest.
  return {
    ...ledger,
    entries,
    window,
    baseline,
    standbyHeld,
    removed: Object.fromEntries(Object.entries(removed).filter(([, at]) => now - at < CONTENTION_MS)),
    reverts: Object.fromEntries(Object.entries(reverts).filter(([, record]) => !isStale(record, now))),
  };
}

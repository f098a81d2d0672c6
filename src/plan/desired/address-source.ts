/** Members that a binding lists by address, with or without a Node. */
import type { Entry } from '../../types/ledger.ts';
import type { Claim } from '../bindings/claims.ts';
import type { PoolContext } from '../bindings/pool-context.ts';
import { ADDRESS_DROPPED } from '../departures.ts';
import type { DesiredMember } from './desired-members.ts';

/** If the ledger is lost, an address that no Node has may have been a fixed one. Do not take it for a deleted Node. */
export function wasListed({ ledger, nodes }: PoolContext, key: string, owners: readonly Claim[]): boolean {
  const entry = ledger.entries[key];
  return entry ? entry.listed !== undefined : !nodes.behind(key) && owners.some(({ addresses }) => addresses);
}

type Listing = (key: string, entry: Entry | undefined, member: DesiredMember) => Entry['listed'];

/** Returns a function that gives each member's next `Entry.listed`. A paused binding's addresses count too. */
export function listings({ claims, neighbours, clock }: PoolContext): Listing {
  const listers = new Map(claims.flatMap(({ addresses = [], name }) => addresses.map((ip) => [ip, name] as const)));
  return (key, entry, { desired, node }) => {
    const before = entry?.listed;
    const lister = listers.get(key);
    if (lister !== undefined) {
      const afterDrop = (!before || before.afterDrop) && neighbours.hasDroppedPool(lister);
      return { at: before?.at ?? clock.now, afterDrop: afterDrop || undefined };
    }
    // If the ledger was lost, the time at which the address was listed is unknown.
    if (desired === ADDRESS_DROPPED) return before ?? { at: 0 };
    // If a selected Node has the address, the address stops being a fixed one and follows that Node.
    return desired.kind === 'unwanted' || !node ? before : undefined;
  };
}

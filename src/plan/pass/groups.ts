/** Bindings that share a pool are planned together, and apart from all others. */
import type { Binding } from '../../api/binding.ts';
import { bothVersions, ListIndex, sameItems, valuesOf } from '../../types/diff.ts';
import type { Ledger } from '../../types/ledger.ts';
import { byAge, type Claimant, claimsOf, ownersIn, roleOf, undrainingFirst } from '../bindings/claims.ts';
import type { PlanInput } from '../input.ts';
import { Clock } from '../observed/clock.ts';
import { compareNames } from '../problem.ts';

export interface Group {
  /** Oldest first. None for a pool that only a ledger names. */
  readonly claimants: readonly Claimant[];
  readonly pools: readonly string[];
}

/** Which bindings claim which pools. A claimant or a group that a change does not reach stays the same object. */
export class Grouping {
  claimants: readonly Claimant[] = [];
  /** By the age of their oldest bindings. */
  groups: readonly Group[] = [];
  /** When time alone may change a claimant. */
  wakeAt = Infinity;
  #last = { bindings: [] as readonly Binding[], ledgers: [] as readonly Ledger[], unconfirmed: new Set<string>() };
  readonly #known = new WeakMap<Binding, Claimant>();
  readonly #ledgersByOwner = new ListIndex<Ledger>(
    (ledger) => [...ownersIn(ledger)],
    (a, b) => compareNames(a.pool, b.pool),
  );
  readonly #claimantsByKey = new ListIndex(keysOf, byAge);
  readonly #groupsByKey = new ListIndex<Group>((group) => [...group.pools, ...group.claimants.map(nameOf)], inOrder);

  /** The groups of these bindings or pools. */
  groupsWith(keys: readonly string[]): Group[] {
    return keys.flatMap((key) => this.#groupsByKey.find(this.groups, key));
  }

  update(input: PlanInput): void {
    const { bindings, unconfirmedDeletions } = input.cluster;
    const [ledgers, unconfirmed] = [valuesOf(input.ledgers), new Set(unconfirmedDeletions)];
    const changedPools = bothVersions(this.#last.ledgers, ledgers).map(({ pool }) => pool);
    const decided = unconfirmed.symmetricDifference(this.#last.unconfirmed);
    if (bindings === this.#last.bindings && changedPools.length + decided.size === 0 && input.now < this.wakeAt) return;
    const claimants = bindings.map((binding) => {
      const [known, own] = [this.#known.get(binding), this.#ledgersByOwner.find(ledgers, binding.metadata.name)];
      const fits = known && input.now < known.wakeAt && sameItems(known.ledgers, own);
      if (fits && !decided.has(binding.metadata.uid)) return known;
      const claimant = claimantOf(binding, own, input);
      this.#known.set(binding, claimant);
      return claimant;
    });
    const unclaimed = changedPools.filter((pool) => this.#claimantsByKey.find(claimants, pool).length === 0);
    const touched = [...unclaimed, ...bothVersions(this.claimants, claimants).flatMap(keysOf)];
    const dissolved = new Set(this.groupsWith(touched));
    [this.claimants, this.#last] = [claimants, { bindings, ledgers, unconfirmed }];
    this.wakeAt = claimants.reduce((first, { wakeAt }) => Math.min(first, wakeAt), Infinity);
    const formed = this.#groupsAround(new Set([...touched, ...[...dissolved].flatMap(({ pools }) => pools)]), input);
    this.groups = [...this.groups.filter((group) => !dissolved.has(group)), ...formed].sort(inOrder);
  }

  /** From each of these bindings and pools, follows the claims as far as they lead. */
  *#groupsAround(open: Set<string>, { ledgers }: PlanInput): Generator<Group> {
    for (const start of open) {
      const [keys, found] = [new Set([start]), new Set<Claimant>()];
      for (const key of keys) {
        open.delete(key);
        for (const claimant of this.#claimantsByKey.find(this.claimants, key)) {
          found.add(claimant);
          for (const next of keysOf(claimant)) keys.add(next);
        }
      }
      const claimants = [...found].sort(byAge);
      if (found.size > 0) yield { claimants, pools: [...new Set(claimants.flatMap(poolsOf))] };
      else if (ledgers.has(start)) yield { claimants, pools: [start] };
    }
  }
}

function claimantOf(binding: Binding, ledgers: readonly Ledger[], input: PlanInput): Claimant {
  const clock = new Clock(input.now);
  const role = roleOf(binding, input, input.cluster.unconfirmedDeletions?.has(binding.metadata.uid) ?? false, clock);
  const claims = claimsOf(binding, role, ledgers).map((claim) => undrainingFirst(claim, input, clock));
  return { binding, role, claims, ledgers, wakeAt: clock.wakeAt };
}

const nameOf = ({ binding }: Claimant): string => binding.metadata.name;
const poolsOf = ({ claims }: Claimant): string[] => claims.map(({ pool }) => pool);
const keysOf = (claimant: Claimant): string[] => [nameOf(claimant), ...poolsOf(claimant)];

function inOrder(a: Group, b: Group): number {
  const [first, second] = [a.claimants[0], b.claimants[0]];
  if (first && second) return byAge(first, second);
  return Number(!first) - Number(!second) || compareNames(a.pools.join(), b.pools.join());
}

/**
 * An adopted member is one whose addition we never ordered. Deleting a binding undoes what poolbinder did, so adopted
 * members stay. An address shows by its name whether we added it. For a machine or a model, the ledger has to say.
 */
import { isModel } from '../../types/ids.ts';
import type { Entry } from '../../types/ledger.ts';
import type { PoolContext } from '../bindings/pool-context.ts';
import { DEPARTING, inPhase } from '../phase.ts';

/** The next `Entry.adopted` of a machine or model. Undefined while it is neither in the pool nor ordered in. */
export function adoptionOf(
  pool: PoolContext,
  key: string,
  now: 'present' | 'ordered' | 'neither',
): boolean | undefined {
  if (pool.policy.membership === 'IP') return undefined;
  const known = recordedAdoption(pool, pool.ledger.entries[key]);
  if (known !== undefined || now === 'neither') return known;
  // An instance is created with the pools of its model, so it counts as adopted if its model does.
  return (isModel(key) ? undefined : adoptionOfModel(pool, key)) ?? now === 'present';
}

export function staysOnDeletion(pool: PoolContext, key: string): boolean {
  if (pool.policy.membership === 'IP') return pool.addresses.hasOtherName(key);
  if (!isModel(key)) return adoptionOf(pool, key, 'present') === true;
  // If the model lost the pool, Azure's rollout would take the pool from the adopted instances too.
  const model = pool.machines.scaleSet(key);
  const rollsOut = typeof model === 'object' && model.upgradePolicy !== 'Manual';
  const isAdoptedInstance = (other: string): boolean =>
    pool.machines.scaleSetOf(other) === key && adoptionOf(pool, other, 'neither') === true;
  return (
    adoptionOf(pool, key, 'present') === true || (rollsOut && Object.keys(pool.ledger.entries).some(isAdoptedInstance))
  );
}

/** Undefined unless the machine's model refers to the pool. */
function adoptionOfModel(pool: PoolContext, machine: string): boolean | undefined {
  const id = pool.machines.scaleSetOf(machine);
  const model = id === undefined ? 'missing' : pool.machines.scaleSet(id);
  if (typeof model === 'string') return undefined;
  const entry = pool.ledger.entries[model.id];
  // The list of scale sets may not show our addition yet, even if the model is already to leave again.
  return model.pools.includes(pool.id) || inPhase(entry, 'adding', ...DEPARTING)
    ? (recordedAdoption(pool, entry) ?? true)
    : undefined;
}

/** Ledgers of 0.1.0 lack `adopted`. Losing egress does the most harm, so their Outbound members count as adopted. */
function recordedAdoption({ policy }: PoolContext, entry: Entry | undefined): boolean | undefined {
  const hasJoined = inPhase(entry, 'adding', 'member', 'leaving', 'admitted');
  return entry?.adopted ?? (hasJoined ? policy.givesEgress : undefined);
}

import { array, choice, flag, type Infer, object, optional, string } from '../json/schema.ts';
import { ipFamily } from './ids.ts';
import { stamp } from './stamp.ts';

/** How long an order outlives its leader's last renewal. */
export const ORDER_LIFETIME_MS = 10_000;

/** `drain` sets an address's admin state to Down, and `undrain` to None. */
export type Action = Infer<typeof action>;
export const action = choice('add', 'remove', 'drain', 'undrain');

export type Change = Infer<typeof change>;
const change = object({
  action,
  /** An IP address, or the lower-case id of an instance, of a VM, or of a scale set (meaning its model). */
  member: string,
  /** The name of its Node; only logs use it. */
  node: optional(string),
  /** The name to give a new address. */
  name: optional(string),
  /** Goes ahead of all other work. */
  urgent: flag,
  /** Skipped unless `PoolChanges.preconditions` are still met. */
  guarded: flag,
  /** Half of a move between pools: made in the same write as the addition to this pool, or not at all. */
  movesTo: optional(string),
  /** The instance may be left to Azure's rollout of the same change to its model. The controller sets the deadline. */
  awaitsRollout: flag,
  /** An instance that is written even while Azure is creating it. */
  whileCreating: flag,
});

export type PoolChanges = Infer<typeof poolChanges>;
const poolChanges = object({
  /** The pool's id, as Azure spells it. */
  pool: string,
  family: ipFamily,
  /** Whom the changes are for; only logs use it. */
  bindings: array(string),
  /** IP pools: the network of new addresses, for a pool that names none itself. */
  virtualNetwork: optional(string),
  /** IP pools: the guards counted on these addresses being in the pool and not Down. */
  preconditions: optional(array(string)),
  /** Outbound pools: a scale set's model is written before its instances, so that new instances have egress. */
  modelFirst: flag,
  changes: array(change),
});

/** All that a worker may do to one target (see `TargetKind`). With no changes, it means "read this". */
export type Order = Infer<typeof orderSchema>;
export const orderSchema = object({ target: string, stamp, pools: array(poolChanges) });

export function isUrgent(order: Pick<Order, 'pools'>): boolean {
  return order.pools.some((pool) => pool.changes.some(({ urgent }) => urgent));
}

export function isRead(order: Pick<Order, 'pools'>): boolean {
  return order.pools.every((pool) => pool.changes.length === 0);
}

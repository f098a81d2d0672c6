import type { WriteFailure } from '../types/failure.ts';
import { canonical, isWithin } from '../types/ids.ts';
import type { Order } from '../types/order.ts';

/** Refuses an order's changes to pools that are outside these id prefixes. An empty list allows every pool. */
export function confine(order: Order, prefixes: readonly string[] = []): { order: Order; refused: WriteFailure[] } {
  if (prefixes.length === 0) return { order, refused: [] };
  // A path such as `allowed/../other` begins with a prefix, and is not within it.
  const isAllowed = (pool: string): boolean =>
    !/\/\.\.(\/|$)|[%\\]/.test(pool) && prefixes.some((prefix) => isWithin(pool, prefix));
  const refused: WriteFailure[] = [];
  const pools = order.pools.map((poolChanges) => {
    const pool = canonical(poolChanges.pool);
    // If the addition of a move is refused, so is its removal.
    const byObstacle = Map.groupBy(poolChanges.changes, ({ movesTo = pool }) =>
      [pool, canonical(movesTo)].find((id) => !isAllowed(id)),
    );
    for (const [resource, changes] of byObstacle) {
      if (resource === undefined) continue;
      const message = "The pool is outside the workers' --allowed-pools.";
      const members = changes.map(({ member }) => member);
      refused.push({ kind: 'rejected', resource, code: 'PoolNotAllowed', message, pool, members });
    }
    return { ...poolChanges, changes: byObstacle.get(undefined) ?? [] };
  });
  return { order: { ...order, pools }, refused };
}

import type { Change } from '../../types/order.ts';

declare const PERMITTED: unique symbol;

/** The gate's permission to take one member out. The symbol is only declared, so only `gate.ts` makes a permit. */
export interface Permit {
  readonly [PERMITTED]: true;
  readonly member: string;
  /** The permit relies on the members that stay, so the write is made only while those are still in the pool. */
  readonly conditional: boolean;
}

type Terms = Omit<Change, 'action' | 'member' | 'guarded'>;

/** A write in a plan. A drain or a removal can be made only from a permit. */
export type PlannedChange =
  | (Change & { readonly action: 'add' | 'undrain' })
  | (Change & { readonly action: 'drain' | 'remove'; readonly [PERMITTED]: true });

export function takeOut({ member, conditional }: Permit, action: 'drain' | 'remove', terms: Terms): PlannedChange {
  return { action, member, ...terms, guarded: conditional || undefined } as PlannedChange;
}

/** The plan's decisions with their reasons, member by member. `plan` and `explain` print these. */
import type { ClusterNode } from '../../types/cluster.ts';
import type { Action } from '../../types/order.ts';
import { type Claim, namesOf } from '../bindings/claims.ts';
import { POOL_DROPPED } from '../departures.ts';
import { isPresent } from '../desired/members.ts';
import { memberOf } from '../desired/select.ts';
import type { DesiredState } from '../desired/state.ts';
import { CONVERGING } from '../gate/handover.ts';
import { selects } from '../observed/nodes.ts';
import { nodeNameOf, type Outcome } from '../pool/outcomes.ts';
import type { PoolPlan } from '../pool/pool.ts';
import { type Note, noteOf } from '../problem.ts';

export interface MemberDecision extends Note {
  /** In lower case. */
  readonly pool: string;
  /** `hold` and `skip` change nothing: the first needs a person, and the second is a selected node that stays out. */
  readonly action: Action | 'hold' | 'skip';
  readonly kind: Outcome['kind'] | 'node';
  /** An address, or the id of a machine or scale set. Absent for a node that cannot be a member. */
  readonly member?: string;
  readonly node?: string;
  readonly bindings: readonly string[];
  readonly urgent: boolean;
  readonly waitsFor?: Note;
}

/** What one binding wants for one node in one pool. */
export interface NodeDecision extends Note {
  readonly kind: DesiredState['kind'] | 'refused' | 'none' | 'unknown';
}

export const DRIFT: Note = { reason: 'Drift', message: 'Something else took it out.' };
export const WANTED_AGAIN: Note = {
  reason: 'RemovalOvertaken',
  message: 'Its removal landed after its cause had ended.',
};
const DRAINING: Note = { reason: 'Draining', message: 'It goes once removal.drainSeconds have passed.' };
const LISTED: Note = { reason: 'Listed', message: 'It is in addresses.' };
const SELECTED: Note = { reason: 'Selected', message: 'It is selected, and nothing keeps it out.' };
const WHOLE_SET: Note = { reason: 'Selected', message: 'Its scale set is wanted whole.' };

/** The writes to order now, each with what it was waiting for in an `earlier` plan of the pool. */
export function writtenIn(pool: PoolPlan, earlier: PoolPlan | undefined): MemberDecision[] {
  const dropped = namesOf(pool.claims.filter(({ listed }) => !listed));
  return [...pool.outcomes.values()].flatMap((outcome) => {
    const { change, key, bindings } = outcome;
    if (!change) return [];
    const before = earlier?.outcomes.get(key);
    const frozen = before?.desired.kind === 'frozen' && bindings.some((name) => dropped.includes(name));
    const waited = before?.change ? undefined : (before?.pending ?? (frozen ? CONVERGING : undefined));
    return [{ ...decisionOn(pool, outcome, change.action, waited), urgent: change.urgent === true }];
  });
}

/** The writes that wait for time, for a person or for another write. */
export function waitingIn(pool: PoolPlan): MemberDecision[] {
  return [...pool.outcomes.values()].flatMap((outcome) =>
    outcome.next && !outcome.change ? [decisionOn(pool, outcome, outcome.next, outcome.pending ?? DRAINING)] : [],
  );
}

/** The members of a dropped pool whose handover has not begun. They show as held while their binding is stalled. */
export function droppedIn(pool: PoolPlan, isStalled: (binding: string) => boolean): MemberDecision[] {
  const waiting = namesOf(pool.claims.filter(({ dropped }) => dropped));
  const action = waiting.some(isStalled) ? 'hold' : 'remove';
  return [...pool.outcomes.values()]
    .filter((outcome) => outcome.desired.kind !== 'unwanted' && isPresent(outcome))
    .filter(({ bindings }) => bindings.length > 0 && bindings.every((name) => waiting.includes(name)))
    .map((outcome) => ({ ...decisionOn(pool, outcome, action, CONVERGING), ...POOL_DROPPED.why }));
}

export function skippedIn(pool: PoolPlan): MemberDecision[] {
  return [...pool.candidates].flatMap(([binding, candidates]) =>
    candidates.flatMap(({ key, node, desired }): MemberDecision[] => {
      const outcome = pool.outcomes.get(key ?? '');
      if (desired.kind === 'wanted' || (outcome && outcome.progress !== 'outside')) return [];
      const subject = { kind: outcome?.kind ?? 'node', member: key, node: node?.name } as const;
      return [{ pool: pool.id, action: 'skip', ...subject, bindings: [binding], urgent: false, ...desired.why }];
    }),
  );
}

/** A node's member in a pool, or why it has none. A fixed address is a member even if its Node could not be one. */
export function memberIn(pool: PoolPlan, claim: Claim, node: ClusterNode): string | Note {
  const address = node.addresses[claim.family];
  return address !== undefined && pool.outcomes.get(address)?.fixed ? address : memberOf(node, claim);
}

export function decisionOnNode(pool: PoolPlan, claim: Claim, node: ClusterNode): NodeDecision {
  if (claim.refusal) return { kind: 'refused', ...noteOf(claim.refusal) };
  if (pool.state === 'missing') return { kind: 'none', reason: 'PoolNotFound', message: 'Azure has no such pool.' };
  if (claim.role === 'retaining') {
    return { kind: 'none', reason: 'Retained', message: 'The binding lets go, and leaves its members in place.' };
  }
  if (!pool.state) return { kind: 'unknown', reason: 'ReadFailed', message: 'The pool could not be read.' };

  if (claim.role === 'active' && claim.addresses?.includes(node.addresses[claim.family] ?? '')) {
    return { kind: 'wanted', ...LISTED };
  }
  const selected = selects(claim.binding.spec, node);
  const key = memberIn(pool, claim, node);
  const outcome = typeof key === 'string' ? pool.outcomes.get(key) : undefined;
  const alone = pool.candidates.get(claim.name)?.find((one) => one.node?.uid === node.uid)?.desired;
  const merged = outcome?.bindings.includes(claim.name) ? outcome.desired : undefined;
  // A wanted node can still be blocked, for example by the state of its scale set.
  const desired = alone?.kind === 'wanted' ? (merged ?? alone) : (alone ?? merged);
  if (!desired) {
    return selected
      ? { kind: 'none', reason: 'NotActing', message: 'The binding adds nobody to this pool.' }
      : { kind: 'none', reason: 'NotSelected', message: 'It is not selected.' };
  }
  if (desired.kind !== 'wanted') return { kind: desired.kind, ...desired.why };
  if (desired.blocked) return { kind: 'refused', ...noteOf(desired.blocked) };
  return { kind: 'wanted', ...(selected ? SELECTED : WHOLE_SET) };
}

function decisionOn(pool: PoolPlan, outcome: Outcome, action: MemberDecision['action'], wait?: Note): MemberDecision {
  const { key, kind, bindings } = outcome;
  const why = whyOf(outcome);
  const node = nodeNameOf(outcome);
  const waitsFor = wait && noteOf(wait);
  return { pool: pool.id, action, kind, member: key, node, bindings, urgent: false, ...why, waitsFor };
}

/** Why the member is to be in the pool, or out of it. */
export function whyOf({ kind, node, transition, desired, fixed }: Outcome): Note {
  if (desired.kind !== 'wanted') return noteOf(desired.why);
  if (transition === 'reverted') return DRIFT;
  if (fixed) return LISTED;
  if (kind === 'model') return { reason: 'Selected', message: 'New instances are to be born in the pool.' };
  return node ? { reason: 'Selected', message: 'It is selected.' } : WHOLE_SET;
}

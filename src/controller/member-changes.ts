/** What happened to members in one pass. Events, the log, the metric and status are all made from this. */
import type { RecentChange } from '../api/binding.ts';
import type { Claim } from '../plan/bindings/claims.ts';
import { takesEffect } from '../plan/bindings/facts.ts';
import type { PlanInput } from '../plan/input.ts';
import { type Plan, PlanReader } from '../plan/pass/result.ts';
import { DEPARTING, inPhase } from '../plan/phase.ts';
import { describeMember, type Outcome } from '../plan/pool/outcomes.ts';
import type { PoolPlan } from '../plan/pool/pool.ts';
import type { Note } from '../plan/problem.ts';
import { DRIFT, WANTED_AGAIN, whyOf } from '../plan/status/decisions.ts';
import { writerOfSignal } from '../plan/status/signal-writers.ts';
import type { ClusterNode } from '../types/cluster.ts';
import { shortName } from '../types/ids.ts';
import type { Ledger } from '../types/ledger.ts';

export interface MemberChange extends Pick<RecentChange, 'pool' | 'change' | 'cause' | 'message' | 'fieldManager'> {
  readonly owners: readonly Claim[];
  readonly kind: Outcome['kind'];
  /** The name of its Node, even a deleted one. Without a Node, its address or the name of its machine. */
  readonly name: string;
  readonly address?: string;
  /** Absent once the Node is deleted. */
  readonly node?: ClusterNode;
}

/** A member's Node as it was before the member became unwanted. */
type EarlierNodes = ReadonlyMap<string, ClusterNode | undefined>;

const MACHINE_GONE: Note = { reason: 'MachineNotFound', message: 'It left by itself, as a deleted machine does.' };

export class MemberChanges {
  /** By pool. The earlier Nodes give a deleted Node's address, and show whether a label or the selector changed. */
  readonly #earlier = new Map<string, EarlierNodes>();
  readonly #plans = new PlanReader();

  /** Call it once for each plan, in order. */
  of({ ledgers }: PlanInput, plan: Plan): MemberChange[] {
    return [...this.#plans.next(plan).pools].flatMap(([id, pool]) => {
      const [before, earlier] = [ledgers.get(id), this.#earlier.get(id) ?? new Map()];
      this.#earlier.delete(id);
      if (!pool) return [];
      const atRest = pool.ledger === before;
      const stillTrue = atRest && earlier.size >= pool.outcomes.size;
      this.#earlier.set(pool.id, stillTrue ? earlier : remember(pool, earlier));
      if (atRest || !before) return [];
      return [...pool.outcomes.values()].flatMap((one) => changeOf(pool, one, before, earlier.get(one.key)) ?? []);
    });
  }
}

function remember({ outcomes }: PoolPlan, earlier: EarlierNodes): EarlierNodes {
  const nodes = new Map<string, ClusterNode | undefined>();
  for (const { key, desired, behind } of outcomes.values()) {
    nodes.set(key, desired.kind === 'unwanted' ? (earlier.get(key) ?? behind) : (behind ?? earlier.get(key)));
  }
  return nodes;
}

function changeOf(
  { id, claims }: PoolPlan,
  outcome: Outcome,
  before: Ledger,
  earlier: ClusterNode | undefined,
): MemberChange | undefined {
  const step = stepOf(outcome, before);
  if (!step) return undefined;
  const { key, kind, behind, entry } = outcome;
  const [change, why] = step;
  const owners = claims.filter(({ name, binding }) => outcome.bindings.includes(name) && takesEffect(binding));
  if (owners.length === 0) return undefined;
  const recorded = before.entries[key]?.node ?? entry?.node;
  // Another Node may have the address by now.
  const node = recorded && behind?.uid === recorded.uid ? behind : undefined;
  const specs = owners.map(({ binding }) => binding.spec);
  return {
    pool: shortName(id),
    change,
    cause: why.reason,
    message: why.message,
    fieldManager: node && writerOfSignal(why, node, earlier, specs),
    owners,
    kind,
    // An instance that stays with its scale set has no Node in the ledger once that Node is deleted.
    name: recorded?.name ?? (kind === 'machine' ? earlier?.name : undefined) ?? describeMember(outcome),
    address: kind === 'address' ? key : (behind ?? earlier)?.addresses[before.family],
    node,
  };
}

function stepOf(outcome: Outcome, { entries }: Ledger): [MemberChange['change'], Note] | undefined {
  const { key, desired, transition, entry, presence, progress } = outcome;
  const was = entries[key];
  if (desired.kind === 'frozen') return undefined;
  if (transition === 'removed') return ['Removed', whyOf(outcome)];
  if (presence === 'out' && inPhase(was, 'member', ...DEPARTING) && !was?.leaving?.unconfirmed) {
    return ['Removed', was?.leaving?.admitted ? WANTED_AGAIN : whyItLeftUnordered(outcome)];
  }
  if (inPhase(entry, 'drained') && !inPhase(was, 'drained')) return ['Draining', whyOf(outcome)];
  const joined = progress === 'member' && (inPhase(was, 'adding', 'restoring') || wasBornIn(outcome, entries));
  return joined ? ['Added', whyOf({ ...outcome, desired: { kind: 'wanted' } })] : undefined;
}

/** For a member that is out of the pool with no write of ours. */
function whyItLeftUnordered({ kind, desired, behind }: Outcome): Note {
  if (desired.kind === 'wanted') return DRIFT;
  if (desired.why.reason === 'MachineNotFound') return desired.why;
  const explained = desired.kind === 'unwanted' && (behind !== undefined || desired.nodeless === true);
  if (explained) return desired.why;
  return kind === 'machine' && !behind ? MACHINE_GONE : DRIFT;
}

/** If the model refers to the pool, a new instance joins with no write. It is reported once its Node is selected. */
function wasBornIn({ key, kind, scaleSet, entry }: Outcome, entries: Ledger['entries']): boolean {
  if (kind !== 'machine' || !entry?.node || entry.adopted || entries[key]?.node) return false;
  return inPhase(entries[scaleSet ?? ''], 'member');
}

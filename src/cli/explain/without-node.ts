/** The explanation of a deleted Node, or of an address that no Node has. */
import { clusterOfAddress } from '../../plan/address-names.ts';
import type { Presence } from '../../plan/desired/presence.ts';
import type { PlanInput } from '../../plan/input.ts';
import type { PoolPlan } from '../../plan/pool/pool.ts';
import type { Note } from '../../plan/problem.ts';
import { whyOf } from '../../plan/status/decisions.ts';
import { changesOf, type SimulatedChange } from '../plan/changes.ts';
import { type Caveats, caveatsOf, type Sources } from './document.ts';
import { type History, historyOf } from './history.ts';

export interface NodelessMember {
  /** In lower case. */
  readonly pool: string;
  /** An address, or the id of a machine. */
  readonly member: string;
  readonly presence: Presence;
  /** None for a foreign member. */
  readonly owners: readonly string[];
  /** The other cluster that its address is named for. */
  readonly cluster?: string;
  readonly why?: Note;
  readonly changes: readonly SimulatedChange[];
}

export interface NodelessExplanation extends Caveats, History {
  readonly version: 1;
  /** The name or address that was asked about. */
  readonly subject: string;
  /** The pools that it is in, or is to join. */
  readonly memberships: readonly NodelessMember[];
}

/** Whether a status or a ledger still names a Node that is gone. */
export function isRemembered(name: string, { cluster, ledgers }: PlanInput): boolean {
  return (
    historyOf([name], cluster.bindings).recentChanges.length > 0 ||
    ledgers.values().some(({ entries }) => Object.values(entries).some(({ node }) => node?.name === name))
  );
}

export function explanationWithoutNode(subject: string, sources: Sources): NodelessExplanation {
  const { actual } = sources.simulation;
  const [{ plan, input }, { members }] = [actual.first, changesOf(actual)];
  const memberships = [...plan.pools.values()].flatMap((pool) =>
    membershipsIn(pool, subject, input).map((one) => {
      return { ...one, changes: members.filter((change) => change.pool === one.pool && change.member === one.member) };
    }),
  );
  const history = historyOf([subject], input.cluster.bindings);
  const concerned = [
    ...memberships.flatMap(({ owners }) => owners),
    ...history.recentChanges.map(({ binding }) => binding),
  ];
  return { version: 1, subject, ...caveatsOf(sources, concerned), memberships, ...history };
}

function membershipsIn(pool: PoolPlan, subject: string, input: PlanInput): Omit<NodelessMember, 'changes'>[] {
  const entries = input.ledgers.get(pool.id)?.entries ?? {};
  const inLedger = Object.keys(entries).filter((key) => entries[key]?.node?.name === subject);
  return [subject, ...inLedger].flatMap((member) => {
    const outcome = pool.outcomes.get(member);
    const shown = typeof pool.state === 'object' ? pool.state.addresses.find(({ ip }) => ip === member) : undefined;
    if (!outcome && !shown && !inLedger.includes(member)) return [];
    const cluster = shown && clusterOfAddress(shown.name);
    return {
      pool: pool.id,
      member,
      presence: outcome?.presence ?? (shown ? (shown.down ? 'down' : 'in') : 'unknown'),
      owners: outcome?.bindings ?? pool.ledger?.entries[member]?.bindings ?? [],
      cluster: cluster === input.cluster.id ? undefined : cluster,
      why: outcome && whyOf(outcome),
    };
  });
}

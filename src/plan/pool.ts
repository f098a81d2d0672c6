/** One pool's plan: the steps, in order. */
import { canonical, parentOf } from '../model/ids.ts';
import type { Ledger } from '../model/ledger.ts';
import type { LoadBalancerState, PoolState } from '../model/observation.ts';
import { BEGINNING, latest } from '../model/stamp.ts';
import type { Claim } from './claims.ts';
import { ambiguousEgress } from './egress.ts';
import { Evidence } from './evidence.ts';
import type { Finding } from './finding.ts';
import { guard } from './guards.ts';
import { Machines } from './machines.ts';
import { isPresent, membersOf, type Stance } from './members.ts';
import { emptyLedger, keepOnly, nextLedger } from './next-ledger.ts';
import type { Nodes } from './nodes.ts';
import { type Outcome, outcomeOf } from './outcomes.ts';
import type { PoolContext } from './pool-context.ts';
import { record } from './record.ts';
import { refuseRead, refuseUnread } from './refusals.ts';
import type { ScaleSetRemark } from './scale-sets.ts';
import type { World } from './world.ts';

export interface PoolPlan {
  /** In lower case. */
  readonly id: string;
  /** With their refusals. */
  readonly claims: readonly Claim[];
  /** Absent until Azure has been read. */
  readonly state?: PoolState | 'missing';
  readonly loadBalancerType?: LoadBalancerState['type'];
  /** To be stored before any change is ordered. Absent when there should be none. */
  readonly ledger?: Ledger;
  /** By member. */
  readonly outcomes: ReadonlyMap<string, Outcome>;
  /** By binding. */
  readonly stances: ReadonlyMap<string, readonly Stance[]>;
  readonly remarks: readonly ScaleSetRemark[];
  /** By member. */
  readonly ambiguous: ReadonlyMap<string, Finding>;
  readonly reliedOn: readonly string[];
  readonly foreign: number;
  readonly evidence: Evidence;
}

const NOTHING = {
  outcomes: new Map(),
  stances: new Map(),
  ambiguous: new Map(),
  remarks: [],
  reliedOn: [],
  foreign: 0,
};

/** `wanted` are the pool's claims, oldest first. */
export function planPool(
  id: string,
  wanted: readonly Claim[],
  world: World,
  nodes: Nodes,
  moves: ReadonlyMap<string, string> = new Map(),
): PoolPlan {
  const evidence = new Evidence(world);
  const allowed = refuseUnread(wanted, world, nodes);
  const stored = ledgerOf(world.ledgers.get(id), allowed);
  const idle = { ...NOTHING, id, evidence, claims: allowed, ledger: stored };
  if (!allowed.some(stands)) return idle;

  const after = allowed.map((claim) => world.bindingSeen(claim.binding).stamp).reduce(latest, BEGINNING);
  const loadBalancer = evidence.watch('loadBalancer', parentOf(id), after);
  if (!loadBalancer) return idle;
  const found = loadBalancer.kind === 'missing' ? undefined : loadBalancer;
  const state = found?.pools.find((candidate) => canonical(candidate.id) === id);
  if (!state) {
    // A missing pool counts as emptied, but only by a read that came after the binding asked for that.
    const gone = evidence.wasReadSince(parentOf(id), after);
    const remaining = allowed.filter((claim) => !gone || claim.role !== 'removing');
    return { ...idle, state: 'missing', ledger: ledgerOf(stored, remaining) };
  }

  const claims = refuseRead(allowed, state);
  const lead = claims.find(stands);
  const read = { ...idle, claims, state, loadBalancerType: found?.type };
  if (!lead) return { ...read, foreign: sizeOf(state) };

  const fits = stored?.membership === lead.membership && stored.family === lead.family;
  const pool: PoolContext = {
    id,
    state,
    lead,
    moves,
    after,
    world,
    nodes,
    evidence,
    claims: claims.filter((claim) => claim.role !== 'retaining'),
    ledger: fits ? stored : emptyLedger(lead),
    machines: new Machines(world, evidence, after),
  };
  const planned = planMembers(pool);
  // An empty ledger still holds the removal window and recent drift, but must be gone before the last finalizer is.
  const inUse = stored !== undefined && pool.claims.some((claim) => claim.role !== 'removing');
  const needed = inUse || Object.keys(planned.ledger.entries).length > 0;
  return { ...read, ...planned, ledger: needed ? planned.ledger : undefined };
}

function planMembers(pool: PoolContext): Pick<PoolPlan, keyof typeof NOTHING> & { ledger: Ledger } {
  const { members, stances, remarks } = membersOf(pool);
  const recorded = members.map((member) => record(pool, member));
  const { holds, window, reliedOn } = guard(pool, recorded);
  const outcomes = recorded.map((member) => outcomeOf(pool, member, holds.get(member.key)));
  const ours = outcomes.filter((member) => member.kind !== 'model' && member.bindings.length > 0 && isPresent(member));
  return {
    stances,
    remarks,
    reliedOn,
    outcomes: new Map(outcomes.map((outcome) => [outcome.key, outcome])),
    ambiguous: ambiguousEgress(pool, outcomes),
    foreign: Math.max(0, sizeOf(pool.state) - ours.length),
    ledger: nextLedger(pool.ledger, outcomes, window, pool.world.now),
  };
}

function stands(claim: Claim): boolean {
  return !claim.refusal && claim.role !== 'retaining';
}

function ledgerOf(stored: Ledger | undefined, claims: readonly Claim[]): Ledger | undefined {
  const holding = claims.filter((claim) => claim.role !== 'retaining').map((claim) => claim.name);
  return stored && holding.length > 0 ? keepOnly(stored, holding) : undefined;
}

function sizeOf(state: PoolState): number {
  return state.addresses.length + state.interfaces.length;
}

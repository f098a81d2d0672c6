/** One pool's plan: the steps, in order. */
import { openApprovalOf } from '../../api/approval.ts';
import { canonical, parentOf } from '../../types/ids.ts';
import type { Ledger } from '../../types/ledger.ts';
import type { LoadBalancerState, PoolState } from '../../types/observation.ts';
import { BEGINNING, latest } from '../../types/stamp.ts';
import { type Claim, isAccepted, namesOf, ownersIn } from '../bindings/claims.ts';
import { lostFields, mayHaveLostFields } from '../bindings/old-crd.ts';
import type { PoolContext } from '../bindings/pool-context.ts';
import { type PoolPolicy, poolPolicyOf } from '../bindings/pool-policy.ts';
import { isCloudProviders, refuse, refuseRead, refuseUnread } from '../bindings/refusals.ts';
import { withinCapacity } from '../desired/capacity.ts';
import { isPresent, membersOf, type PoolMembers } from '../desired/members.ts';
import { gate, type Gated } from '../gate/gate.ts';
import type { ViewInput } from '../input.ts';
import { emptyLedger, keepOnly, nextLedger, withNetwork } from '../ledger/next-ledger.ts';
import { type ForeignLedger, fromAnotherCluster, takenOver } from '../ledger/ownership.ts';
import { track } from '../ledger/entries.ts';
import { Addresses } from '../bindings/addresses.ts';
import { factsOf, takesEffect } from '../bindings/facts.ts';
import { AzureView } from '../observed/azure-view.ts';
import { Clock } from '../observed/clock.ts';
import { Machines } from '../observed/machines.ts';
import type { Problem } from '../problem.ts';
import { withCreationRule } from './creating.ts';
import { ambiguousEgress } from './egress.ts';
import { type Foreign, foreignIn, foreignToLedger } from './foreign.ts';
import { withModelRules } from './models.ts';
import { type Outcome, outcomeOf } from './outcomes.ts';

/** What the plans of all pools share. */
export interface PassContext extends Pick<PoolContext, 'nodes' | 'neighbours'> {
  readonly input: ViewInput;
  /** By pool. `input` lacks these. */
  readonly foreignLedgers: Pick<ReadonlyMap<string, ForeignLedger>, 'get'>;
}

interface MemberPlans extends Omit<PoolMembers, 'members'>, Foreign, Pick<Gated, 'preconditions'> {
  /** By member. */
  readonly outcomes: ReadonlyMap<string, Outcome>;
  /** By member: the other outbound pool that it is in. */
  readonly ambiguous: ReadonlyMap<string, Problem>;
  /** To be stored before any change is ordered. Absent when there should be none. */
  readonly ledger?: Ledger;
}

export interface PoolPlan extends MemberPlans, Pick<PoolContext, 'id' | 'azure' | 'clock'> {
  /** With their refusals. */
  readonly claims: readonly Claim[];
  /** Absent until Azure has been read. */
  readonly state?: PoolState | 'missing';
  readonly loadBalancerType?: LoadBalancerState['type'];
  readonly policy?: PoolPolicy;
  readonly machines?: Machines;
  /** Another cluster's, which stays as it is. `ledger` is then absent. */
  readonly foreignLedger?: Ledger;
}

/** One binding, with each of its claims and that pool's plan. */
export interface BindingPlan extends Pick<Claim, 'binding' | 'role'> {
  readonly pools: readonly { readonly claim: Claim; readonly plan: PoolPlan }[];
}

const NO_MEMBERS: MemberPlans = {
  outcomes: new Map(),
  candidates: new Map(),
  ambiguous: new Map(),
  partialSets: [],
  preconditions: [],
  foreign: [],
  otherClusters: [],
};

/** `given` are the pool's claims, oldest first. */
export function planPool(id: string, given: readonly Claim[], pass: PassContext): PoolPlan {
  const plan = planClaims(id, given, pass);
  // If an old CRD may have pruned a binding's fields, the binding acts only once reads show that it removes nobody.
  const suspects = given.filter(({ binding, name }) => mayHaveLostFields(binding, pass.input) && mayRemove(plan, name));
  if (suspects.length === 0) return plan;
  const claims = given.map((claim) => (suspects.includes(claim) ? refuse(claim, lostFields(claim.binding)) : claim));
  const refused = planClaims(id, claims, pass);
  for (const target of plan.azure.required.keys()) refused.azure.rereadAtResync(target);
  return refused;
}

function mayRemove({ azure, outcomes }: PoolPlan, binding: string): boolean {
  const leaves = (member: Outcome): boolean =>
    member.desired.kind === 'unwanted' && isPresent(member) && member.bindings.includes(binding);
  return !azure.hasOverview(BEGINNING) || outcomes.values().some(leaves);
}

function planClaims(id: string, given: readonly Claim[], pass: PassContext): PoolPlan {
  const { input, nodes, neighbours } = pass;
  const clock = new Clock(input.now);
  const allowed = refuseUnread(given, input, nodes);
  const keepsEgress = allowed.some(({ role, binding }) => role === 'active' && factsOf(binding).givesEgress);
  const azure = new AzureView(input, clock, keepsEgress);
  const stored = ledgerOf(input.ledgers.get(id), allowed);
  const restored = pass.foreignLedgers.get(id);
  const idle = { ...NO_MEMBERS, id, azure, clock, claims: allowed, ledger: stored, foreignLedger: restored?.ledger };
  if (!allowed.some(isAccepted)) return idle;

  const real = allowed.filter(({ binding }) => takesEffect(binding));
  const requested = real.flatMap(({ binding }) => input.requestSeen(binding) ?? []).toSorted((a, b) => b.at - a.at)[0];
  const after = real
    .map(({ binding }) => input.bindingSeen(binding).stamp)
    .reduce(latest, requested?.stamp ?? BEGINNING);
  const loadBalancer = azure.poll('loadBalancer', parentOf(id), after);
  if (!loadBalancer) return idle;
  const found = loadBalancer.kind === 'missing' ? undefined : loadBalancer;
  const state = found?.pools.find((candidate) => canonical(candidate.id) === id);
  if (!state) {
    // A missing pool counts as emptied, but only if the read was made after the binding asked for the removal.
    const gone = azure.wasReadSince(parentOf(id), after);
    const remaining = allowed.filter((claim) => !gone || claim.role !== 'removing');
    return { ...idle, state: 'missing', ledger: ledgerOf(stored, remaining) };
  }

  const network = state.virtualNetwork ?? (stored ?? restored?.ledger)?.virtualNetwork;
  const suitable = refuseRead(allowed, state, isCloudProviders(id, input.settings, nodes, state), network);
  const taken = restored && takenOver(restored, suitable, clock.now);
  const claims = restored && !taken ? suitable.map((claim) => refuse(claim, fromAnotherCluster(restored))) : suitable;
  const policy = poolPolicyOf(claims, network);
  const read = { ...idle, claims, state, policy, loadBalancerType: found?.type };
  const own = taken ?? stored;
  const addresses = new Addresses(state, own, input, claims);
  if (!policy) return { ...read, ...foreignToLedger({ state, addresses, nodes }, stored) };

  const fits = own?.membership === policy.membership && own.family === policy.family;
  const pool: PoolContext = {
    id,
    state,
    policy,
    approving: new Set(namesOf(claims.filter(isApproving))),
    after,
    requested,
    input,
    nodes,
    neighbours,
    addresses,
    azure,
    clock,
    claims: claims.filter((claim) => claim.role !== 'retaining'),
    ledger: withNetwork(namedFor(input.cluster.id, fits ? own : emptyLedger(id, policy)), network),
    machines: new Machines(azure, after),
  };
  const planned = planMembers(pool);
  // An empty ledger is kept for its removal window and recent drift. It must be deleted before the last finalizer is.
  const inUse = own !== undefined && pool.claims.some(({ role }) => role !== 'removing' && role !== 'undraining');
  const needed = inUse || ownersIn(planned.ledger).size > 0;
  const ledger = needed ? planned.ledger : undefined;
  return { ...read, ...planned, machines: pool.machines, ledger, foreignLedger: undefined };
}

/** The plan of a pool whose planning threw: no orders, and an unchanged ledger unless every binding retains. */
export function stalledPool(id: string, given: readonly Claim[], pass: PassContext, why: Problem): PoolPlan {
  const { input, foreignLedgers } = pass;
  const clock = new Clock(input.now);
  const claims = given.map((claim) => refuse(claim, why));
  const stored = input.ledgers.get(id);
  const ledger = claims.every(({ role }) => role === 'retaining') ? undefined : stored;
  const azure = new AzureView(input, clock);
  // The exception may come from what was read, and then a new read may cure it.
  azure.rereadAtResync(parentOf(id));
  return { ...NO_MEMBERS, id, azure, clock, claims, ledger, foreignLedger: foreignLedgers.get(id)?.ledger };
}

function planMembers(pool: PoolContext): MemberPlans & { ledger: Ledger } {
  const { members, candidates, partialSets } = membersOf(pool);
  const tracked = withinCapacity(pool, members).map((member) => track(pool, member));
  const gated = gate(pool, tracked);
  const steps = gated.members.map((member) => outcomeOf(pool, member, gated));
  const outcomes = withModelRules(pool, steps).map((outcome) => withCreationRule(pool, outcome));
  // A request to reconcile sends each write in a new order, which ends the back-off of one that failed.
  if (pool.requested) {
    for (const { change, target } of outcomes) if (change) pool.azure.requireFresh(target, pool.after);
  }
  const ours = outcomes.filter((member) => member.kind !== 'model' && member.bindings.length > 0 && isPresent(member));
  return {
    candidates,
    partialSets,
    preconditions: gated.preconditions,
    outcomes: new Map(outcomes.map((outcome) => [outcome.key, outcome])),
    ambiguous: ambiguousEgress(pool, outcomes),
    ...foreignIn(pool, ours),
    ledger: nextLedger(pool.ledger, outcomes, gated, pool.clock.now),
  };
}

function isApproving({ role, dropped, handover, binding }: Claim): boolean {
  return (
    (role === 'active' || dropped !== undefined || handover !== undefined) && openApprovalOf(binding) !== undefined
  );
}

function namedFor(cluster: string, ledger: Ledger): Ledger {
  return ledger.cluster === cluster ? ledger : { ...ledger, cluster };
}

function ledgerOf(stored: Ledger | undefined, claims: readonly Claim[]): Ledger | undefined {
  const owners = claims.filter((claim) => claim.role !== 'retaining').map((claim) => claim.name);
  return stored && owners.length > 0 ? keepOnly(stored, owners) : undefined;
}

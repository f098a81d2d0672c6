/** Warnings: what a person should know, though it does not affect `Ready`. */
import { nameOf, shortName } from '../../types/ids.ts';
import type { Ledger } from '../../types/ledger.ts';
import { sizeOf } from '../../types/observation.ts';
import { FAILURE_MEMORY_MS } from '../../types/observed.ts';
import { type Claim, drainedBy } from '../bindings/claims.ts';
import { factsOf } from '../bindings/facts.ts';
import { isPresent, isToBeAdded } from '../desired/members.ts';
import type { RuleInput } from '../input.ts';
import { describeMember, type Outcome } from '../pool/outcomes.ts';
import type { PoolPlan } from '../pool/pool.ts';
import { counted, someNames, type Note } from '../problem.ts';
import { noteOfSurvivedFailure } from './failures.ts';
import { lockedOut } from './locked-out.ts';

export function warningsOf(plan: PoolPlan, claim: Claim, input: RuleInput): Note[] {
  const { cluster, ledgers } = input;
  const ours = [...plan.outcomes.values()].filter(({ bindings }) => bindings.includes(claim.name));
  return [
    ...attachedPerInstance(plan, claim),
    ...cappedByNatRule(plan, ours),
    ...lockedOut(plan, ours, input),
    ...ours.flatMap(({ leftBehind }) => leftBehind ?? []),
    ...adoptedKept(plan, claim),
    ...undrainable(plan, claim),
    ...drainsLeft(plan, claim, ledgers.get(plan.id)),
    ...strayNodes(plan, claim),
    ...survivedFailure(plan, ours),
    ...dependsOnEgress(ours, claim, cluster),
  ];
}

function attachedPerInstance({ partialSets }: PoolPlan, { name, poolID }: Claim): Note[] {
  return partialSets
    .filter(({ bindings, refusal }) => !refusal && bindings.includes(name))
    .map(({ scaleSet }) => ({
      reason: 'HeldPerInstance',
      message: `The model of ${nameOf(scaleSet)} cannot hold ${shortName(poolID)}, since not every instance is wanted at all times. An instance upgrade takes a member out until the next resync.`,
    }));
}

/** Warns before the model is written, and again once half of the rule's ports are taken. */
function cappedByNatRule({ state }: PoolPlan, outcomes: readonly Outcome[]): Note[] {
  if (typeof state !== 'object' || !state.natRange) return [];
  const { rule, ports } = state.natRange;
  const isTight = 2 * sizeOf(state) >= ports;
  const models = outcomes.filter(
    (one) => one.kind === 'model' && (isToBeAdded(one) || (isTight && one.desired.kind === 'wanted' && isPresent(one))),
  );
  if (models.length === 0) return [];
  const message = `The inbound NAT rule ${rule} caps ${shortName(state.id)} at ${counted(ports, 'member')}. With the pool on the model of ${someNames(models.map(({ key }) => nameOf(key)))}, Azure refuses a scale-out or an upgrade's surge beyond that. Make the rule's port range wide enough for both.`;
  return [{ reason: 'NatRuleCapsScaleSet', message }];
}

function adoptedKept({ outcomes }: PoolPlan, { name, poolID }: Claim): Note[] {
  const kept = [...outcomes.values()].filter((member) => member.leftBy?.includes(name) && isPresent(member));
  if (kept.length === 0) return [];
  const message = `${shortName(poolID)} keeps ${counted(kept.length, 'member')} that poolbinder did not add (${someNames(kept.map(describeMember))}). To take them out, remove them in Azure.`;
  return [{ reason: 'AdoptedMembersKept', message }];
}

/** Azure applies an address's admin state only to load balancing rules that have a probe. */
function undrainable({ state }: PoolPlan, { binding, poolID, membership, listed }: Claim): Note[] {
  if (!listed || membership !== 'IP' || binding.spec.removal.drainSeconds === 0 || typeof state !== 'object') return [];
  const unprobed = state.rules?.filter(({ probe }) => !probe).map(({ name }) => name) ?? [];
  if (unprobed.length === 0) return [];
  const message = `A draining member of ${shortName(poolID)} still gets new connections through ${someNames(unprobed)}. Azure drains only load balancing rules that have a probe, and no NAT rule.`;
  return [{ reason: 'DrainWithoutProbe', message }];
}

/** Warns of addresses that the binding set Down, and gives up in this pass without having set them back. */
function drainsLeft({ ledger, outcomes }: PoolPlan, { name, poolID, role }: Claim, before: Ledger | undefined): Note[] {
  if (role === 'active' || role === 'paused') return [];
  const isLeft = (ip: string): boolean =>
    role === 'retaining' ? !ledger?.entries[ip]?.bindings.length : outcomes.get(ip)?.bindings.length === 0;
  const left = drainedBy(name, before).filter(isLeft);
  if (left.length === 0) return [];
  const message = `The binding lets go of ${shortName(poolID)} with its drain of ${someNames(left)} not undone. Set adminState to None there, or those addresses take no new connections.`;
  return [{ reason: 'DrainLeft', message }];
}

function strayNodes({ otherClusters, policy }: PoolPlan, { poolID, role }: Claim): Note[] {
  return otherClusters
    .filter((cluster) => policy && role === 'active' && cluster.strayNodes.length > 0)
    .map(({ id, strayNodes: nodes }) => ({
      reason: 'AddressOfAnotherCluster',
      message: `${shortName(poolID)} sends traffic to ${someNames(nodes)}, which no binding selects, through addresses that the cluster ${id} added. If that cluster no longer runs, set takeOverFrom: ["${id}"].`,
    }));
}

/** If an upgrade takes a worker's own node out of its outbound pool, the worker cannot reach Azure to repair that. */
function dependsOnEgress(
  outcomes: readonly Outcome[],
  { binding, poolID }: Claim,
  { operatorNodes }: RuleInput['cluster'],
): Note[] {
  if (!factsOf(binding).givesEgress || !operatorNodes?.size) return [];
  const hosts = outcomes.filter(
    ({ node, desired }) => node && desired.kind === 'wanted' && operatorNodes.has(node.name),
  );
  if (hosts.length === 0) return [];
  const where = someNames([...new Set(hosts.map(({ scaleSet, key }) => nameOf(scaleSet ?? key)))]);
  const message = `poolbinder's own pods run on ${where}, whose egress comes from ${shortName(poolID)}. If an upgrade wipes that, they cannot reach Azure to repair it. Pin them to a node pool that no Outbound binding serves, with the chart's placement.systemNodePool or the kustomize component system-node-pool.`;
  return [{ reason: 'OperatorNeedsThisEgress', message }];
}

/** At most one warning for a pool, since a broken extension fails the operation of every instance in the same way. */
function survivedFailure({ id, azure, clock }: PoolPlan, outcomes: readonly Outcome[]): Note[] {
  for (const outcome of outcomes) {
    const past = outcome.pending || outcome.target !== outcome.scaleSet ? undefined : azure.pastFailure(id, outcome);
    const survived = past?.shown && past.failure.accepted && past.failure.kind === 'rejected';
    if (!survived || !azure.directRead(outcome)?.failed) continue;
    if (clock.waitUntil(past.at + FAILURE_MEMORY_MS) === 'pending') return [noteOfSurvivedFailure(past.failure)];
  }
  return [];
}

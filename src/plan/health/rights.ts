/** Whether the workers' identity has the rights that a binding's writes need. This is advice, and blocks no write. */
import { canonical, isModel, permissionsOf, resourceGroupOf, typeOf } from '../../types/ids.ts';
import { memoized, memoizedByObject } from '../../types/memoized.ts';
import type { Grant } from '../../types/observation.ts';
import { BEGINNING, type Stamp } from '../../types/stamp.ts';
import type { Claim } from '../bindings/claims.ts';
import type { AzureView } from '../observed/azure-view.ts';
import type { BindingPlan, PoolPlan } from '../pool/pool.ts';
import type { Verdict } from '../problem.ts';
import { READ_PUBLIC_IP } from '../services/frontends.ts';

const POOL = 'Microsoft.Network/loadBalancers/backendAddressPools';
const SCALE_SET = 'Microsoft.Compute/virtualMachineScaleSets';
const NETWORK = 'Microsoft.Network/virtualNetworks';
const QUERY_HEALTH = 'Microsoft.Network/loadBalancers/loadBalancingRules/health/action';
const MAX_NAMED = 4;

/** Azure checks every reference that a write sends back. By the type referred to, in lower case. */
const JOINS: ReadonlyMap<string, string> = new Map(
  [
    ...[
      'applicationGateways/backendAddressPools',
      'loadBalancers/backendAddressPools',
      'loadBalancers/frontendIPConfigurations',
      'loadBalancers/inboundNatPools',
      'loadBalancers/inboundNatRules',
      'loadBalancers/probes',
      'networkSecurityGroups',
      'publicIPAddresses',
      'publicIPPrefixes',
      'virtualNetworks/subnets',
      'virtualNetworkTaps',
    ].map((type) => [type, 'join']),
    ['applicationSecurityGroups', 'joinIpConfiguration'],
  ].map(([type, verb]) => [canonical(`Microsoft.Network/${type}`), `Microsoft.Network/${type}/${verb}/action`]),
);

/** By action: the resources that it is needed on. */
type NeededRights = Map<string, Set<string>>;

type RightStatus =
  { readonly kind: 'granted' | 'missing' | 'awaited' } | { readonly kind: 'withheld'; readonly code: string };

/**
 * Whether any one role allows an action. A role's `notActions` do not limit another role. The answers are kept, since
 * one read of the rights serves many bindings and many passes.
 */
const allowedBy = memoizedByObject((grants: readonly Grant[]) =>
  memoized((action: string) => {
    const covers = (pattern: string): boolean => matchesAction(pattern, action);
    return grants.some(({ actions, notActions }) => actions.some(covers) && !notActions.some(covers));
  }),
);

/** `requested` is when a person asked for a new read. */
export function checkRights(
  azure: AzureView,
  pools: BindingPlan['pools'],
  publicIPs: ReadonlySet<string>,
  requested?: Stamp,
): Verdict {
  const needs: NeededRights = new Map([[READ_PUBLIC_IP, new Set(publicIPs)]]);
  for (const { claim, plan } of pools) addNeeds(needs, claim, plan);
  const answers = [...needs].flatMap(([action, resources]) =>
    [...Map.groupBy(resources, resourceGroupOf)].map(([group, inGroup]) => ({
      action,
      group,
      ...rightIn(azure, action, group, inGroup, requested),
    })),
  );

  const missing = answers.filter(({ kind }) => kind === 'missing').map(({ action, group }) => `${action} on ${group}`);
  if (missing.length > 0) {
    const more = missing.length > MAX_NAMED ? `, and ${missing.length - MAX_NAMED} more` : '';
    const message = `The workers' identity lacks ${missing.toSorted().slice(0, MAX_NAMED).join('; ')}${more}. Assign a role that has them.`;
    return { status: 'False', reason: 'MissingRights', message };
  }
  const withheld = answers.find((answer) => answer.kind === 'withheld');
  if (withheld) {
    const message = `Azure will not list the workers' rights on ${withheld.group}: ${withheld.code}. That takes Microsoft.Authorization/permissions/read. Writes are tried all the same.`;
    return { status: 'Unknown', reason: 'RightsUnknown', message };
  }
  const unread = pools.some(({ claim, plan }) => !plan.azure.hasOverview(BEGINNING) && !claim.refusal);
  if (unread || answers.some(({ kind }) => kind === 'awaited')) {
    return { status: 'Unknown', reason: 'NotRead', message: 'Waiting to read the rights.', provisional: true };
  }
  return { status: 'True', reason: 'RightsListed', message: 'Azure lists every right that its writes need.' };
}

/** One read answers for a whole resource group. Only if the group lacks the right is each resource asked. */
function rightIn(azure: AzureView, action: string, group: string, resources: string[], requested?: Stamp): RightStatus {
  const ofGroup = rightAt(azure, group, action, requested);
  if (ofGroup.kind === 'granted' || ofGroup.kind === 'awaited') return ofGroup;
  for (const resource of resources) {
    const answer = rightAt(azure, resource, action, requested);
    if (answer.kind === 'granted') continue;
    // A role that was just assigned takes minutes to apply, so a negative answer is not kept for the hour.
    for (const scope of [group, resource]) azure.sample(permissionsOf(scope), 'resync');
    return answer.kind === 'withheld' ? ofGroup : answer;
  }
  return { kind: 'granted' };
}

function rightAt(azure: AzureView, scope: string, action: string, requested?: Stamp): RightStatus {
  const { read, failure } = azure.sample(permissionsOf(scope), 'hourly', requested) ?? {};
  const refused = failure?.kind === 'forbidden' || failure?.kind === 'rejected';
  if (read?.state.kind === 'permissions' && !refused) {
    return { kind: allowedBy(read.state.grants)(action) ? 'granted' : 'missing' };
  }
  return read || refused ? { kind: 'withheld', code: failure?.code ?? 'NotFound' } : { kind: 'awaited' };
}

/** Letter case does not count, and a `*` spans slashes. */
function matchesAction(pattern: string, action: string): boolean {
  const literals = pattern.split('*').map((part) => RegExp.escape(part));
  return new RegExp(`^${literals.join('.*')}$`, 'i').test(action);
}

function addNeeds(needs: NeededRights, claim: Claim, { id, state, policy, machines, outcomes }: PoolPlan): void {
  const need = (action: string | undefined, resource: string | undefined): void => {
    if (action && resource) needs.set(action, (needs.get(action) ?? new Set()).add(canonical(resource)));
  };
  const needJoins = (references: readonly string[] = []): void => {
    for (const reference of references) need(JOINS.get(typeOf(reference)), reference);
  };
  const shown = typeof state === 'object' ? state : undefined;
  const { health, standby } = claim.binding.spec;
  for (const rule of health?.probes || standby ? (shown?.probedRules ?? []) : []) need(QUERY_HEALTH, rule);
  if (claim.membership === 'IP') {
    need(`${POOL}/write`, id);
    need(`${NETWORK}/joinLoadBalancer/action`, policy?.virtualNetworkID ?? shown?.virtualNetwork);
    for (const subnet of shown?.subnets ?? []) need(`${NETWORK}/subnets/joinLoadBalancer/action`, subnet);
    return;
  }

  needJoins([id]);
  const ours = [...outcomes.values()].filter(({ bindings }) => bindings.includes(claim.name));
  for (const [target, members] of Map.groupBy(ours, (outcome) => outcome.target)) {
    const machine = isModel(target) ? machines?.scaleSet(target) : machines?.virtualMachine(target);
    if (typeof machine !== 'object') continue;
    needJoins(machine.references);
    if ('primaryInterface' in machine) need('Microsoft.Network/networkInterfaces/write', machine.primaryInterface);
    if (!('orchestration' in machine)) continue;
    if (machine.orchestration === 'Uniform') need(`${SCALE_SET}/virtualMachines/write`, target);
    if (!policy?.ownsMembers || members.some(({ key }) => isModel(key))) need(`${SCALE_SET}/write`, target);
  }
}

/** What the conditions beside `Ready` say of a binding. */
import { isDeleted } from '../../api/terms.ts';
import { parentOf, shortName } from '../../types/ids.ts';
import { BEGINNING } from '../../types/stamp.ts';
import type { Claim } from '../bindings/claims.ts';
import type { PoolContext } from '../bindings/pool-context.ts';
import { type RuleInput, trustMs } from '../input.ts';
import type { BindingPlan, PoolPlan } from '../pool/pool.ts';
import { isOnStandbyIn } from '../pool/standby.ts';
import { counted, NOT_READ, type Note, type Problem, type Verdict } from '../problem.ts';
import type { Probes } from './probes.ts';
import { removalsIn } from './removals.ts';
import { checkRights } from './rights.ts';
import { checkRules } from './rules.ts';
import { type PoolServing, servingIn } from './serving.ts';
import { servingOfOthers } from './standby.ts';

export interface Health {
  readonly serving: Verdict;
  readonly authorized: Verdict;
  readonly removalsPending: Verdict;
  /** By pool, for those that have been read. */
  readonly pools: ReadonlyMap<string, PoolServing>;
  readonly warnings: readonly Note[];
  /** Whether the rights and the public IP addresses have been read, or refused, since the request to reconcile. */
  readonly rightsAnswered: boolean;
  /** Whether `health.minServing` is met now, by reads of this generation. Absent when it is 0, or is not known yet. */
  readonly minServing?: 'met' | Problem;
}

const DELETING: Verdict = { status: 'False', reason: 'Deleting', message: 'The binding is being deleted.' };
const NO_POOL: Verdict = { ...DELETING, message: 'The binding lists no pool any more, and its members are leaving.' };

/** `azure` is a separate view, so that `Ready` does not wait for these reads. */
type HealthContext = Pick<PoolContext, 'input' | 'azure'> & { readonly probes: Probes };

/** Undefined for a binding without pools. `publicIPs` are the ids of the public IP addresses that it reads. */
export function healthOf(
  bindingPlan: BindingPlan,
  publicIPs: ReadonlySet<string>,
  { input, azure, probes }: HealthContext,
): Health | undefined {
  const { binding, pools } = bindingPlan;
  if (pools.length === 0) return undefined;
  const { stamp } = input.bindingSeen(binding);
  const listed = pools.filter(({ claim }) => claim.listed);
  const perPool = listed.map(({ claim, plan }) => {
    const unknown = whyUnknown(claim, plan, input);
    const serving = unknown || plan.state === 'missing' ? undefined : servingIn(plan, claim, probes);
    const standby = serving && isOnStandbyIn({ claim, plan }) ? servingOfOthers(plan, claim, probes) : undefined;
    return { claim, serving, shortfall: unknown ?? standby ?? (serving ? serving.shortfall : notFound(claim)) };
  });
  const shortfalls = perPool.flatMap(({ shortfall }) => shortfall ?? []);
  const worst = (status: Verdict['status']): Verdict | undefined => shortfalls.find((one) => one.status === status);
  const total = perPool.reduce((sum, { serving }) => sum + (serving?.serving ?? 0), 0);
  const enough: Verdict = { status: 'True', reason: 'Serving', message: `${counted(total, 'member')} serving.` };
  const verified = pools.every(({ plan }) => plan.azure.hasOverview(stamp));
  const unknown = pools.flatMap(({ claim, plan }) => whyUnknown(claim, plan, input) ?? [])[0];
  const rules = unknown || isDeleted(binding) ? undefined : checkRules(bindingPlan, input);
  const serving = rules?.noRule ?? worst('False') ?? worst('Unknown') ?? worst('True') ?? enough;
  const acting = pools.filter(({ claim }) => claim.role !== 'retaining' && claim.refusal?.reason !== 'PoolNotAllowed');
  const requested = input.requestSeen(binding)?.stamp;
  const rights = checkRights(azure, acting, publicIPs, requested);
  return {
    warnings: rules?.warnings ?? [],
    rightsAnswered:
      !requested || (azure.hasAnswers(requested, 'permissions') && azure.hasAnswers(requested, 'publicIP')),
    serving: isDeleted(binding) ? DELETING : listed.length === 0 ? NO_POOL : serving,
    authorized: acting.length > 0 ? rights : (unknown ?? NOT_READ),
    removalsPending: unknown ?? (verified ? removalsIn(pools, input.wallOffset) : NOT_READ),
    pools: new Map(perPool.flatMap(({ claim, serving: counts }) => (counts ? [[claim.pool, counts]] : []))),
    minServing: verified && !unknown ? minServingOf(binding.spec.health?.minServing ?? 0, perPool) : undefined,
  };
}

/** Why nothing can be said about a pool's members. Undefined if the pool has been read lately. */
function whyUnknown({ refusal, role }: Claim, plan: PoolPlan, input: RuleInput): Verdict | undefined {
  if (refusal) return { status: 'Unknown', reason: 'NotActing', message: `The binding reports ${refusal.reason}.` };
  const read = role === 'retaining' ? undefined : plan.azure.observed(parentOf(plan.id))?.read;
  const recent = read !== undefined && plan.clock.waitUntil(read.at + trustMs(input)) === 'pending';
  return recent && plan.azure.hasOverview(BEGINNING) ? undefined : NOT_READ;
}

function notFound({ poolID }: Claim): Verdict {
  return { status: 'False', reason: 'PoolNotFound', message: `Azure has no ${shortName(poolID)}.` };
}

function minServingOf(
  needed: number,
  pools: readonly { claim: Claim; serving?: PoolServing; shortfall?: Verdict }[],
): Health['minServing'] {
  if (needed === 0) return undefined;
  const short = pools.find(({ serving }) => (serving?.staying ?? 0) < needed);
  if (!short) return 'met';
  const leaving = `${shortName(short.claim.poolID)} has ${counted(short.serving?.staying ?? 0, 'serving member')} that will stay, and health.minServing is ${needed}. Check the selector.`;
  return { reason: 'TooFewServing', message: short.shortfall?.message ?? leaving };
}

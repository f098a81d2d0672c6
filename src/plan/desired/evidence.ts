/** Collects, in one record for each member, all that Azure's reads and our own writes say about where the member is. */
import { isInstance, isModel, parentOf, scaleSetListOf } from '../../types/ids.ts';
import type { Entry } from '../../types/ledger.ts';
import type { Action } from '../../types/order.ts';
import type { PoolContext } from '../bindings/pool-context.ts';
import type { Location } from '../observed/azure-view.ts';
import { inPhase } from '../phase.ts';
import type { Evidence, Presence } from './presence.ts';
import { type DesiredState, hasLostNode, leavesUrgently } from './state.ts';

/** The longest that one of Azure's reads is taken to lag another. The longest lag on record is 103 s. */
const LAG_MS = 2 * 60_000;
/** A model's operation may fail for a cause of its own, such as a broken extension, which no further write cures. */
const MODEL_ATTEMPTS = 2;

export interface Located extends Location {
  readonly kind: 'address' | 'machine' | 'model';
  readonly scaleSet?: string;
}

export function locate({ id, policy, machines }: PoolContext, key: string): Located {
  const loadBalancer = parentOf(id);
  if (policy.membership === 'IP') return { key, kind: 'address', target: loadBalancer, readBackFrom: loadBalancer };
  if (isModel(key)) return { key, kind: 'model', target: key, readBackFrom: scaleSetListOf(key), scaleSet: key };
  const scaleSet = machines.scaleSetOf(key);
  const target = isInstance(key) ? (scaleSet ?? key) : key;
  return { key, kind: 'machine', target, readBackFrom: loadBalancer, scaleSet };
}

export function evidenceIn(pool: PoolContext): (member: Located, desired: DesiredState) => Evidence {
  const addresses = new Map(pool.state.addresses.map(({ ip, down }): [string, Presence] => [ip, down ? 'down' : 'in']));
  return (member, desired) => {
    const entry = pool.ledger.entries[member.key];
    const overview = overviewOf(pool, member, addresses.get(member.key));
    if (!mayBeContradicted(overview, entry, desired)) return { overview };
    return { overview, write: unshownWrite(pool, member), direct: directReadOf(pool, member, overview) };
  };
}

function overviewOf(pool: PoolContext, { key, kind }: Located, address: Presence | undefined): Evidence['overview'] {
  const [{ id, state, machines, policy }, entry] = [pool, pool.ledger.entries[key]];
  if (kind === 'address') return ((state.failed ?? state.updating) && beforeWrite(entry)) ?? address ?? 'out';
  if (entry && !isInstance(key) && machines.isOmittedFromList(key)) return 'omitted';
  if (kind === 'machine') return machines.presenceIn(state, key, policy.family);
  const model = machines.scaleSet(key);
  if (typeof model === 'string') return model === 'missing' ? 'out' : model;
  return (isWorthRetrying(pool, key) ? beforeWrite(entry) : undefined) ?? (model.pools.includes(id) ? 'in' : 'out');
}

/** Azure shows an operation's change while it runs, and may still show it after it has failed. Neither counts. */
function beforeWrite(entry: Entry | undefined): Presence | undefined {
  if (inPhase(entry, 'adding', 'restoring')) return entry?.setDown ? 'down' : 'out';
  return inPhase(entry, 'admitted') ? 'in' : inPhase(entry, 'drained') ? 'down' : undefined;
}

/** Whether the last write of a model failed, and another write might succeed. */
function isWorthRetrying({ id, azure }: PoolContext, key: string): boolean {
  const failed = azure.observed(key)?.writeFailures.some(({ pool, members }) => pool === id && members.includes(key));
  const past = azure.pastFailure(id, { key, target: key });
  return (
    failed === true && !(past?.failure.accepted && past.failure.kind === 'rejected' && past.times >= MODEL_ATTEMPTS)
  );
}

/** Where this is false, the overview is the only evidence. */
function mayBeContradicted(overview: Evidence['overview'], entry: Entry | undefined, desired: DesiredState): boolean {
  if (overview === 'unknown') return false;
  // Anything but an urgent signal on the Node might itself be a result of the incomplete list.
  if (overview === 'omitted') return leavesUrgently(desired);
  if (overview === 'in') return !inPhase(entry, 'member');
  // Believe that a member is out if we never wrote it, or if its Node was deleted and its machine has probably gone.
  return !inPhase(entry, 'none', 'excluded', 'retained') && !(inPhase(entry, 'member') && hasLostNode(desired));
}

function unshownWrite(pool: PoolContext, member: Located): Action | undefined {
  const past = pool.azure.pastFailure(pool.id, member);
  if (!past || past.shown || !mayLag(pool, member, past.at)) return undefined;
  return past.failure.kind === 'unverified' || past.failure.kind === 'unavailable' ? past.failure.action : undefined;
}

function directReadOf(pool: PoolContext, member: Located, overview: Evidence['overview']): Evidence['direct'] {
  if (member.kind === 'address') return undefined;
  const { id, ledger, azure, after } = pool;
  const wasWritten = inPhase(ledger.entries[member.key], 'adding') || ledger.removed[member.key] !== undefined;
  const direct = azure.directRead(member);
  // There is no read if an earlier leader wrote the member, or if the job has not answered yet.
  if (!direct) {
    const isNeeded = wasWritten && overview === 'in';
    return isNeeded && azure.requireDirectRead(member, after) === 'pending' ? 'awaited' : undefined;
  }
  if (overview !== 'omitted' && !mayLag(pool, member, direct.at)) return undefined;
  if (!direct.pools.includes(id)) return 'out';
  // A Failed NIC blocks its load balancer. An instance or a model is often Failed for causes that spare its network.
  const isFailedNIC = direct.failed === true && member.kind === 'machine' && member.target === member.key;
  const isRunning = wasWritten && direct.busySince !== undefined && mayLag(pool, member, direct.busySince);
  return isFailedNIC || isRunning ? 'unfinished' : 'in';
}

/** Whether the overview may not yet show what another read showed at `learnedAt`. */
function mayLag({ azure }: PoolContext, { readBackFrom }: Located, learnedAt: number): boolean {
  return (azure.observed(readBackFrom)?.read?.at ?? 0) < learnedAt + LAG_MS;
}

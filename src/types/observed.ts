/** What the observations of one target add up to. */
import type { Failure, WriteFailure } from './failure.ts';
import { canonical } from './ids.ts';
import type { Attachment, Observation, State } from './observation.ts';
import type { Stamp } from './stamp.ts';

/** How long a failed write is remembered, once no job repeats it. */
export const FAILURE_MEMORY_MS = 60 * 60_000;

/** The last read of a model, instance or NIC itself, as opposed to a list or a load balancer that mentions it. */
export interface DirectRead extends Attachment {
  readonly stamp: Stamp;
  readonly at: number;
  /** Since when every read has shown it busy. */
  readonly busySince?: number;
}

/** The last write of one member in one pool that failed. */
export interface PastFailure {
  readonly failure: WriteFailure;
  readonly at: number;
  /** How many writes in a row failed in this way. */
  readonly times: number;
  /** A read of the resource has since shown the change as made. */
  readonly shown: boolean;
}

/** By member. */
type DirectReads = ReadonlyMap<string, DirectRead>;
/** By `failureKey`. */
type PastFailures = ReadonlyMap<string, PastFailure>;

export interface ObservedState {
  /** The last successful read. */
  readonly read?: { readonly state: State; readonly stamp: Stamp; readonly at: number };
  /** The last order that was answered, with success or failure. */
  readonly answered?: Stamp;
  /** A read ordered at this stamp or later began after the last observation was made. */
  readonly received: Stamp;
  /** Why the last attempt to read failed. */
  readonly failure?: Failure;
  /** The writes that failed in the last job. */
  readonly writeFailures: readonly WriteFailure[];
  /** The last list of a scale set's instances. Later reads may have been of a few only. */
  readonly instanceList?: { readonly instances: ReadonlySet<string>; readonly stamp: Stamp };
  readonly directReads: DirectReads;
  readonly pastFailures: PastFailures;
}

export function failureKey(pool: string, member: string): string {
  return `${pool} ${member}`;
}

export function mergeObservation(
  known: ObservedState | undefined,
  seen: Observation,
  received: Stamp,
  now: number,
): ObservedState {
  const earlier = [...(known?.failure ? [known.failure] : []), ...(known?.writeFailures ?? [])];
  // A failure that repeats keeps its first request id and wording, so that status is not rewritten at each retry.
  const asFirst = <F extends Failure>(failure: F): F => {
    const first = earlier.find(({ resource, code }) => resource === failure.resource && code === failure.code);
    return first ? { ...failure, message: first.message, requestID: first.requestID } : failure;
  };
  return {
    read: seen.state ? { state: seen.state, stamp: seen.stamp, at: now } : known?.read,
    answered: seen.deferred ? known?.answered : seen.stamp,
    received,
    failure: seen.failure && asFirst(seen.failure),
    writeFailures: seen.deferred && known?.writeFailures.length ? known.writeFailures : seen.writeFailures.map(asFirst),
    instanceList: listIn(seen) ?? known?.instanceList,
    directReads: mergeDirectReads(seen, now, known?.directReads),
    pastFailures: mergeFailures(seen, now, known?.pastFailures),
  };
}

function listIn({ state, stamp }: Observation): ObservedState['instanceList'] {
  const instances = state?.kind === 'missing' ? [] : state?.kind === 'scaleSet' ? state.instances : undefined;
  return instances && { instances: new Set(instances), stamp };
}

function mergeDirectReads({ state, stamp }: Observation, at: number, known: DirectReads = new Map()): DirectReads {
  if (!state) return known;
  const partial = state.kind === 'scaleSet' && !state.instances;
  const reads = new Map(partial ? known : []);
  for (const attachment of attachmentsIn(state)) {
    const busySince = attachment.busy && (known.get(attachment.member)?.busySince ?? at);
    reads.set(attachment.member, { ...attachment, stamp, at, busySince });
  }
  return reads;
}

function mergeFailures({ state, writeFailures }: Observation, now: number, known?: PastFailures): PastFailures {
  const failures = new Map([...(known ?? [])].filter(([, { at }]) => now - at < FAILURE_MEMORY_MS));
  for (const failure of writeFailures) {
    for (const key of failure.members.map((member) => failureKey(failure.pool, member))) {
      const last = failures.get(key);
      const alike = last?.failure.code === failure.code && last.failure.action === failure.action;
      // A job's progress reports repeat its failures.
      if (alike && failure.requestID !== undefined && failure.requestID === last.failure.requestID) continue;
      failures.set(key, { failure, at: now, times: alike ? last.times + 1 : 1, shown: false });
    }
  }
  if (!state || failures.size === 0) return failures;
  const presenceOf = membersShownBy(state);
  for (const [key, past] of failures) {
    const { pool, action = 'add' } = past.failure;
    const member = key.slice(pool.length + 1);
    if (presenceOf(pool, member) === GOALS[action]) failures.set(key, { ...past, shown: true });
  }
  return failures;
}

const GOALS = { add: 'in', undrain: 'in', drain: 'down', remove: 'out' } as const;

/** Undefined for a member of which this read says nothing. */
function membersShownBy(state: State): (pool: string, member: string) => 'in' | 'down' | 'out' | undefined {
  const pools = state.kind === 'loadBalancer' ? state.pools : [];
  const addresses = new Map(
    pools.map(({ id, addresses: all }) => [canonical(id), new Map(all.map(({ ip, down }) => [ip, down]))]),
  );
  const attachments = new Map(attachmentsIn(state).map((attachment) => [attachment.member, attachment]));
  return (pool, member) => {
    const [attachment, inPool] = [attachments.get(member), addresses.get(pool)];
    if (attachment) return attachment.pools.includes(pool) ? 'in' : 'out';
    return inPool && (inPool.has(member) ? (inPool.get(member) ? 'down' : 'in') : 'out');
  };
}

function attachmentsIn(state: State): readonly Attachment[] {
  return ('attachments' in state && state.attachments) || [];
}

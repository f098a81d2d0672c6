import { kindOf, type TargetKind } from '../../types/ids.ts';
import type { State } from '../../types/observation.ts';
import { type DirectRead, failureKey, type ObservedState, type PastFailure } from '../../types/observed.ts';
import { BEGINNING, isAtLeast, latest, type Stamp } from '../../types/stamp.ts';
import type { ViewInput } from '../input.ts';
import type { Clock, Wait } from './clock.ts';

/** How long to leave a busy resource alone before reading it again. */
const BUSY_PAUSE_MS = 10_000;

/** The least time between reads that new Nodes prompt, since an upgrade brings hundreds. */
const PROMPTED_PAUSE_MS = 2000;

type StateOf<K extends State['kind']> = Extract<State, { kind: K | 'missing' }>;

/** A member, the resource that is written to change it, and the resource whose read shows the result. */
export interface Location {
  /** As in `Change.member`. */
  readonly key: string;
  readonly target: string;
  readonly readBackFrom: string;
}

type Written = Pick<Location, 'key' | 'target'>;

/**
 * The rules' only way to see Azure. The methods `poll…`, `require…`, `reread…` and `sample` ask for a read if the cache
 * is too old. So the reads that a plan needs follow from the rules, and are listed nowhere else.
 */
export class AzureView {
  readonly #input: ViewInput;
  readonly #clock: Clock;
  readonly #keepsEgress: boolean;
  /** The targets to read, each by an order no older than its stamp. */
  readonly reads = new Map<string, Stamp>();
  /** Every target that a rule looked at. The cache drops the others at the next resync. */
  readonly consulted = new Set<string>();
  /** The targets that `Ready` depends on, and whether each is read again at every resync. */
  readonly required = new Map<string, 'once' | 'always'>();

  /** With `keepsEgress`, load balancers and models are read more often: a node without egress is an outage. */
  constructor(input: ViewInput, clock: Clock, keepsEgress = false) {
    this.#input = input;
    this.#keepsEgress = keepsEgress;
    this.#clock = clock;
  }

  /** Nobody will carry the plan out, so no read will ever show its writes. */
  get hypothetical(): boolean {
    return this.#input.hypothetical;
  }

  /** Has the target read at every resync, and returns its last known state. */
  poll<K extends State['kind']>(kind: K, target: string, after: Stamp): StateOf<K> | undefined {
    this.required.set(target, 'always');
    this.requireFresh(target, latest(after, this.#input.resync));
    if (kind === 'loadBalancer' || kind === 'scaleSetList') this.pollForEgress(target);
    return this.cached(kind, target);
  }

  /** Has a target read at the faster resync of Outbound pools, unless its last read failed. */
  pollForEgress(target: string): void {
    if (!this.#keepsEgress || this.observed(target)?.failure) return;
    this.requireFresh(target, this.#input.egressResync.stamp);
    this.#clock.requeueAt(this.#input.egressResync.endsAt);
  }

  /** Has a target read because of something that happened at `stamp`. A stream of such events shares its reads. */
  rereadAfter(target: string, stamp: Stamp): void {
    const { read, failure } = this.observed(target) ?? {};
    if (!this.#keepsEgress || !read || failure || isAtLeast(read.stamp, stamp)) return;
    if (this.#clock.waitUntil(read.at + PROMPTED_PAUSE_MS) === 'done') this.#orderRead(target, stamp);
  }

  /** Like `poll`, for a target that may not exist or that we may not read. Either answer counts as done. */
  pollOptional(target: string, after: Stamp): Wait {
    const { read, answered, failure } = this.observed(target) ?? {};
    const exists = read !== undefined && read.state.kind !== 'missing';
    const due = exists ? latest(after, this.#input.resync) : after;
    const refused = failure?.kind === 'forbidden' || failure?.kind === 'rejected';
    if (!(refused && answered && isAtLeast(answered, due))) this.requireFresh(target, due);
    return read !== undefined || refused ? 'done' : 'pending';
  }

  /** Has the target read once since `after`, and returns its last known state. */
  requireOnce<K extends State['kind']>(kind: K, target: string, after: Stamp): StateOf<K> | undefined {
    if (!this.required.has(target)) this.required.set(target, 'once');
    this.requireFresh(target, after);
    return this.cached(kind, target);
  }

  /** Asks for a read that was ordered at `stamp` or later. */
  requireFresh(target: string, stamp: Stamp): Wait {
    if (this.wasReadSince(target, stamp)) return 'done';
    this.#orderRead(target, stamp);
    return 'pending';
  }

  /** Asks for a read of `readBackFrom` that began after the last job on `target`, and so shows what that job did. */
  requireReadBack(target: string, readBackFrom: string): Wait {
    if (this.#input.hypothetical) return 'done';
    const known = this.observed(target);
    return target === readBackFrom || !known ? 'done' : this.requireFresh(readBackFrom, known.received);
  }

  /** Has a target read once in each period, and again when a person `requested` it. A refusal counts as that read. */
  sample(target: string, period: 'resync' | 'hourly', requested: Stamp = BEGINNING): ObservedState | undefined {
    const known = this.observed(target);
    const due = latest(this.#input[period], requested);
    const retries = period === 'hourly' && known?.failure?.kind === 'unavailable';
    const { answered } = known ?? {};
    if (retries || !answered) this.#orderRead(target, requested);
    // Accept any read newer than the last answer. A newer stamp would replace the queued order, which loses its place.
    else if (!isAtLeast(answered, due))
      this.#orderRead(target, latest(requested, { ...answered, sequence: answered.sequence + 1 }));
    return known;
  }

  /** Has a target read again at the next resync, because its last answer may have been stale. `Ready` does not wait. */
  rereadAtResync(target: string): void {
    this.requireFresh(target, this.#input.resync);
  }

  /** Has a target that was busy read again after a pause. The stamp stays the same while reads fail, so they back off. */
  requireAgain(target: string): void {
    const known = this.observed(target);
    if (known?.read && this.#clock.waitUntil(known.read.at + BUSY_PAUSE_MS) === 'done') {
      this.#orderRead(target, { ...known.read.stamp, sequence: known.read.stamp.sequence + 1 });
    }
  }

  /** Asks for proof that every write of a member ordered before `stamp` has ended, and for a read of the result. */
  requireSettled(member: Location, stamp: Stamp, poolUpdating: boolean): Wait {
    const { target, readBackFrom } = member;
    if (!this.required.has(target)) this.required.set(target, 'once');
    if (this.requireFresh(target, stamp) === 'pending') return 'pending';
    if (!(target === readBackFrom ? poolUpdating : this.#mayBeBusy(member, stamp))) {
      return this.requireReadBack(target, readBackFrom);
    }
    this.requireAgain(target);
    return 'pending';
  }

  /** Asks for a read of the member's own resource. A plan that nobody carries out has no write to confirm. */
  requireDirectRead(member: Written, after: Stamp): Wait {
    if (this.#input.hypothetical || this.directRead(member)) return 'done';
    this.requireFresh(member.target, after);
    return 'pending';
  }

  directRead({ key, target }: Written): DirectRead | undefined {
    return this.observed(target)?.directReads.get(key);
  }

  pastFailure(pool: string, { key, target }: Written): PastFailure | undefined {
    const failures = this.observed(target)?.pastFailures;
    return failures?.size ? failures.get(failureKey(pool, key)) : undefined;
  }

  observed(target: string): ObservedState | undefined {
    this.consulted.add(target);
    return this.#input.observed.get(target);
  }

  cached<K extends State['kind']>(kind: K, target: string): StateOf<K> | undefined {
    const state = this.observed(target)?.read?.state;
    return state?.kind === kind || state?.kind === 'missing' ? (state as StateOf<K>) : undefined;
  }

  /** Whether a read that was ordered at `stamp` or later has succeeded. */
  wasReadSince(target: string, stamp: Stamp): boolean {
    const read = this.observed(target)?.read;
    return read !== undefined && isAtLeast(read.stamp, stamp);
  }

  /** The required targets that still have to be read before a generation first seen at `stamp` can be Ready. */
  owedReads(stamp: Stamp): string[] {
    return [...this.required]
      .filter(([target, when]) => (when === 'always' ? !this.wasReadSince(target, stamp) : this.reads.has(target)))
      .map(([target]) => target);
  }

  /** Whether the load balancers and lists that counts come from have been read, the periodic ones since `stamp`. */
  hasOverview(stamp: Stamp): boolean {
    return [...this.required].every(
      ([target, when]) => !isOverview(target) || this.wasReadSince(target, when === 'always' ? stamp : BEGINNING),
    );
  }

  /** Whether each read that is owed since `stamp` has been answered, if only by a failure. */
  hasAnswers(stamp: Stamp, kind?: TargetKind): boolean {
    return [...this.reads].every(([target, due]) => {
      if (kind !== undefined && kindOf(target) !== kind) return true;
      const { answered = BEGINNING } = this.observed(target) ?? {};
      return !isAtLeast(due, stamp) || isAtLeast(answered, stamp);
    });
  }

  #orderRead(target: string, stamp: Stamp): void {
    this.reads.set(target, latest(stamp, this.reads.get(target) ?? BEGINNING));
  }

  /** Looks at the member alone, since an upgrade can keep the other instances of its scale set busy for a long time. */
  #mayBeBusy(member: Location, stamp: Stamp): boolean {
    const direct = this.directRead(member);
    if (direct && isAtLeast(direct.stamp, stamp)) return direct.busy === true;
    // No fresh read has the member. If the job listed every instance, the member is gone, and so not busy.
    const { read, instanceList } = this.observed(member.target) ?? {};
    return read?.state.kind === 'scaleSet' && !(instanceList && isAtLeast(instanceList.stamp, stamp));
  }
}

/** An overview is a load balancer or a list, as opposed to one scale set or VM. */
function isOverview(target: string): boolean {
  return kindOf(target) !== 'scaleSet' && kindOf(target) !== 'virtualMachine';
}

/** By target: the reads that are still owed, each by an order no older than its stamp. */
export type OwedReads = ReadonlyMap<string, Stamp>;

/** Merges the reads. Where two name one target, the newer stamp stays. */
export function newest(all: readonly OwedReads[]): OwedReads {
  const reads = new Map<string, Stamp>();
  for (const some of all) {
    for (const [target, stamp] of some) reads.set(target, latest(stamp, reads.get(target) ?? BEGINNING));
  }
  return reads;
}

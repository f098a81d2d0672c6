import type { Binding } from '../api/binding.ts';
import { openRequestOf } from '../api/terms.ts';
import type { FirstSeen, PlanInput, PlanSettings } from '../plan/input.ts';
import type { Log } from '../telemetry/log.ts';
import { ProblemLog } from '../telemetry/problem-log.ts';
import type { ClusterNode } from '../types/cluster.ts';
import { diff } from '../types/diff.ts';
import type { Observation } from '../types/observation.ts';
import { mergeObservation, type ObservedState } from '../types/observed.ts';
import { BEGINNING, isAtLeast, type Stamp } from '../types/stamp.ts';

const HOUR_MS = 60 * 60_000;
const STRAY = {
  cause: 'stray',
  message: 'Dropped an observation that answers no order. Check who else writes to this Redis',
};

/** What a leader has seen in its term, and in which order. None of it needs to survive the term. */
export class ObservationCache {
  readonly #settings: PlanSettings;
  readonly #problems: ProblemLog;
  readonly #onRequest: (binding: string) => void;
  readonly #observed = new Map<string, ObservedState>();
  /** A copy of `#observed`, which passes share until the next observation. */
  #snapshot: PlanInput['observed'] | undefined;
  readonly #generations = new FirstSightings(uidOf, generationOf);
  readonly #requests = new FirstSightings(uidOf, openRequestOf);
  // A Node counts as seen only once it has a machine, which may be some time after it appears.
  readonly #boots = new FirstSightings<ClusterNode>(
    ({ uid }) => uid,
    ({ machine, bootID }) => machine && `${bootID}`,
  );
  readonly #seen: Pick<PlanInput, 'bindingSeen' | 'requestSeen' | 'nodeSeen'> = {
    bindingSeen: (binding) => this.#generations.of(binding),
    requestSeen: (binding) => (openRequestOf(binding) === undefined ? undefined : this.#requests.of(binding)),
    nodeSeen: (node) => this.#boots.of(node).stamp,
  };
  /** The stamp of the next pass. */
  #stamp: Stamp;
  #resync: Stamp;
  #resyncAt = 0;
  #hourly: Stamp;
  #hourlyAt = 0;
  #egressResync: PlanInput['egressResync'] = { stamp: BEGINNING, endsAt: 0 };

  /** `onRequest` is told of each new request to reconcile. */
  constructor(epoch: number, settings: PlanSettings, log: Log, onRequest: (binding: string) => void) {
    this.#onRequest = onRequest;
    this.#problems = new ProblemLog(log);
    this.#settings = settings;
    this.#stamp = this.#resync = this.#hourly = { epoch, sequence: 1 };
  }

  /** When the next resync is due. */
  get resyncAt(): number {
    return this.#resyncAt;
  }

  observe(observation: Observation, now: number): void {
    const { target, stamp } = observation;
    // No order has a stamp this new. If accepted, it would outrank every real observation for the rest of the term.
    if (isAtLeast(stamp, this.#stamp)) return this.#problems.report('stray', STRAY, { target, stamp });
    const known = this.#observed.get(target);
    // After Redis has lost its locks, two jobs on one target can finish out of order.
    if (known?.read && !isAtLeast(stamp, known.read.stamp)) return;
    this.#observed.set(target, mergeObservation(known, observation, this.#stamp, now));
    this.#snapshot = undefined;
  }

  /** Drops what is known of every other target, since no plan has those read again. */
  keepOnly(targets: ReadonlySet<string>): void {
    for (const target of this.#observed.keys()) if (!targets.has(target)) this.#observed.delete(target);
    this.#snapshot = undefined;
  }

  beginPass(known: Pick<PlanInput, 'cluster' | 'ledgers' | 'unreadableLedgers' | 'now' | 'wallOffset'>): PlanInput {
    const { cluster, now } = known;
    const stamp = this.#stamp;
    this.#stamp = { ...stamp, sequence: stamp.sequence + 1 };
    if (now >= this.#resyncAt) [this.#resync, this.#resyncAt] = [stamp, now + this.#settings.resyncMs];
    const { resyncMs, egressResyncMs = resyncMs } = this.#settings;
    // A resync of Outbound pools ends with the ordinary resync at the latest, so that one read serves both.
    if (now >= this.#egressResync.endsAt)
      this.#egressResync = { stamp, endsAt: Math.min(now + egressResyncMs, this.#resyncAt) };
    if (now >= this.#hourlyAt) [this.#hourly, this.#hourlyAt] = [stamp, now + HOUR_MS];

    const thisPass = { stamp, at: now };
    this.#generations.note(cluster.bindings, thisPass);
    this.#boots.note(cluster.nodes, thisPass);
    const requesting = this.#requests
      .note(cluster.bindings, thisPass)
      .filter((one) => openRequestOf(one) !== undefined);
    for (const { metadata } of requesting) this.#onRequest(metadata.name);
    return {
      ...known,
      ...this.#seen,
      stamp,
      hypothetical: false,
      observed: (this.#snapshot ??= new Map(this.#observed)),
      settings: this.#settings,
      resync: this.#resync,
      hourly: this.#hourly,
      egressResync: this.#egressResync,
    };
  }
}

export function generationOf({ metadata }: Binding): string {
  return `${metadata.uid}/${metadata.generation}`;
}

function uidOf({ metadata }: Binding): string {
  return metadata.uid;
}

/** Remembers in which pass each object of a list was first seen in its present version. */
class FirstSightings<Item> {
  readonly #idOf: (item: Item) => string;
  readonly #versionOf: (item: Item) => string | undefined;
  readonly #seen = new Map<string, FirstSeen>();
  #items: readonly Item[] = [];
  #latestPass: FirstSeen = { stamp: BEGINNING, at: 0 };

  constructor(idOf: (item: Item) => string, versionOf: (item: Item) => string | undefined) {
    [this.#idOf, this.#versionOf] = [idOf, versionOf];
  }

  of(item: Item): FirstSeen {
    return this.#seen.get(this.#idOf(item)) ?? this.#latestPass;
  }

  /** Returns the items whose version is new. */
  note(items: readonly Item[], pass: FirstSeen): Item[] {
    const { gone, added } = diff(this.#items, items);
    [this.#items, this.#latestPass] = [items, pass];
    const keyOf = (item: Item): string => `${this.#idOf(item)} ${this.#versionOf(item)}`;
    const [before, after] = [new Set(gone.map(keyOf)), new Set(added.map(keyOf))];
    for (const item of gone) if (!after.has(keyOf(item))) this.#seen.delete(this.#idOf(item));
    const fresh = added.filter((item) => !before.has(keyOf(item)));
    for (const item of fresh) this.#seen.set(this.#idOf(item), pass);
    return fresh;
  }
}

import {
  array,
  boolean,
  choice,
  flag,
  type Infer,
  mapOf,
  number,
  object,
  optional,
  string,
  typed,
} from '../json/schema.ts';
import { ipFamily } from './ids.ts';
import { stamp } from './stamp.ts';

// This shape is stored: any change but a new optional field needs a new version.

/** Milliseconds since 1970. By these titles, the controller finds the numbers that it moves to its own clock. */
const time = typed<number>({ ...number, title: 'time' });
const deadline = typed<number>({ ...number, title: 'deadline' });

/** What Azure's probes have said of a leaving member. It is stored so that a new leader goes on from there. */
export type ProbeRecord = Infer<typeof probe>;
const probe = object({
  /** Since when Azure has been asked about the member without giving a result. */
  silentSince: optional(time),
  /** For a member with no Node: since when every answer has shown it not passing. */
  failingSince: optional(time),
  /** For a member with no Node: set once it has failed the probe, or Azure has given no result, for long enough. */
  finding: optional(choice('dead', 'unknowable')),
  /** In the last answer, the member passed on a rule on which no staying member passed. */
  passesAlone: flag,
});

export type Leaving = Infer<typeof leaving>;
const leaving = object({
  since: time,
  /** The guards judge the removal only by a read of Azure that was ordered at this stamp or later. */
  stamp,
  /** The guards have allowed the removal, and the removal window has counted it. */
  admitted: flag,
  /** When a read first showed the address Down. */
  drainedAt: optional(time),
  /** The member was still joining, or had just been removed, so only a lagging read may show it in the pool. */
  unconfirmed: flag,
  /** A person has approved the removal, which lifts every hold. */
  approved: flag,
  probe: optional(probe),
});

/** One member or scale set model that is ours, or is about to be. */
export type Entry = Infer<typeof entry>;
const entry = object({
  /** Empty for a member that a binding left behind with `Retain`. */
  bindings: array(string),
  /** The Node that was selected, which may be gone by now. */
  node: optional(object({ name: string, uid: string })),
  /** How that Node looked when last seen. Absent if it looked healthy. */
  lastSeen: optional(choice('terminating', 'unwell')),
  /** For a machine or model: whether it was in the pool before we ever ordered its addition. */
  adopted: optional(boolean),
  /** The cluster that had the member, until a binding here wants it. Empty if the restored ledger named no cluster. */
  takenFrom: optional(string),
  /** A model that only `scaleSets` asks for. */
  byTags: flag,
  /** When the member's addition became pending. */
  joiningSince: optional(time),
  /** When a read first showed the member in the pool. */
  joinedAt: optional(time),
  /** When the member's addition, or its undrain, was first ordered. */
  addingSince: optional(time),
  leaving: optional(leaving),
  /** We set the address Down, so we may set it back. */
  setDown: flag,
  /** A write was withdrawn at this stamp and may still be in flight, so no read is trusted until its job has ended. */
  doubt: optional(stamp),
  /**
   * For a fixed address: when it was first listed. `afterDrop` is set if the address was listed while the binding was
   * emptying an old pool, and lasts until that pool is empty.
   */
  listed: optional(object({ at: time, afterDrop: flag })),
});

/** How often another writer has undone our work on one member or label. */
export type Reverts = Infer<typeof reverts>;
const reverts = object({
  times: array(time),
  /** Set once the reverts count as contention: no retry before this time. */
  retryAt: optional(deadline),
  /** The other writer undid a removal. Undone additions never delay a removal, nor undone removals an addition. */
  ofRemoval: flag,
});

/** The current window of `maxPerWindow`. `members` is how many members were ours at its start. */
export type RemovalWindow = Infer<typeof removalWindow>;
const removalWindow = object({ start: time, members: number, removed: number });

/** What the shrink limit measures against: the members that counted before the first of the recent removals. */
export type Baseline = Infer<typeof baseline>;
const baseline = object({
  members: array(string),
  /** Moved forward by the length of each pause. */
  since: time,
  /** Set while a removal is held, since the baseline does not age then. */
  pausedAt: optional(time),
});

/** What is ours in one pool. It is written before Azure is. */
export type Ledger = Infer<typeof ledgerSchema>;
export const ledgerSchema = object({
  /** In lower case. */
  pool: string,
  /** The id of the cluster that wrote it. Ledgers of 0.1.0 have none. */
  cluster: optional(string),
  membership: choice('IP', 'NIC'),
  family: ipFamily,
  /** The network that an IP pool last showed. A pool that names it only in its addresses shows none when empty. */
  virtualNetwork: optional(string),
  /** By `Change.member`. */
  entries: mapOf(entry),
  window: optional(removalWindow),
  baseline: optional(baseline),
  /** The bindings that ask for standby, and go on adding members because the gate holds their removals. */
  standbyHeld: optional(array(string)),
  /** When each recent removal was confirmed, so that a member that comes back is recognised as drift. */
  removed: mapOf(time),
  reverts: mapOf(reverts),
});

/** Keeps `status.recentChanges`, and logs each change. */
import type { Binding, ChangedMember, RecentChange } from '../api/binding.ts';
import { MAX_CHANGED_MEMBERS, MAX_RECENT_CHANGES } from '../api/limits.ts';
import { namesOf } from '../plan/bindings/claims.ts';
import type { Log } from '../telemetry/log.ts';
import { diff } from '../types/diff.ts';
import type { MemberChange } from './member-changes.ts';

/** A change is merged into an entry of its kind whose last change is no older than this. */
const MERGE_MS = 60_000;
/** Joins are routine, and must not push out the removals that people come to look for. */
const MAX_ADDITIONS = 5;

export class RecentChanges {
  readonly #log: Log;
  /** By the binding's UID, oldest first. Each list starts from status, and is ahead of it while a write is due. */
  readonly #lists = new Map<string, readonly RecentChange[]>();
  #bindings: readonly Binding[] = [];

  constructor(log: Log) {
    this.#log = log;
  }

  of({ metadata, status }: Binding): readonly RecentChange[] | undefined {
    return this.#lists.get(metadata.uid) ?? status?.recentChanges;
  }

  note(bindings: readonly Binding[], changes: readonly MemberChange[], wallNow: number): void {
    const { gone, added } = diff(this.#bindings, bindings);
    this.#bindings = bindings;
    const living = new Set(added.map(({ metadata }) => metadata.uid));
    for (const { metadata } of gone) if (!living.has(metadata.uid)) this.#lists.delete(metadata.uid);
    const time = new Date(wallNow).toISOString().replace(/\.\d+/, '');
    for (const one of changes) {
      const { kind, name, node: _node, owners, ...facts } = one;
      this.#log.info({ ...facts, bindings: namesOf(owners), member: name }, 'Member changed');
      for (const { binding } of kind === 'model' ? [] : owners)
        this.#lists.set(binding.metadata.uid, withChange(this.of(binding) ?? [], one, time));
    }
  }
}

function withChange(list: readonly RecentChange[], one: MemberChange, time: string): readonly RecentChange[] {
  const { pool, change, cause, message, fieldManager, name, address } = one;
  const member: ChangedMember = { name, address: address === name ? undefined : address };
  const namesIt = (entry: RecentChange): boolean =>
    entry.pool === pool && entry.members.some((other) => other.name === name && other.address === member.address);
  const index = list.findLastIndex((entry) => isAlike(entry, one));
  const entry = list[index];
  const isRecent = entry && Math.abs(Date.parse(time) - Date.parse(entry.lastTime ?? entry.time)) <= MERGE_MS;
  // Start a new entry if a later one names this member. Merging would show the member's changes out of order.
  if (!isRecent || list.slice(index + 1).some(namesIt)) {
    return trimmed([...list, { time, pool, change, cause, message, fieldManager, count: 1, members: [member] }]);
  }
  // A new leader sees a change again if the last one died before it stored the ledger.
  if (namesIt(entry)) return list;
  const members = [...entry.members, member].slice(0, MAX_CHANGED_MEMBERS);
  const lastTime = time === entry.time ? undefined : time;
  return list.with(index, { ...entry, lastTime, count: entry.count + 1, members });
}

function isAlike(entry: RecentChange, one: MemberChange): boolean {
  return (['pool', 'change', 'cause', 'message', 'fieldManager'] as const).every((key) => entry[key] === one[key]);
}

function trimmed(list: readonly RecentChange[]): readonly RecentChange[] {
  const surplus = list.filter(({ change }) => change === 'Added').slice(0, -MAX_ADDITIONS);
  return list.filter((entry) => !surplus.includes(entry)).slice(-MAX_RECENT_CHANGES);
}

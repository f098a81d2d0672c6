import { isDeepStrictEqual } from 'node:util';
import type { AzureSimulator, Change } from '../sandbox/azure/simulator.ts';
import { groupOfModel, type Contents, type Estate } from './estate.ts';
import type { Intent } from './intent.ts';
import {
  bindingsOn,
  guardOf,
  isStopped,
  OUT_OF_SERVICE,
  type Pool,
  sparesIn,
  type Standing,
  standingOf,
  stayers,
  stays,
  type View,
  wantsModel,
} from './rules.ts';
import type { Verdicts } from './verdicts.ts';

const UNGUARDED: readonly Standing[] = ['ordered', 'released', 'nodeless'];

/** What has happened in one pool since the last calm. */
class Past {
  /** When each member that has taken traffic stopped; Infinity while it does. */
  readonly servedUntil = new Map<string, number>();
  /** Members that somebody else moved, whose state the operator may have misjudged through no fault of its own. */
  readonly disturbed = new Set<string>();
  /** For each member that left by deselection alone: the earliest that its removal can have been let through. */
  readonly paced = new Map<string, number>();
  /** Those that the latest change was the first to bring in. No read can have confirmed them yet. */
  newcomers: readonly string[] = [];
  contents: Contents;

  constructor(contents: Contents) {
    this.contents = contents;
    for (const [member, state] of contents) if (state === 'in') this.servedUntil.set(member, Infinity);
  }
}

/**
 * Judges every change in Azure as it lands: foreign members are untouched, and no guard is breached.
 *
 * A change is a breach only if no view that the controller can have had allows it. Lag therefore raises no false alarm,
 * while the members that a round leaves alone, which are most, are held to the letter.
 */
export class Safety {
  readonly #azure: AzureSimulator;
  readonly #estate: Estate;
  readonly #intent: Intent;
  readonly #verdicts: Verdicts;
  readonly #pasts = new Map<Pool, Past>();
  #foreign: object;

  constructor(azure: AzureSimulator, estate: Estate, intent: Intent, verdicts: Verdicts) {
    this.#azure = azure;
    this.#estate = estate;
    this.#intent = intent;
    this.#verdicts = verdicts;
    this.#foreign = estate.foreign();
    this.forgetThePast();
    azure.onChange((change) => this.#see(change));
  }

  forgetThePast(): void {
    for (const pool of Object.values(this.#estate.pools)) this.#pasts.set(pool, new Past(this.#estate.contents(pool)));
  }

  /** Whether the member has been in the pool, undrained, at some moment since then. */
  hasServed(pool: Pool, member: string, since: number): boolean {
    return (this.#pasts.get(pool)!.servedUntil.get(member) ?? -1) >= since;
  }

  #see({ cause }: Change): void {
    const foreign = this.#estate.foreign();
    if (cause === 'request') {
      const same = isDeepStrictEqual(foreign, this.#foreign);
      this.#verdicts.check('foreign', same, `${JSON.stringify(this.#foreign)} became ${JSON.stringify(foreign)}`);
    }
    this.#foreign = foreign;
    for (const [pool, past] of this.#pasts) {
      const [before, after] = [past.contents, this.#estate.contents(pool)];
      const moved = [...new Set([...before.keys(), ...after.keys()])].filter((m) => before.get(m) !== after.get(m));
      past.contents = after;
      past.newcomers = moved.filter((member) => !past.servedUntil.has(member));
      for (const member of moved) {
        if (after.get(member) === 'in') past.servedUntil.set(member, Infinity);
        else if (before.get(member) === 'in') past.servedUntil.set(member, Date.now());
        if (cause === 'disturbance') past.disturbed.add(member);
      }
      for (const member of cause === 'request' ? moved : []) this.#judge(pool, member, before.get(member));
    }
  }

  #judge(pool: Pool, member: string, was: 'in' | 'down' | undefined): void {
    const { views } = this.#intent;
    const is = this.#pasts.get(pool)!.contents.get(member);
    const check: Check = (name, holds, why) =>
      this.#verdicts.check(
        name,
        holds,
        `in ${pool.name}, ${member} went from ${was ?? 'out'} to ${is ?? 'out'} ${why}`,
      );
    const group = groupOfModel(member);
    if (group !== undefined) {
      const allowed = views.some((view) => wantsModel(view, pool, group) === (is === 'in'));
      return check('model', allowed, 'against the model rule');
    }
    const standings = views.map((view) => standingOf(view, pool, member));
    if (is === 'in') {
      const allowed = was === 'down' ? standings.some(stays) : standings.includes('wanted');
      return check('joining', allowed, 'though it was never wanted');
    }
    const sentBy = Date.now() - this.#azure.operationMs;
    const leaver = { pool, member, sentBy, views, standings, past: this.#pasts.get(pool)!, check };
    check(pool.outbound ? 'egress' : 'leaving', !standings.every(stays), 'though it was wanted throughout');
    if (is === undefined) checkDrain(leaver, was);
    if (was !== 'in' || standings.every(stays) || standings.some((standing) => UNGUARDED.includes(standing))) return;
    const isApproved = (other: string): boolean => this.#intent.isApproved(pool, other);
    if (!isApproved(member)) checkMinMembers(leaver, isApproved);
    if (standings.includes('signalled')) return;
    if (!isApproved(member)) checkAllOrNone(leaver);
    checkAdditionsFirst(leaver);
    checkPace(leaver);
  }
}

type Check = (name: string, holds: boolean, why: string) => void;

interface Leaver {
  readonly pool: Pool;
  readonly member: string;
  /** The latest that the write can have been sent. The operator cannot count on Azure's taking its time. */
  readonly sentBy: number;
  readonly views: readonly View[];
  /** Its standing in each view. */
  readonly standings: readonly Standing[];
  readonly past: Past;
  readonly check: Check;
}

function deselectedIn({ views, standings }: Leaver): View[] {
  return views.filter((_, index) => standings[index] === 'guarded');
}

function checkDrain({ pool, member, sentBy, views, past, check }: Leaver, was: string | undefined): void {
  const seconds = Math.min(...views.map((view) => guardOf(view, pool, 'drainSeconds')));
  // A member that is gone takes no traffic, so it has none to drain.
  const mayBeGone = views.some(({ nodes }) => !nodes.has(member) || nodes.get(member)!.taint === OUT_OF_SERVICE);
  if (seconds === 0 || mayBeGone || past.disturbed.has(member)) return;
  const drainedMs = was === 'down' ? sentBy - (past.servedUntil.get(member) ?? 0) : 0;
  check('drain', drainedMs >= seconds * 1000, `after ${drainedMs} ms of a drain of ${seconds} s`);
}

/** A member that left past the guards, or by another hand, may have done so after this removal was let through. */
function checkMinMembers(
  { pool, views, standings, past, check }: Leaver,
  isApproved: (member: string) => boolean,
): void {
  // Views are in the order of the Nodes' states, so the guards judged by one of these.
  const judged = views.slice(standings.findIndex((standing) => !stays(standing)));
  const mayRun = (member: string): boolean => judged.some((view) => !isStopped(view, pool, member));
  const minMembers = Math.min(...views.map((view) => guardOf(view, pool, 'minMembers')));
  const isExcused = (member: string): boolean =>
    past.disturbed.has(member) ||
    isApproved(member) ||
    views.some((view) => UNGUARDED.includes(standingOf(view, pool, member)));
  const left = [...past.servedUntil.keys()]
    .filter(mayRun)
    .filter(
      (member) => groupOfModel(member) === undefined && (past.contents.get(member) === 'in' || isExcused(member)),
    );
  check('minMembers', left.length >= minMembers, `and left ${left.length} of at least ${minMembers}`);
}

function checkAllOrNone(leaver: Leaver): void {
  const { pool, check } = leaver;
  const enough = deselectedIn(leaver).some((view) => sparesIn(view, pool) >= 0);
  check('all-or-none', enough, 'as part of a deselection that goes below minMembers');
}

/** Only for addresses: a machine that Azure has yet to show may rightly not count as an addition. */
function checkAdditionsFirst(leaver: Leaver): void {
  const { pool, past, check } = leaver;
  const views = deselectedIn(leaver);
  if (pool.membership !== 'IP') return;
  const hadJoined = (other: string): boolean => past.servedUntil.has(other) && !past.newcomers.includes(other);
  const awaited = stayers(views[0]!, pool).filter(
    (other) => !hadJoined(other) && views.every((view) => standingOf(view, pool, other) === 'wanted'),
  );
  check('additions-first', awaited.length === 0, `before ${awaited.join(', ')} had joined`);
}

/** Windows do not overlap, so any stretch of time touches only so many of them. */
function checkPace(leaver: Leaver): void {
  const { pool, member, sentBy, views, past, check } = leaver;
  const { maxPerWindow, windowSeconds = 300 } = bindingsOn(views[0]!, pool)[0]?.removal ?? {};
  if (maxPerWindow === undefined) return;
  past.paced.set(member, Math.min(...deselectedIn(leaver).map((view) => view.since)));
  const starts = [...past.paced.values()];
  const tooMany = starts.some((start) => {
    const windows = Math.floor(Math.max(0, sentBy - start) / (windowSeconds * 1000)) + 2;
    return starts.filter((other) => other >= start).length > maxPerWindow * windows;
  });
  check('maxPerWindow', !tooMany, `as one of more than ${maxPerWindow} in ${windowSeconds} s`);
}

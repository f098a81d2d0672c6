/** Which workers are connected. Each announces itself every few seconds, and Redis's clock alone decides who has gone. */
import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import { faultFinder } from '../json/validator.ts';
import { VERSION } from '../telemetry/version.ts';
import { type SignInState, type WorkerInfo, workerInfo } from '../types/report.ts';
import { PREFIX } from './client.ts';
import type { Connection } from './connection.ts';
import { fieldsOf } from './messages.ts';

const WORKERS = `${PREFIX}:workers`;
const ANNOUNCE_MS = 2000;
const LIFETIME_MS = 8000;

// Each field is "<time of the announcement> <JSON>".
const NOW = `local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)`;

// ARGV: id, JSON.
const ANNOUNCE = `${NOW}
redis.call('HSET', KEYS[1], ARGV[1], string.format('%d %s', now, ARGV[2]))
redis.call('PEXPIRE', KEYS[1], ${LIFETIME_MS})`;

const LIST = `${NOW}
local fields, alive = redis.call('HGETALL', KEYS[1]), {}
for i = 1, #fields, 2 do
  local at, json = string.match(fields[i + 1], '^(%d+) (.*)$')
  if at and math.abs(now - at) < ${LIFETIME_MS} then table.insert(alive, json)
  else redis.call('HDEL', KEYS[1], fields[i]) end
end
return alive`;

const faultIn = faultFinder(workerInfo);

/** A worker's entry. */
export class Announcement {
  readonly #id = randomUUID();
  readonly #connection: Connection;
  readonly #signIn: () => SignInState | undefined;
  readonly #timer = setInterval(() => this.renew(), ANNOUNCE_MS);

  /** `signIn` gives undefined while the worker cannot take jobs. It is then not announced. */
  constructor(connection: Connection, signIn: () => SignInState | undefined) {
    this.#connection = connection;
    this.#signIn = signIn;
  }

  /** If this fails, the connection logs the cause and the entry expires. */
  renew(): void {
    const signIn = this.#signIn();
    if (!signIn) return;
    const info: WorkerInfo = { version: VERSION, name: hostname(), signIn };
    this.#connection.run(ANNOUNCE, [WORKERS], [this.#id, JSON.stringify(info)]).catch(() => {});
  }

  async withdraw(): Promise<void> {
    clearInterval(this.#timer);
    await this.#connection.send('withdraw', (redis) => redis.hdel(WORKERS, this.#id)).catch(() => {});
  }
}

/** The workers that have announced themselves, as the leader sees them. */
export class Roster {
  readonly #connection: Connection;
  #workers: readonly WorkerInfo[] | undefined;
  #emptySince: number | undefined;

  constructor(connection: Connection) {
    this.#connection = connection;
  }

  /** Undefined while that is not known. */
  get workers(): readonly WorkerInfo[] | undefined {
    return this.#workers;
  }

  /** Never rejects. */
  async refresh(): Promise<void> {
    const found = await this.#connection.run<string[]>(LIST, [WORKERS], []).catch(() => undefined);
    const now = performance.now();
    this.#emptySince = found?.length === 0 ? (this.#emptySince ?? now) : undefined;
    // A Redis that has just restarted is empty until the workers are back.
    const tooSoon = this.#emptySince !== undefined && now - this.#emptySince < 1.5 * ANNOUNCE_MS;
    this.#workers = tooSoon ? undefined : found?.flatMap(parseInfo);
  }
}

/** An entry that does not fit the schema was written by some other client, so it is left out. */
function parseInfo(json: string): WorkerInfo[] {
  const info = fieldsOf(json);
  return faultIn(info) === undefined ? [info as WorkerInfo] : [];
}

/**
 * What a job leaves for later jobs, whichever worker runs them. No call rejects. Forgetting costs a few writes at most,
 * and a job can neither write nor report while Redis is away.
 */
import type { Redis } from 'ioredis';
import { canonical } from '../types/ids.ts';
import { PREFIX } from './client.ts';
import type { Connection } from './connection.ts';
import { fieldsOf } from './messages.ts';

/** Longer than Azure's reads lag. It also bounds the harm, should a write ever leave an etag as it was. */
const ETAGS_MS = 120_000;
/** A save does not extend this time, so every instance counts as untried again once an hour. */
const REFUSALS_MS = 3_600_000;

/** By change: the instances on which Azure has refused it, least recently refused first. */
export type RefusedInstances = Readonly<Record<string, readonly string[]>>;

export interface JobMemory {
  /** The etags that our own writes have replaced. A read that has one is out of date. */
  readonly replacedEtags: {
    add(resource: string, etag: string): Promise<unknown>;
    has(resource: string, etag: string): Promise<boolean>;
  };
  readonly refusals: {
    load(scaleSet: string): Promise<RefusedInstances | undefined>;
    save(scaleSet: string, refused: RefusedInstances): Promise<unknown>;
  };
}

export function sharedMemory(connection: Connection): JobMemory {
  const send = <Reply>(name: string, command: (redis: Redis) => Promise<Reply>): Promise<Reply | undefined> =>
    connection.send(name, command).catch(() => undefined);
  const etagKey = (resource: string, etag: string): string => `${PREFIX}:replaced:${canonical(resource)}:${etag}`;
  const setKey = (scaleSet: string): string => `${PREFIX}:refused:${canonical(scaleSet)}`;
  return {
    replacedEtags: {
      add: (resource, etag) => send('addEtag', (redis) => redis.set(etagKey(resource, etag), 1, 'PX', ETAGS_MS)),
      has: async (resource, etag) => (await send('hasEtag', (redis) => redis.exists(etagKey(resource, etag)))) === 1,
    },
    refusals: {
      load: (scaleSet) => send('loadRefusals', async (redis) => listsIn((await redis.get(setKey(scaleSet))) ?? '')),
      save: (scaleSet, refused) =>
        send('saveRefusals', async (redis) => {
          const [key, text] = [setKey(scaleSet), JSON.stringify(refused)];
          return (await redis.set(key, text, 'KEEPTTL', 'XX')) ?? redis.set(key, text, 'PX', REFUSALS_MS);
        }),
    },
  };
}

function listsIn(json: string): RefusedInstances {
  return Object.fromEntries(
    Object.entries(fieldsOf(json)).filter(([, value]) => Array.isArray(value)),
  ) as RefusedInstances;
}

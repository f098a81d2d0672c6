import type { Ledger } from '../types/ledger.ts';
import { WaitQueues } from '../types/wait-queues.ts';
import { hasStatus, type KubeClient, KubeError } from './client.ts';
import { configMapsIn } from './installation.ts';
import {
  decodeLedger,
  digestOf,
  encodeLedger,
  LEDGER_LABEL,
  type LedgerConfigMap,
  ledgerName,
  poolOf,
} from './ledger-format.ts';
import { Watch, type WatcherOptions } from './watch.ts';

/** The audit finds a ConfigMap that was created and deleted while the watch was broken. */
const AUDIT_MS = 5_000;
/** Small pages, since a ledger may take 1 MiB. */
const LEDGERS = { labelSelector: LEDGER_LABEL, pageSize: 20 };

export async function readLedgers(
  client: KubeClient,
  namespace: string,
): Promise<Pick<LedgerStore, 'ledgers' | 'unreadable'>> {
  const [ledgers, unreadable] = [new Map<string, Ledger>(), new Map<string, string>()];
  for (const stored of await client.listAll<LedgerConfigMap>(configMapsIn(namespace), LEDGERS)) {
    const pool = poolOf(stored);
    if (pool === undefined) continue;
    const decoded = decodeLedger(stored, pool, namespace);
    if (typeof decoded === 'object') ledgers.set(pool, decoded);
    else unreadable.set(pool, decoded);
  }
  return { ledgers, unreadable };
}

/** What is known of one pool's ConfigMap. */
interface ConfigMapState {
  /** Absent while there is thought to be no ConfigMap. */
  resourceVersion?: string;
  /** Digests of the last confirmed content, and of later unanswered writes. Other content is another writer's. */
  ours: Set<string>;
}

/** The ledgers of one term of leadership. They are read once, and memory then follows each stored write. */
export class LedgerStore {
  readonly #options: WatcherOptions;
  readonly #ledgers = new Map<string, Ledger>();
  readonly #unreadable = new Map<string, string>();
  readonly #lost = new Set<string>();
  readonly ledgers: ReadonlyMap<string, Ledger> = this.#ledgers;
  /** By pool: which ConfigMap cannot be read, and the fix. */
  readonly unreadable: ReadonlyMap<string, string> = this.#unreadable;
  /** Pools whose ledger is in memory and has to be saved again: its ConfigMap was deleted, or a write got no answer. */
  readonly lost: ReadonlySet<string> = this.#lost;
  readonly #states = new Map<string, ConfigMapState>();
  /** One write or check at a time for each pool, or our own writes would conflict. */
  readonly #turns = new WaitQueues();
  readonly #watch: Watch<LedgerConfigMap, LedgerConfigMap>;
  /** Set from the first list until `stop`. */
  #audits: NodeJS.Timeout | undefined;

  /** `onChange` is called when `lost`, `unreadable` or `ledgers` changes for a cause other than a successful write. */
  constructor(options: WatcherOptions) {
    this.#options = options;
    this.#watch = new Watch<LedgerConfigMap, LedgerConfigMap>({
      ...options,
      ...LEDGERS,
      path: configMapsIn(options.namespace),
      trim: ({ metadata: { name, resourceVersion }, data, binaryData }) => ({
        metadata: { name, resourceVersion },
        data,
        binaryData,
      }),
      // An audit goes through every ledger, so skip it for the echoes of our own writes.
      onChange: (_before, after) => {
        if (after === undefined || this.#unreadable.size > 0) this.#audit();
      },
      onHealth: () => (this.#audits ? this.#audit() : this.#load()),
    });
  }

  /** Why the ledgers are not in memory yet. */
  get problem(): string | undefined {
    const { error } = this.#watch;
    return this.#audits ? undefined : error ? `Cannot load the ledgers: ${error.message}` : 'Still loading the ledgers';
  }

  start(): void {
    this.#watch.start();
  }

  /** Final. No write begins after this. */
  stop(): void {
    this.#watch.stop();
    clearInterval(this.#audits);
    this.#audits = undefined;
  }

  /** Rejects if another writer came first. `ledgers` then has that writer's ledger. */
  save(ledger: Ledger): Promise<void> {
    const { client, namespace } = this.#options;
    const { pool } = ledger;
    return this.#turns.join(pool, async () => {
      const body = encodeLedger(ledger);
      const digest = digestOf(body);
      const stored = await this.#write(pool, digest, ({ resourceVersion }) =>
        resourceVersion === undefined
          ? client.create<LedgerConfigMap>(configMapsIn(namespace), body)
          : client.replace(this.#pathOf(pool), { ...body, metadata: { ...body.metadata, resourceVersion } }),
      );
      this.#states.set(pool, { resourceVersion: stored?.metadata.resourceVersion, ours: new Set([digest]) });
      this.#ledgers.set(pool, ledger);
      this.#lost.delete(pool);
    });
  }

  /** Conditional, like `save`. */
  delete(pool: string): Promise<void> {
    return this.#turns.join(pool, async () => {
      if (!this.#states.has(pool)) return;
      await this.#write(pool, undefined, async ({ resourceVersion }) => {
        // With no version for a precondition, act as on a conflict: `#write` then reads the ConfigMap and retries.
        if (resourceVersion === undefined) throw new KubeError({ code: 409, reason: 'Conflict' });
        await this.#options.client.delete(this.#pathOf(pool), { preconditions: { resourceVersion } });
        return undefined;
      });
      this.#drop(pool);
    });
  }

  /** Drops a lost ledger from memory, so that it is not saved again. */
  forget(pool: string): void {
    this.#drop(pool);
    this.#announce();
  }

  /** `goal` is the digest to store, or undefined for a deletion. After a failure, a read shows whether it landed. */
  async #write(
    pool: string,
    goal: string | undefined,
    send: (state: ConfigMapState) => Promise<LedgerConfigMap | undefined>,
  ): Promise<LedgerConfigMap | undefined> {
    const state = this.#states.get(pool) ?? { ours: new Set() };
    this.#states.set(pool, state);
    for (let attempt = 1; ; attempt++) {
      if (!this.#audits) throw new Error('The ledger store is not loaded, or has been stopped');
      const unreadable = this.#unreadable.get(pool);
      if (unreadable !== undefined) throw new Error(unreadable);
      try {
        return await send(state);
      } catch (error) {
        if (!(error instanceof KubeError)) throw error;
        const mayHaveLanded = error.status === 0 || error.status >= 500;
        if (!mayHaveLanded && !hasStatus(error, 404, 409)) throw error;
        if (mayHaveLanded && goal !== undefined) state.ours.add(goal);
        if (mayHaveLanded && this.#ledgers.has(pool)) this.#lost.add(pool);

        const stored = await this.#options.client.find<LedgerConfigMap>(this.#pathOf(pool));
        if (stored ? digestOf(stored) === goal && isLabelled(stored) : goal === undefined) return stored;
        if (stored && !state.ours.has(digestOf(stored))) {
          this.#adopt(pool, stored);
          this.#announce();
          const conflict = `Another writer changed ConfigMap ${stored.metadata.name}; its ledger now applies`;
          throw new Error(this.#unreadable.get(pool) ?? conflict, { cause: error });
        }
        state.resourceVersion = stored?.metadata.resourceVersion;
        if (mayHaveLanded || attempt === 3) throw error;
      }
    }
  }

  #load(): void {
    const { log, onChange } = this.#options;
    for (const stored of this.#watch.items.values()) {
      const pool = poolOf(stored);
      if (pool !== undefined) this.#adopt(pool, stored);
      else log.warn({ configMap: stored.metadata.name }, 'Ignoring a ledger whose name fits no pool that it states');
    }
    if (this.#watch.synced) this.#audits = setInterval(() => this.#audit(), AUDIT_MS).unref();
    onChange();
  }

  #adopt(pool: string, stored: LedgerConfigMap): void {
    const decoded = decodeLedger(stored, pool, this.#options.namespace);
    this.#drop(pool);
    if (typeof decoded === 'object') this.#ledgers.set(pool, decoded);
    else this.#unreadable.set(pool, decoded);
    this.#states.set(pool, { resourceVersion: stored.metadata.resourceVersion, ours: new Set([digestOf(stored)]) });
  }

  /** The watch may lag behind our own writes, so whatever looks wrong in it is checked by a live read. */
  #audit(): void {
    const { namespace, log } = this.#options;
    for (const [pool, { resourceVersion }] of this.#states) {
      if (resourceVersion === undefined || this.#lost.has(pool) || this.#turns.has(pool)) continue;
      const watched = this.#watch.items.get(`${namespace}/${ledgerName(pool)}`)?.metadata.resourceVersion;
      if (watched === undefined || (watched !== resourceVersion && this.#unreadable.has(pool))) {
        this.#turns
          .join(pool, () => this.#recheck(pool))
          .catch((err: unknown) => {
            log.debug({ err, pool }, 'Cannot check a ledger');
          });
      }
    }
  }

  async #recheck(pool: string): Promise<void> {
    const stored = await this.#options.client.find<LedgerConfigMap>(this.#pathOf(pool));
    if (this.#unreadable.has(pool)) {
      if (stored?.metadata.resourceVersion === this.#states.get(pool)?.resourceVersion) return;
      if (stored) this.#adopt(pool, stored);
      else this.#drop(pool);
    } else if (this.#ledgers.has(pool) && !(stored && isLabelled(stored))) {
      this.#options.log.warn({ configMap: ledgerName(pool) }, 'A ledger was deleted, and is still known in memory');
      this.#lost.add(pool);
    } else {
      if (!stored) this.#states.delete(pool);
      return;
    }
    this.#announce();
  }

  #drop(pool: string): void {
    for (const byPool of [this.#ledgers, this.#unreadable, this.#lost, this.#states]) byPool.delete(pool);
  }

  #announce(): void {
    if (this.#audits) this.#options.onChange();
  }

  #pathOf(pool: string): string {
    return `${configMapsIn(this.#options.namespace)}/${ledgerName(pool)}`;
  }
}

/** The next leader lists ledgers by this label, so a ConfigMap without it is as good as lost. */
function isLabelled({ metadata }: LedgerConfigMap): boolean {
  return metadata.labels?.[LEDGER_LABEL] !== undefined;
}

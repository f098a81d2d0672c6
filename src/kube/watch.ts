import { isDeepStrictEqual } from 'node:util';
import type { Log } from '../telemetry/log.ts';
import { KubeError, type KubeClient, type ListOptions, type Status } from './client.ts';
import { readLines } from './lines.ts';
import type { Raw } from './objects.ts';
import { pause } from './pause.ts';

const TIMINGS = {
  /** The server is asked to end each watch after this long. Resuming is cheap. */
  watchSeconds: 45,
  /** A watch that outlasts its end by this much is on a dead connection. */
  graceMs: 15_000,
  minBackoffMs: 200,
  maxBackoffMs: 5_000,
};

export interface KubeAccess {
  readonly client: KubeClient;
  readonly log: Log;
}

/** For a class that keeps a part of the cluster's state current. */
export interface WatcherOptions extends KubeAccess {
  /** The operator's namespace. */
  readonly namespace: string;
  readonly onChange: () => void;
}

export interface WatchOptions<R, T> extends KubeAccess, ListOptions {
  readonly path: string;
  /** Reduces an object to what is worth keeping. Undefined keeps nothing. */
  readonly trim: (raw: R) => T | undefined;
  readonly onChange: (before: T | undefined, after: T | undefined) => void;
  /** Called after each complete list, and when `error` changes. */
  readonly onHealth?: () => void;
  /** Parses events in place of `JSON`. `forget` is called whenever a list replaces the items. */
  readonly parser?: { parse(line: string): WatchEvent<R>; forget(): void };
  /** How long reading pauses after events that changed nothing, so that the next ones are handled together. */
  readonly restMs?: number;
  readonly timings?: Partial<typeof TIMINGS>;
}

export type WatchEvent<R> =
  | { readonly type: 'ADDED' | 'MODIFIED' | 'DELETED'; readonly object: R & Raw }
  | { readonly type: 'BOOKMARK'; readonly object: { readonly metadata: { readonly resourceVersion: string } } }
  | { readonly type: 'ERROR'; readonly object: Status };

/** After these failures our resource version is still good, so the watch resumes without a new list. */
const RESUMABLE = new Set([0, 401, 403, 429, 502, 503]);

/** A trimmed copy of a collection, kept current through any failure of the API server. */
export class Watch<R, T> {
  readonly #options: WatchOptions<R, T>;
  readonly #timings: typeof TIMINGS;
  readonly #items = new Map<string, T>();
  /** By name, or by namespace/name. Never a partial list. */
  readonly items: ReadonlyMap<string, T> = this.#items;
  #values: readonly T[] | undefined;
  #running: AbortController | undefined;
  #resourceVersion: string | undefined;
  #synced = false;
  #error: KubeError | undefined;

  constructor(options: WatchOptions<R, T>) {
    this.#options = options;
    this.#timings = { ...TIMINGS, ...options.timings };
  }

  /** The same array until an item changes. */
  get values(): readonly T[] {
    return (this.#values ??= [...this.#items.values()]);
  }

  /** Whether a complete list has been seen. */
  get synced(): boolean {
    return this.#synced;
  }

  /** The latest failure, while the watch is broken. */
  get error(): KubeError | undefined {
    return this.#error;
  }

  start(): void {
    if (this.#running) return;
    this.#running = new AbortController();
    void this.#run(this.#running.signal);
  }

  /** No callback is called after this. */
  stop(): void {
    this.#running?.abort();
    this.#running = undefined;
  }

  /** Lists the collection again, for items that may be out of date. `synced` is false until the list ends. */
  relist(): void {
    this.stop();
    [this.#resourceVersion, this.#synced] = [undefined, false];
    this.start();
  }

  async #run(signal: AbortSignal): Promise<void> {
    const { minBackoffMs, maxBackoffMs } = this.#timings;
    let backoffMs = minBackoffMs;
    while (!signal.aborted) {
      let began: number | undefined;
      try {
        if (this.#resourceVersion === undefined) await this.#list(signal);
        began = performance.now();
        await this.#follow(signal);
      } catch (error) {
        if (!signal.aborted) this.#fail(error, signal);
      }
      // Reset the backoff only after a watch that lasted, or a watch that ends at once would retry in a tight loop.
      const lasted = began !== undefined && performance.now() - began > maxBackoffMs;
      backoffMs = lasted ? minBackoffMs : Math.min(2 * backoffMs, maxBackoffMs);
      await pause(backoffMs * (0.5 + Math.random() / 2), signal);
    }
  }

  async #list(signal: AbortSignal): Promise<void> {
    const { client, path, parser, onChange } = this.#options;
    const latest = new Map<string, T | undefined>();
    let resourceVersion: string | undefined;
    for await (const { items, metadata } of client.list<R & Raw>(path, this.#options, signal)) {
      for (const raw of items) latest.set(keyOf(raw), this.#trim(raw));
      resourceVersion = metadata.resourceVersion;
    }
    signal.throwIfAborted();

    parser?.forget();
    for (const key of this.#items.keys()) if (!latest.has(key)) latest.set(key, undefined);
    const changes = [...latest].map(([key, after]) => [this.#store(key, after), after] as const);
    this.#resourceVersion = resourceVersion;
    this.#synced = true;
    this.#recover();
    for (const [before, after] of changes) if (before !== after) this.#notify(signal, () => onChange(before, after));
    this.#notify(signal, this.#options.onHealth);
  }

  #follow(signal: AbortSignal): Promise<void> {
    const { client, path, labelSelector, fieldSelector, restMs, parser = JSON } = this.#options;
    const { watchSeconds, graceMs } = this.#timings;
    const query = {
      watch: true,
      allowWatchBookmarks: true,
      resourceVersion: this.#resourceVersion,
      timeoutSeconds: watchSeconds,
      labelSelector,
      fieldSelector,
    };
    return client.stream(path, query, { signal, timeoutMs: watchSeconds * 1000 + graceMs }, (response) => {
      if (this.#recover()) this.#notify(signal, this.#options.onHealth);
      return readLines(response, (line) => this.#apply(parser.parse(line) as WatchEvent<R>, signal), restMs);
    });
  }

  /** Returns whether an item changed. */
  #apply(event: WatchEvent<R>, signal: AbortSignal): boolean {
    signal.throwIfAborted();
    if (event.type === 'ERROR') throw new KubeError({ code: 500, ...event.object });
    this.#resourceVersion = event.object.metadata.resourceVersion;
    if (event.type === 'BOOKMARK') return false;
    const after = event.type === 'DELETED' ? undefined : this.#trim(event.object);
    const before = this.#store(keyOf(event.object), after);
    if (before !== after) this.#notify(signal, () => this.#options.onChange(before, after));
    return before !== after;
  }

  /** Keeps the cached value if the new one is equal, or if trimming fails: a bad object must not look deleted. */
  #trim(raw: R & Raw): T | undefined {
    const { trim, log, path } = this.#options;
    const cached = this.#items.get(keyOf(raw));
    try {
      const trimmed = trim(raw);
      return isDeepStrictEqual(cached, trimmed) ? cached : trimmed;
    } catch (err) {
      log.error({ err, path, key: keyOf(raw) }, 'Cannot read a watched object');
      return cached;
    }
  }

  /** Returns the value replaced. */
  #store(key: string, value: T | undefined): T | undefined {
    const before = this.#items.get(key);
    if (value === undefined) this.#items.delete(key);
    else this.#items.set(key, value);
    if (before !== value) this.#values = undefined;
    return before;
  }

  #notify(signal: AbortSignal, callback?: () => void): void {
    try {
      if (!signal.aborted) callback?.();
    } catch (err) {
      this.#options.log.error({ err, path: this.#options.path }, 'A watch callback failed');
    }
  }

  #fail(cause: unknown, signal: AbortSignal): void {
    const { log, path } = this.#options;
    const error = cause instanceof KubeError ? cause : new KubeError({ reason: 'BadAnswer', message: String(cause) });
    // After two failures in a row the version may have expired, so only a new list proves the items current.
    if (!RESUMABLE.has(error.status) || this.#error) this.#resourceVersion = undefined;
    // An expired resource version is routine, so it does not count as a broken watch.
    if (error.status === 410) return log.debug({ path }, 'A watch expired; listing again');
    const level = this.#error?.status === error.status ? 'debug' : 'warn';
    log[level]({ path, status: error.status, cause: error.message }, 'A watch failed; retrying');
    const isNew = this.#error?.message !== error.message;
    this.#error = error;
    if (isNew) this.#notify(signal, this.#options.onHealth);
  }

  /** Returns whether the watch was broken. */
  #recover(): boolean {
    if (!this.#error) return false;
    this.#error = undefined;
    this.#options.log.info({ path: this.#options.path }, 'A watch works again');
    return true;
  }
}

function keyOf({ metadata }: Raw): string {
  return metadata.namespace ? `${metadata.namespace}/${metadata.name}` : metadata.name;
}

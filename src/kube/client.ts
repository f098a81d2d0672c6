import http from 'node:http';
import https from 'node:https';
import { text } from 'node:stream/consumers';
import type { KubeConfig, V1Preconditions, V1Status } from '@kubernetes/client-node';
import { sameJSON } from '../json/equal.ts';
import { messageOf } from '../telemetry/log.ts';
import { cut } from '../text/cut.ts';
import { type Credential, CredentialPlugin, PluginError } from './credential-plugin.ts';
import { type KubeconfigChoice, loadKubeConfig } from './kubeconfig.ts';
import type { Json } from './objects.ts';
import { pause } from './pause.ts';

const TIMEOUT_MS = 30_000;
const MAX_ATTEMPTS = 10;
/** About 3 MB of Nodes. */
const PAGE_SIZE = 250;

const CONNECTIONS = {
  keepAlive: true,
  /** Idle connections are dropped before the API server or a load balancer would drop them. */
  timeout: 30_000,
  /** No reading ahead. While a watch rests, its events gather in the kernel and do not wake this process one by one. */
  highWaterMark: 1,
};

const PATCH_TYPES = {
  merge: 'application/merge-patch+json',
  strategic: 'application/strategic-merge-patch+json',
  json: 'application/json-patch+json',
  apply: 'application/apply-patch+yaml',
} as const;

/** The API server's description of a failure. */
export type Status = Json<V1Status>;

export class KubeError extends Error {
  override readonly name = 'KubeError';
  /** The HTTP status, or 0 when no complete answer came. */
  readonly status: number;
  readonly reason: string;
  readonly details: Status['details'];

  constructor({ code = 0, reason = 'Unknown', message = reason, details }: Status) {
    super(message);
    this.status = code;
    this.reason = reason;
    this.details = details;
  }
}

export function hasStatus(error: unknown, ...statuses: readonly number[]): boolean {
  return error instanceof KubeError && statuses.includes(error.status);
}

/** For `.catch`: a failure with one of these statuses gives undefined, and any other is thrown again. */
export function ignoring(...statuses: readonly number[]): (error: unknown) => undefined {
  return (error) => {
    if (!hasStatus(error, ...statuses)) throw error;
  };
}

export interface CallOptions {
  readonly signal?: AbortSignal;
  readonly timeoutMs?: number;
}

interface PatchOptions {
  readonly type: keyof typeof PATCH_TYPES;
  readonly fieldManager?: string;
  readonly force?: boolean;
}

export interface ListOptions {
  readonly labelSelector?: string;
  readonly fieldSelector?: string;
  readonly pageSize?: number;
}

interface ListPage<T> {
  readonly metadata: { readonly resourceVersion: string; readonly continue?: string };
  readonly items: readonly T[];
}

type Query = Readonly<Record<string, string | number | boolean | undefined>>;
type Reader<T> = (response: http.IncomingMessage) => Promise<T>;

interface KubeRequest extends CallOptions {
  readonly method: string;
  readonly path: string;
  readonly query?: Query;
  readonly body?: unknown;
  readonly contentType?: string;
}

/** Plain JSON calls to the API server. Every failure is a `KubeError`. */
export class KubeClient {
  readonly server: string;
  readonly #env: NodeJS.ProcessEnv;
  readonly #choice: KubeconfigChoice;
  readonly #transport: typeof http | typeof https;
  readonly #agent: http.Agent;
  #config: KubeConfig;
  #plugin: CredentialPlugin | undefined;

  constructor(env: NodeJS.ProcessEnv, choice: KubeconfigChoice = {}) {
    const { config, plugin } = loadKubeConfig(env, choice);
    this.#env = env;
    this.#choice = choice;
    this.#config = config;
    this.#plugin = plugin && new CredentialPlugin(plugin, env);
    this.server = serverOf(this.#config);
    this.#transport = this.server.startsWith('http:') ? http : https;
    this.#agent = new this.#transport.Agent(CONNECTIONS);
  }

  get<T>(path: string, options?: CallOptions): Promise<T> {
    return this.#json({ ...options, method: 'GET', path });
  }

  /** Like `get`, but undefined when there is no such object. */
  find<T>(path: string, options?: CallOptions): Promise<T | undefined> {
    return this.get<T>(path, options).catch(ignoring(404));
  }

  create<T = unknown>(path: string, body: unknown, options?: CallOptions): Promise<T> {
    return this.#json({ ...options, method: 'POST', path, body });
  }

  replace<T = unknown>(path: string, body: unknown, options?: CallOptions): Promise<T> {
    return this.#json({ ...options, method: 'PUT', path, body });
  }

  delete(path: string, body: { readonly preconditions?: Json<V1Preconditions> } = {}): Promise<unknown> {
    return this.#json({ method: 'DELETE', path, body });
  }

  patch<T = unknown>(path: string, body: unknown, { type, fieldManager, force }: PatchOptions): Promise<T> {
    const query = { fieldManager, force: force || undefined };
    return this.#json({ method: 'PATCH', path, query, body, contentType: PATCH_TYPES[type] });
  }

  /** The pages of one consistent list. */
  async *list<T>(path: string, options: ListOptions, signal?: AbortSignal): AsyncGenerator<ListPage<T>> {
    const { labelSelector, fieldSelector, pageSize = PAGE_SIZE } = options;
    let next: string | undefined;
    do {
      const query = { labelSelector, fieldSelector, limit: pageSize, continue: next };
      const { metadata, items } = await this.#json<ListPage<T>>({ method: 'GET', path, query, signal });
      next = metadata.continue;
      // An empty list may come as null.
      yield { metadata, items: items ?? [] };
    } while (next);
  }

  /** A whole list. `trim` reduces each page before the next is read, which bounds the memory. */
  async listAll<R, T = R>(
    path: string,
    options: ListOptions = {},
    trim = (raw: R) => raw as R & T as T | undefined,
  ): Promise<T[]> {
    const all: T[] = [];
    for await (const { items } of this.list<R>(path, options)) all.push(...items.flatMap((raw) => trim(raw) ?? []));
    return all;
  }

  /** Gives `read` the response as soon as it begins. The timeout and the signal apply until `read` ends. */
  stream(path: string, query: Query, options: CallOptions, read: Reader<void>): Promise<void> {
    return this.#call({ ...options, method: 'GET', path, query }, read);
  }

  #json<T>(call: KubeRequest): Promise<T> {
    return this.#call(call, async (response) => JSON.parse(await text(response)) as T);
  }

  async #call<T>(call: KubeRequest, read: Reader<T>): Promise<T> {
    const { timeoutMs = TIMEOUT_MS } = call;
    const deadline = new AbortController();
    const cancel = (): void => deadline.abort(new Error('the call was cancelled'));
    let timer: NodeJS.Timeout | undefined;
    if (call.signal?.aborted) cancel();
    call.signal?.addEventListener('abort', cancel);
    try {
      // A sign-in may wait for a person, so the default timeout starts after it. A caller's own timeout includes it.
      if (call.timeoutMs === undefined && this.#plugin) await unlessAborted(deadline.signal, this.#plugin.credential());
      timer = setTimeout(() => deadline.abort(this.#lateness(timeoutMs)), timeoutMs);
      const response = await this.#sendAndRetry(call, deadline.signal, performance.now() + timeoutMs);
      const code = response.statusCode ?? 0;
      if (code >= 300) throw httpError(code, await text(response));
      return await read(response);
    } catch (error) {
      if (error instanceof KubeError) throw error;
      const cause: unknown = deadline.signal.aborted ? deadline.signal.reason : error;
      if (cause instanceof PluginError) throw new KubeError({ reason: 'PluginFailed', message: cause.message });
      const proxy = URL.parse(this.#config.getCurrentCluster()?.proxyUrl ?? '');
      const where = proxy ? `${this.server} through the proxy ${proxy.host}` : this.server;
      throw new KubeError({
        reason: 'Unreachable',
        message: `Cannot reach Kubernetes at ${where}: ${describe(cause)}`,
      });
    } finally {
      clearTimeout(timer);
      call.signal?.removeEventListener('abort', cancel);
    }
  }

  #lateness(timeoutMs: number): Error {
    const plugin = this.#plugin;
    if (plugin?.isRunning) return new PluginError(plugin.spec, `has not answered in ${timeoutMs} ms`);
    return new Error(`timed out after ${timeoutMs} ms`);
  }

  /** The API server acts on no request that it answers with 401 or 429, so writes are repeated too. */
  async #sendAndRetry(call: KubeRequest, signal: AbortSignal, endsAt: number): Promise<http.IncomingMessage> {
    let reloaded = false;
    for (let attempt = 1; ; attempt++) {
      signal.throwIfAborted();
      const credential = this.#plugin && (await unlessAborted(signal, this.#plugin.credential()));
      const response = await unlessAborted(signal, this.#send(call, credential, signal));
      if (response.statusCode === 401 && !reloaded && this.#reloadCredentials(credential)) {
        reloaded = true;
        await text(response);
        continue;
      }
      const waitMs = response.statusCode === 429 ? retryAfterMs(response) : undefined;
      if (waitMs === undefined || attempt >= MAX_ATTEMPTS || performance.now() + waitMs >= endsAt) return response;
      await text(response);
      await pause(waitMs, signal);
    }
  }

  async #send(
    call: KubeRequest,
    credential: Credential | undefined,
    signal: AbortSignal,
  ): Promise<http.IncomingMessage> {
    const url = new URL(this.server + call.path);
    for (const [name, value] of Object.entries(call.query ?? {})) {
      if (value !== undefined) url.searchParams.set(name, String(value));
    }
    const body = call.body === undefined ? undefined : JSON.stringify(call.body);
    const headers: Record<string, string> = { Accept: 'application/json', 'User-Agent': 'poolbinder' };
    if (body !== undefined) {
      headers['Content-Type'] = call.contentType ?? 'application/json';
      headers['Content-Length'] = String(Buffer.byteLength(body));
    }
    const options: https.RequestOptions = { method: call.method, headers, signal };
    const proxied = Boolean(this.#config.getCurrentCluster()?.proxyUrl);
    // The signal does not reach a tunnel that is still being opened.
    if (proxied) options.timeout = TIMEOUT_MS;
    // The library copies these into the agent that it makes for a proxy.
    if (credential?.clientKeyData) {
      options.cert = credential.clientCertificateData;
      options.key = credential.clientKeyData;
    }
    await this.#config.applyToHTTPSOptions(options);
    if (credential?.token) headers.Authorization = `Bearer ${credential.token}`;
    // A token file often ends in a newline, which no header may contain.
    if (headers.Authorization) headers.Authorization = headers.Authorization.trim();
    // The library's agent opens a connection for every request; it is needed only for a proxy.
    if (!proxied) options.agent = this.#agent;
    return new Promise((resolve, reject) => {
      this.#transport.request(url, options, resolve).on('error', reject).end(body);
    });
  }

  /** Picks up a rotated token. Returns false if the kubeconfig is unreadable, or now points at another cluster. */
  #reloadCredentials(refused: Credential | undefined): boolean {
    if (refused) this.#plugin?.refuse(refused);
    try {
      const { config, plugin } = loadKubeConfig(this.#env, this.#choice);
      if (serverOf(config) !== this.server) return false;
      this.#config = config;
      if (!sameJSON(plugin, this.#plugin?.spec)) this.#plugin = plugin && new CredentialPlugin(plugin, this.#env);
      return true;
    } catch {
      return false;
    }
  }
}

/** Stops waiting for work that cannot be cancelled, such as a sign-in that other calls share. */
function unlessAborted<T>(signal: AbortSignal, work: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener('abort', abort);
    void work.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
  });
}

function retryAfterMs({ headers }: http.IncomingMessage): number | undefined {
  const seconds = headers['retry-after'] ?? '';
  return /^\d+$/.test(seconds) ? Number(seconds) * 1000 : undefined;
}

function serverOf(config: KubeConfig): string {
  return (config.getCurrentCluster()?.server ?? '').replace(/\/+$/, '');
}

function httpError(code: number, body: string): KubeError {
  try {
    const status = JSON.parse(body) as Status;
    if (status.message) return new KubeError({ ...status, code });
  } catch {
    // Proxies, and the API server for an unknown path, answer in plain text.
  }
  const reason = http.STATUS_CODES[code]?.replaceAll(' ', '');
  return new KubeError({ code, reason, message: `HTTP ${code}: ${cut(body.replace(/\s+/g, ' ').trim(), 200)}` });
}

function describe(error: unknown): string {
  if (error instanceof AggregateError) return error.errors.map(describe).join(', ');
  return messageOf(error).replace(/\s+/g, ' ').trim();
}

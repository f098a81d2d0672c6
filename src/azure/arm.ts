import type { Call } from '../budget/buckets.ts';
import type { Budget, RequestOptions } from '../budget/budget.ts';
import type { WorkerClock } from '../types/worker-clock.ts';
import { providerOf } from './api-versions.ts';
import { type ArmResponse, AzureError, isGone, malformed, responseError, throttleOf } from './failure.ts';
import { AzureOperation, type Get } from './operation.ts';
import type { Transport, ConditionalWrite } from './transport.ts';
import { type Resource, textOf } from './wire.ts';

/** Sends one write, for which the budget has been charged. */
export type WritePermit = (write: ConditionalWrite) => Promise<AzureOperation>;

function resourceIn<R extends Resource>(call: Call, json: unknown): R {
  const { id, properties } = (json ?? {}) as Partial<R>;
  if (typeof id === 'string' && typeof properties === 'object' && properties !== null) return json as R;
  // Treating it as an empty resource would make every member look absent.
  throw malformed(call.resource, 'The answer is not an Azure resource.');
}

/** Azure Resource Manager, within the budget. A request's signal ends the wait for budget, not a request under way. */
export class Arm {
  readonly #transport: Transport;
  readonly #budget: Budget;
  readonly #clock: WorkerClock;

  constructor(transport: Transport, budget: Budget, clock: WorkerClock) {
    this.#transport = transport;
    this.#budget = budget;
    this.#clock = clock;
  }

  /** Undefined means that Azure says it does not exist. */
  async get<R extends Resource>(call: Call, options: RequestOptions): Promise<R | undefined> {
    const response = await this.#find(call, options);
    return response && { etag: response.headers.etag, ...resourceIn<R>(call, response.body) };
  }

  /** Fails unless every page is read. Items go through `trim` as each page arrives, to keep large lists small. */
  list<R extends Resource, T>(call: Call, options: RequestOptions, trim: (item: R) => T): Promise<T[] | undefined> {
    return this.listValues(call, options, (item) => trim(resourceIn<R>(call, item)));
  }

  /** As `list`, for items that are not resources. */
  async listValues<T>(call: Call, options: RequestOptions, trim: (item: unknown) => T): Promise<T[] | undefined> {
    const items: T[] = [];
    // A function of its own, so that a page of many megabytes is garbage before the next page arrives.
    const readPage = async (link?: string): Promise<{ readonly nextLink: string } | undefined> => {
      // Deferring halfway would throw away the pages already paid for.
      const page = await (link
        ? this.#follow(call, link, { ...options, deferrable: false })
        : this.#find(call, options));
      if (!page) return undefined;
      const { value, nextLink } = (page.body ?? {}) as { value?: unknown; nextLink?: unknown };
      if (!Array.isArray(value)) throw malformed(call.resource, 'The answer is not a list.');
      for (const item of value) items.push(trim(item));
      return { nextLink: textOf(nextLink) };
    };
    const visited = new Set<string>();
    let page = await readPage();
    for (; page?.nextLink; page = await readPage(page.nextLink)) {
      if (visited.has(page.nextLink)) throw malformed(call.resource, 'The pages of the list go round in a circle.');
      visited.add(page.nextLink);
    }
    return page && items;
  }

  /** Waits for budget but sends nothing, so that the caller can decide what to write after the wait. */
  async permit(call: Call, options: RequestOptions): Promise<WritePermit> {
    const url = this.#transport.urlOf(call);
    await this.#budget.take(call, options);
    return async (write) =>
      this.#operationOf(call, await this.#successful(call, await this.#transport.send(call, url, write)), options);
  }

  /** Sends a POST that changes nothing, once, and waits for its result. Undefined means that there is no such resource. */
  async query(call: Call, options: RequestOptions): Promise<{ readonly output: unknown } | undefined> {
    const accepted = await this.#find(call, options);
    return accepted && { output: await this.#operationOf(call, accepted, options).output(options.signal) };
  }

  spacingMs(call: Call): number {
    return this.#budget.spacingMs(call);
  }

  #operationOf(call: Call, accepted: ArmResponse, { urgent }: RequestOptions): AzureOperation {
    const poll: Call = { operation: `${providerOf(call)}Operation.poll`, resource: call.resource };
    const get: Get = (link, signal) => this.#follow(poll, link, { urgent, deferrable: false, signal });
    return new AzureOperation(call.resource, accepted, get, this.#clock);
  }

  async #find(call: Call, options: RequestOptions): Promise<ArmResponse | undefined> {
    const response = await this.#read(call, this.#transport.urlOf(call), options);
    return isGone(response) ? undefined : this.#successful(call, response);
  }

  async #follow(call: Call, link: string, options: RequestOptions): Promise<ArmResponse> {
    return this.#successful(call, await this.#read(call, this.#transport.follow(call, link), options));
  }

  async #read(call: Call, url: string, options: RequestOptions): Promise<ArmResponse> {
    await this.#budget.take(call, options);
    return this.#transport.send(call, url);
  }

  async #successful(call: Call, response: ArmResponse): Promise<ArmResponse> {
    if (response.status >= 200 && response.status < 300) return response;
    const error = responseError(call.resource, response);
    if (error.failure.kind !== 'throttled') throw error;
    throw new AzureError(error.failure, { waitMs: await this.#budget.throttled(call, throttleOf(response)) });
  }
}

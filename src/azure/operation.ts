import { Deferred } from '../budget/budget.ts';
import { sleep, type WorkerClock } from '../types/worker-clock.ts';
import { messageOf } from '../telemetry/log.ts';
import { type ArmResponse, AzureError, operationError, requestIDOf, retryAfterOf } from './failure.ts';

const FIRST_POLL_MS = 100;
/** Compute refills an operation's poll bucket with one token in this time. */
const SLOWEST_POLL_MS = 4000;
/** Twice as long as the slowest known operation. A job that polls takes up one of a worker's slots, so it must stop. */
const LONGEST_POLLING_MS = 180_000;
const MAX_FAILED_POLLS = 3;

/** An error means that Azure says the operation failed. */
export type OperationResult =
  | AzureError
  | { readonly kind: 'succeeded' }
  /** We stopped polling. The operation may be running still, and only a read can tell. */
  | { readonly kind: 'unknown'; readonly reason: string };

export const SUCCEEDED: OperationResult = { kind: 'succeeded' };
export const TOO_LONG: OperationResult = { kind: 'unknown', reason: 'The operation is taking too long to wait for.' };

export type Get = (link: string, signal: AbortSignal) => Promise<ArmResponse>;

/** The work that Azure does after it has accepted a write or a query. */
export class AzureOperation {
  /** That of the write. */
  readonly requestID: string | undefined;
  readonly #resource: string;
  readonly #get: Get;
  readonly #clock: WorkerClock;
  /** Absent when the write finished at once. */
  readonly #link: string | undefined;
  /** A `Location` link only answers 202 until the operation ends. An `Azure-AsyncOperation` link gives a status. */
  readonly #givesStatus: boolean;
  readonly #location: string | undefined;
  #lastResponse: ArmResponse;
  /** Why the last poll failed, if it did. */
  #pollError: AzureError | undefined;
  #failedPolls = 0;

  constructor(resource: string, accepted: ArmResponse, get: Get, clock: WorkerClock) {
    const statusLink = accepted.headers['azure-asyncoperation'];
    this.requestID = requestIDOf(accepted);
    this.#resource = resource;
    this.#get = get;
    this.#clock = clock;
    this.#link = statusLink ?? (accepted.status === 202 ? accepted.headers.location : undefined);
    this.#givesStatus = statusLink !== undefined;
    this.#location = accepted.headers.location;
    this.#lastResponse = accepted;
  }

  /** When Azure last said to ask again. */
  get retryAfterMs(): number | undefined {
    return this.#pollError ? this.#pollError.waitMs : retryAfterOf(this.#lastResponse);
  }

  /** Polls until it ends. The signal ends the polling, not the operation. */
  async ended(signal: AbortSignal): Promise<OperationResult> {
    if (this.#link === undefined) return SUCCEEDED;
    const deadline = this.#clock.now() + LONGEST_POLLING_MS;
    for (let backoff = FIRST_POLL_MS; ; backoff = Math.min(backoff * 2, SLOWEST_POLL_MS)) {
      const pause = this.retryAfterMs || backoff;
      if (this.#clock.now() + pause > deadline) return TOO_LONG;
      await sleep(this.#clock, pause, signal);
      const result = await this.poll(signal);
      if (result) return result;
    }
  }

  /** Asks once. Undefined means that it is worth asking again. */
  async poll(signal: AbortSignal): Promise<OperationResult | undefined> {
    if (this.#link === undefined) return SUCCEEDED;
    try {
      this.#pollError = undefined;
      signal.throwIfAborted();
      this.#lastResponse = await this.#get(this.#link, signal);
    } catch (error) {
      if (error instanceof AzureError) this.#pollError = error;
      const mayPass = error instanceof AzureError && !['forbidden', 'rejected'].includes(error.failure.kind);
      return mayPass ? this.#countFailedPoll(error.message) : { kind: 'unknown', reason: messageOf(error) };
    }
    const response = this.#lastResponse;
    const status = this.#statusIn(response);
    if (typeof status !== 'string') return this.#countFailedPoll('The answer to a poll has no status.');
    if (status === 'Failed' || status === 'Canceled')
      return operationError(this.#resource, status, response, this.requestID);
    this.#failedPolls = 0;
    return status === 'Succeeded' ? SUCCEEDED : undefined;
  }

  /** Waits for the result of a query. It never defers, since the job's next run would send the query again. */
  async output(signal = new AbortController().signal): Promise<unknown> {
    const unfinished = (message: string): AzureError =>
      new AzureError({ kind: 'unavailable', resource: this.#resource, code: 'QueryUnfinished', message });
    const end = await this.ended(signal);
    signal.throwIfAborted();
    if (end instanceof AzureError) throw end;
    if (end.kind === 'unknown') throw this.#pollError ?? unfinished(end.reason);
    if (!this.#givesStatus) return this.#lastResponse.body;
    // Azure has been seen to give the result with the status, but promises it only at `Location`.
    const output = (this.#lastResponse.body as { properties?: { output?: unknown } }).properties?.output;
    if (output || !this.#location) return output;
    try {
      return (await this.#get(this.#location, signal)).body;
    } catch (error) {
      throw error instanceof Deferred ? unfinished(error.message) : error;
    }
  }

  #statusIn({ status, body }: ArmResponse): unknown {
    if (!this.#givesStatus) return status === 202 ? 'InProgress' : 'Succeeded';
    return (body as { status?: unknown } | null | undefined)?.status;
  }

  #countFailedPoll(reason: string): OperationResult | undefined {
    return ++this.#failedPolls >= MAX_FAILED_POLLS ? { kind: 'unknown', reason } : undefined;
  }
}

import type { ErrorDetail } from '@azure/arm-network';
import type { Throttle } from '../budget/budget.ts';
import { shortened } from '../text/cut.ts';
import type { Failure, FailureKind } from '../types/failure.ts';
import { canonical } from '../types/ids.ts';
import { messageOf } from '../telemetry/log.ts';
import { apiVersionAdvice, refusesApiVersion } from './api-versions.ts';
import { itemsOf } from './wire.ts';

const MAX_MESSAGE_LENGTH = 600;

export interface ArmResponse {
  readonly status: number;
  readonly headers: Readonly<Record<string, string | undefined>>;
  readonly body: unknown;
}

interface RetryAdvice {
  /** `stale`: another writer came first, so read again. `leaving`: the machine is being deleted. */
  readonly hint?: 'stale' | 'leaving';
  /** How long Azure, or the budget, asks us to wait. */
  readonly waitMs?: number;
}

export class AzureError extends Error {
  override readonly name = 'AzureError';
  readonly failure: Failure;
  readonly hint: RetryAdvice['hint'];
  readonly waitMs: number | undefined;

  constructor(failure: Failure, { hint, waitMs }: RetryAdvice = {}) {
    const message = oneLine(failure.message);
    super(`${failure.code}: ${message}`);
    this.failure = { ...failure, resource: canonical(failure.resource), message };
    this.hint = hint;
    this.waitMs = waitMs;
  }
}

export class SignInError extends Error {
  override readonly name = 'SignInError';

  constructor(auth: string, cause: unknown) {
    super(`Could not sign in with ${auth}: ${messageOf(cause)}`);
  }
}

const GONE_CODE = /^(Resource|ResourceGroup|ParentResource)?NotFound$/;
const BUSY_CODE =
  /^(RetryableError.*|ReferencedResourceNotProvisioned|AnotherOperationInProgress|OperationPreempted|ConflictingConcurrentWriteNotAllowed|Canceled.*)$/;
/** A lock, a deny assignment or a policy. The status has advice for these codes, so no detail's code replaces them. */
const BLOCKED_CODE = /^(ScopeLocked|DenyAssignmentAuthorizationFailed|RequestDisallowedByPolicy)$/;
const BUSY_MESSAGE = /another operation|concurrent request|preempted|is in progress/i;
const LEAVING_MESSAGE = /not an active Virtual Machine Scale Set VM|marked for deletion/i;
const INTERNAL_CODE = /^(Networking)?Internal(Server|Execution|Operation)?Error$/;
/** Network answers "over quota" and "busy" alike, with a 429 `RetryableError`. Only a detail tells them apart. */
const QUOTA_CODE = /^(RetryableErrorDueToTooManyCalls|RetryableErrorDueTooHighReadDataSize|TooManyRequests)$/;
// The identity library flattens its causes into text, so only the text tells an outage from a refusal.
const SIGN_IN_OUTAGE =
  /network_error|network_unreachable|endpoints_resolution_error|temporarily_unavailable|server_error|\bE(CONN|NOTFOUND|AI_AGAIN|TIMEDOUT|HOSTUNREACH|NETUNREACH)|timed? ?out|aborted/i;

function oneLine(text: string): string {
  const line = text.replaceAll(/[\s\p{Cc}]+/gu, ' ').trim();
  return shortened(line, MAX_MESSAGE_LENGTH);
}

/** An error and its first details, the most specific last. */
function chainOf(error: ErrorDetail | null | undefined): ErrorDetail[] {
  return error ? [error, ...chainOf(itemsOf(error.details)[0])] : [];
}

function codeOf(chain: readonly ErrorDetail[]): string | undefined {
  const blocked = chain.find(({ code }) => BLOCKED_CODE.test(code ?? ''));
  return (blocked ?? chain.findLast(({ code }) => typeof code === 'string' && code !== ''))?.code;
}

/** Looks in the error and in all of its details. */
function hasCode(error: ErrorDetail | null | undefined, pattern: RegExp): boolean {
  return pattern.test(error?.code ?? '') || itemsOf(error?.details).some((detail) => hasCode(detail, pattern));
}

function errorOf(response: ArmResponse): ErrorDetail | undefined {
  return (response.body as { error?: ErrorDetail } | null | undefined)?.error;
}

function messagesOf(chain: readonly ErrorDetail[]): string {
  // Compute puts a JSON document in the message of a throttling detail.
  const messages = chain.flatMap(({ message }) => (typeof message === 'string' && message[0] !== '{' ? [message] : []));
  return [...new Set(messages)].join(' ');
}

export function requestIDOf({ headers }: ArmResponse): string | undefined {
  return headers['x-ms-request-id'] ?? headers['x-ms-correlation-request-id'];
}

export function retryAfterOf({ headers }: ArmResponse): number | undefined {
  const value = headers['retry-after']?.trim();
  if (!value) return undefined;
  // A date is on Azure's clock, which ours may not match.
  const now = Date.parse(headers.date ?? '') || Date.now();
  const ms = /^\d+(\.\d+)?$/.test(value) ? Number(value) * 1000 : Date.parse(value) - now;
  return Number.isNaN(ms) ? undefined : Math.max(0, ms);
}

/** Other 404s, such as a proxy's or one for a subscription of another tenant, say nothing of the resource. */
export function isGone(response: ArmResponse): boolean {
  return response.status === 404 && GONE_CODE.test(errorOf(response)?.code ?? '');
}

function failureKindOf(status: number, error: ErrorDetail | undefined): FailureKind {
  // Neither a role assignment nor waiting lifts these, whatever their status.
  if (hasCode(error, /^(RequestDisallowedByPolicy|ScopeLocked)$/)) return 'rejected';
  if (status === 401 || status === 403 || error?.code === 'SubscriptionNotFound') return 'forbidden';
  if (hasCode(error, QUOTA_CODE)) return 'throttled';
  if (status === 412 || hasCode(error, BUSY_CODE)) return 'busy';
  if (status === 429) return 'throttled';
  if (status === 409 && BUSY_MESSAGE.test(messagesOf(chainOf(error)))) return 'busy';
  return status >= 400 && status < 500 && status !== 408 ? 'rejected' : 'unavailable';
}

/** Classifies a response that is not a success. */
export function responseError(resource: string, response: ArmResponse): AzureError {
  const { status } = response;
  const error = errorOf(response);
  const code = codeOf(chainOf(error)) ?? `HTTP${status}`;
  const said = messagesOf(chainOf(error)) || `Azure answered with HTTP status ${status}.`;
  // The advice comes first, because a long message is cut off.
  const message = refusesApiVersion({ code, message: said }) ? `${apiVersionAdvice(resource, said)} ${said}` : said;
  const hint = status === 412 ? 'stale' : LEAVING_MESSAGE.test(message) ? 'leaving' : undefined;
  return new AzureError(
    { kind: failureKindOf(status, error), resource, code, message, requestID: requestIDOf(response) },
    { hint, waitMs: retryAfterOf(response) },
  );
}

/** What a quota 429 says about the quota. */
export function throttleOf(response: ArmResponse): Throttle {
  const chain = chainOf(errorOf(response));
  const detail = chain.find(({ code }) => code === 'TooManyRequests');
  const group = /"operationGroup"\s*:\s*"([^"]+)"/.exec(detail?.message ?? '')?.[1];
  return { retryAfterMs: retryAfterOf(response), policy: group ?? detail?.target ?? chain[0]?.code };
}

/** Classifies an operation that ended as Failed or Canceled. `requestID` is that of the write. */
export function operationError(resource: string, status: string, poll: ArmResponse, requestID?: string): AzureError {
  const error = errorOf(poll);
  const code = codeOf(chainOf(error)) ?? `Operation${status}`;
  const message = messagesOf(chainOf(error)) || `The operation ended as ${status}.`;
  const failure = { resource, code, message, requestID };
  if (LEAVING_MESSAGE.test(message)) return new AzureError({ ...failure, kind: 'rejected' }, { hint: 'leaving' });
  if (status === 'Canceled') return new AzureError({ ...failure, kind: 'busy' }, { hint: 'stale' });
  if (hasCode(error, INTERNAL_CODE)) return new AzureError({ ...failure, kind: 'unavailable' });
  // A bare `Conflict` means busy. One that has a detail is classified by that detail.
  return new AzureError({ ...failure, kind: code === 'Conflict' ? 'busy' : failureKindOf(400, error) });
}

/** Classifies a request that got no usable response. */
export function transportError(resource: string, error: unknown): AzureError {
  const message = messageOf(error);
  if (error instanceof SignInError) {
    const kind = SIGN_IN_OUTAGE.test(message) ? 'unavailable' : 'forbidden';
    return new AzureError({ kind, resource, code: /AADSTS\d+/.exec(message)?.[0] ?? 'SignInFailed', message });
  }
  const code = (error as { code?: unknown } | undefined)?.code;
  if (code === 'PARSE_ERROR') return malformed(resource, 'The answer is not JSON.');
  return new AzureError({ kind: 'unavailable', resource, code: typeof code === 'string' ? code : 'NoAnswer', message });
}

export function malformed(resource: string, message: string): AzureError {
  return new AzureError({ kind: 'unavailable', resource, code: 'UnexpectedAnswer', message });
}

export function updating(resource: string, waitMs?: number): AzureError {
  const message = 'Another operation is running on it.';
  return new AzureError({ kind: 'busy', resource, code: 'Updating', message }, { waitMs });
}

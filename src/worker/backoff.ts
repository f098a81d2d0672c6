import { AzureError } from '../azure/failure.ts';
import { Deferred } from '../budget/budget.ts';

/** After this many failed attempts, a job leaves the resource to its next run. */
const MAX_ATTEMPTS = 4;
export const BUSY_RETRY_MS = 1000;

/** Treats a refusal by the budget as throttling. Anything but that or an `AzureError` is thrown again. */
export function toAzureError(resource: string, thrown: unknown): AzureError {
  if (thrown instanceof AzureError) return thrown;
  if (!(thrown instanceof Deferred)) throw thrown;
  const { message, waitMs } = thrown;
  return new AzureError({ kind: 'throttled', resource, code: 'BudgetExhausted', message }, { waitMs });
}

/** Whether the error passes by itself, given time. */
export function isTransient({ failure }: AzureError): boolean {
  return failure.kind === 'busy' || failure.kind === 'throttled';
}

/** Why a job cannot read or write a resource for now: it was busy or throttled, or someone else changed it. */
export interface Backoff {
  readonly error: AzureError;
  /** How many attempts in a row have failed. */
  readonly count: number;
  /** Infinity once the job has no attempts left. */
  readonly until: number;
}

export function backOff(previous: Backoff | undefined, error: AzureError, now: number): Backoff {
  const count = (previous?.count ?? 0) + 1;
  const waitMs = error.hint === 'stale' ? 0 : Math.max(error.waitMs ?? 0, BUSY_RETRY_MS);
  return { error, count, until: count < MAX_ATTEMPTS ? now + waitMs : Infinity };
}

/** The error of a backoff that has not ended yet. */
export function blocking(backoff: Backoff | undefined, now: number): AzureError | undefined {
  return backoff && now < backoff.until ? backoff.error : undefined;
}

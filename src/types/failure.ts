import { array, choice, flag, type Infer, object, optional, string } from '../json/schema.ts';
import { action } from './order.ts';

export type FailureKind = Infer<typeof kind>;
const kind = choice(
  /** 401, 403, or a sign-in that was refused. */
  'forbidden',
  /** Azure understood the request and refused it, or its operation failed. */
  'rejected',
  /** A quota is used up: Azure's, or our own budget. */
  'throttled',
  /** Another operation is running, or another writer keeps coming first. */
  'busy',
  /** 5xx, a timeout, or no connection. */
  'unavailable',
  /** The write succeeded, and the read that followed does not show it. */
  'unverified',
);

export type Failure = Infer<typeof failure>;
export const failure = object({
  kind,
  /** The id of the resource that was read or written. */
  resource: string,
  /** Azure's most specific error code, or a short word of ours when it gave none. */
  code: string,
  /** One line, without secrets. */
  message: string,
  requestID: optional(string),
});

/** A failed write, with the pool (in lower case) and the members whose changes it carried. */
export type WriteFailure = Infer<typeof writeFailure>;
export const writeFailure = object({
  ...failure.properties,
  pool: string,
  members: array(string),
  action: optional(action),
  /** Azure accepted the write, and then its operation failed. The change may have been made all the same. */
  accepted: flag,
});

import { faultFinder } from '../json/validator.ts';
import { type Observation, observationSchema } from '../types/observation.ts';
import { type Order, orderSchema } from '../types/order.ts';
import { type Stamp, stamp as stampSchema } from '../types/stamp.ts';

/** What may follow a resource group in a target. */
const PATHS = [
  'providers/microsoft.network/loadbalancers/*(/loadbalancingrules/*/health)?',
  'providers/microsoft.network/publicipaddresses/*',
  'providers/microsoft.compute/virtualmachine(scaleset)?s(/*)?',
  '(providers/*(/*/*)+/)?providers/microsoft.authorization/permissions',
];
const TARGET = new RegExp(
  `^/subscriptions/*/resourcegroups/*/(${PATHS.join('|')})$`.replaceAll('.', '\\.').replaceAll('*', '[^/]+'),
);

export const ONE_VERSION = 'Run one version of poolbinder, and let nothing else write to its Redis.';

const faultInOrder = faultFinder(orderSchema);
const faultInObservation = faultFinder(observationSchema);
const faultInStamp = faultFinder(stampSchema);

export function isTarget(value: unknown): value is string {
  return typeof value === 'string' && TARGET.test(value);
}

/** Another client may have written to Redis, so an order that does not fit gives undefined. */
export function parseOrder(json: string): Order | undefined {
  const order = fieldsOf(json);
  return faultInOrder(order) === undefined && isTarget(order.target) ? (order as Order) : undefined;
}

/**
 * An observation that does not fit the schema becomes a failed read, which the planner retries. It cannot be dropped,
 * since Redis has marked its order as answered. `lastStampOf` replaces a broken stamp. Undefined if no order is known.
 */
export function parseObservation(
  json: string,
  lastStampOf: (target: string) => Stamp | undefined = () => undefined,
): Observation | undefined {
  const fields = fieldsOf(json);
  const { target } = fields;
  if (!isTarget(target)) return undefined;
  const fault = faultInObservation(fields);
  if (fault === undefined) return fields as Observation;
  const stamp = faultInStamp(fields.stamp) === undefined ? (fields.stamp as Stamp) : lastStampOf(target);
  const message = `A worker's answer cannot be read at ${fault}.`;
  return (
    stamp && {
      ...failedObservation({ target, stamp }, 'MalformedObservation', message),
      ...(fields.deferred === true && { deferred: true }),
    }
  );
}

/** The answer to an order that failed inside poolbinder, and not in Azure. */
export function failedObservation(
  { target, stamp }: Pick<Order, 'target' | 'stamp'>,
  code: 'MalformedObservation' | 'MalformedOrder' | 'JobCrashed',
  message: string,
): Observation {
  return { target, stamp, failure: { kind: 'unavailable', resource: target, code, message }, writeFailures: [] };
}

export function fieldsOf(json: string): Readonly<Record<string, unknown>> {
  try {
    return Object(JSON.parse(json)) as Record<string, unknown>;
  } catch {
    return {};
  }
}

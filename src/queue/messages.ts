import { kindOf } from '../model/ids.ts';
import type { Observation } from '../model/observation.ts';
import type { Order } from '../model/order.ts';

// Another version of poolbinder, or another client, may have written to Redis. Unknown fields pass.

type Check = (value: unknown) => boolean;

const text: Check = (value) => typeof value === 'string';
const count: Check = (value) => typeof value === 'number';
const flag: Check = (value) => typeof value === 'boolean';
const isRecord = (value: unknown): value is Record<string, unknown> => typeof value === 'object' && value !== null;

function oneOf(...allowed: readonly unknown[]): Check {
  return (value) => allowed.includes(value);
}

function optional(check: Check): Check {
  return (value) => value === undefined || check(value);
}

function list(check: Check): Check {
  return (value) => Array.isArray(value) && value.every(check);
}

function shape(fields: Readonly<Record<string, Check>>): Check {
  const checks = Object.entries(fields);
  return (value) => isRecord(value) && checks.every(([name, check]) => check(value[name]));
}

export function isTarget(value: unknown): value is string {
  if (typeof value !== 'string') return false;
  try {
    kindOf(value);
    return value.startsWith('/subscriptions/');
  } catch {
    return false;
  }
}

const stamp = shape({ epoch: count, sequence: count });
const family = oneOf('IPv4', 'IPv6');
const failureFields = { kind: text, resource: text, code: text, message: text };

const change = shape({
  action: oneOf('add', 'remove', 'drain', 'undrain'),
  member: text,
  name: optional(text),
  movesTo: optional(text),
});

const poolChanges = shape({
  pool: text,
  family,
  bindings: list(text),
  virtualNetwork: optional(text),
  provided: optional(list(text)),
  changes: list(change),
});

const pool = shape({ id: text, addresses: list(shape({ name: text, ip: text })), interfaces: list(text) });
const model = shape({ id: text, capacity: count, tags: isRecord, families: list(family), pools: list(text) });

const STATES = [
  shape({ kind: oneOf('loadBalancer'), pools: list(pool) }),
  shape({ kind: oneOf('scaleSetList'), scaleSets: list(model) }),
  shape({ kind: oneOf('scaleSet'), busy: flag, instances: optional(list(text)) }),
  shape({ kind: oneOf('virtualMachineList'), virtualMachines: list(shape({ id: text, primaryInterface: text })) }),
  shape({ kind: oneOf('virtualMachine'), busy: flag }),
  shape({ kind: oneOf('missing') }),
];

const order = shape({ target: isTarget, stamp, pools: list(poolChanges) });

const observation = shape({
  target: isTarget,
  stamp,
  state: optional((value) => STATES.some((check) => check(value))),
  failure: optional(shape(failureFields)),
  writeFailures: list(shape({ ...failureFields, pool: text, members: list(text) })),
});

function parse(json: string, check: Check): unknown {
  try {
    const value: unknown = JSON.parse(json);
    return check(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

export function parseOrder(json: string): Order | undefined {
  return parse(json, order) as Order | undefined;
}

export function parseObservation(json: string): Observation | undefined {
  return parse(json, observation) as Observation | undefined;
}

/** What the leader knows and `poolbinder check` cannot find out by itself. */
import { array, choice, flag, type Infer, mapOf, number, object, optional, string } from '../json/schema.ts';
import { frontend, inboundRule } from './observation.ts';

/** How a worker's latest attempt to get a token ended. `message` is one line, without secrets. */
export type SignInState = Infer<typeof signIn>;
const signIn = object({ state: choice('pending', 'signedIn', 'refused', 'unreachable'), message: optional(string) });

export type WorkerInfo = Infer<typeof workerInfo>;
export const workerInfo = object({ version: string, name: string, signIn });

export type OperatorReport = Infer<typeof operatorReport>;
export const operatorReport = object({
  /** RFC 3339, by the leader's clock. */
  time: string,
  /** As the Lease names its holder. */
  leader: string,
  version: string,
  /** Why the leader cannot plan. */
  problem: optional(string),
  redisProblem: optional(string),
  /** Absent while the workers are not known. If the list is cut short, workers that are not signed in come first. */
  workers: optional(array(workerInfo)),
  workerCount: optional(number),
});

export type PoolReport = Infer<typeof poolReport>;
const poolReport = object({
  sku: optional(string),
  rules: array(inboundRule),
  outboundRule: flag,
  /** The load balancer's first frontend. */
  frontend: optional(frontend),
  /** Unselected Nodes that get traffic through an address that another cluster added. `nodes` has the first few. */
  strays: optional(array(object({ cluster: string, nodes: array(string), count: number }))),
});

export type PoolsReport = Infer<typeof poolsReport>;
export const poolsReport = object({
  /** By id, in lower case: the pools that a binding names and a worker has read. */
  pools: mapOf(poolReport),
  /** Some were left out, to keep the report small. */
  truncated: flag,
});

export type Report = OperatorReport & PoolsReport;

/** How often an unchanged report is written again. */
export const REPORT_INTERVAL_MS = 30_000;

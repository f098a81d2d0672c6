import { pino } from 'pino';
import type { JobMemory, RefusedInstances } from '../../src/queue/job-memory.ts';
import type { Observation } from '../../src/types/observation.ts';
import type { Action, Change, Order, PoolChanges } from '../../src/types/order.ts';
import { systemClock } from '../../src/types/worker-clock.ts';
import type { JobResult } from '../../src/queue/runner.ts';
import { runJob } from '../../src/worker/job.ts';
import type { Job } from '../../src/worker/run.ts';
import { type Connection, connectToSimulator } from '../azure/connection.ts';
import type { SimulatorOptions } from '../sandbox/azure/simulator.ts';

type Member = string | { readonly id: string };

export const idOf = (member: Member): string => (typeof member === 'string' ? member : member.id).toLowerCase();

const change =
  (action: Action) =>
  (member: Member, more: Partial<Change> = {}): Change => ({ action, member: idOf(member), ...more });

export const [add, remove, drain, undrain] = [change('add'), change('remove'), change('drain'), change('undrain')];

export function inPool(pool: string, changes: readonly Change[], more: Partial<PoolChanges> = {}): PoolChanges {
  return { pool, family: 'IPv4', bindings: ['ingress'], changes, ...more };
}

/** Resolves never, and rejects when the wait is called off: a budget with no tokens. */
export function starve(signal: AbortSignal | undefined): Promise<void> {
  return new Promise((_, reject) => signal?.addEventListener('abort', () => reject(signal.reason)));
}

/** What Redis remembers between jobs. */
export function rememberedEtags(): JobMemory['replacedEtags'] {
  const etags = new Set<string>();
  return {
    add: async (resource, etag) => void etags.add(resource + etag),
    has: async (resource, etag) => etags.has(resource + etag),
  };
}

export function rememberedRefusals(): JobMemory['refusals'] {
  let kept: RefusedInstances = {};
  return { load: async () => kept, save: async (_, refused) => void (kept = refused) };
}

export interface Worksite extends Connection {
  /** The log's lines. */
  readonly logged: Record<string, unknown>[];
  /** The progress reports of jobs that went on. */
  readonly reports: Observation[];
  /** Replaces the current order. Sequence numbers count from 1. */
  readonly order: (target: Member, ...pools: PoolChanges[]) => void;
  readonly withdraw: () => void;
  /** Runs the job of the current order once. */
  readonly run: (more?: Partial<Job>) => Promise<JobResult>;
  readonly carryOut: (target: Member, ...pools: PoolChanges[]) => Promise<JobResult>;
  /** The operation of each call so far. */
  readonly operations: () => string[];
}

export async function openWorksite(options: SimulatorOptions = {}): Promise<Worksite> {
  // Retry-After is longer than an operation, so each takes one poll.
  const connection = await connectToSimulator({ operationMs: 10, retryAfterSeconds: 0.05, ...options });
  const logged: Record<string, unknown>[] = [];
  const log = pino({}, { write: (line) => void logged.push(JSON.parse(line)) });
  const reports: Observation[] = [];
  let current: Order | undefined;
  let sequence = 0;
  const order: Worksite['order'] = (target, ...pools) => {
    current = { target: idOf(target), stamp: { epoch: 1, sequence: ++sequence }, pools };
  };
  const run: Worksite['run'] = (more) =>
    runJob({
      azure: connection.azure,
      clock: systemClock,
      target: current?.target ?? '',
      currentOrder: async () => current,
      report: async (observation) => void reports.push(observation),
      log,
      signal: new AbortController().signal,
      ...more,
    });
  return {
    ...connection,
    logged,
    reports,
    order,
    run,
    withdraw: () => (current = undefined),
    carryOut: (target, ...pools) => {
      order(target, ...pools);
      return run();
    },
    operations: () => connection.simulator.calls.map(({ operation }) => operation),
  };
}

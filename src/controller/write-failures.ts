import { isRejection } from '../kube/rejection.ts';
import { compareNames, counted, type Problem } from '../plan/problem.ts';
import { type Log, messageOf } from '../telemetry/log.ts';
import type { Task } from './task.ts';

const MIN_BACKOFF_MS = 1_000;
const MAX_BACKOFF_MS = 60_000;
/** How many of the writes that share a cause are retried after each backoff. */
const CANARIES = 8;

interface FailedTask {
  readonly task: Task;
  readonly message: string;
  readonly cause: SharedCause;
  /** Set once the task may run again. A `canary` runs first, and if it succeeds the `rest` follow. */
  retry?: 'canary' | 'rest';
}

/** One binding's writes that fail with the same error. */
interface SharedCause {
  readonly id: string;
  readonly text: string;
  readonly reason: 'KubernetesRejected' | 'KubernetesWriteFailed';
  /** The task that has waited longest for a retry comes first. */
  readonly failures: Set<FailedTask>;
  backoffMs: number;
  notBefore: number;
}

/** Failed writes to Kubernetes. They back off by cause, so an error on every Node costs no more than on a few. */
export class WriteFailures {
  readonly #log: Log;
  readonly #wake: (at: number) => void;
  readonly #byKey = new Map<string, FailedTask>();
  readonly #causes = new Map<string, SharedCause>();

  constructor(log: Log, wake: (at: number) => void) {
    this.#log = log;
    this.#wake = wake;
  }

  failed(task: Task, err: unknown, now: number): void {
    const cause = this.#causeOf(task, err, now);
    const failure = { task, cause, message: messageOf(err) };
    this.#forget(this.#byKey.get(task.key));
    cause.failures.add(failure);
    this.#byKey.set(task.key, failure);
  }

  succeeded({ key }: Task): void {
    const failure = this.#byKey.get(key);
    this.#forget(failure);
    if (failure?.retry !== 'canary') return;
    for (const other of failure.cause.failures) other.retry = 'rest';
    this.#wake(0);
  }

  /** Lets a binding's failed tasks run again with the next plan. */
  retry(binding: string): void {
    for (const failure of this.#byKey.values()) if (failure.task.binding === binding) failure.retry = 'rest';
  }

  /** A task that differs from the one that failed is tried at once. */
  isBackingOff({ key, signature }: Task): boolean {
    const failure = this.#byKey.get(key);
    return failure?.task.signature === signature && failure.retry === undefined;
  }

  /** Forgets the tasks that are no longer wanted, and picks canaries for each cause whose backoff has ended. */
  review(isWanted: (task: Task) => boolean, now: number): void {
    for (const failure of this.#byKey.values()) if (!isWanted(failure.task)) this.#forget(failure);
    for (const cause of this.#causes.values()) {
      if (cause.failures.size === 0) {
        this.#causes.delete(cause.id);
        continue;
      }
      if (now >= cause.notBefore) {
        for (const failure of cause.failures.values().take(CANARIES)) failure.retry = 'canary';
        cause.backoffMs = Math.min(2 * cause.backoffMs, MAX_BACKOFF_MS);
        cause.notBefore = now + cause.backoffMs;
      }
      this.#wake(cause.notBefore);
    }
  }

  /** By binding: a rejection if it has one, and otherwise any failure. */
  problems(): ReadonlyMap<string, Problem> {
    const problems = new Map<string, Problem>();
    for (const { reason, failures } of this.#causes.values()) {
      if (failures.size === 0) continue;
      // Always name the same task, so that a retry does not change the status.
      const { task, message } = failures
        .values()
        .reduce((a, b) => (compareNames(a.task.purpose, b.task.purpose) > 0 ? b : a));
      const earlier = problems.get(task.binding);
      if (earlier?.reason === reason || earlier?.reason === 'KubernetesRejected') continue;
      const more = failures.size > 1 ? ` (and ${counted(failures.size - 1, 'more write')} like it)` : '';
      problems.set(task.binding, { reason, message: `Cannot ${task.purpose}${more}: ${message}` });
    }
    return problems;
  }

  /** Logs a cause when it first appears, whichever binding meets it. */
  #causeOf({ binding, object, purpose }: Task, err: unknown, now: number): SharedCause {
    const words = messageOf(err).split(/[^\w.-]+|\.(?!\w)/);
    const text = words.filter((word) => word !== object).join(' ');
    const id = `${binding} ${text}`;
    const known = this.#causes.get(id);
    if (known) return known;
    if (!this.#causes.values().some((other) => other.text === text))
      this.#log.warn({ err, binding }, `Cannot ${purpose}`);
    const reason = isRejection(err) ? 'KubernetesRejected' : 'KubernetesWriteFailed';
    const cause: SharedCause = {
      id,
      text,
      reason,
      failures: new Set(),
      backoffMs: MIN_BACKOFF_MS,
      notBefore: now + MIN_BACKOFF_MS,
    };
    this.#causes.set(id, cause);
    this.#wake(0);
    return cause;
  }

  #forget(failure: FailedTask | undefined): void {
    if (!failure) return;
    this.#byKey.delete(failure.task.key);
    failure.cause.failures.delete(failure);
  }
}

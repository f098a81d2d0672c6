import { monotonicNow } from '../telemetry/clock.ts';
import type { Log } from '../telemetry/log.ts';
import type { TaskBacklog, Task } from './task.ts';
import { WriteFailures } from './write-failures.ts';

/** The same task is not run again for this long, which gives the watch time to show its effect. */
const REPEAT_MS = 1_000;

/** Runs the latest plan's writes in the background, a few at a time, so that a slow API server delays no order. */
export class WorkQueue {
  readonly failures: WriteFailures;
  readonly #limit: number;
  readonly #wake: (at: number) => void;
  readonly #running = new Map<string, Promise<void>>();
  readonly #succeeded = new Map<string, { readonly signature: string; readonly notBefore: number }>();
  #waiting: Iterator<Task, unknown> | undefined;

  /** `wake` asks for a new plan. */
  constructor(limit: number, log: Log, wake: (at: number) => void) {
    this.#limit = limit;
    this.#wake = wake;
    this.failures = new WriteFailures(log, wake);
  }

  /** Replaces whatever is still waiting. */
  assign({ tasks, has }: TaskBacklog, now: number): void {
    for (const [key, { notBefore }] of this.#succeeded) if (now >= notBefore) this.#succeeded.delete(key);
    this.failures.review(has, now);
    // Skip an object that is being written, since that write may do what this plan asks for. The next plan decides.
    const running = new Set(this.#running.keys());
    this.#waiting = Iterator.from(tasks).filter((task) => !running.has(task.key) && this.#isDue(task));
    this.#startMore();
  }

  async stop(): Promise<void> {
    this.#waiting = undefined;
    await Promise.all(this.#running.values());
  }

  #isDue(task: Task): boolean {
    const last = this.#succeeded.get(task.key);
    if (last?.signature !== task.signature) return !this.failures.isBackingOff(task);
    this.#wake(last.notBefore);
    return false;
  }

  #startMore(): void {
    while (this.#waiting && this.#running.size < this.#limit) {
      const next = this.#waiting.next();
      if (next.done) this.#waiting = undefined;
      else this.#running.set(next.value.key, this.#run(next.value));
    }
  }

  async #run(task: Task): Promise<void> {
    const { key, signature } = task;
    try {
      await task.run();
      this.#succeeded.set(key, { signature, notBefore: monotonicNow() + REPEAT_MS });
      this.failures.succeeded(task);
    } catch (err) {
      this.#succeeded.delete(key);
      this.failures.failed(task, err, monotonicNow());
    }
    this.#running.delete(key);
    this.#startMore();
    // Ask for a new plan, since any task for this object was skipped while this one ran.
    if (!this.#waiting) this.#wake(0);
  }
}

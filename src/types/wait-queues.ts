/** Named queues: in each, one task runs at a time, in the order of arrival. */
export class WaitQueues {
  readonly #queues = new Map<string, Set<() => void>>();

  has(name: string): boolean {
    return this.#queues.has(name);
  }

  /** Runs `task` when its turn comes. An abort leaves the queue at once. */
  async join<T>(name: string, task: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    signal?.throwIfAborted();
    const queue = this.#queues.get(name) ?? new Set();
    const { promise: turn, resolve: wake } = Promise.withResolvers<void>();
    const place = (): void => wake();
    this.#queues.set(name, queue.add(place));
    // A signal of its own, so that many waiters do not pile listeners onto their job's.
    const aborted = AbortSignal.any(signal ? [signal] : []);
    aborted.addEventListener('abort', place);
    try {
      if (queue.size > 1) await turn;
      signal?.throwIfAborted();
      return await task();
    } finally {
      aborted.removeEventListener('abort', place);
      queue.delete(place);
      const [first] = queue;
      if (first) first();
      else this.#queues.delete(name);
    }
  }
}

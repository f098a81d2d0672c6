/** A job's only way to read the time or to wait, so that a test can run the job on virtual time. */
export interface WorkerClock {
  /** Monotonic milliseconds. Each reading is later than the one before, so readings also put events in order. */
  now(): number;
  /** Calls back once, after `ms`. Returns the function that cancels the call. */
  after(ms: number, callback: () => void): () => void;
}

export const systemClock: WorkerClock = {
  now: () => performance.now(),
  after(ms, callback) {
    const timer = setTimeout(callback, ms);
    return () => clearTimeout(timer);
  },
};

/** Resolves after `ms`, or as soon as the signal aborts. Never rejects. */
export function sleep(clock: WorkerClock, ms: number, signal: AbortSignal): Promise<void> {
  if (signal.aborted) return Promise.resolve();
  return new Promise((resolve) => {
    const wake = (): void => {
      cancel();
      signal.removeEventListener('abort', wake);
      resolve();
    };
    const cancel = clock.after(ms, wake);
    signal.addEventListener('abort', wake);
  });
}

import type { Instance } from '../azure/scale-set.ts';
import type { WriteResult } from './write.ts';

const RECHECK_MS = 3000;

/** The instances whose etag is thought to be current, and when each is worth reading again. */
export class KnownInstances {
  readonly #instances: Map<string, Instance>;
  readonly #readAt = new Map<string, number>();

  constructor(listed: readonly Instance[]) {
    this.#instances = new Map(listed.map((instance) => [instance.resource, instance]));
    for (const { resource, updating } of listed) if (updating) this.#readAt.set(resource, Date.now());
  }

  get(id: string): Instance | undefined {
    return this.#instances.get(id);
  }

  mayReread(id: string): boolean {
    return Date.now() - (this.#readAt.get(id) ?? 0) >= RECHECK_MS;
  }

  async reread(id: string, read: () => Promise<Instance | undefined>): Promise<void> {
    this.#readAt.set(id, Date.now());
    const instance = await read();
    if (instance) this.#instances.set(id, instance);
  }

  /** Only a write that Azure refused outright is sure to have left the etag as it was. */
  wrote(id: string, result: WriteResult): void {
    const untouched = result.kind === 'failed' && !result.accepted && result.failure.kind !== 'unavailable';
    if (!untouched) this.#instances.delete(id);
    this.#readAt.delete(id);
  }
}

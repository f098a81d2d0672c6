import type { SchemaNode } from '../api/schema/resource.ts';
import { isObject } from '../api/violation.ts';
import { CONTENTION_MS } from '../plan/contention.ts';
import type { AKSLock, Cluster, ClusterNode } from '../types/cluster.ts';
import { diff } from '../types/diff.ts';
import { own } from '../types/labels.ts';
import { type Ledger, ledgerSchema } from '../types/ledger.ts';
import { memoizedByObject } from '../types/memoized.ts';

/** A smaller difference is only the jitter of reading two clocks. */
const STEP_MS = 1_000;

/**
 * A pass runs on the monotonic clock, while Kubernetes and the ledgers hold wall-clock times. This translates each such
 * time once, when it is first seen, so that a later step of the wall clock moves no deadline. A time that lies in the
 * future is taken as now.
 */
export class WallClock {
  #now = 0;
  #offset = 0;
  readonly #ledgers = new WeakMap<Ledger, Ledger>();
  readonly #fromLock = memoizedByObject((lock: AKSLock) => ({ ...lock, expiresAt: lock.expiresAt - this.#offset }));
  /** By the Node as it was given. Most Nodes need no copy, since the clocks agree until the wall clock steps. */
  readonly #copies = new Map<ClusterNode, ClusterNode>();
  #nodes: { readonly given: Cluster['nodes']; readonly translated: Cluster['nodes'] } = { given: [], translated: [] };

  /** How far the wall clock is ahead of the monotonic one. */
  get offset(): number {
    return this.#offset;
  }

  set(now: number, wallNow: number): void {
    this.#now = now;
    if (Math.abs(wallNow - now - this.#offset) > STEP_MS) this.#offset = wallNow - now;
  }

  fromStored(stored: Ledger): Ledger {
    const ledger = this.#ledgers.get(stored) ?? withTimes(stored, (time, ahead) => this.#fromWall(time, ahead));
    this.#ledgers.set(stored, ledger);
    return ledger;
  }

  /** `fromStored` gives back the very ledger that went in here. */
  toStored(ledger: Ledger): Ledger {
    const stored = this.#offset === 0 ? ledger : withTimes(ledger, (time) => time + this.#offset);
    this.#ledgers.set(stored, ledger);
    return stored;
  }

  fromCluster(cluster: Cluster): Cluster {
    if (this.#nodes.given !== cluster.nodes)
      this.#nodes = { given: cluster.nodes, translated: this.#fromNodes(cluster.nodes) };
    return { ...cluster, nodes: this.#nodes.translated, aksLock: cluster.aksLock && this.#fromLock(cluster.aksLock) };
  }

  /** A Node that has not changed keeps its translation, and a changed Node keeps that of its unchanged times. */
  #fromNodes(nodes: Cluster['nodes']): Cluster['nodes'] {
    const { gone, added } = diff(this.#nodes.given, nodes);
    const earlier = new Map(gone.map((node) => [node.uid, node]));
    for (const node of added) {
      const before = earlier.get(node.uid);
      const [createdAt = 0, readySince] = (['createdAt', 'readySince'] as const).map((field) => {
        const time = node[field];
        return before && before[field] === time
          ? (this.#copies.get(before) ?? before)[field]
          : time && this.#fromWall(time);
      });
      if (createdAt !== node.createdAt || readySince !== node.readySince)
        this.#copies.set(node, { ...node, createdAt, readySince });
    }
    for (const node of gone) this.#copies.delete(node);
    return this.#copies.size === 0 ? nodes : nodes.map((node) => this.#copies.get(node) ?? node);
  }

  #fromWall(time: number, aheadMs = 0): number {
    return Math.min(time - this.#offset, this.#now + aheadMs);
  }
}

/** A copy with each time changed. `change` is also told how far in the future the time may rightly lie. */
function withTimes(ledger: Ledger, change: (time: number, aheadMs: number) => number): Ledger {
  const copy = (value: unknown, { title, items, properties, additionalProperties }: SchemaNode = {}): unknown => {
    if (typeof value === 'number' && title) return change(value, title === 'deadline' ? CONTENTION_MS : 0);
    if (Array.isArray(value)) return value.map((item) => copy(item, items));
    if (!isObject(value)) return value;
    const schemaOf = (key: string): SchemaNode => own(properties, key) ?? (additionalProperties as SchemaNode);
    return Object.fromEntries(Object.entries(value).map(([key, field]) => [key, copy(field, schemaOf(key))]));
  };
  return copy(ledger, ledgerSchema as object) as Ledger;
}

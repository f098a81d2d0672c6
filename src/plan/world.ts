import type { Binding } from '../api/binding.ts';
import type { Cluster, ClusterNode } from '../model/cluster.ts';
import type { Ledger } from '../model/ledger.ts';
import type { Knowledge } from '../model/observation.ts';
import type { Stamp } from '../model/stamp.ts';

/** The operator's settings that bear on a plan. */
export interface Policy {
  /** Id prefixes. Empty allows every pool. */
  readonly allowedPools: readonly string[];
  /** Names. */
  readonly cloudProviderLoadBalancers: readonly string[];
  readonly resyncMs: number;
}

/** The pass in which something was first seen. */
export interface Sighting {
  readonly stamp: Stamp;
  readonly at: number;
}

/** Everything that a plan is made from. */
export interface World {
  readonly cluster: Cluster;
  /** By pool. */
  readonly ledgers: ReadonlyMap<string, Ledger>;
  /** Why a pool's ledger cannot be opened. */
  readonly unreadableLedgers: ReadonlyMap<string, string>;
  /** By target. What is absent is unknown, never empty. */
  readonly azure: ReadonlyMap<string, Knowledge>;
  readonly policy: Policy;
  readonly now: number;
  /** Of this pass, and so of the orders that it gives. `BEGINNING` for a plan that nobody will carry out. */
  readonly stamp: Stamp;
  /** Of the pass that began the current resync. */
  readonly resync: Stamp;
  /** Of the binding's present generation. */
  readonly bindingSeen: (binding: Binding) => Sighting;
  readonly nodeSeen: (node: ClusterNode) => Stamp;
}

/**
 * Decides which cluster a ledger belongs to. A backup that is restored into a second cluster brings the first cluster's
 * ledgers, and none of its Nodes. If we took those ledgers for our own, we would remove every member of the first
 * cluster.
 */
import { canonical, parentOf, shortName } from '../../types/ids.ts';
import type { Entry, Ledger } from '../../types/ledger.ts';
import { clusterOfAddress } from '../address-names.ts';
import { type Claim, namesOf, takesFrom } from '../bindings/claims.ts';
import type { AzureView } from '../observed/azure-view.ts';
import type { Nodes } from '../observed/nodes.ts';
import type { Problem } from '../problem.ts';

/** Another cluster's ledger is never changed or deleted, unless a binding takes it over. */
export interface ForeignLedger {
  readonly ledger: Ledger;
  /** Undefined if neither the ledger nor the names of its addresses say. */
  readonly cluster?: string;
}

/** Undefined for our own ledger. A ledger that names no cluster may prove to be ours once its pool has been read. */
export function asForeign(
  ledger: Ledger,
  clusterID: string,
  nodes: Nodes,
  azure: AzureView,
): ForeignLedger | undefined {
  if (ledger.cluster !== undefined)
    return ledger.cluster === clusterID ? undefined : { ledger, cluster: ledger.cluster };
  // By UID, since two clusters may well have Nodes of one name.
  const recorded = Object.values(ledger.entries).flatMap(({ node }) => node?.uid ?? []);
  if (recorded.some((uid) => nodes.withUID(uid))) return undefined;
  const state = azure.cached('loadBalancer', parentOf(ledger.pool));
  const pool = state?.kind === 'loadBalancer' ? state.pools.find(({ id }) => canonical(id) === ledger.pool) : undefined;
  const addresses = pool?.addresses.filter(({ ip }) => ledger.entries[ip]) ?? [];
  if (addresses.some(({ name }) => clusterOfAddress(name) === clusterID)) return undefined;
  // Several clusters may list one fixed address, so its name says nothing about the ledger.
  const [cluster] = addresses.flatMap(({ ip, name }) => (!ledger.entries[ip]?.listed && clusterOfAddress(name)) || []);
  return recorded.length > 0 || cluster !== undefined ? { ledger, cluster } : undefined;
}

/** The ledger as our own, if a claim takes it over, without the other cluster's Nodes, stamps and unfinished work. */
export function takenOver(
  { ledger, cluster }: ForeignLedger,
  claims: readonly Claim[],
  now: number,
): Ledger | undefined {
  const takers = namesOf(claims.filter((claim) => claim.role === 'active' && takesFrom(claim, cluster ?? '')));
  if (takers.length === 0) return undefined;
  const entries = Object.entries(ledger.entries)
    .filter(([, { bindings }]) => bindings.length > 0)
    .map(([key, { joinedAt = now, adopted, setDown }]): [string, Entry] => {
      return [key, { bindings: takers, takenFrom: cluster ?? '', joinedAt, adopted, setDown }];
    });
  const { pool, membership, family } = ledger;
  return { pool, membership, family, entries: Object.fromEntries(entries), removed: {}, reverts: {} };
}

export function fromAnotherCluster({ ledger, cluster }: ForeignLedger): Problem {
  const whose =
    cluster === undefined ? "another cluster, since it records none of this one's Nodes" : `the cluster ${cluster}`;
  const message = `The ledger of ${shortName(ledger.pool)} was written by ${whose}, as after a restore, so the pool is left alone. If that cluster no longer runs, set takeOverFrom: ["${cluster ?? '<its id>'}"]. To share the pool with it, delete the ledger, a ConfigMap named ledger-… in poolbinder's namespace.`;
  return { reason: 'LedgerFromAnotherCluster', message };
}

/** The cluster's half of the World, as one reading shows it. */
import { type Binding, FINALIZER } from '../../api/binding.ts';
import { KubeClient, KubeError } from '../../kube/client.ts';
import { readCluster } from '../../kube/cluster-read.ts';
import { readLedgers } from '../../kube/ledger-store.ts';
import { BEGINNING } from '../../model/stamp.ts';
import { hasFinalizer, isDeleted } from '../../plan/claims.ts';
import type { World } from '../../plan/world.ts';
import type { Report } from '../output/progress.ts';
import { type ClusterSettings, namespaceOf, policyOf } from '../settings.ts';

/** So long ago that every wait which starts at a sighting is over. */
const LONG_AGO = { stamp: BEGINNING, at: 0 };

/** Azure is still unread. The Services that `extraBindings` name are read too. */
export async function readWorld(
  settings: ClusterSettings,
  report: Report,
  extraBindings: readonly Binding[] = [],
): Promise<World> {
  const client = KubeClient.fromEnvironment();
  const namespace = namespaceOf(settings);
  report('Reading the cluster');
  const onProgress = (nodes: number): void => report(`Reading the cluster: ${nodes} nodes so far`);
  const [cluster, { ledgers, unreadable }] = await Promise.all([
    readCluster({ client, namespace, extraBindings, onProgress }),
    readLedgers(client, namespace),
  ]).catch((error: unknown) => {
    if (!(error instanceof KubeError && error.status === 403)) throw error;
    throw new Error(
      `${error.message.replace(/\.?$/, '.')} This command needs to list Nodes, bindings, and the ConfigMaps of the operator's --namespace (${namespace}).`,
    );
  });
  return {
    cluster: { ...cluster, bindings: cluster.bindings.map(withFinalizer) },
    ledgers,
    unreadableLedgers: unreadable,
    azure: new Map(),
    policy: policyOf(settings),
    now: Date.now(),
    stamp: BEGINNING,
    resync: BEGINNING,
    bindingSeen: () => LONG_AGO,
    nodeSeen: () => BEGINNING,
  };
}

/** Adding it is the first thing that the controller does, and the planner does nothing for a binding without it. */
function withFinalizer(binding: Binding): Binding {
  if (isDeleted(binding) || hasFinalizer(binding)) return binding;
  return { ...binding, metadata: { ...binding.metadata, finalizers: [FINALIZER] } };
}

/** The cluster's half of the planner's input, from one reading. */
import type { Binding } from '../../api/binding.ts';
import { KubeClient, KubeError } from '../../kube/client.ts';
import { readCluster } from '../../kube/cluster-read.ts';
import { readLedgers } from '../../kube/ledger-store.ts';
import type { PlanInput } from '../../plan/input.ts';
import { withFinalizer } from '../../plan/status/finalizer.ts';
import { BEGINNING } from '../../types/stamp.ts';
import { type Live, liveOf } from '../live/live.ts';
import { readOperator } from '../live/operator.ts';
import type { ReportProgress } from '../output/progress.ts';
import { type ClusterSettings, namespaceOf, planSettingsOf } from '../settings.ts';

/** Some waits start when the controller first sees a binding. With this time, all of those are over. */
const LONG_AGO = { stamp: BEGINNING, at: 0 };

/** Reads nothing from Azure. The Services that `extraBindings` name are read too. */
export async function readSnapshot(
  settings: ClusterSettings,
  report: ReportProgress,
  extraBindings: readonly Binding[] = [],
): Promise<PlanInput & { readonly live: Live }> {
  const client = new KubeClient(process.env, settings);
  const namespace = namespaceOf(settings);
  report('Reading the cluster');
  const onProgress = (nodes: number): void => report(`Reading the cluster: ${nodes} nodes so far`);
  const [cluster, { ledgers, unreadable }, operator] = await Promise.all([
    readCluster({ client, namespace, extraBindings, onProgress }),
    readLedgers(client, namespace),
    readOperator(client, namespace),
  ]).catch((error: unknown) => {
    if (!(error instanceof KubeError && error.status === 403)) throw error;
    throw new Error(
      `${error.message.replace(/\.?$/, '.')} This command needs to list Nodes, bindings, and the ConfigMaps of the operator's --namespace (${namespace}).`,
    );
  });
  return {
    cluster: { ...cluster, bindings: cluster.bindings.map(withFinalizer) },
    live: liveOf(operator, cluster.bindings),
    ledgers,
    unreadableLedgers: unreadable,
    observed: new Map(),
    hypothetical: true,
    settings: planSettingsOf(settings),
    now: Date.now(),
    stamp: BEGINNING,
    resync: BEGINNING,
    hourly: BEGINNING,
    egressResync: { stamp: BEGINNING, endsAt: Infinity },
    requestSeen: () => undefined,
    bindingSeen: () => LONG_AGO,
    nodeSeen: () => BEGINNING,
  };
}

import { pino } from 'pino';
import { KubeClient } from '../../src/kube/client.ts';
import type { LocalCluster } from '../sandbox/cluster.ts';

const RBAC = '/apis/rbac.authorization.k8s.io/v1';

export function clientOf(kubeconfig: string): KubeClient {
  return new KubeClient({ KUBECONFIG: kubeconfig });
}

/** A log, and the messages written to it. */
export function recordedLog() {
  const messages: string[] = [];
  const log = pino({ level: 'debug' }, { write: (line) => void messages.push(JSON.parse(line).msg) });
  return { log, messages };
}

/** Gives a ServiceAccount of the default namespace one rule. */
export async function grant(cluster: LocalCluster, name: string, rule: object): Promise<void> {
  await cluster.request('POST', `${RBAC}/clusterroles`, { metadata: { name }, rules: [rule] });
  await cluster.request('POST', `${RBAC}/clusterrolebindings`, {
    metadata: { name },
    roleRef: { kind: 'ClusterRole', name },
    subjects: [{ kind: 'ServiceAccount', namespace: 'default', name }],
  });
}

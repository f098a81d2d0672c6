import { GROUP } from '../api/binding.ts';
import type { GatedPod, GateReason } from '../types/cluster.ts';
import { hasStatus, type KubeClient, KubeError } from './client.ts';

export const GATE_PREFIX = `${GROUP}/`;

/** Turns the binding's readiness gate true. Does nothing if the pod is gone, or another has taken its name. */
export async function openGate(client: KubeClient, pod: GatedPod, binding: string, reason: GateReason): Promise<void> {
  const messages: Record<GateReason, string> = {
    NodeInPool: `Azure confirms that node ${pod.node} is in the pools of ${binding}.`,
    BindingDeleted: `The binding ${binding} was deleted, so there is no pool to wait for.`,
    Standby: `The binding ${binding} is on standby, so there is no pool to wait for.`,
  };
  const condition = {
    type: GATE_PREFIX + binding,
    status: 'True',
    reason,
    message: messages[reason],
    lastTransitionTime: new Date().toISOString(),
  };
  // A strategic merge leaves the kubelet's conditions alone.
  const patch = { metadata: { uid: pod.uid }, status: { conditions: [condition] } };
  try {
    await client.patch(`/api/v1/namespaces/${pod.namespace}/pods/${pod.name}/status`, patch, { type: 'strategic' });
  } catch (error) {
    const isReplaced =
      error instanceof KubeError && error.details?.causes?.some(({ field }) => field === 'metadata.uid');
    if (!isReplaced && !hasStatus(error, 404)) throw error;
  }
}

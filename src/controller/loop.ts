import { randomBytes } from 'node:crypto';
import { hostname } from 'node:os';
import { KubeClient } from '../kube/client.ts';
import { Election } from '../kube/election.ts';
import { Events } from '../kube/events.ts';
import { LEASE_NAME, preflight } from '../kube/preflight.ts';
import { leading } from '../telemetry/controller-metrics.ts';
import { Leader, type LeaderOptions } from './leader.ts';

export interface ControllerOptions extends Omit<LeaderOptions, 'client' | 'events'> {
  readonly signal: AbortSignal;
  /** Called once the cluster has been found fit. A standby is ready too. */
  readonly onReady: () => void;
}

/** Stands for election and leads, until `signal` aborts. */
export async function runController(options: ControllerOptions): Promise<void> {
  const { namespace, log, signal } = options;
  const client = KubeClient.fromEnvironment();
  await preflight(client, namespace);
  options.onReady();

  const identity = `${hostname()}_${randomBytes(4).toString('hex')}`;
  const events = new Events({ client, log, identity });
  await new Election({ client, namespace, name: LEASE_NAME, identity, log }).run(signal, async (term) => {
    log.info({ identity, epoch: term.epoch }, 'leading');
    leading.set(1);
    await new Leader({ ...options, client, events }, term).run().finally(() => leading.set(0));
  });
  await events.flush();
}

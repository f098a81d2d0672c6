import { randomBytes } from 'node:crypto';
import { hostname } from 'node:os';
import { KubeClient } from '../kube/client.ts';
import { Election } from '../kube/election.ts';
import { Events } from '../kube/events.ts';
import type { KubeconfigChoice } from '../kube/kubeconfig.ts';
import { LEASE_NAME, preflight } from '../kube/preflight.ts';
import type { LoopHealth } from '../telemetry/http.ts';
import { ControllerHealth } from './health.ts';
import { Leader, type LeaderOptions } from './leader.ts';
import { leading } from './metrics.ts';

export interface ControllerOptions extends Omit<LeaderOptions, 'client' | 'identity' | 'events' | 'health'> {
  readonly cluster: KubeconfigChoice;
  readonly signal: AbortSignal;
  /** Called once the preflight checks have passed, with a function that gives the loop's health from then on. */
  readonly onStarted: (health: () => LoopHealth) => void;
}

/** Stands for election and leads, until `signal` aborts. */
export async function runController(options: ControllerOptions): Promise<void> {
  const { namespace, log, signal } = options;
  const client = new KubeClient(process.env, options.cluster);
  await preflight(client, namespace);

  const identity = `${hostname()}_${randomBytes(4).toString('hex')}`;
  const events = new Events({ client, log, identity });
  const election = new Election({ client, namespace, name: LEASE_NAME, identity, log });
  const health = new ControllerHealth();
  let leader: Leader | undefined;
  options.onStarted(() => ({
    fault: health.fault,
    // Once another process leads, this one is a standby like any other.
    unready: election.problem ?? (election.isStandingBy ? undefined : health.failure) ?? leader?.problem,
  }));

  await election.run(signal, async (term) => {
    log.info({ identity, epoch: term.epoch }, 'leading');
    leading.set(1);
    try {
      leader = new Leader({ ...options, client, identity, events, health }, term);
      const end = await leader.run();
      if (end === 'resigned') health.noteResignation();
      return end;
    } finally {
      leader = undefined;
      leading.set(0);
    }
  });
  await events.flush();
}

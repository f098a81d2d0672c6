/** The values of the flags, and what the other folders make of them. */
import { readFileSync } from 'node:fs';
import type { AzureSettings } from '../azure/azure.ts';
import type { KubeconfigChoice } from '../kube/kubeconfig.ts';
import type { PlanSettings } from '../plan/input.ts';
import type { ListenAddress } from '../telemetry/http.ts';
import type { Format } from './output/page.ts';

const POD_NAMESPACE_FILE = '/var/run/secrets/kubernetes.io/serviceaccount/namespace';
export const DEFAULT_NAMESPACE = 'poolbinder-system';
export const DEFAULT_RESYNC_SECONDS = 60;
export const DEFAULT_EGRESS_RESYNC_SECONDS = 15;

export interface ConnectionSettings extends KubeconfigChoice {
  readonly namespace?: string;
}

export interface ClusterSettings extends ConnectionSettings {
  readonly allowedPools: readonly string[];
  readonly cloudProviderLoadBalancers: readonly string[];
  readonly resyncSeconds?: number;
  readonly egressResyncSeconds?: number;
}

export interface InspectSettings extends ClusterSettings, AzureSettings {
  readonly output: Format;
  readonly filename?: readonly string[];
  readonly prune?: boolean;
}

export interface ProcessSettings {
  readonly redisUrl: string;
  readonly redisPassword?: string;
  readonly httpAddress: ListenAddress;
  readonly logLevel: string;
}

export function namespaceOf({ namespace }: ConnectionSettings): string {
  try {
    return namespace ?? readFileSync(POD_NAMESPACE_FILE, 'utf8').trim();
  } catch {
    return DEFAULT_NAMESPACE;
  }
}

export function planSettingsOf(settings: ClusterSettings): PlanSettings {
  const { allowedPools, cloudProviderLoadBalancers, resyncSeconds = DEFAULT_RESYNC_SECONDS } = settings;
  const egressResyncMs = Math.min(settings.egressResyncSeconds ?? DEFAULT_EGRESS_RESYNC_SECONDS, resyncSeconds) * 1000;
  return { allowedPools, cloudProviderLoadBalancers, resyncMs: resyncSeconds * 1000, egressResyncMs };
}

export function redisURLOf({ redisUrl, redisPassword }: ProcessSettings): string {
  const url = URL.parse(redisUrl);
  if (!url?.hostname || !['redis:', 'rediss:'].includes(url.protocol) || !/^\/?\d*$/.test(url.pathname)) {
    throw new Error(
      '--redis-url is not a Redis URL. Write it as redis://host:6379 or rediss://host:6380, and give a password with special characters in POOLBINDER_REDIS_PASSWORD.',
    );
  }
  if (redisPassword) url.password = encodeURIComponent(redisPassword);
  return url.href;
}

import type { Call } from '../budget/buckets.ts';
import type { CloudName } from './clouds.ts';

export type Provider = 'network' | 'compute';

export type ApiVersions = Readonly<Record<Provider, string>>;

export const NETWORK_API_VERSION = '2024-05-01';

/**
 * A write replaces a machine's whole list of NIC configurations, and sends back only the fields that its version shows.
 * So the public cloud gets the version of `@azure/arm-compute`. New versions reach the other clouds late.
 */
export const COMPUTE_API_VERSIONS: Readonly<Record<CloudName, string>> = {
  public: '2026-04-01',
  usgovernment: '2024-07-01',
  china: '2024-07-01',
};

/** Of Microsoft.Authorization, for the caller's own permissions. */
export const PERMISSIONS_API_VERSION = '2022-04-01';

/** The first version that has etags. poolbinder writes nothing without one. */
export const OLDEST_COMPUTE_API_VERSION = '2023-09-01';

const REFUSAL_CODE =
  /^(NoRegisteredProviderFound|InvalidResourceType|InvalidApiVersion(Parameter)?|UnsupportedApiVersion)$/;

export function refusesApiVersion({ code, message }: { readonly code: string; readonly message: string }): boolean {
  return REFUSAL_CODE.test(code) && /api.version/i.test(message);
}

/** `message` is Azure's refusal of a call on `resource`. It lists the versions served, too many to quote. */
export function apiVersionAdvice(resource: string, message: string): string {
  const provider: Provider = /\/providers\/microsoft\.network\//i.test(resource) ? 'network' : 'compute';
  const served = /supported (?:api-)?versions are '([^']*)'/i.exec(message)?.[1]?.split(/,\s*/) ?? [];
  const newest = served
    .filter((version) => /^\d{4}-\d\d-\d\d$/.test(version))
    .toSorted()
    .at(-1);
  return `Set --${provider}-api-version to a version that this cloud serves${newest ? `, such as ${newest}` : ''}.`;
}

export function providerOf({ operation }: Call): Provider {
  return /^(loadBalancer|pool|publicIP|interface|health|networkOperation)\./.test(operation) ? 'network' : 'compute';
}

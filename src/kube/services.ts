import type { Binding, ServiceRef } from '../api/binding.ts';
import { serviceKey } from '../api/terms.ts';
import type { ServiceState } from '../types/cluster.ts';
import { messageOf } from '../telemetry/log.ts';
import { ignoring, type KubeClient } from './client.ts';
import { assemble, SERVICE_NAME_LABEL, trimPod, trimService, trimSlice } from './service-parts.ts';

/** The Services that bindings name, or have yet to withdraw an address from, by `namespace/name`. */
export function servicesNamedBy(bindings: readonly Binding[]): Map<string, ServiceRef> {
  const references = bindings.flatMap(({ spec, status }) =>
    [spec.readiness?.serviceRef ?? [], spec.services ?? [], status?.services ?? []].flat(),
  );
  return new Map(references.map((reference) => [serviceKey(reference), reference]));
}

/** Does nothing if the Service is gone or has changed, since the next plan will see that. */
export async function writeAddresses(
  client: KubeClient,
  ref: ServiceRef,
  { resourceVersion, addresses }: { readonly resourceVersion: string; readonly addresses: readonly string[] },
): Promise<void> {
  const ingress = addresses.length > 0 ? addresses.map((ip) => ({ ip, ipMode: 'VIP' })) : null;
  const patch = { metadata: { resourceVersion }, status: { loadBalancer: { ingress } } };
  const path = `${collectionOf('services', ref.namespace)}/${ref.name}/status`;
  await client.patch(path, patch, { type: 'merge' }).catch(ignoring(404, 409));
}

/** The path of a collection in one namespace, or without `namespace` in the whole cluster. */
export function collectionOf(resource: 'services' | 'endpointslices' | 'pods', namespace: string | undefined): string {
  const api = resource === 'endpointslices' ? '/apis/discovery.k8s.io/v1' : '/api/v1';
  return `${api}${namespace === undefined ? '' : `/namespaces/${encodeURIComponent(namespace)}`}/${resource}`;
}

export async function readService(client: KubeClient, { namespace, name }: ServiceRef): Promise<ServiceState> {
  const byName = { fieldSelector: `metadata.name=${name}` };
  const byOwner = { labelSelector: `${SERVICE_NAME_LABEL}=${name}` };
  try {
    const [service] = await client.listAll(collectionOf('services', namespace), byName, trimService);
    if (!service) return { kind: 'missing' };
    const labelSelector = service.selector;
    const [slices, pods] = await Promise.all([
      client.listAll(collectionOf('endpointslices', namespace), byOwner, trimSlice),
      labelSelector ? client.listAll(collectionOf('pods', namespace), { labelSelector }, trimPod) : [],
    ]);
    return assemble(service, slices, pods);
  } catch (error) {
    return { kind: 'unreadable', message: messageOf(error) };
  }
}

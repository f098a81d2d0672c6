import type { V1CustomResourceDefinition, V1Lease, V1Pod } from '@kubernetes/client-node';
import { CRD_NAME, VERSION } from '../api/binding.ts';
import { fieldsOf, resource, type SchemaNode } from '../api/schema/resource.ts';
import type { AKSLock } from '../types/cluster.ts';
import { isTerminating, type ObjectRef, type Raw } from './objects.ts';

export const SYSTEM_NAMESPACE = 'kube-system';

export const CRD: ObjectRef = { collection: '/apis/apiextensions.k8s.io/v1/customresourcedefinitions', name: CRD_NAME };

export interface CRDState {
  readonly terminating: boolean;
  readonly missingFields: readonly string[];
}

/** The API server silently drops a field that the CRD lacks. */
export function crdStateOf(crd: Raw<V1CustomResourceDefinition>): CRDState {
  const schema = crd.spec.versions.find(({ name }) => name === VERSION)?.schema?.openAPIV3Schema;
  const installed = new Set(fieldsOf({ ...schema } as SchemaNode));
  return { terminating: isTerminating(crd), missingFields: fieldsOf(resource).filter((one) => !installed.has(one)) };
}

export const AKS_LEASE: ObjectRef = { collection: leasesIn(SYSTEM_NAMESPACE), name: 'aks-managed-resource-locker' };

export function leasesIn(namespace: string): string {
  return `/apis/coordination.k8s.io/v1/namespaces/${namespace}/leases`;
}

export function configMapsIn(namespace: string): string {
  return `/api/v1/namespaces/${namespace}/configmaps`;
}

export function namespaceNamed(name: string): ObjectRef {
  return { collection: '/api/v1/namespaces', name };
}

/** Selects the pods of the controllers, the workers and the bundled Redis. */
export function operatorPodsIn(namespace: string): { readonly path: string; readonly labelSelector: string } {
  return { path: `/api/v1/namespaces/${namespace}/pods`, labelSelector: 'app.kubernetes.io/name=poolbinder' };
}

/** Undefined for a pod that has not been scheduled, or has ended. */
export function hostOf({ spec, status }: Raw<V1Pod>): string | undefined {
  return status?.phase === 'Succeeded' || status?.phase === 'Failed' ? undefined : spec?.nodeName;
}

export function clusterIDOf(systemNamespace: Raw): string {
  return systemNamespace.metadata.uid.slice(0, 8);
}

export function aksLockOf({ metadata, spec }: Raw<V1Lease>): AKSLock | undefined {
  if (!spec?.holderIdentity) return undefined;
  const renewedAt = Date.parse(spec.renewTime ?? spec.acquireTime ?? metadata.creationTimestamp);
  return { holder: spec.holderIdentity, expiresAt: renewedAt + (spec.leaseDurationSeconds ?? 0) * 1000 };
}

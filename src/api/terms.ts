/** Questions about a binding that the rules, the planner and the watches all ask. */
import {
  type Binding,
  type BindingSpec,
  type BindingStatus,
  type Condition,
  FINALIZER,
  type LabelSelector,
  RECONCILE_ANNOTATION,
  type ServiceRef,
} from './binding.ts';

export const EXCLUSION_LABEL = 'node.kubernetes.io/exclude-from-external-load-balancers';
export const OUT_OF_SERVICE_TAINT = 'node.kubernetes.io/out-of-service';
/** Not a default of the CRD, so that upgrading the CRD changes no stored spec. */
const DEFAULT_MAX_SHRINK_PERCENT = 50;

export function isDeleted(binding: Binding): boolean {
  return binding.metadata.deletionTimestamp !== undefined;
}

export function hasFinalizer(binding: Binding): boolean {
  return binding.metadata.finalizers?.includes(FINALIZER) ?? false;
}

export function serviceKey({ namespace, name }: ServiceRef): string {
  return `${namespace}/${name}`;
}

/** The `namespace/name` of its `readiness.serviceRef`. */
export function serviceOf({ spec }: Binding): string | undefined {
  const reference = spec.readiness?.serviceRef;
  return reference && serviceKey(reference);
}

/** The `namespace/name` of each Service in its `services`. */
export function listedServicesOf({ spec }: Binding): string[] {
  return (spec.services ?? []).map(serviceKey);
}

/** The `namespace/name` of each Service in its `services` or its `readiness.serviceRef`. */
export function namedServicesOf(binding: Binding): string[] {
  return [...new Set([...listedServicesOf(binding), serviceOf(binding) ?? []].flat())];
}

export function selectorKeys({ matchLabels = {}, matchExpressions = [] }: LabelSelector = {}): string[] {
  return [...Object.keys(matchLabels), ...matchExpressions.map(({ key }) => key)];
}

/** The value of a request to reconcile that the status does not show as handled yet. */
export function openRequestOf({ metadata, status }: Binding): string | undefined {
  const value = metadata.annotations?.[RECONCILE_ANNOTATION];
  return value === status?.lastHandledReconcileAt ? undefined : value;
}

export function conditionOf(status: BindingStatus | undefined, ...types: string[]): Condition | undefined {
  return status?.conditions?.find(({ type }) => types.includes(type));
}

/** `minMembers: 0` lifts every hold, and so this limit too. */
export function maxShrinkOf({
  minMembers,
  maxShrinkPercent = DEFAULT_MAX_SHRINK_PERCENT,
}: BindingSpec['removal']): number {
  return minMembers === 0 ? 100 : maxShrinkPercent;
}

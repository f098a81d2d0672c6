/** The resource's names and types. */
import type { Infer } from '../json/schema.ts';
import type * as spec from './schema/spec.ts';
import type * as status from './schema/status.ts';

export const GROUP = 'poolbinder.dev';
export const VERSION = 'v1alpha1';
export const API_VERSION = `${GROUP}/${VERSION}`;
export const KIND = 'BackendPoolBinding';
export const PLURAL = 'backendpoolbindings';
export const FINALIZER = `${GROUP}/cleanup`;
/** A new value makes the operator read Azure at once, and clears the binding's back-offs. */
export const RECONCILE_ANNOTATION = `${GROUP}/reconcile-requested-at`;
/** Approves the removals that are held under one exact spec. */
export const APPROVAL_ANNOTATION = `${GROUP}/approve-removals`;
export const BINDINGS_PATH = `/apis/${API_VERSION}/${PLURAL}`;
export const CRD_NAME = `${PLURAL}.${GROUP}`;

// These are values as the API server serves them, with defaults applied.
export type LabelSelector = Infer<typeof spec.labelSelector>;
export type MatchExpression = NonNullable<LabelSelector['matchExpressions']>[number];
export type PoolReference = Infer<typeof spec.poolReference>;
export type ScaleSetSelector = Infer<typeof spec.scaleSetSelector>;
export type ServiceRef = Infer<typeof spec.serviceRef>;
export type BindingSpec = Infer<typeof spec.spec>;

export type Condition = Infer<typeof status.condition>;
export type PoolStatus = Infer<typeof status.poolStatus>;
export type NodeStatus = Infer<typeof status.nodeStatus>;
export type ServiceStatus = Infer<typeof status.serviceStatus>;
export type ChangedMember = Infer<typeof status.changedMember>;
export type RecentChange = Infer<typeof status.recentChange>;
export type BindingStatus = Infer<typeof status.status>;

export interface Binding {
  readonly metadata: {
    readonly name: string;
    readonly uid: string;
    readonly generation: number;
    readonly creationTimestamp: string;
    readonly resourceVersion?: string;
    readonly deletionTimestamp?: string;
    /** Only those under `poolbinder.dev/`. */
    readonly annotations?: Readonly<Record<string, string>>;
    readonly finalizers?: readonly string[];
  };
  readonly spec: BindingSpec;
  readonly status?: BindingStatus;
}

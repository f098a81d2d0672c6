/** The resource's names and types. The imports are types only, so the operator never loads the schema library. */
import type { Static, TSchema } from 'typebox';
import type { labelSelector, poolReference, scaleSetSelector, spec } from './schema/spec.ts';
import type { condition, nodeStatus, poolStatus, status } from './schema/status.ts';

export const GROUP = 'poolbinder.dev';
export const VERSION = 'v1alpha1';
export const API_VERSION = `${GROUP}/${VERSION}`;
export const KIND = 'BackendPoolBinding';
export const PLURAL = 'backendpoolbindings';
export const FINALIZER = `${GROUP}/cleanup`;
export const BINDINGS_PATH = `/apis/${API_VERSION}/${PLURAL}`;
export const CRD_NAME = `${PLURAL}.${GROUP}`;

/** The API server refuses a status past these bounds. */
export const MAX_STATUS_NODES = 50;
export const MAX_MESSAGE_LENGTH = 1024;

type Frozen<T> = T extends object ? { readonly [K in keyof T]: Frozen<T[K]> } : T;

/** A value as the API server serves it, with defaults applied. */
type Served<Schema extends TSchema> = Frozen<Static<Schema>>;

export type LabelSelector = Served<typeof labelSelector>;
export type PoolReference = Served<typeof poolReference>;
export type ScaleSetSelector = Served<typeof scaleSetSelector>;
export type BindingSpec = Served<typeof spec>;

export type Condition = Served<typeof condition>;
export type PoolStatus = Served<typeof poolStatus>;
export type NodeStatus = Served<typeof nodeStatus>;
export type BindingStatus = Served<typeof status>;

export interface Binding {
  readonly metadata: {
    readonly name: string;
    readonly uid: string;
    readonly generation: number;
    readonly creationTimestamp: string;
    readonly resourceVersion?: string;
    readonly deletionTimestamp?: string;
    readonly finalizers?: readonly string[];
  };
  readonly spec: BindingSpec;
  readonly status?: BindingStatus;
}

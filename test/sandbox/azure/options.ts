/** Behaviour that Azure does not document and no recording shows. The product has to survive either answer. */
export interface Unverified {
  /** Whether a pool PUT checks If-Match. */
  poolHonoursIfMatch: boolean;
  /** What a write with a current etag meets while an operation runs. Without If-Match it always cancels. */
  overlappingWrite: 'busy' | 'cancel';
  /** Network's busy answer: 429 `RetryableError`, or 409 `AnotherOperationInProgress`. */
  busyStatus: 429 | 409;
  /** After a failed operation, reads show the old state, or the failed goal with `provisioningState: Failed`. */
  failedWrite: 'rolled-back' | 'left-failed';
  /** The status of the refusals whose code alone is known. */
  refusalStatus: 400 | 409;
  /** Whether a NIC joining or leaving a pool changes the load balancer's etag. */
  nicChangesLoadBalancerEtag: boolean;
  /** Whether a NIC PUT is answered busy while a load balancer that it names is updating. */
  nicWaitsForLoadBalancer: boolean;
  /** Whether a NIC PUT finishes at once, with no operation to poll. */
  synchronousNicWrites: boolean;
  /** Whether a `syncMode: Automatic` pool shows its members as NIC references or as bare addresses. */
  automaticPoolShows: 'nics' | 'addresses';
  /** Whether `loadBalancerBackendAddresses: []` inside a load balancer PUT empties the pool. */
  loadBalancerPutEmptiesPools: boolean;
  /** Whether address names follow the rules for load balancer names. */
  strictAddressNames: boolean;
  /** Whether "one load balancer of a type" is judged on the written machine or model, or on its whole scale set. */
  loadBalancerLimit: 'write' | 'scale-set';
  /** How many instances of one scale set may be updating before Compute answers 409. */
  concurrentInstanceWrites: number;
  /** Whether a scale set shows `Updating` while one of its instances does. */
  instanceWriteMarksScaleSet: boolean;
  /** How long after an instance write the scale set's etag changes. */
  scaleSetEtagDelayMs: number;
  /** Whether a stopped or deallocated instance refuses writes. */
  stoppedInstancesRefuseWrites: boolean;
  /** Whether a new machine takes the address of a deleted one. */
  reuseAddresses: boolean;
  /** Whether answers carry `x-ms-ratelimit-remaining-*`. */
  remainingHeaders: boolean;
  /** Whether an empty bucket's 429 carries `Retry-After`. */
  retryAfterOnThrottle: boolean;
  /** Whether `allowedActions` must hold `<provider>/locations/operations/read` for a poll. */
  pollNeedsAction: boolean;
  /** Whether a join is needed for everything a body references, or only for what it adds. */
  joinsNeededFor: 'everything' | 'additions';
}

export interface SimulatorOptions {
  /** Default `00000000-0000-0000-0000-000000000000`. */
  readonly subscription?: string;
  /** The group of load balancers and of the network `vnet`. Default `network`. */
  readonly networkResourceGroup?: string;
  /** The group of scale sets and VMs. Default `MC_shop_cluster`. */
  readonly machineResourceGroup?: string;
  /** Azure's buckets, none, or a factor on their size and refill. Default `documented`. */
  readonly buckets?: 'documented' | 'off' | number;
  /** Use the hourly ARM limits of the non-public clouds. */
  readonly hourlyLimits?: boolean;
  /** How long an operation runs. Default 50. */
  readonly operationMs?: number;
  /** `Retry-After` on accepted writes and running polls. Default: absent if `operationMs` < 1000, else 1. */
  readonly retryAfterSeconds?: number;
  /** Items in a page of any list. Default 100. */
  readonly pageSize?: number;
  /** When set, the only Azure RBAC actions granted. `*` is a wildcard. */
  readonly allowedActions?: readonly string[];
  readonly unverified?: Partial<Unverified>;
}

export interface Settings {
  readonly subscription: string;
  readonly networkResourceGroup: string;
  readonly machineResourceGroup: string;
  readonly buckets: 'documented' | 'off' | number;
  readonly hourlyLimits: boolean;
  readonly unverified: Unverified;
  operationMs: number;
  retryAfterSeconds: number | undefined;
  pageSize: number;
  allowedActions: readonly string[] | undefined;
}

export function settingsFrom(options: SimulatorOptions): Settings {
  return {
    subscription: options.subscription ?? '00000000-0000-0000-0000-000000000000',
    networkResourceGroup: options.networkResourceGroup ?? 'network',
    machineResourceGroup: options.machineResourceGroup ?? 'MC_shop_cluster',
    buckets: options.buckets ?? 'documented',
    hourlyLimits: options.hourlyLimits ?? false,
    operationMs: options.operationMs ?? 50,
    retryAfterSeconds: options.retryAfterSeconds,
    pageSize: options.pageSize ?? 100,
    allowedActions: options.allowedActions,
    unverified: {
      poolHonoursIfMatch: true,
      overlappingWrite: 'busy',
      busyStatus: 429,
      failedWrite: 'rolled-back',
      refusalStatus: 400,
      nicChangesLoadBalancerEtag: true,
      nicWaitsForLoadBalancer: true,
      synchronousNicWrites: false,
      automaticPoolShows: 'nics',
      loadBalancerPutEmptiesPools: false,
      strictAddressNames: true,
      loadBalancerLimit: 'write',
      concurrentInstanceWrites: Infinity,
      instanceWriteMarksScaleSet: false,
      scaleSetEtagDelayMs: 100,
      stoppedInstancesRefuseWrites: false,
      reuseAddresses: false,
      remainingHeaders: true,
      retryAfterOnThrottle: true,
      pollNeedsAction: false,
      joinsNeededFor: 'everything',
      ...options.unverified,
    },
  };
}

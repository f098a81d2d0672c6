import { canonical, parentOf, subscriptionOf } from '../types/ids.ts';

export interface BudgetSettings {
  readonly azureCloud: 'public' | 'usgovernment' | 'china';
  /** Our part of the quotas that the cloud provider and the autoscaler also draw on. */
  readonly armShare: number;
}

/** Our part of one of Azure's quotas. */
export interface Bucket {
  readonly name: string;
  /** The name, and the subscription or resource that it counts for. */
  readonly key: string;
  readonly size: number;
  readonly perSecond: number;
  /** The last tokens, which only urgent work may take. */
  readonly reserve: number;
}

/** A quota as Azure documents it. */
interface Quota {
  readonly name: string;
  readonly size: number;
  readonly perMinute: number;
  /** Whether it counts other clients' requests too. */
  readonly shared: boolean;
}

interface Charge {
  readonly arm: 'reads' | 'writes';
  /** The resource provider's quota for the subscription. */
  readonly provider: Quota;
  /** Its quota for one resource, and how to find that resource from the call's. */
  readonly each?: readonly [Quota, (id: string) => string];
}

/** Our part of a quota that counts only our requests. It leaves room for requests that reach Azure closer together than they were sent. */
const OWN_SHARE = 0.95;
/** `OWN_SHARE` of the size leaves enough room, so our bucket can refill almost as fast as Azure's. */
const OWN_RATE = 0.99;
const URGENT_TOKENS = 4;
const HEALTH_QUERIES = 'health-queries';
const HEALTH_QUERY_SHARE = 0.1;

const own = (name: string, size: number, perMinute: number): Quota => ({ name, size, perMinute, shared: false });
const shared = (name: string, size: number, perMinute: number): Quota => ({ name, size, perMinute, shared: true });

const ARM = { reads: own('arm-reads', 250, 1500), writes: own('arm-writes', 200, 600) };
const ARM_HOURLY = { reads: own('arm-reads', 12_000, 200), writes: own('arm-writes', 1200, 20) };
const NETWORK_READ: Charge = { arm: 'reads', provider: shared('network-reads', 10_000, 2000) };
const NETWORK_WRITE: Charge = { arm: 'writes', provider: shared('network-writes', 1000, 200) };
const SCALE_SET_LISTS = shared('scale-set-lists', 1080, 360);

const CHARGES = {
  'loadBalancer.get': NETWORK_READ,
  'publicIP.get': NETWORK_READ,
  'interface.get': NETWORK_READ,
  'interface.list': NETWORK_READ,
  'networkOperation.poll': NETWORK_READ,
  'pool.put': NETWORK_WRITE,
  'interface.put': NETWORK_WRITE,
  'health.post': NETWORK_WRITE,
  // Azure documents no quota for these beyond ARM's. They get a bucket so that their 429 blocks no other read.
  'permissions.list': { arm: 'reads', provider: { ...ARM.reads, name: 'permission-reads' } },
  'scaleSet.list': { arm: 'reads', provider: SCALE_SET_LISTS },
  'instance.list': {
    arm: 'reads',
    provider: SCALE_SET_LISTS,
    each: [shared('scale-set-lists-each', 30, 10), parentOf],
  },
  'scaleSet.get': {
    arm: 'reads',
    provider: shared('scale-set-reads', 2400, 800),
    each: [shared('scale-set-reads-each', 36, 12), parentOf],
  },
  // Azure charges a PUT to the quota for creation, even when the scale set exists.
  'scaleSet.put': {
    arm: 'writes',
    provider: shared('scale-set-writes', 375, 125),
    each: [shared('scale-set-writes-each', 12, 4), parentOf],
  },
  'instance.get': {
    arm: 'reads',
    provider: shared('instance-reads', 6000, 2000),
    each: [shared('instance-reads-each', 36, 12), canonical],
  },
  'instance.put': {
    arm: 'writes',
    provider: shared('instance-writes', 1500, 500),
    each: [shared('instance-writes-each', 12, 4), canonical],
  },
  'virtualMachine.list': { arm: 'reads', provider: shared('vm-lists', 900, 300) },
  'virtualMachine.get': {
    arm: 'reads',
    provider: shared('vm-reads', 24_000, 8000),
    each: [shared('vm-reads-each', 36, 12), canonical],
  },
  'computeOperation.poll': {
    arm: 'reads',
    provider: shared('compute-polls', 15_000, 5000),
    each: [own('compute-polls-each', 45, 15), canonical],
  },
} satisfies Record<string, Charge>;

/** What a request does, which decides the quotas that Azure charges it to. */
export type Operation = keyof typeof CHARGES;

/** One HTTP request. Each page of a list and each poll is one. */
export interface Call {
  readonly operation: Operation;
  /** The id of what is read or written. For a poll, of the resource whose write began the operation. */
  readonly resource: string;
}

function ourPart(quota: Quota, scope: string, { armShare }: BudgetSettings): Bucket {
  const share = quota.shared ? Math.min(armShare, OWN_SHARE) : OWN_SHARE;
  // However small the share, one request must fit.
  const size = Math.max(1, quota.size * share);
  return {
    name: quota.name,
    key: `${quota.name}:${scope}`,
    size,
    perSecond: (quota.perMinute / 60) * (quota.shared ? share : OWN_RATE),
    reserve: Math.min(URGENT_TOKENS, Math.floor(size / 3)),
  };
}

/** One resource's quota is small and refills slowly, so urgent work may use nearly all of it. It still refills at our share. */
function withUrgentBurst(bucket: Bucket, quota: Quota): Bucket {
  const size = quota.size * OWN_SHARE;
  return { ...bucket, size, reserve: Math.max(bucket.reserve, size - bucket.size) };
}

export interface Buckets {
  readonly arm: Bucket;
  readonly provider: Bucket;
  readonly each?: Bucket;
}

/** A query may draw only on the upper half of a write bucket, so it yields whenever writes are many. */
function upperHalfOf(bucket: Bucket): Bucket {
  return { ...bucket, reserve: Math.max(bucket.reserve, Math.floor(bucket.size / 2)) };
}

/** Azure charges a health query as a write, so it gets a part of the write buckets, and a bucket of its own. */
function healthQueryBuckets({ arm, provider }: Buckets, subscription: string): Buckets {
  const each: Bucket = {
    name: HEALTH_QUERIES,
    key: `${HEALTH_QUERIES}:${subscription}`,
    size: Math.max(1, Math.min(arm.size, provider.size) * HEALTH_QUERY_SHARE),
    perSecond: Math.min(arm.perSecond, provider.perSecond) * HEALTH_QUERY_SHARE,
    reserve: 0,
  };
  return { arm: upperHalfOf(arm), provider: upperHalfOf(provider), each };
}

export function bucketsOf({ operation, resource }: Call, settings: BudgetSettings): Buckets {
  const { arm, provider, each }: Charge = CHARGES[operation];
  const subscription = subscriptionOf(resource);
  const buckets = {
    arm: ourPart((settings.azureCloud === 'public' ? ARM : ARM_HOURLY)[arm], subscription, settings),
    provider: ourPart(provider, subscription, settings),
    ...(each && { each: withUrgentBurst(ourPart(each[0], each[1](resource), settings), each[0]) }),
  };
  return operation === 'health.post' ? healthQueryBuckets(buckets, subscription) : buckets;
}

/** The bucket of the quota that a 429 names. A policy that we do not know counts as the resource provider's quota. */
export function bucketNamedBy(policy: string | undefined, { arm, provider, each }: Buckets): Bucket {
  // Health queries may have a limit of their own. If writes are over quota too, they get their own 429.
  if (each?.name === HEALTH_QUERIES) return each;
  if (/^(subscription|tenant).*throttled$/i.test(policy ?? '')) return arm;
  return each && /resource$/i.test(policy ?? '') ? each : provider;
}

/** Our own limit: it gathers nodes that join together into one write, since constant churn can reset connections. */
export function debounceOf(pool: string): Bucket {
  return { name: 'pool-pace', key: `pool-pace:${canonical(pool)}`, size: 4, perSecond: 1 / 3, reserve: 0 };
}

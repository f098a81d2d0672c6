import { register } from 'prom-client';
import { describe, expect, test } from 'vitest';
import { bucketsOf, type BudgetSettings, type Call } from '../../src/budget/buckets.ts';
import { type Budget, Deferred, TokenBudget } from '../../src/budget/budget.ts';
import { sharedTokens } from '../../src/budget/redis-tokens.ts';
import { MemoryTokens, type Tokens } from '../../src/budget/tokens.ts';
import { connect, EDGE, LONG_MS, scaleSet, startRedis, WEB } from '../queue/fleet.ts';

const DEFAULTS: BudgetSettings = { azureCloud: 'public', armShare: 0.5 };
const ORDINARY = { urgent: false, deferrable: true };
const URGENT = { urgent: true, deferrable: true };
const MODEL_PUT: Call = { operation: 'scaleSet.put', resource: scaleSet(1) };
const POOL_PUT: Call = { operation: 'pool.put', resource: WEB };
const HEALTH: Call = { operation: 'health.post', resource: `${EDGE}/loadbalancingrules/web/health` };
const GET: Call = { operation: 'loadBalancer.get', resource: EDGE };

function instancePut(index: number): Call {
  return { operation: 'instance.put', resource: `${scaleSet(index % 10)}/virtualmachines/${index}` };
}

/** How many of `count` simultaneous requests are granted rather than deferred. */
async function granted(budgets: readonly Budget[], call: Call, options = ORDINARY, count = 1): Promise<number> {
  const takes = budgets.flatMap((budget) => Array.from({ length: count }, () => budget.take(call, options)));
  const results = await Promise.allSettled(takes);
  for (const result of results)
    if (result.status === 'rejected' && !(result.reason instanceof Deferred)) throw result.reason;
  return results.filter(({ status }) => status === 'fulfilled').length;
}

describe.for(['Redis', 'memory'])('with its levels in %s', (place) => {
  /** Two workers' budgets. */
  async function fleet(): Promise<[TokenBudget, TokenBudget]> {
    const memory = new MemoryTokens();
    const url = place === 'Redis' ? (await startRedis()).url : undefined;
    const worker = async () => new TokenBudget(url ? sharedTokens(await connect(url)) : memory, DEFAULTS);
    return [await worker(), await worker()];
  }

  test("the fleet gets its share of a scale set's writes, and urgent work a burst that Azure still allows", async () => {
    const budgets = await fleet();
    expect(await granted(budgets, MODEL_PUT, ORDINARY, 20)).toBe(6);
    expect(await granted(budgets, MODEL_PUT, URGENT, 20)).toBe(5);
    expect(await granted(budgets, { ...MODEL_PUT, resource: scaleSet(1).toUpperCase() })).toBe(0);
    expect(await granted(budgets, { ...MODEL_PUT, resource: scaleSet(2) })).toBe(2);
  });

  test("the fleet's health queries get a tenth of its writes", async () => {
    const budgets = await fleet();
    const { provider } = bucketsOf(POOL_PUT, DEFAULTS);
    expect(budgets[0].spacingMs(HEALTH)).toBe(10 * budgets[0].spacingMs(POOL_PUT));
    expect(budgets[0].spacingMs(HEALTH)).toBe(10_000 / provider.perSecond);
    // ARM's bucket for writes is the smaller one, with 190 tokens.
    expect(await granted(budgets, HEALTH, ORDINARY, 20)).toBe(19);
  });

  test('a 429 on a health query stops only health queries', async () => {
    const [one, other] = await fleet();
    await one.throttled(HEALTH, { policy: 'SubscriptionRequestsThrottled', retryAfterMs: LONG_MS });
    expect([await granted([other], HEALTH), await granted([other], POOL_PUT)]).toEqual([0, 1]);
  });

  test('a health query yields once half of the writes are spent, and no write waits behind it', async () => {
    const [budget] = await fleet();
    await granted([budget], POOL_PUT, URGENT, 140);
    const stop = new AbortController();
    const query = budget.take(HEALTH, { ...ORDINARY, signal: stop.signal });
    for (let count = 0; count < 3; count++) await budget.take(POOL_PUT, ORDINARY);
    stop.abort(new Error('still waiting'));
    await expect(query).rejects.toThrow('still waiting');
  });

  test('a 429 closes the bucket that it names for every worker, urgent work included', async () => {
    const [one, other] = await fleet();
    const otherSet = { ...MODEL_PUT, resource: scaleSet(2) };
    const throttle = (policy: string) => one.throttled(MODEL_PUT, { policy, retryAfterMs: LONG_MS });
    const open = () => Promise.all([MODEL_PUT, otherSet, POOL_PUT, GET].map((call) => granted([other], call, URGENT)));

    expect(await throttle('CreateVMScaleSetResource')).toBe(LONG_MS);
    expect(await open()).toEqual([0, 1, 1, 1]);
    await throttle('CreateVMScaleSetSubscriptionMaximum');
    expect(await open()).toEqual([0, 0, 1, 1]);
    await throttle('SubscriptionRequestsThrottled');
    expect(await open()).toEqual([0, 0, 0, 1]);
  });

  test('without Retry-After the backoff doubles, but not for requests that were refused together', async () => {
    const [budget] = await fleet();
    expect(await Promise.all([budget.throttled(GET, {}), budget.throttled(GET, {})])).toEqual([5000, 5000]);
    await budget.take(GET, { urgent: false, deferrable: false });
    expect(await budget.throttled(GET, {})).toBe(10_000);
  });

  test('a request that may not be deferred waits until it is aborted, and holds back no other', async () => {
    const [budget] = await fleet();
    await budget.throttled(GET, { retryAfterMs: LONG_MS });
    const [first, second] = [new AbortController(), new AbortController()];
    const wait = ({ signal }: AbortController) => budget.take(GET, { urgent: false, deferrable: false, signal });
    const [ahead, behind] = [wait(first), wait(second)];

    expect(await granted([budget], GET)).toBe(0);
    second.abort(new Error('second'));
    await expect(behind).rejects.toThrow('second');
    first.abort(new Error('first'));
    await expect(ahead).rejects.toThrow('first');
  });

  test("a pool's debounce counts its ordinary writes, and neither checks nor urgent writes", async () => {
    const [one, other] = await fleet();
    await granted([one], POOL_PUT, URGENT, 5);
    for (let asked = 0; asked < 10; asked++) await one.debounceMs(WEB);

    await granted([one], POOL_PUT, ORDINARY, 4);

    expect(await other.debounceMs(WEB)).toBeGreaterThan(0);
    expect(await other.debounceMs(`${WEB}-2`)).toBe(0);
  });
});

test('waiting requests go in order, within the rate and with few draws, and an urgent one passes them', async () => {
  const real = sharedTokens(await connect((await startRedis()).url));
  let draws = 0;
  // Tokens accrue while Redis answers the first draws, so which requests have to wait depends on its speed.
  const waited: number[] = [];
  const counted: Tokens = {
    draw: async (buckets, mode) => {
      const index = draws++;
      const levels = await real.draw(buckets, mode);
      if (index < 286 && levels.some(({ waitMs }) => waitMs > 0)) waited.push(index);
      return levels;
    },
    close: (bucket, forMs) => real.close(bucket, forMs),
  };
  const budget = new TokenBudget(counted, DEFAULTS);
  const done: (number | 'urgent')[] = [];
  const start = performance.now();

  const takes = Array.from({ length: 286 }, (_, i) => budget.take(instancePut(i), ORDINARY).then(() => done.push(i)));
  await expect.poll(() => done.length).toBeGreaterThan(190);
  await budget.take(instancePut(999), URGENT).then(() => done.push('urgent'));
  await Promise.all(takes);

  expect(waited.length).toBeGreaterThan(50);
  expect(done.filter((one) => waited.includes(one as number))).toEqual(waited);
  expect(done.at(-1)).toBe(waited.at(-1));
  expect(done.length).toBeLessThanOrEqual(190 + ((performance.now() - start) / 1000) * 9.9);
  expect(draws).toBeLessThan(286 + 4 * 100);
});

test('with the default share, only the ARM limit binds 1,000 instance writes', () => {
  const secondsFor = (call: Call, count: number) => {
    const { arm, provider } = bucketsOf(call, DEFAULTS);
    return [arm, provider].map(({ size, reserve, perSecond }) => Math.max(0, (count - size + reserve) / perSecond));
  };
  const [arm = NaN, ...others] = [
    ...secondsFor(instancePut(0), 1010),
    ...secondsFor({ ...instancePut(0), operation: 'computeOperation.poll' }, 1200),
  ];
  expect(arm).toBeLessThan(1.08 * 81);
  expect(Math.max(...others)).toBeLessThan(arm);
});

test('other clouds have hourly limits, and the smallest share still admits a request', () => {
  expect(bucketsOf(POOL_PUT, { azureCloud: 'china', armShare: 0.5 }).arm.perSecond * 3600).toBeCloseTo(1188);
  const { each } = bucketsOf(MODEL_PUT, { azureCloud: 'public', armShare: 0.01 });
  expect(each && each.size - each.reserve).toBeGreaterThanOrEqual(1);
});

test('every key expires, and the metric names no resource', async () => {
  const connection = await connect((await startRedis()).url);
  await new TokenBudget(sharedTokens(connection), DEFAULTS).take(MODEL_PUT, ORDINARY);

  const keys = await connection.redis.keys('*-each:*');
  expect(keys).toHaveLength(1);
  expect(await connection.redis.info('keyspace')).toMatch(/keys=(\d+),expires=\1/);
  const metric = await register.getSingleMetricAsString('poolbinder_budget_tokens');
  expect(metric).toContain('{bucket="scale-set-writes-each"}');
  expect(metric).not.toContain('/subscriptions');
});

test('nothing is granted while Redis is away, and the budget returns with it', async () => {
  const redis = await startRedis();
  const budget = new TokenBudget(sharedTokens(await connect(redis.url)), DEFAULTS);

  await redis.stop();
  expect(await granted([budget], GET, { urgent: true, deferrable: false })).toBe(0);
  expect(await budget.throttled(GET, { retryAfterMs: 7000 })).toBe(7000);
  await redis.start();

  await expect.poll(() => granted([budget], GET)).toBe(1);
});

test("a step back of Redis's clock keeps no bucket empty or closed for longer", async () => {
  const connection = await connect((await startRedis()).url);
  const tokens = sharedTokens(connection);
  const { arm } = bucketsOf(GET, DEFAULTS);
  const anHourAhead = Date.now() + 3_600_000;
  const beforeStep = { tokens: 0, at: anHourAhead, closedUntil: anHourAhead + 100, backoff: 0 };
  await connection.redis.hset(`poolbinder:{v3}:budget:${arm.key}`, beforeStep);
  const waitMs = async () => (await tokens.draw([arm], 'urgent'))[0]?.waitMs;

  expect(await waitMs()).toBe(100);
  await expect.poll(waitMs).toBe(0);
});

// What the end-to-end tests of `check` would take minutes, or a second release, to set up.
import { randomBytes } from 'node:crypto';
import { gunzipSync } from 'node:zlib';
import { expect, onTestFinished, test, vi } from 'vitest';
import { SignIn } from '../../src/azure/sign-in.ts';
import { checkOperator } from '../../src/cli/check/operator.ts';
import { packPools } from '../../src/kube/report-store.ts';
import { VERSION } from '../../src/telemetry/version.ts';
import type { Report } from '../../src/types/report.ts';
import { recordedLog } from '../queue/fleet.ts';

const WORKER = { version: VERSION, name: 'w', signIn: { state: 'signedIn' as const } };
const RULE = { name: 'http', protocol: 'Tcp', backendPort: 30_080 };

function resultsOf(checks: readonly { check: string; result: string }[]) {
  return Object.fromEntries(checks.map(({ check, result }) => [check, result]));
}

test.each<[string, Partial<Report>, object]>([
  ["a fresh report, by a clock that is years from the caller's", {}, { report: 'pass', versions: 'pass' }],
  ['a stale report', { time: '2020-01-01T11:58:00Z' }, { report: 'fail' }],
  ["an earlier leader's report", { leader: 'b' }, { report: 'fail' }],
  ['a leader that cannot plan', { problem: 'Cannot load the ledgers' }, { leader: 'fail' }],
  ['another release', { version: '0.0.1', workers: [] }, { versions: 'warn' }],
  ['a worker of another release', { workers: [{ ...WORKER, version: '0.0.1' }] }, { versions: 'warn' }],
])('%s', (_, change, results) => {
  const workers = [WORKER];
  const report = { time: '2020-01-01T11:59:40Z', leader: 'a', version: VERSION, workers, pools: {}, ...change };
  const operator = { state: 'running', holder: 'a', renewedAt: Date.parse('2020-01-01T12:00:00Z') } as const;
  const { checks } = checkOperator({ crd: undefined, operator, report, bindings: [], workloads: new Map() }, 'ours');
  expect(resultsOf(checks)).toMatchObject(results);
});

test('the report holds 1,000 pools, and stays small however many there are', async () => {
  const random = () => randomBytes(12).toString('hex');
  const packed = async (count: number) => {
    const id = () => `/subscriptions/${random()}/resourcegroups/${random()}/backendaddresspools/${random()}`;
    const pool = () => ({ sku: 'Standard', rules: [1, 2].map(() => ({ ...RULE, name: random() })) });
    const text = await packPools(Object.fromEntries(Array.from({ length: count }, () => [id(), pool()])));
    expect(text.length).toBeLessThan(350_000);
    const { pools, truncated } = JSON.parse(gunzipSync(Buffer.from(text, 'base64')).toString());
    return [Object.keys(pools).length === count, truncated];
  };
  expect([await packed(1000), await packed(16_000)]).toEqual([
    [true, undefined],
    [false, true],
  ]);
});

test('a failed sign-in shows no secret, and is tried again with no work to prompt it', async () => {
  const getToken = vi
    .fn(async () => ({ token: 'token', expiresOnTimestamp: Infinity }))
    .mockRejectedValueOnce(new Error(`AADSTS7000215: hunter2 or eyJ${'a'.repeat(40)}.b.c`));
  const signIn = new SignIn(
    { getToken },
    { auth: 'client-secret', scope: 'scope', timeoutMs: 30_000, secret: 'hunter2' },
  );
  const stopping = new AbortController();
  onTestFinished(() => stopping.abort());
  const trying = signIn.keepTrying(stopping.signal, recordedLog().log);
  await new Promise(setImmediate);
  expect(signIn.state).toEqual({ state: 'refused', message: expect.stringMatching(/: \[redacted\] or \[redacted\]$/) });
  await vi.waitFor(() => expect(signIn.state).toEqual({ state: 'signedIn' }), 60_000);
  stopping.abort();
  await trying;
  expect(getToken).toHaveBeenCalledTimes(2);
});

import * as fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { BINDINGS_PATH } from '../../src/api/binding.ts';
import { checkBinding } from '../../src/api/check.ts';
import { checkUpdate, RULES } from '../../src/api/rules.ts';
import { UPDATE_RULES } from '../../src/api/rules/pools.ts';
import { placesAt } from '../../src/api/rules/rule.ts';
import { formatPath } from '../../src/api/violation.ts';
import { RequestError, type LocalCluster } from '../sandbox/cluster.ts';
import { edge, EXCLUSION, INVALID, ip, manifest, NETWORK, nic, POOL, scaleSet, VALID } from './cases.ts';
import { startWithCRD } from './server.ts';

let cluster: LocalCluster;
beforeAll(async () => {
  cluster = await startWithCRD();
});
afterAll(() => cluster?.stop());

/** Server-side apply, as Flux does it. `causes` is what the API server has against the binding. */
async function apply(binding: any, query = '&dryRun=All'): Promise<{ served?: any; causes?: string[] }> {
  const path = `${BINDINGS_PATH}/${encodeURIComponent(binding.metadata.name)}?fieldManager=test&force=true${query}`;
  try {
    return { served: await cluster.request('PATCH', path, binding, 'application/apply-patch+yaml') };
  } catch (error) {
    if (!(error instanceof RequestError)) throw error;
    const { message, details } = JSON.parse(error.message.slice(error.message.indexOf('{"')));
    return { causes: details?.causes?.map((cause: any) => cause.message) ?? [message] };
  }
}

const MESSAGES = [...new Set([...RULES, ...UPDATE_RULES].map((rule) => rule.message))];
const rulesIn = (messages: readonly string[] = []) => MESSAGES.filter((rule) => messages.some((m) => m.endsWith(rule)));

/** The same result, the same defaults, and the same broken rules whenever the API server got as far as its rules. */
async function expectAgreement(binding: object) {
  const { served, causes } = await apply(binding);
  const result = checkBinding(binding);
  const inSpec = result.valid ? [] : result.violations.filter(({ path }) => path[0] === 'spec');
  const messages = inSpec.map(({ message }) => message);
  expect(result.valid ? result.spec : undefined, [...(causes ?? []), ...messages].join('\n')).toEqual(served?.spec);
  if (!causes?.some((cause) => /rules were not checked|typed patch object/.test(cause))) {
    expect(rulesIn(messages)).toEqual(rulesIn(causes));
  }
  expect(causes?.join() ?? '').not.toMatch(/evaluating rule|no such key|cost/);
  return result;
}

describe('the API server and the offline check', () => {
  test.each(Object.entries(VALID))('accept %s', async (_, spec) => {
    const result = await expectAgreement(manifest(spec));
    expect(result.valid).toBe(true);
  });

  test.each(INVALID)('refuse case %#, for %j', async (field, spec) => {
    const result = await expectAgreement(manifest(spec));
    const blamed = result.valid ? [] : result.violations.map(({ path }) => formatPath(path));
    expect(blamed).toEqual([`spec.${field.replace(/\[([A-Za-z]\w*)\]$/, '.$1')}`]);
  });

  test.each(['a b', 'agentpool', 'tier'])('name the label key %j that breaks a rule', async (key) => {
    const { causes } = await apply(manifest({ ...edge, nodeLabels: { owned: { fine: 'x', [key]: 'x' } } }));
    expect(causes).toEqual([expect.stringContaining(`the key ${key} `)]);
  });

  test.each(['twice', 'tier', 'kept'])('name the absent key %j that breaks a rule', async (key) => {
    const nodeLabels = { owned: { kept: 'x' }, absent: ['fine', 'twice', key] };
    const { causes } = await apply(manifest({ ...edge, nodeLabels }));
    expect(causes).toEqual([expect.stringContaining(`the key ${key} `)]);
  });

  test('are shown a breach of every rule', () => {
    const defaults = { allNodes: false, traffic: 'Inbound', mode: 'Manage' };
    const specs = INVALID.map(([, spec]: readonly [string, any]) => ({
      spec: { ...defaults, ...spec, removal: { drainSeconds: 0, ...spec.removal } },
    }));
    const unbroken = RULES.filter(
      (rule) => !specs.some((root) => placesAt(root, rule.at).some(({ value }) => value && !rule.check(value))),
    );
    expect(unbroken.map(({ at, message }) => `${at}: ${message}`)).toEqual([]);
  });

  test('agree on random mixes of fields', async () => {
    const some = (fields: Record<string, fc.Arbitrary<unknown>>) => fc.record(fields, { requiredKeys: [] });
    const key = fc.constantFrom('a', 'b', 'example.com/c', 'agentpool', EXCLUSION, 'node-role.kubernetes.io/d');
    const labels = fc.dictionary(key, fc.constantFrom('', 'x'), { maxKeys: 2 });
    const operator = fc.constantFrom('In', 'NotIn', 'Exists', 'DoesNotExist');
    const requirement = fc.record({ key, operator, values: fc.subarray(['x']) }, { requiredKeys: ['key', 'operator'] });
    const spec = some({
      nodeSelector: some({ matchLabels: labels, matchExpressions: fc.array(requirement, { maxLength: 2 }) }),
      allNodes: fc.boolean(),
      backendPools: fc.subarray([ip, nic, { ...ip, id: POOL.toLowerCase(), virtualNetworkID: NETWORK }]),
      traffic: fc.constantFrom('Inbound', 'Outbound'),
      mode: fc.constantFrom('Manage', 'Assist'),
      scaleSets: fc.subarray([scaleSet]),
      readiness: some({ minReadySeconds: fc.nat(1) }),
      removal: some({ drainSeconds: fc.nat(1), maxPerWindow: fc.constantFrom(0, 1, '1%') }),
      nodeLabels: some({ owned: labels, whenMember: labels, absent: fc.array(key, { maxLength: 2 }) }),
    });
    const agree = fc.asyncProperty(spec, async (sample) => {
      await expectAgreement(manifest(sample));
    });
    await fc.assert(agree, { numRuns: 300, seed: 1 });
  });

  test('take as a label exactly what Kubernetes takes on a Node', async () => {
    const unit = fc.constantFrom('a', 'a', 'a', '0', 'Z', '-', '.', '_', '/', 'b'.repeat(31));
    const text = fc.string({ unit, maxLength: 6 });
    const same = fc.asyncProperty(text, fc.boolean(), async (word, asKey) => {
      const labels = asKey ? { [word]: 'a' } : { a: word };
      const node = cluster.request('POST', '/api/v1/nodes?dryRun=All', { metadata: { name: 'node', labels } });
      const accepted = await node.then(Boolean, () => false);
      expect((await expectAgreement(manifest({ nodeSelector: { matchLabels: labels } }))).valid).toBe(accepted);
    });
    await fc.assert(same, { numRuns: 200, seed: 1 });
  });

  test.each<[object, boolean]>([
    [{ name: 'a'.repeat(63) }, true],
    [{ name: 'a.b-c', creationTimestamp: null, annotations: { 'Example.com/A': 'any text' } }, true],
    [{ name: 'a'.repeat(64) }, false],
    [{ name: 'Ingress' }, false],
    [{ name: 'a_b' }, false],
    [{ name: 'a', labels: { a: 'b c' } }, false],
    [{ name: 'a', annotations: { 'a b': 'c' } }, false],
    [{ name: 'a', annotations: { 'argocd.argoproj.io/sync-wave': 1 } }, false],
    [{ name: 'a', label: {} }, false],
  ])('agree on the metadata %j', async (metadata, valid) => {
    expect((await expectAgreement(manifest(edge, metadata))).valid).toBe(valid);
  });

  test('take a null as absent where there is a default, and need a spec', async () => {
    expect((await expectAgreement(manifest({ ...edge, removal: null, dryRun: null }))).valid).toBe(true);
    expect((await expectAgreement(manifest(undefined))).valid).toBe(false);
  });
});

describe('an update', () => {
  const live = { allNodes: true, backendPools: [nic] };
  const pool = (change: object) => ({ backendPools: [{ ...nic, ...change }] });

  test.each<[string, object, string?]>([
    ['changes mode', { mode: 'Assist' }, 'mode is immutable'],
    ['changes traffic', { traffic: 'Outbound' }, 'traffic is immutable'],
    ['changes membership', pool({ membership: 'IP' }), 'membership is immutable'],
    ['changes membership and letter case', pool({ id: nic.id.toUpperCase(), membership: 'IP' }), 'membership is'],
    ['changes ipFamily from its implied value', pool({ ipFamily: 'IPv6' }), 'ipFamily is immutable'],
    ['spells out the implied values', { mode: 'Manage', traffic: 'Inbound', ...pool({ ipFamily: 'IPv4' }) }],
    ['changes only the letter case of an id', pool({ id: nic.id.toUpperCase() })],
    ['moves to a pool of another kind', { backendPools: [{ ...ip, ipFamily: 'IPv6' }] }],
    ['drops the last pool', { backendPools: undefined }],
  ])('that %s gets the same answer offline', async (_, change, error) => {
    const { served } = await apply(manifest(live, { name: 'live' }), '');
    const next = manifest({ ...live, ...change }, { name: 'live' });
    const result = checkBinding(next);
    if (!result.valid) throw new Error('the new spec must be valid by itself');
    const messages = checkUpdate(served.spec, result.spec).map(({ message }) => message);
    expect(messages).toEqual(error ? [expect.stringContaining(error)] : []);
    expect(rulesIn((await apply(next)).causes)).toEqual(messages);
  });
});

describe('a stored binding', () => {
  test('has its defaults, none in a list, and a status that makes Flux wait', async () => {
    await apply(manifest({ ...edge, backendPools: [ip] }, { name: 'fresh' }), '');
    const { spec, status } = await cluster.request('GET', `${BINDINGS_PATH}/fresh`);
    expect(status).toEqual({ observedGeneration: -1 });
    expect(spec).toEqual({
      ...edge,
      backendPools: [ip],
      allNodes: false,
      traffic: 'Inbound',
      mode: 'Manage',
      removal: { minMembers: 1, windowSeconds: 300, drainSeconds: 0 },
      deletionPolicy: 'Remove',
      dryRun: false,
      suspend: false,
    });
  });

  test('keeps its whole status, and shows it in kubectl', async () => {
    await apply(manifest(edge, { name: 'shown' }), '');
    const since = { lastTransitionTime: '2026-01-01T00:00:00Z', observedGeneration: 1 };
    const status = {
      observedGeneration: 1,
      conditions: [
        { type: 'Reconciling', status: 'True', reason: 'Other', message: '', ...since },
        { type: 'Ready', status: 'False', reason: 'Applying', message: 'Adding 1 member', ...since },
      ],
      membersSummary: '2/3',
      pools: [{ id: POOL, wanted: 3, members: 2, foreign: 0, adding: 1, removing: 0, held: 0 }],
      nodes: [{ name: 'edge-0', reason: 'NotReady', message: 'm'.repeat(1024) }],
      nodesOmitted: 0,
    };
    const write = (value: object) => cluster.request('PATCH', `${BINDINGS_PATH}/shown/status`, { status: value });
    expect((await write(status)).status).toEqual(status);
    await expect(write({ conditions: [status.conditions[1], status.conditions[1]] })).rejects.toThrow('Duplicate');

    const get = async (...more: string[]) => (await cluster.kubectl(['get', 'bpb', 'shown', ...more])).stdout;
    expect(await get()).toMatch(/^NAME +READY +MEMBERS +REASON +SERVING +AGE\nshown +False +2\/3 +Applying +\w+\n$/);
    expect(await get('-o', 'wide')).toMatch(/AGE +MESSAGE\n.* Adding 1 member\n$/);
  });
});

import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { describe, expect, test } from 'vitest';
import type { Injection } from '../sandbox/azure/simulator.ts';
import { failure, startAzure } from './arm.ts';

// NODE_EXTRA_CA_CERTS is read at start-up, so the real credentials run in a child process.
const SIGN_IN = `
  import { ClientSecretCredential, WorkloadIdentityCredential } from '@azure/identity';
  const { AZURE_TENANT_ID: tenant, AZURE_CLIENT_ID: client, AZURE_CLIENT_SECRET: secret } = process.env;
  const options = { disableInstanceDiscovery: true };
  const results = [];
  for (const credential of [
    new ClientSecretCredential(tenant, client, 'wrong', options),
    new ClientSecretCredential(tenant, client, secret, options),
    new WorkloadIdentityCredential(options),
  ]) {
    const signedIn = credential.getToken('https://management.azure.com/.default');
    results.push(await signedIn.then(({ token }) => token, ({ message }) => message));
  }
  console.log(JSON.stringify(results));`;

describe('access', () => {
  test('the SDK credentials sign in, and ARM takes only their tokens', async () => {
    const { azure, arm, web } = await startAzure();
    const args = ['--input-type=module', '--eval', SIGN_IN];
    const { stdout } = await promisify(execFile)(process.execPath, args, { env: azure.env, cwd: import.meta.dirname });
    const [refused, ...tokens] = JSON.parse(stdout);
    expect(refused).toContain('AADSTS7000215');
    const statusWith = async (token: string) =>
      (await arm.send('GET', web, undefined, { authorization: `Bearer ${token}` })).status;
    expect(await Promise.all([...tokens, 'made-up'].map(statusWith))).toEqual([200, 200, 401]);
    expect(azure.scopes).toEqual(['https://management.azure.com/.default']);
  });

  test('a write needs its own action, and a join for everything that it references', async () => {
    const reads = ['*/read'];
    const { azure, arm, web } = await startAzure({ allowedActions: reads });
    const { id } = azure.addScaleSet({ name: 's', capacity: 0 });
    expect(failure(await arm.setPools(id, web))).toBe('403 AuthorizationFailed');
    const writes = [...reads, 'Microsoft.Compute/virtualMachineScaleSets/write'];
    const joins = ['loadBalancers/backendAddressPools', 'virtualNetworks/subnets', 'networkSecurityGroups'].map(
      (type) => `Microsoft.Network/${type}/join/action`,
    );
    for (const missing of joins) {
      azure.allowedActions = [...writes, ...joins.filter((join) => join !== missing)];
      const { error } = (await arm.setPools(id, web)).body;
      expect(error).toEqual({ code: 'LinkedAuthorizationFailed', message: expect.stringContaining(missing) });
    }
    azure.allowedActions = [...writes, ...joins];
    expect((await arm.outcome(await arm.setPools(id, web))).status).toBe('Succeeded');
  });

  test('a poll URL works only untouched', async () => {
    const { arm, web } = await startAzure({ operationMs: 600_000 });
    const { headers } = await arm.addAddresses(web, '10.0.0.1');
    const url = String(headers['azure-asyncoperation']);
    const poll = await arm.get(url);
    expect([headers['retry-after'], poll.headers['retry-after'], poll.body.status]).toEqual(['1', '1', 'InProgress']);
    expect((await arm.get(url.split('&')[0]!)).status).toBe(400);
  });
});

test('an empty bucket throttles its own resource only', async () => {
  // A thirtieth of the documented rate: one list, then none for three minutes.
  const { azure, arm } = await startAzure({ buckets: 1 / 30 });
  const [first, second] = ['a', 'b'].map((name) => `${azure.addScaleSet({ name, capacity: 1 }).id}/virtualMachines`);
  expect((await arm.get(first!)).headers['x-ms-ratelimit-remaining-resource']).toContain(
    'HighCostGetVMScaleSetResource;0',
  );
  const throttled = await arm.get(first!);
  expect([failure(throttled), throttled.body.error.details[0].code]).toEqual([
    '429 OperationNotAllowed',
    'TooManyRequests',
  ]);
  expect(Number(throttled.headers['retry-after'])).toBeGreaterThan(0);
  expect((await arm.get(second!)).status).toBe(200);
  expect([azure.count({ operation: 'instance.list' }), azure.count({ status: 429 })]).toEqual([3, 1]);
});

describe('injected faults', () => {
  test.for<[Injection['fault'], string]>([
    ['throttle', '429 SubscriptionRequestsThrottled'],
    ['busy', '429 RetryableError'],
    ['precondition-failed', '412 PreconditionFailed'],
    ['forbidden', '403 AuthorizationFailed'],
    [{ kind: 'server-error', status: 503 }, '503 InternalServerError'],
  ])('%j answers %s, as many times as asked', async ([fault, expected]) => {
    const { azure, arm, web } = await startAzure();
    const injected = azure.inject({ match: { operation: 'pool.put', path: web.toUpperCase() }, times: 1, fault });
    const refused = await arm.addAddresses(web, '10.0.0.1');
    expect([failure(refused), refused.headers['x-ms-request-id']]).toEqual([expected, azure.writes[0]?.requestID]);
    await arm.outcome(await arm.addAddresses(web, '10.0.0.2'));
    expect([injected.hits, azure.members(web)]).toEqual([1, ['10.0.0.2']]);
  });

  test.for([
    ['discard', 'Succeeded'],
    ['fail-operation', 'Failed'],
  ] as const)('%s ends %s with nothing stored', async ([fault, status]) => {
    const { azure, arm, web } = await startAzure();
    azure.inject({ fault });
    expect((await arm.outcome(await arm.addAddresses(web, '10.0.0.1'))).status).toBe(status);
    expect(azure.rawPool(web).properties.loadBalancerBackendAddresses).toEqual([]);
  });

  test('a failed write can stay visible without carrying traffic, until it is repeated', async () => {
    const { azure, arm, web } = await startAzure({ unverified: { failedWrite: 'left-failed' } });
    azure.inject({ times: 1, fault: 'fail-operation' });
    await arm.outcome(await arm.addAddresses(web, '10.0.0.1'));
    expect([azure.rawPool(web).properties.provisioningState, azure.members(web)]).toEqual(['Failed', []]);
    await arm.outcome(await arm.addAddresses(web));
    expect([azure.rawPool(web).properties.provisioningState, azure.members(web)]).toEqual(['Succeeded', ['10.0.0.1']]);
  });

  test('a write can take effect although its connection is reset', async () => {
    const { azure, arm, web } = await startAzure();
    azure.inject({ match: (call) => call.method === 'PUT', fault: { kind: 'reset', applied: true } });
    await expect(arm.addAddresses(web, '10.0.0.1')).rejects.toMatchObject({ code: 'ECONNRESET' });
    await expect.poll(() => azure.members(web)).toEqual(['10.0.0.1']);
  });

  test('a hung request goes on once faults are cleared', async () => {
    const { azure, arm, web } = await startAzure();
    const hang = azure.inject({ times: 1, fault: 'hang' });
    const reply = arm.get(web);
    await expect.poll(() => hang.hits).toBe(1);
    expect(azure.calls.map((call) => call.status)).toEqual([0]);
    azure.clearFaults();
    expect((await reply).status).toBe(200);
  });
});

import { describe, expect, it } from 'vitest';
import { connectAzure } from '../../src/azure/azure.ts';
import { isKnownAuthority } from '../../src/azure/clouds.ts';
import { Transport } from '../../src/azure/transport.ts';
import { connectToSimulator, OpenBudget, SIGN_IN } from './connection.ts';

describe('signing in', () => {
  it.each([
    ['client-secret', 'public', 'https://management.azure.com/.default'],
    ['workload-identity', 'usgovernment', 'https://management.usgovcloudapi.net/.default'],
    ['client-secret', 'china', 'https://management.chinacloudapi.cn/.default'],
  ] as const)("with %s asks for the %s cloud's scope", async (auth, cloud, scope) => {
    const { simulator, connect } = await connectToSimulator();
    const { id } = simulator.addLoadBalancer({ name: 'edge' });
    expect(await connect({ azureAuth: auth, azureCloud: cloud }).read(id)).toMatchObject({ kind: 'loadBalancer' });
    expect(simulator.scopes).toEqual([scope]);
  });

  it('with a wrong secret is forbidden, in one line that does not hold it', async () => {
    const { simulator, connect } = await connectToSimulator();
    const { id } = simulator.addLoadBalancer({ name: 'edge' });
    const azure = connect({ env: { ...simulator.env, AZURE_CLIENT_SECRET: 'hunter2' } });
    const failure = { kind: 'forbidden', code: 'AADSTS7000215', message: expect.not.stringMatching(/\n|hunter2/) };
    await expect(azure.read(id)).rejects.toMatchObject({ failure });
  });

  it('is unavailable, not forbidden, while the authority is down', async () => {
    const { simulator, azure } = await connectToSimulator();
    const { id } = simulator.addLoadBalancer({ name: 'edge' });
    await simulator.stop();
    await expect(azure.read(id)).rejects.toMatchObject({ failure: { kind: 'unavailable', code: 'SignInFailed' } });
  });

  it("tells a cloud's own authority from any other", () => {
    expect(['https://login.microsoftonline.us/', 'https://127.0.0.1:8443'].map(isKnownAuthority)).toEqual([
      true,
      false,
    ]);
  });
});

describe('a bad setting gets one line with its fix', () => {
  const env = { AZURE_TENANT_ID: 'tenant', AZURE_CLIENT_ID: 'client', AZURE_CLIENT_SECRET: 'secret' };
  it.each([
    [
      { azureAuth: 'workload-identity' },
      /^--azure-auth workload-identity needs AZURE_FEDERATED_TOKEN_FILE: .*--enable-workload-identity.*label the pod.*re-create the pods.*$/,
    ],
    [{ env: {} }, /^--azure-auth client-secret needs AZURE_TENANT_ID, AZURE_CLIENT_ID, AZURE_CLIENT_SECRET: .*$/],
    [{ env: { ...env, AZURE_AUTHORITY_HOST: 'login' } }, /^AZURE_AUTHORITY_HOST is not an https URL: .*$/],
    [
      { env: { ...env, AZURE_AUTHORITY_HOST: 'https://login.microsoftonline.us/' } },
      /^.* --azure-cloud usgovernment.*$/,
    ],
    [{ env: { ...env, AZURE_AUTHORITY_HOST: 'https://login.chinacloudapi.cn/' } }, /^.* --azure-cloud china.*$/],
    [
      { env: { ...env, AZURE_AUTHORITY_HOST: 'https://login.partner.microsoftonline.cn' } },
      /^.* --azure-cloud china.*$/,
    ],
    [
      { azureCloud: 'china', env: { ...env, AZURE_AUTHORITY_HOST: 'https://login.microsoftonline.com/' } },
      /^.* --azure-cloud public.*$/,
    ],
    [{ armEndpoint: 'http://127.0.0.1:1' }, /^--arm-endpoint must be an https URL.*$/],
  ] as const)('%j', (options, line) => {
    const budget = new OpenBudget();
    expect(() => connectAzure({ ...SIGN_IN, env, ...options }, budget)).toThrow(line);
  });
});

describe('a URL', () => {
  const endpoint = 'https://127.0.0.1:8443';
  const credential = { getToken: () => Promise.resolve(null) };
  const transport = new Transport({
    endpoint,
    scope: 'scope',
    credential,
    timeoutMs: 1000,
    apiVersions: { network: '2024-05-01', compute: '2024-07-01' },
  });
  const call = { operation: 'loadBalancer.get', resource: '/subscriptions/s' } as const;

  it('in an answer is followed untouched, and only back to the endpoint', () => {
    expect(transport.follow(call, `${endpoint}/next?s=a%2Fb+c`)).toBe(`${endpoint}/next?s=a%2Fb+c`);
    for (const link of ['https://127.0.0.1:8444/next', 'http://127.0.0.1:8443/next', '/next']) {
      expect(() => transport.follow(call, link)).toThrow(/a host other than/);
    }
  });

  it('made from an id stays on that id', () => {
    expect(transport.urlOf({ ...call, resource: '/a/b?c#d' })).toBe(`${endpoint}/a/b%3Fc%23d?api-version=2024-05-01`);
    expect(() => transport.urlOf({ ...call, resource: '/a/../b' })).toThrow(/Not an Azure id/);
  });
});

// How a command finds its cluster and gets through to it: flags, credential plugins, proxies and throttling.
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer, type Server } from 'node:http';
import { type AddressInfo, connect } from 'node:net';
import { dirname, join } from 'node:path';
import { describe, expect, onTestFinished, test as plainTest } from 'vitest';
import { KubeClient } from '../../src/kube/client.ts';
import { CredentialPlugin } from '../../src/kube/credential-plugin.ts';
import { proxyFor } from '../../src/kube/proxy.ts';
import { type Sandbox, sandboxTest } from '../sandbox/fixture.ts';
import { Child, tempDir } from '../sandbox/process.ts';
import { isolatedEnv, MAIN } from '../sandbox/product.ts';
import { clientOf } from './access.ts';

const test = sandboxTest({ operator: false });
const MAPS = '/api/v1/namespaces/default/configmaps';
const API_VERSION = 'client.authentication.k8s.io/v1';

const adminConfig = ({ cluster }: Sandbox) => JSON.parse(readFileSync(cluster.kubeconfig, 'utf8'));

function saved(config: object): string {
  const file = join(tempDir(), 'config');
  writeFileSync(file, JSON.stringify(config));
  return file;
}

/** A kubeconfig whose plugin runs `body`, which has the valid `token`, the number of this `run`, and `answer`. */
function withPlugin(sandbox: Sandbox, body: string, exec: object = {}) {
  const config = adminConfig(sandbox);
  const env = [{ name: 'TOKEN', value: config.users[0].user.token }];
  config.users[0].user = { exec: { apiVersion: API_VERSION, command: './sign-in.cjs', env, ...exec } };
  const kubeconfig = saved(config);
  const record = join(dirname(kubeconfig), 'runs');
  const script = `#!${process.execPath}
    const fs = require('node:fs');
    fs.appendFileSync(${JSON.stringify(record)}, process.env.KUBERNETES_EXEC_INFO + '\\n');
    const run = fs.readFileSync(${JSON.stringify(record)}, 'utf8').trim().split('\\n').length;
    const token = process.env.TOKEN;
    const answer = (status) => console.log(JSON.stringify({ kind: 'ExecCredential', status }));
    ${body}`;
  writeFileSync(join(dirname(kubeconfig), 'sign-in.cjs'), script, { mode: 0o755 });
  const runs = () => readFileSync(record, 'utf8').trim().split('\n');
  return { kubeconfig, runs: () => runs().map((line) => JSON.parse(line)) };
}

async function listening(server: Server): Promise<string> {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return `127.0.0.1:${(server.address() as AddressInfo).port}`;
}

test('plan, explain and the controller obey --kubeconfig and --context', async ({ sandbox, scene }) => {
  const { machines } = await scene.nodePool('edge', { capacity: 1 });
  const config = adminConfig(sandbox);
  const [{ name: context }] = config.contexts;
  const kubeconfig = saved({ ...config, 'current-context': 'gone' });
  const env = { KUBECONFIG: join(tempDir(), 'missing') };
  const flags = ['--kubeconfig', kubeconfig, '--context', context];
  for (const command of [['plan'], ['explain', machines[0]!.name]]) {
    const { code, stderr } = await sandbox.poolbinder([...command, ...flags], { env });
    expect(code, stderr).toBe(0);
  }
  const controller = await sandbox.startController({ env, flags: { kubeconfig, context } });
  await controller.untilLeading();
  await controller.stop();
  const choose = (choice: object) => () => new KubeClient(env, choice);
  expect(choose({ kubeconfig, context: 'typo' })).toThrow(`Its contexts are: ${context}.`);
  expect(choose({ kubeconfig: env.KUBECONFIG })).toThrow(/^--kubeconfig names .* does not exist/);
});

describe('a credential plugin', () => {
  test('runs once for a plan, is told of the cluster, and shows its prompt', async ({ sandbox }) => {
    const body = `console.error('Enter the code ABC'); answer({ token });`;
    const { kubeconfig, runs } = withPlugin(sandbox, body, { provideClusterInfo: true });
    const result = await sandbox.poolbinder(['plan', '--kubeconfig', kubeconfig]);
    expect(result).toMatchObject({ code: 0, stderr: expect.stringContaining('Enter the code ABC') });
    const spec = { interactive: false, cluster: { server: sandbox.cluster.server } };
    expect(runs()).toMatchObject([{ apiVersion: API_VERSION, kind: 'ExecCredential', spec }]);
  });

  test('that fails is named, after its own words', async ({ sandbox }) => {
    const { kubeconfig, runs } = withPlugin(sandbox, `console.error('No such tenant'); process.exit(3);`);
    const { code, stderr } = await sandbox.poolbinder(['plan', '--kubeconfig', kubeconfig]);
    expect([code, runs().length]).toEqual([1, 1]);
    expect(stderr).toMatch(/No such tenant\n.*credential plugin .*sign-in.cjs ended with code 3/s);
  });

  test.for([
    ['refused', `{ token: 'revoked' }`],
    ['expired', `{ token, expirationTimestamp: '2001-01-01T00:00:00Z' }`],
  ])('runs once more for all calls when its token is %s', async ([, first], { sandbox }) => {
    const { kubeconfig, runs } = withPlugin(sandbox, `answer(run === 1 ? ${first} : { token });`);
    const client = clientOf(kubeconfig);
    for (const _ of [1, 2]) await Promise.all([1, 2, 3, 4].map(() => client.get(MAPS)));
    expect(runs()).toHaveLength(2);
  });

  test.for([
    [
      'is missing',
      '',
      { command: './absent', installHint: 'Get it\nfrom us' },
      /absent cannot be started.*Get it from us$/,
    ],
    ['prints something else', 'console.log("secret")', {}, /^(?!.*secret).*printed no ExecCredential/],
    ['needs a terminal', '', { interactiveMode: 'Always' }, /needs a terminal/],
  ] as const)('that %s gets one line with the fix', async ([, body, exec, message], { sandbox }) => {
    await expect(clientOf(withPlugin(sandbox, body, exec).kubeconfig).get(MAPS)).rejects.toThrow(message);
  });

  test('that is slow holds no call past its limit, and serves the next', async ({ sandbox }) => {
    const { kubeconfig, runs } = withPlugin(sandbox, 'setTimeout(() => answer({ token }), 300);');
    const client = clientOf(kubeconfig);
    await expect(client.get(MAPS, { timeoutMs: 50 })).rejects.toThrow(/sign-in.cjs has not answered in 50 ms/);
    await client.get(MAPS);
    expect(runs()).toHaveLength(1);
  });

  test('ends with a command that is terminated', async ({ sandbox }) => {
    const lifeline = createServer({ headersTimeout: 0, requestTimeout: 0 });
    const port = (await listening(lifeline)).split(':')[1];
    const { kubeconfig } = withPlugin(sandbox, `require('node:net').connect(${port}, '127.0.0.1').resume();`);
    const plan = new Child(process.execPath, [MAIN, 'plan', '--kubeconfig', kubeconfig], {
      env: { ...isolatedEnv(), ...sandbox.azure.env },
    });
    const [socket] = await once(lifeline, 'connection');
    const pluginEnded = once(socket, 'close');
    plan.signal('SIGTERM');
    await pluginEnded;
    expect(await plan.exited).toMatchObject({ signal: 'SIGTERM' });
  });

  plainTest('that hangs is given up', async () => {
    const plugin = new CredentialPlugin(
      { command: process.execPath, args: ['-e', 'setTimeout(() => {}, 1e5)'] },
      {},
      100,
    );
    await expect(plugin.credential()).rejects.toThrow('gave no answer in 0.1 s');
  });
});

describe('HTTPS_PROXY', () => {
  test('carries the calls, and is named without its password when it fails', async ({ sandbox }) => {
    const tunnels: unknown[] = [];
    let silent = false;
    const proxy = createServer().on('connect', (request, socket) => {
      onTestFinished(() => void socket.destroy());
      socket.on('error', () => {});
      if (silent) return;
      tunnels.push([request.url, request.headers['proxy-authorization']]);
      const upstream = connect(Number(new URL(sandbox.cluster.server).port), '127.0.0.1').on('error', () => {});
      socket.write('HTTP/1.1 200 OK\r\n\r\n');
      socket.pipe(upstream).pipe(socket);
    });
    const address = await listening(proxy);
    const config = adminConfig(sandbox);
    Object.assign(config.clusters[0].cluster, { server: 'https://api.invalid:6443', 'tls-server-name': 'kubernetes' });
    const client = new KubeClient({
      KUBECONFIG: saved(config),
      HTTPS_PROXY: `http://me:secret@${address}`,
    });
    expect(await client.get(MAPS)).toMatchObject({ kind: 'ConfigMapList' });
    expect(tunnels).toEqual([['api.invalid:6443', `Basic ${btoa('me:secret')}`]]);
    silent = true;
    await expect(client.get(MAPS, { timeoutMs: 100 })).rejects.toThrow(`through the proxy ${address}: timed out`);
  });

  plainTest.for([
    ['api.example.com', '', true],
    ['api.example.com', '*', false],
    ['api.example.com', 'other.org, Example.com', false],
    ['api.example.com', '*.example.com', false],
    ['example.com', '.example.com', true],
    ['badexample.com', 'example.com', true],
    ['api.example.com', 'example.com:443', false],
    ['api.example.com:6443', 'example.com:443', true],
    ['10.0.0.1', '10.0.0.0/16', false],
    ['10.1.0.1', '10.0.0.0/16,10.1.0.0/99,0.1', true],
    ['[fd00::1]', 'fd00::/8', false],
    ['[fd00::1]:6443', '[fd00::1]:6443', false],
    ['127.0.0.1:6443', '', false],
    ['localhost', '', false],
  ] as const)('for %s with NO_PROXY=%s is used: %s', ([host, no_proxy, used]) => {
    const proxy = proxyFor(`https://${host}`, { https_proxy: 'proxy:3128', no_proxy });
    expect(proxy).toBe(used ? 'http://proxy:3128' : undefined);
  });

  plainTest('must be a URL', () => {
    expect(() => proxyFor('https://api', { HTTPS_PROXY: 'ftp://me:secret@x' })).toThrow(
      /^HTTPS_PROXY is not(?!.*secret)/,
    );
  });
});

test('a 429 is tried again after its Retry-After, if the call has that long', async ({ sandbox }) => {
  const waits = ['1'];
  const server = createServer((request, response) => {
    const wait = waits.shift();
    if (wait === undefined) request.pipe(response);
    else response.writeHead(429, { 'retry-after': wait }).end('Too many requests');
  });
  const config = adminConfig(sandbox);
  config.clusters[0].cluster = { server: `http://${await listening(server)}`, 'insecure-skip-tls-verify': true };
  const client = clientOf(saved(config));
  expect(await client.create(MAPS, { sent: 'again' })).toEqual({ sent: 'again' });
  waits.push('60');
  await expect(client.get(MAPS)).rejects.toMatchObject({ status: 429 });
  waits.push(...Array<string>(11).fill('0'));
  await expect(client.get(MAPS)).rejects.toMatchObject({ status: 429 });
  expect(waits).toHaveLength(1);
});

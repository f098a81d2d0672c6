import { randomBytes } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import { afterAll, beforeAll, beforeEach, expect, onTestFinished, test } from 'vitest';
import { type KubeClient, KubeError } from '../../src/kube/client.ts';
import { encodeLedger, LEDGER_LABEL, ledgerName } from '../../src/kube/ledger-format.ts';
import { LedgerStore, readLedgers } from '../../src/kube/ledger-store.ts';
import type { Ledger } from '../../src/types/ledger.ts';
import { LocalCluster } from '../sandbox/cluster.ts';
import { recordedLog } from './access.ts';
import version1 from './ledger-v1.json' with { type: 'json' };
import { POOL_ID } from './objects.ts';
import { installOperator, NAMESPACE } from './operator.ts';

const POOL = POOL_ID.toLowerCase();
const CONFIG_MAPS = `/api/v1/namespaces/${NAMESPACE}/configmaps`;
const PATH = `${CONFIG_MAPS}/${ledgerName(POOL)}`;

let cluster: LocalCluster;
let client: KubeClient;

beforeAll(async () => {
  cluster = await LocalCluster.start();
  client = await installOperator(cluster);
});
afterAll(() => cluster?.stop());
beforeEach(() => cluster.request('DELETE', CONFIG_MAPS));

function ledger(members: string | string[]): Ledger {
  const entries = Object.fromEntries([members].flat().map((member) => [member, { bindings: ['web'] }]));
  return { pool: POOL, membership: 'IP', family: 'IPv4', entries, removed: {}, reverts: {} };
}

async function open(through = client, onChange = () => {}): Promise<LedgerStore> {
  const store = new LedgerStore({ client: through, namespace: NAMESPACE, log: recordedLog().log, onChange });
  onTestFinished(() => store.stop());
  store.start();
  await expect.poll(() => store.problem).toBeUndefined();
  return store;
}

const stored = async () => (await readLedgers(client, NAMESPACE)).ledgers.get(POOL);

/** A client whose calls reach the server, and whose answers to the methods in `lose` do not come back. */
function lossy(lose: Set<string>): KubeClient {
  return new Proxy(client, {
    get(target: any, method: string) {
      const call = target[method].bind(target);
      if (!lose.has(method)) return call;
      return (...args: unknown[]) => call(...args).then(() => Promise.reject(new KubeError({ message: 'no answer' })));
    },
  });
}

test('a ledger outlives its leader, until it is deleted', async () => {
  const first = await open();
  await Promise.all([first.save(ledger('a')), first.save(ledger('b'))]);
  const second = await open();
  expect(second.ledgers.get(POOL)).toEqual(ledger('b'));
  await second.delete(POOL);
  expect([second.ledgers.size, second.lost.size, await stored()]).toEqual([0, 0, undefined]);
});

test('a ConfigMap stored in format 1 is read', async () => {
  await cluster.request('POST', CONFIG_MAPS, version1.configMap);
  expect([...(await open()).ledgers.values()]).toEqual([version1.ledger]);
});

test('a ledger is stored in format 2', async () => {
  await (await open()).save(ledger('a'));
  const { items } = await cluster.request('GET', CONFIG_MAPS);
  expect([items[0].data.version, await stored()]).toEqual(['2', ledger('a')]);
});

test('names are valid and distinct for awkward pools, and ignore letter case', async () => {
  const store = await open();
  for (const suffix of ['_', '.', 'x'.repeat(80)]) await store.save({ ...ledger('a'), pool: POOL + suffix });
  expect((await readLedgers(client, NAMESPACE)).ledgers.size).toBe(3);
  expect(ledgerName(POOL_ID)).toBe(ledgerName(POOL));
});

test.each(['save', 'delete'])("a deposed leader's %s is refused, and it adopts what is stored", async (write) => {
  const deposed = await open();
  await deposed.save(ledger('old'));
  await (await open()).save(ledger('new'));
  await expect(write === 'save' ? deposed.save(ledger('stale')) : deposed.delete(POOL)).rejects.toThrow(
    'Another writer',
  );
  expect([deposed.ledgers.get(POOL), await stored()]).toEqual([ledger('new'), ledger('new')]);
});

test('a stopped store writes nothing', async () => {
  const store = await open();
  store.stop();
  await expect(store.save(ledger('a'))).rejects.toThrow('stopped');
  expect(await stored()).toBeUndefined();
});

test('a write whose answer was lost is confirmed by a read', async () => {
  const store = await open(lossy(new Set(['create', 'replace', 'delete'])));
  await store.save(ledger('a'));
  await store.save(ledger('b'));
  expect([await stored(), store.lost.size]).toEqual([ledger('b'), 0]);
  await store.delete(POOL);
  expect(store.ledgers.size).toBe(0);
});

test('when that read is lost too, memory stays, and the next write is not taken for a conflict', async () => {
  const lose = new Set<string>();
  const store = await open(lossy(lose));
  await store.save(ledger('a'));
  lose.add('replace').add('find');
  await expect(store.save(ledger('b'))).rejects.toThrow('no answer');
  expect([store.ledgers.get(POOL), [...store.lost]]).toEqual([ledger('a'), [POOL]]);
  lose.clear();
  await store.save(ledger('c'));
  expect(await stored()).toEqual(ledger('c'));
});

test.each([
  ['deleted', () => cluster.request('DELETE', PATH)],
  ['stripped of its label', () => cluster.request('PATCH', PATH, { metadata: { labels: { [LEDGER_LABEL]: null } } })],
])('a ConfigMap that is %s is reported lost, and can be saved again', async (_, damage) => {
  let changes = 0;
  const store = await open(client, () => changes++);
  await store.save(ledger('a'));
  changes = 0;
  await damage();
  await expect.poll(() => [...store.lost]).toEqual([POOL]);
  await store.save(store.ledgers.get(POOL)!);
  expect([await stored(), store.lost.size, changes]).toEqual([ledger('a'), 0, 1]);
});

const payload = (value: unknown) => ({ 'ledger.json.gz': gzipSync(JSON.stringify(value)).toString('base64') });

test.each([
  ['Upgrade poolbinder', { data: { version: '3', pool: POOL } }],
  ['no known version', { data: {} }],
  ['is corrupt', { binaryData: { 'ledger.json.gz': 'AAAA' } }],
  ['ledger.entries.a.bindings is not valid', { binaryData: payload({ ...ledger([]), entries: { a: {} } }) }],
  ['ledger.removed./a/~1 is not valid', { binaryData: payload({ ...ledger([]), removed: { '/a/~1': 'x' } }) }],
  ['another pool', { binaryData: payload({ ...ledger([]), pool: `${POOL}2` }) }],
])('an unreadable ledger (%s) is kept until a person deletes it', async (cause, damage) => {
  const created = await cluster.request('POST', CONFIG_MAPS, { ...encodeLedger(ledger('a')), ...damage });
  const store = await open();
  expect(store.unreadable.get(POOL)).toContain(cause);
  await expect(store.save(ledger('b'))).rejects.toThrow(`delete configmap ${ledgerName(POOL)}`);
  await expect(store.delete(POOL)).rejects.toThrow(cause);
  expect(await cluster.request('GET', PATH)).toEqual(created);

  await cluster.request('DELETE', PATH);
  await expect.poll(() => store.unreadable.size).toBe(0);
  await store.save(ledger('b'));
  expect(await stored()).toEqual(ledger('b'));
});

test('an emptied ConfigMap is found by the first save, and read again once restored', async () => {
  const good = encodeLedger(ledger('a'));
  await cluster.request('POST', CONFIG_MAPS, { metadata: good.metadata });
  const store = await open();
  await expect(store.save(ledger('b'))).rejects.toThrow('is corrupt');
  await cluster.request('PUT', PATH, good);
  await expect.poll(() => store.ledgers.get(POOL)).toEqual(ledger('a'));
  expect(store.unreadable.size).toBe(0);
});

test('a ledger too large for a ConfigMap is refused plainly', async () => {
  const store = await open();
  const members = Array.from({ length: 5000 }, () => randomBytes(256).toString('base64'));
  await expect(store.save(ledger(members))).rejects.toThrow(/edge\/web has 5000 entries.*1 MiB/);
  expect(store.ledgers.size).toBe(0);
});

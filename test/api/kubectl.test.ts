import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { API_VERSION, KIND } from '../../src/api/binding.ts';
import { loadBindings } from '../../src/cli/manifests/load.ts';
import { readPlain } from '../../src/cli/manifests/scalars.ts';
import type { LocalCluster } from '../sandbox/cluster.ts';
import { tempDir } from '../sandbox/process.ts';
import { edge, manifest } from './cases.ts';
import { startWithCRD } from './server.ts';

let cluster: LocalCluster;
beforeAll(async () => {
  cluster = await startWithCRD();
});
afterAll(() => cluster?.stop());

const head = `apiVersion: ${API_VERSION}\nkind: ${KIND}\nmetadata: {name: sample}\n`;
const withValue = (value: string) => `${head}spec:\n  nodeSelector:\n    matchLabels:\n      a: ${value}\n`;
const plain = withValue('b # café');
const json = (name: string) => JSON.stringify(manifest(edge, { name }), null, '\t');

test('an unquoted word means what it means to kubectl', async () => {
  const words = `y N yes No ON off True tRUE yEs ~ null NULL nil 0 -0 +1 010 08 0o17 0x1F 0XfF 0b11 -0b11 0x 1_000 _1 1_
    1.0 1. .5 -.5 1e3 1E+3 1e 12e4567 1.2.3 1:30 2024-01-15 2024-01-15T10:00:00Z 25% v1 0xffffffffffffffffff Infinity
    inf NaN . +`.split(/\s+/);
  const input = `${head}words:\n${words.map((word) => `- ${word}\n`).join('')}`;
  const { stdout } = await cluster.kubectl(['create', '--dry-run=client', '--validate=false', '-ojson', '-f-'], {
    input,
  });
  const read: unknown[] = JSON.parse(stdout).words;
  expect(words.map((word) => `${word} ${JSON.stringify(readPlain(word))}`)).toEqual(
    words.map((word, index) => `${word} ${JSON.stringify(read[index])}`),
  );
});

test.each<[string, string | Uint8Array, boolean]>([
  ['CRLF and a byte order mark', `\ufeff${plain.replaceAll('\n', '\r\n')}`, true],
  ['UTF-16 LE', Buffer.from(`\ufeff${plain}`, 'utf16le'), true],
  ['UTF-16 BE', Buffer.from(`\ufeff${plain}`, 'utf16le').swap16(), true],
  ['UTF-16 with no byte order mark', Buffer.from(plain, 'utf16le'), false],
  ['a comment in Latin-1', Buffer.from(plain, 'latin1'), true],
  ['empty documents', `---\n# none\n---\n${plain}...\n---\n`, true],
  ['JSON objects in a row', `${json('a')}\n${json('b')}${json('c')}\n`, true],
  ['a List', `{"apiVersion": "v1", "kind": "List", "items": [${json('a')}, ${json('b')}]}`, true],
  ['a plain JSON list', `[${json('a')}]`, false],
  ['a namespace, which is ignored', plain.replace('name: sample', 'name: sample, namespace: web'), true],
  ['a date as a value', withValue('2024-01-15'), true],
  ['a tagged string', withValue('!!str 1.0'), true],
  ['an unquoted on', withValue('on'), false],
  ['YAML 1.1 booleans and octal', `${head}spec: {allNodes: yes, dryRun: off, removal: {minMembers: 010}}`, true],
  [
    'anchors and merges',
    `${head}spec:
  nodeSelector: {matchExpressions: [&one {key: a, operator: In, values: [b]}, {<<: [{key: c}, *one], values: [d]}]}`,
    true,
  ],
  ['an alias from another document', `${withValue('&v b')}---\n${withValue('*v').replace('sample', 'other')}`, false],
])('a file with %s is read as kubectl reads it', async (_, content, valid) => {
  const file = join(tempDir(), 'binding.yaml');
  writeFileSync(file, content);
  const applied = await cluster.kubectl(['apply', '--server-side', '--dry-run=server', '-ojson', '-f', file], {
    allowFailure: true,
  });
  const { bindings, problems } = await loadBindings([file]);
  expect([applied.code === 0, problems.length === 0], applied.stderr + JSON.stringify(problems)).toEqual([
    valid,
    valid,
  ]);
  if (!valid) return;
  const served = JSON.parse(applied.stdout);
  expect(bindings.map(({ spec }) => spec)).toEqual((served.items ?? [served]).map(({ spec }: any) => spec));
});

// The stored formats, one at a time. upgrade.test.ts has the operator take over a whole cluster.
import { readdirSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { decodeLedger, encodeLedger, poolOf } from '../../src/kube/ledger-format.ts';
import { formatRecord, parseRecord, RECORD_PREFIX } from '../../src/types/labels.ts';
import { addressName, addressPrefix } from '../../src/plan/address-names.ts';
import { fixture, fixturePath, RELEASES } from './releases.ts';

function open(configMap) {
  const decoded = decodeLedger(configMap, poolOf(configMap) ?? '', 'poolbinder-system');
  if (typeof decoded === 'string') throw new Error(decoded);
  return decoded;
}

describe.each(RELEASES)('what release %s stored', (release) => {
  test.each(readdirSync(fixturePath(release, 'ledgers')))('the ledger %s opens and is written back whole', (file) => {
    const { configMap, holds } = fixture(release, `ledgers/${file}`);
    const ledger = open(configMap);
    expect(ledger).toMatchObject(holds);

    const written = encodeLedger(ledger);
    expect(written.metadata).toMatchObject(configMap.metadata);
    expect(open(written)).toMatchObject(holds);
  });

  test('each annotation of held labels gives its keys, and is written back the same', () => {
    const { nodes } = fixture(release, 'cluster/objects.yaml');
    const annotated = nodes.map(({ metadata }) => metadata).filter(({ annotations }) => annotations);
    expect(annotated).not.toEqual([]);
    for (const { uid, annotations, managedFields } of annotated) {
      for (const [name, value] of Object.entries<string>(annotations)) {
        const binding = name.split('/')[1];
        // The API server's own account of what the binding wrote.
        const { fieldsV1 } = managedFields.find(({ manager }) => manager === `poolbinder/${binding}`);
        const written = Object.keys(fieldsV1['f:metadata']['f:labels']).map((field) => field.slice('f:'.length));
        const keys = parseRecord(uid, value);
        expect(keys, name).toEqual(written);
        expect([RECORD_PREFIX + binding, formatRecord(uid, keys)]).toEqual([name, value]);
      }
    }
  });

  test('addresses get the same names', () => {
    const { clusterID, prefix, names } = fixture(release, 'address-names.yaml');
    expect(addressPrefix(clusterID)).toBe(prefix);
    expect(Object.fromEntries(Object.keys(names).map((ip) => [ip, addressName(clusterID, ip)]))).toEqual(names);
  });
});

import { createHash } from 'node:crypto';
import { constants, gunzipSync, gzipSync } from 'node:zlib';
import type { V1ConfigMap } from '@kubernetes/client-node';
import { GROUP } from '../api/binding.ts';
import { faultFinder } from '../json/validator.ts';
import { canonical, remembered, shortName } from '../types/ids.ts';
import { type Ledger, ledgerSchema } from '../types/ledger.ts';
import { messageOf } from '../telemetry/log.ts';
import type { Named } from './objects.ts';

export const LEDGER_LABEL = `${GROUP}/ledger`;
/** Version 1 is the same shape with fewer optional fields, so one schema reads both. */
const NEWEST_VERSION = 2;
const PAYLOAD = 'ledger.json.gz';
/** A ConfigMap's limit is 1 MiB. This leaves room for the other keys. */
const MAX_STORED_BYTES = 1020 * 1024;
const MAX_JSON_BYTES = 64 * 1024 * 1024;

const faultIn = faultFinder(ledgerSchema);

/** `data` has `version` and `pool` in plain text, and `binaryData` has the ledger as gzipped JSON. */
export type LedgerConfigMap = Named<V1ConfigMap>;

export const ledgerName = remembered((pool) => {
  const id = canonical(pool);
  const hash = createHash('sha256').update(id).digest('hex').slice(0, 16);
  const words =
    shortName(id)
      .slice(0, 39)
      .match(/[a-z0-9]+/g) ?? [];
  return ['ledger', ...words, hash].join('-');
});

export function encodeLedger(ledger: Ledger): LedgerConfigMap {
  const name = ledgerName(ledger.pool);
  const json = JSON.stringify(ledger);
  // Checked before the write, or the fault would show only when the next leader reads it.
  const fault = faultIn(ledger);
  if (fault !== undefined) throw new Error(`Refusing to store ConfigMap ${name}: ledger${fault} is not valid`);
  const packed = gzipSync(json, { level: constants.Z_BEST_SPEED });
  if (packed.length > MAX_STORED_BYTES || Buffer.byteLength(json) > MAX_JSON_BYTES) {
    throw new Error(
      `The ledger of pool ${shortName(ledger.pool)} has ${Object.keys(ledger.entries).length} entries and takes ` +
        `${Math.ceil(packed.length / 1024)} KiB compressed, more than ConfigMap ${name} can hold (1 MiB). ` +
        'Spread the nodes over more pools.',
    );
  }
  return {
    metadata: { name, labels: { [LEDGER_LABEL]: 'true', 'app.kubernetes.io/managed-by': 'poolbinder' } },
    data: { version: String(NEWEST_VERSION), pool: ledger.pool },
    binaryData: { [PAYLOAD]: packed.toString('base64') },
  };
}

/** Equal for two ConfigMaps with the same content, whatever their metadata. */
export function digestOf({ data, binaryData }: LedgerConfigMap): string {
  const content = JSON.stringify([data?.['version'], data?.['pool'], binaryData?.[PAYLOAD]]);
  return createHash('sha256').update(content).digest('base64');
}

/** The pool whose ledger this is. Undefined for a copy under another name, or when no readable part names it. */
export function poolOf(stored: LedgerConfigMap): string | undefined {
  const fits = (pool: unknown): pool is string => typeof pool === 'string' && ledgerName(pool) === stored.metadata.name;
  const stated = stored.data?.['pool'];
  if (fits(stated)) return canonical(stated);
  try {
    const { pool } = unpack(stored) as Partial<Ledger>;
    return fits(pool) ? canonical(pool) : undefined;
  } catch {
    return undefined;
  }
}

/** The ledger, or else why it cannot be read, and the fix. */
export function decodeLedger(stored: LedgerConfigMap, pool: string, namespace: string): Ledger | string {
  const { name } = stored.metadata;
  const unreadable = (cause: string, fix: string): string =>
    `The ledger in ConfigMap ${namespace}/${name} ${cause}. ${fix}, or delete it ` +
    `(kubectl -n ${namespace} delete configmap ${name}); members that only it knows of then stay in the pool.`;
  const version = Number(stored.data?.['version']);
  if (version > NEWEST_VERSION) {
    const cause = `has format ${version}, and this release reads up to format ${NEWEST_VERSION}`;
    return unreadable(cause, 'Upgrade poolbinder');
  }
  try {
    if (version !== 1 && version !== 2) throw new Error('it states no known version');
    const value = unpack(stored);
    const fault = faultIn(value);
    if (fault !== undefined) throw new Error(`ledger${fault} is not valid`);
    const ledger = value as Ledger;
    if (canonical(ledger.pool) !== pool) throw new Error('it describes another pool');
    return ledger;
  } catch (error) {
    return unreadable(`is corrupt (${messageOf(error)})`, 'Restore it from a backup');
  }
}

function unpack({ binaryData }: LedgerConfigMap): unknown {
  const packed = Buffer.from(binaryData?.[PAYLOAD] ?? '', 'base64');
  const json = gunzipSync(packed, { maxOutputLength: MAX_JSON_BYTES }).toString();
  try {
    return JSON.parse(json);
  } catch {
    throw new Error('it is not JSON');
  }
}

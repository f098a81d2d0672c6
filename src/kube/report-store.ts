/** The ConfigMap with the leader's report. The pools are gzipped, since there can be thousands. */
import { promisify } from 'node:util';
import { gunzipSync, gzip } from 'node:zlib';
import type { V1ConfigMap } from '@kubernetes/client-node';
import { faultFinder } from '../json/validator.ts';
import { type OperatorReport, operatorReport, type PoolsReport, poolsReport, type Report } from '../types/report.ts';
import { type CallOptions, ignoring, type KubeClient } from './client.ts';
import { configMapsIn } from './installation.ts';
import type { Raw } from './objects.ts';

export const REPORT_NAME = 'poolbinder-report';

const OPERATOR_KEY = 'operator.json';
const POOLS_KEY = 'pools.json.gz';
const MAX_PACKED_BYTES = 256 * 1024;
const MAX_UNPACKED_BYTES = 16 * 1024 * 1024;

/** Gzips the pools, in base64 for `binaryData`. If they are too large, pools are left out until the rest fit. */
export async function packPools(pools: PoolsReport['pools']): Promise<string> {
  const all = Object.entries(pools);
  for (let count = all.length; ; count = Math.floor(count * 0.7)) {
    const truncated = count < all.length || undefined;
    const json = Buffer.from(JSON.stringify({ pools: Object.fromEntries(all.slice(0, count)), truncated }));
    if (json.length > MAX_UNPACKED_BYTES) continue;
    const packed = await promisify(gzip)(json);
    if (packed.length <= MAX_PACKED_BYTES) return packed.toString('base64');
  }
}

/** Not conditional: only the leader writes it, and the next report replaces it whole. */
export async function writeReport(
  client: KubeClient,
  namespace: string,
  report: { readonly operator: OperatorReport; readonly packedPools: string },
  options: CallOptions,
): Promise<void> {
  const configMap = {
    metadata: { name: REPORT_NAME },
    data: { [OPERATOR_KEY]: JSON.stringify(report.operator) },
    binaryData: { [POOLS_KEY]: report.packedPools },
  };
  const path = configMapsIn(namespace);
  const replaced = await client.replace(`${path}/${REPORT_NAME}`, configMap, options).catch(ignoring(404));
  if (!replaced) await client.create(path, configMap, options);
}

/** Undefined if the report is missing or malformed. Uses `list`, the right that `plan` needs for the ledgers. */
export async function readReport(client: KubeClient, namespace: string): Promise<Report | undefined> {
  const fieldSelector = `metadata.name=${REPORT_NAME}`;
  const [report] = await client.listAll(configMapsIn(namespace), { fieldSelector }, decode);
  return report;
}

function decode({ data, binaryData }: Raw<V1ConfigMap>): Report | undefined {
  try {
    const operator = JSON.parse(data?.[OPERATOR_KEY] ?? '') as OperatorReport;
    const packed = Buffer.from(binaryData?.[POOLS_KEY] ?? '', 'base64');
    const pools = JSON.parse(gunzipSync(packed, { maxOutputLength: MAX_UNPACKED_BYTES }).toString()) as PoolsReport;
    const fault = faultFinder(operatorReport)(operator) ?? faultFinder(poolsReport)(pools);
    return fault === undefined ? { ...operator, ...pools } : undefined;
  } catch {
    return undefined;
  }
}

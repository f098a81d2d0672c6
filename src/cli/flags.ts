/** The flags of each command, and their parsers. */
import { InvalidArgumentError, Option } from 'commander';
import { COMPUTE_API_VERSIONS, NETWORK_API_VERSION, OLDEST_COMPUTE_API_VERSION } from '../azure/api-versions.ts';
import { AUTH_METHODS, type AuthMethod, CLOUD_NAMES } from '../azure/clouds.ts';
import { AKS_LOAD_BALANCERS } from '../plan/input.ts';
import type { ListenAddress } from '../telemetry/http.ts';
import { FORMATS } from './output/page.ts';
import { DEFAULT_EGRESS_RESYNC_SECONDS, DEFAULT_NAMESPACE, DEFAULT_RESYNC_SECONDS } from './settings.ts';

const SECONDS_IN = { '': 1, s: 1, m: 60, h: 3600 } as const;

/** A flag that has a variable too: `--redis-url` is `POOLBINDER_REDIS_URL`. */
function flag(flags: string, description: string): Option {
  const option = new Option(flags, description);
  return option.env(`POOLBINDER_${option.name().toUpperCase().replaceAll('-', '_')}`);
}

const CONNECTION = [
  flag('--kubeconfig <file>', "the kubeconfig (default: KUBECONFIG, else ~/.kube/config, else the pod's account)"),
  flag('--context <name>', "the kubeconfig's context (default: its current one)"),
  flag(
    '--namespace <name>',
    `where the Lease and the ledgers live (default: the pod's, else ${DEFAULT_NAMESPACE})`,
  ).argParser(parseNamespace),
];

const ALLOWED_POOLS = flag(
  '--allowed-pools <prefixes>',
  'id prefixes of the pools that bindings may name and workers may change, by whole segments, separated by commas',
)
  .argParser(parsePrefixes)
  .default([], 'all');

const CLUSTER = [
  ...CONNECTION,
  ALLOWED_POOLS,
  flag(
    '--cloud-provider-load-balancers <names>',
    "the cloud provider's load balancers, whose pools need mode: Assist; give an empty value if the provider no longer manages them",
  )
    .argParser(parseNames)
    .default(AKS_LOAD_BALANCERS, AKS_LOAD_BALANCERS.join(',')),
];

const RESYNC = [
  flag('--resync-seconds <seconds>', 'how often Azure is read for drift')
    .argParser(parsePeriod)
    .default(DEFAULT_RESYNC_SECONDS),
  flag('--egress-resync-seconds <seconds>', 'the same for Outbound pools and their models, if it is shorter')
    .argParser(parsePeriod)
    .default(DEFAULT_EGRESS_RESYNC_SECONDS),
];

function azureFlags(defaultAuth: AuthMethod): Option[] {
  const parseShare = (text: string): number => numberIn(text, 0.01, 1, 'Give a share from 0.01 to 1, such as 0.5.');
  return [
    flag('--azure-auth <method>', 'how to sign in to Azure').choices(AUTH_METHODS).default(defaultAuth),
    flag('--azure-cloud <cloud>', 'sets the endpoint, authority, token scope and limits')
      .choices(CLOUD_NAMES)
      .default('public'),
    flag('--arm-endpoint <url>', "the Resource Manager endpoint (default: the cloud's)"),
    flag(
      '--arm-share <share>',
      'our share, from 0.01 to 1, of the quotas that others draw on too; urgent work may exceed it on the quotas of single resources',
    )
      .argParser(parseShare)
      .default(0.5),
    flag(
      '--network-api-version <version>',
      "Microsoft.Network's API version; for a cloud that lacks the default, take the newest that it has",
    )
      .argParser(parseApiVersion)
      .default(NETWORK_API_VERSION),
    flag(
      '--compute-api-version <version>',
      `Microsoft.Compute's API version (default: ${COMPUTE_API_VERSIONS.public} in the public cloud, else ${COMPUTE_API_VERSIONS.china})`,
    ).argParser(parseComputeApiVersion),
  ];
}

const PROCESS = [
  // Checked by `redisURLOf`, since the parser's own errors would quote the password.
  flag('--redis-url <url>', 'redis:// or, for TLS, rediss://').default('redis://127.0.0.1:6379'),
  flag('--redis-password <password>', 'replaces any password in the URL; better given by its variable'),
  flag('--http-address <host:port>', 'serves /healthz, /readyz and /metrics; port 0 picks a free one')
    .argParser(parseAddress)
    .default({ port: 8080 }, ':8080'),
  flag('--log-level <level>', 'the least severe level to log')
    .choices(['debug', 'info', 'warn', 'error'])
    .default('info'),
];

function outputFlag(formats: readonly string[]): Option {
  return flag('-o, --output <format>', 'the format').choices(formats).default('text');
}

function timeoutFlag(what: string): Option {
  return flag('--timeout <duration>', `how long to wait for ${what}; 0 does not wait`)
    .argParser(parseDuration)
    .default(60, '1m');
}

export function controlFlags(all: string): Option[] {
  return [new Option('--all', all), timeoutFlag('the controller'), ...CONNECTION];
}

export const VALIDATE = [new Option('--allow-empty', 'pass when the input holds no binding')];
export const CHECK = [outputFlag(['text', 'json']), timeoutFlag('what is in progress'), ...CONNECTION];
export const APPROVE = [new Option('-y, --yes', 'do not ask'), timeoutFlag('the controller'), ...CONNECTION];
export const IMPORT = [...CLUSTER, ...azureFlags('azure-cli')];
export const EXPLAIN = [outputFlag(FORMATS), ...IMPORT];
export const PLAN = [
  flag('-f, --filename <paths...>', 'plan as if these files, folders or - were applied'),
  new Option('--prune', 'plan as if the bindings that are in no file were deleted'),
  flag('--fail-on <outcome>', 'exit 1 if a pool would lose the last of our members that serve').choices(['empty-pool']),
  flag('--max-removals <n>', 'exit 1 if more members than this would drain or be removed').argParser(parseCount),
  new Option('--ignore-untouched', 'pass if a binding is stalled already, and the files leave it as it is'),
  ...EXPLAIN,
];
export const CONTROLLER = [...CLUSTER, ...RESYNC, ...PROCESS];
export const WORKER = [ALLOWED_POOLS, ...azureFlags('workload-identity'), ...PROCESS];
export const RUN = [...CLUSTER, ...RESYNC, ...azureFlags('workload-identity'), ...PROCESS];

function parseCount(text: string): number {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError('Give a whole number, 0 or more.');
  return Number(text);
}

/** In seconds. */
function parseDuration(text: string): number {
  if (!/^(\d+[hms])+$|^\d+$/.test(text)) throw new InvalidArgumentError('Give a duration such as 90s, 5m or 1m30s.');
  const parts = [...text.matchAll(/(\d+)([hms]?)/g)];
  return parts.reduce((sum, [, count, unit]) => sum + Number(count) * SECONDS_IN[unit as keyof typeof SECONDS_IN], 0);
}

function parsePeriod(text: string): number {
  return numberIn(text, 1, 86_400, 'Give a number of seconds from 1 to 86400.');
}

function numberIn(text: string, least: number, most: number, advice: string): number {
  const value = /^\d*\.?\d+$/.test(text) ? Number(text) : NaN;
  if (!(value >= least && value <= most)) throw new InvalidArgumentError(advice);
  return value;
}

function parseApiVersion(text: string): string {
  if (/^20\d\d-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])(-preview)?$/.test(text)) return text;
  throw new InvalidArgumentError('Give an API version as a date, such as 2024-07-01.');
}

function parseComputeApiVersion(text: string): string {
  if (parseApiVersion(text) >= OLDEST_COMPUTE_API_VERSION) return text;
  throw new InvalidArgumentError(
    `Give ${OLDEST_COMPUTE_API_VERSION} or later: earlier versions have no etags, which every write needs.`,
  );
}

function parseNamespace(text: string): string {
  if (/^[a-z\d]([-a-z\d]{0,61}[a-z\d])?$/.test(text)) return text;
  throw new InvalidArgumentError('Give the name of a namespace: lower-case letters, digits and hyphens.');
}

function split(text: string): string[] {
  return text
    .trim()
    .split(/\s*,\s*/)
    .filter(Boolean);
}

function parseNames(text: string): string[] {
  if (split(text).every((name) => /^\w[\w.-]*$/.test(name))) return split(text);
  throw new InvalidArgumentError('Give the names of load balancers, not their ids, separated by commas.');
}

function parsePrefixes(text: string): string[] {
  const prefixes = split(text);
  // An empty Helm value must not lift the limit.
  if (prefixes.length > 0 && prefixes.every((prefix) => /^\/subscriptions(\/[^/\s*]+)+\/?$/i.test(prefix)))
    return prefixes;
  throw new InvalidArgumentError(
    'Give id prefixes such as /subscriptions/<id>/resourceGroups/<group>, separated by commas, or leave it unset to allow all.',
  );
}

function parseAddress(text: string): ListenAddress {
  const [, host = '', port] = /^(\[[\da-f:]+\]|[\w.-]*):(\d{1,5})$/i.exec(text) ?? [];
  if (port === undefined || Number(port) > 65_535)
    throw new InvalidArgumentError('Give it as :8080 or 127.0.0.1:8080.');
  return { host: host.replaceAll(/[[\]]/g, '') || undefined, port: Number(port) };
}

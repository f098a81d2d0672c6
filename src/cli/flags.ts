/** The flags of each command. */
import { Option } from 'commander';
import { COMPUTE_API_VERSIONS, NETWORK_API_VERSION } from '../azure/api-versions.ts';
import { AUTH_METHODS, type AuthMethod, CLOUD_NAMES } from '../azure/clouds.ts';
import { AKS_LOAD_BALANCERS } from '../plan/input.ts';
import { FORMATS } from './output/page.ts';
import * as parse from './parsers.ts';
import { DEFAULT_EGRESS_RESYNC_SECONDS, DEFAULT_NAMESPACE, DEFAULT_RESYNC_SECONDS } from './settings.ts';

/** A flag that has a variable too: `--redis-url` is `POOLBINDER_REDIS_URL`. */
function flag(flags: string, description: string, parser?: (text: string) => unknown): Option {
  const option = new Option(flags, description);
  if (parser) option.argParser(parser);
  return option.env(`POOLBINDER_${option.name().toUpperCase().replaceAll('-', '_')}`);
}

const CONNECTION = [
  flag('--kubeconfig <file>', "the kubeconfig (default: KUBECONFIG, else ~/.kube/config, else the pod's account)"),
  flag('--context <name>', "the kubeconfig's context (default: its current one)"),
  flag(
    '--namespace <name>',
    `where the Lease and the ledgers live (default: the pod's, else ${DEFAULT_NAMESPACE})`,
    parse.namespace,
  ),
];

const ALLOWED_POOLS = flag(
  '--allowed-pools <prefixes>',
  'id prefixes of the pools that bindings may name and workers may change, by whole segments, separated by commas',
  parse.prefixes,
).default([], 'all');

const CLUSTER = [
  ...CONNECTION,
  ALLOWED_POOLS,
  flag(
    '--cloud-provider-load-balancers <names>',
    "the cloud provider's load balancers, whose pools need mode: Assist; give an empty value if the provider no longer manages them",
    parse.names,
  ).default(AKS_LOAD_BALANCERS, AKS_LOAD_BALANCERS.join(',')),
];

const RESYNC = [
  flag('--resync-seconds <seconds>', 'how often Azure is read for drift', parse.period).default(DEFAULT_RESYNC_SECONDS),
  flag(
    '--egress-resync-seconds <seconds>',
    'the same for Outbound pools and their models, if it is shorter',
    parse.period,
  ).default(DEFAULT_EGRESS_RESYNC_SECONDS),
];

function azureFlags(defaultAuth: AuthMethod): Option[] {
  return [
    flag('--azure-auth <method>', 'how to sign in to Azure').choices(AUTH_METHODS).default(defaultAuth),
    flag('--azure-cloud <cloud>', 'sets the endpoint, authority, token scope and limits')
      .choices(CLOUD_NAMES)
      .default('public'),
    flag('--arm-endpoint <url>', "the Resource Manager endpoint (default: the cloud's)"),
    flag(
      '--arm-share <share>',
      'our share, from 0.01 to 1, of the quotas that others draw on too; urgent work may exceed it on the quotas of single resources',
      parse.share,
    ).default(0.5),
    flag(
      '--network-api-version <version>',
      "Microsoft.Network's API version; for a cloud that lacks the default, take the newest that it has",
      parse.apiVersion,
    ).default(NETWORK_API_VERSION),
    flag(
      '--compute-api-version <version>',
      `Microsoft.Compute's API version (default: ${COMPUTE_API_VERSIONS.public} in the public cloud, else ${COMPUTE_API_VERSIONS.china})`,
      parse.computeApiVersion,
    ),
  ];
}

const PROCESS = [
  // Checked by `redisURLOf`, since the parser's own errors would quote the password.
  flag('--redis-url <url>', 'redis:// or, for TLS, rediss://').default('redis://127.0.0.1:6379'),
  flag('--redis-password <password>', 'replaces any password in the URL; better given by its variable'),
  flag(
    '--http-address <host:port>',
    'serves /healthz, /readyz and /metrics; port 0 picks a free one',
    parse.address,
  ).default({ port: 8080 }, ':8080'),
  flag('--log-level <level>', 'the least severe level to log')
    .choices(['debug', 'info', 'warn', 'error'])
    .default('info'),
];

function outputFlag(formats: readonly string[]): Option {
  return flag('-o, --output <format>', 'the format').choices(formats).default('text');
}

function timeoutFlag(what: string): Option {
  const description = `how long to wait for ${what}; 0 does not wait`;
  return flag('--timeout <duration>', description, parse.duration).default(60, '1m');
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
  flag('--max-removals <n>', 'exit 1 if more members than this would drain or be removed', parse.count),
  new Option('--ignore-untouched', 'pass if a binding is stalled already, and the files leave it as it is'),
  ...EXPLAIN,
];
export const CONTROLLER = [...CLUSTER, ...RESYNC, ...PROCESS];
export const WORKER = [ALLOWED_POOLS, ...azureFlags('workload-identity'), ...PROCESS];
export const RUN = [...CLUSTER, ...RESYNC, ...azureFlags('workload-identity'), ...PROCESS];

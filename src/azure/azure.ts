import type { BudgetSettings } from '../budget/buckets.ts';
import type { Budget, RequestOptions } from '../budget/budget.ts';
import { canonical } from '../types/ids.ts';
import type { State } from '../types/observation.ts';
import { systemClock } from '../types/worker-clock.ts';
import { COMPUTE_API_VERSIONS, NETWORK_API_VERSION } from './api-versions.ts';
import { Arm } from './arm.ts';
import { type AuthMethod, CLOUDS } from './clouds.ts';
import { createCredential, type Environment } from './credentials.ts';
import { readState } from './read.ts';
import { SignIn } from './sign-in.ts';
import { Transport } from './transport.ts';

const REQUEST_TIMEOUT_MS = 30_000;
const WAIT_FOR_BUDGET: RequestOptions = { urgent: false, deferrable: false };

/** The values of the flags of these names. */
export interface AzureSettings extends BudgetSettings {
  readonly azureAuth: AuthMethod;
  readonly armEndpoint?: string;
  readonly networkApiVersion?: string;
  readonly computeApiVersion?: string;
  /** Where the `AZURE_*` variables come from. */
  readonly env?: Environment;
  /** For each request, signing in included. */
  readonly timeoutMs?: number;
}

export interface Azure {
  readonly arm: Arm;
  readonly signIn: SignIn;
  /** Rejects with an `AzureError`, or with whatever ended the wait for budget. By default it waits for budget. */
  read(target: string, options?: RequestOptions): Promise<State>;
}

/** Checks the settings, and sends nothing: signing in happens with the first request. */
export function connectAzure(settings: AzureSettings, budget: Budget): Azure {
  const { azureAuth: auth, azureCloud, env = process.env, timeoutMs = REQUEST_TIMEOUT_MS } = settings;
  const { networkApiVersion = NETWORK_API_VERSION, computeApiVersion = COMPUTE_API_VERSIONS[azureCloud] } = settings;
  const apiVersions = { network: networkApiVersion, compute: computeApiVersion };
  const cloud = CLOUDS[azureCloud];
  const endpoint = settings.armEndpoint ?? cloud.endpoint;
  const url = URL.parse(endpoint);
  if (url?.protocol !== 'https:' || url.href !== `${url.origin}/`) {
    throw new Error(`--arm-endpoint must be an https URL with no path, such as ${cloud.endpoint}`);
  }
  const terms = { auth, scope: cloud.scope, timeoutMs, secret: env.AZURE_CLIENT_SECRET };
  const credential = new SignIn(createCredential(auth, cloud, env), terms);
  const transport = new Transport({ endpoint, scope: cloud.scope, credential, timeoutMs, apiVersions });
  const arm = new Arm(transport, budget, systemClock);
  return {
    arm,
    signIn: credential,
    read: (target, requestOptions = WAIT_FOR_BUDGET) => readState(arm, canonical(target), requestOptions),
  };
}

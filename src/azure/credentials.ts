import {
  AzureCliCredential,
  ClientSecretCredential,
  type ClientSecretCredentialOptions,
  ManagedIdentityCredential,
  type TokenCredential,
  WorkloadIdentityCredential,
} from '@azure/identity';
import { type AuthMethod, type Cloud, cloudOfAuthority, CLOUDS, isKnownAuthority } from './clouds.ts';

export type Environment = Readonly<Record<string, string | undefined>>;

const WORKLOAD_IDENTITY_FIX =
  "turn on the cluster's workload identity add-on (az aks update --enable-oidc-issuer --enable-workload-identity), " +
  'label the pod azure.workload.identity/use=true, annotate its ServiceAccount with ' +
  'azure.workload.identity/client-id, and then re-create the pods; or choose another --azure-auth';
const CLIENT_SECRET_FIX = "set the service principal's values in the environment, or choose another --azure-auth";

/** Exactly the method asked for. A chain would probe for others, and could sign in as someone unexpected. */
export function createCredential(auth: AuthMethod, cloud: Cloud, env: Environment): TokenCredential {
  const required = (names: readonly string[], fix: string): void => {
    const missing = names.filter((name) => !env[name]);
    if (missing.length > 0) throw new Error(`--azure-auth ${auth} needs ${missing.join(', ')}: ${fix}`);
  };
  const { AZURE_TENANT_ID: tenantId = '', AZURE_CLIENT_ID: clientId = '', AZURE_CLIENT_SECRET: secret = '' } = env;
  switch (auth) {
    case 'workload-identity':
      required(['AZURE_TENANT_ID', 'AZURE_CLIENT_ID', 'AZURE_FEDERATED_TOKEN_FILE'], WORKLOAD_IDENTITY_FIX);
      return new WorkloadIdentityCredential({
        ...authorityOptions(cloud, env),
        tenantId,
        clientId,
        tokenFilePath: env.AZURE_FEDERATED_TOKEN_FILE,
      });
    case 'client-secret':
      required(['AZURE_TENANT_ID', 'AZURE_CLIENT_ID', 'AZURE_CLIENT_SECRET'], CLIENT_SECRET_FIX);
      return new ClientSecretCredential(tenantId, clientId, secret, authorityOptions(cloud, env));
    case 'managed-identity':
      return new ManagedIdentityCredential(clientId ? { clientId } : {});
    case 'azure-cli':
      return new AzureCliCredential(tenantId ? { tenantId } : {});
  }
}

function authorityOptions(cloud: Cloud, env: Environment): ClientSecretCredentialOptions {
  const authorityHost = env.AZURE_AUTHORITY_HOST || cloud.authority;
  if (URL.parse(authorityHost)?.protocol !== 'https:') {
    throw new Error(`AZURE_AUTHORITY_HOST is not an https URL: set it to one such as ${cloud.authority}, or unset it`);
  }
  const home = cloudOfAuthority(authorityHost);
  if (home && CLOUDS[home].scope !== cloud.scope) {
    throw new Error(
      `AZURE_AUTHORITY_HOST belongs to the ${home} cloud, which gives no token for ${cloud.endpoint}: set --azure-cloud ${home} (POOLBINDER_AZURE_CLOUD), or correct that variable`,
    );
  }
  // Discovery asks the public cloud about an unknown authority. That fails for a private authority, so it is turned off.
  return { authorityHost, disableInstanceDiscovery: !isKnownAuthority(authorityHost), retryOptions: { maxRetries: 0 } };
}

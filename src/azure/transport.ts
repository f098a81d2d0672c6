import { createComputeManagement } from '@azure/arm-compute/api';
import { createNetworkManagement, type NetworkManagementContext } from '@azure/arm-network/api';
import type { TokenCredential } from '@azure/identity';
import type { Call } from '../budget/buckets.ts';
import { measureAzureRequest } from '../telemetry/azure-metrics.ts';
import { type ApiVersions, PERMISSIONS_API_VERSION, type Provider, providerOf } from './api-versions.ts';
import { type ArmResponse, AzureError, malformed, transportError } from './failure.ts';

/** Every write carries an etag, so that it cannot overwrite another client's change. */
export interface ConditionalWrite {
  readonly etag: string;
  readonly body: object;
}

interface TransportOptions {
  readonly endpoint: string;
  readonly scope: string;
  readonly credential: TokenCredential;
  readonly timeoutMs: number;
  readonly apiVersions: ApiVersions;
}

/** Sends single requests through the SDKs' pipelines. Their serializers drop unknown fields, so JSON stays raw. */
export class Transport {
  readonly #origin: string;
  readonly #timeoutMs: number;
  readonly #apiVersions: ApiVersions;
  readonly #clients: Readonly<Record<Provider, Pick<NetworkManagementContext, 'pathUnchecked'>>>;

  constructor({ endpoint, scope, credential, timeoutMs, apiVersions }: TransportOptions) {
    const options = {
      endpoint,
      credentials: { scopes: [scope] },
      // A retry or a redirect would be a request that the budget never saw.
      retryOptions: { maxRetries: 0 },
      redirectOptions: { maxRetries: 0 },
      userAgentOptions: { userAgentPrefix: 'poolbinder' },
    };
    this.#origin = new URL(endpoint).origin;
    this.#timeoutMs = timeoutMs;
    this.#apiVersions = apiVersions;
    // Every path names its own subscription.
    this.#clients = {
      network: createNetworkManagement(credential, '', options),
      compute: createComputeManagement(credential, '', options),
    };
  }

  urlOf(call: Call): string {
    const segments = call.resource.split('/');
    if (segments[0] !== '' || segments.slice(1).some((segment) => /^\.{0,2}$/.test(segment))) {
      const message = 'Not an Azure id.';
      throw new AzureError({ kind: 'rejected', resource: call.resource, code: 'InvalidID', message });
    }
    if (call.operation === 'instance.list') segments.push('virtualMachines');
    const version =
      call.operation === 'permissions.list' ? PERMISSIONS_API_VERSION : this.#apiVersions[providerOf(call)];
    return `${this.#origin}${segments.map(encodeURIComponent).join('/')}?api-version=${version}`;
  }

  /** Checks a link from a response. Our token is sent to it, so it must lead back to the endpoint. */
  follow(call: Call, link: string): string {
    if (link.startsWith('https://') && URL.parse(link)?.origin === this.#origin) return link;
    throw malformed(call.resource, `The answer links to a host other than ${this.#origin}.`);
  }

  /** Resolves to any HTTP response, and rejects with an `AzureError` when none came. */
  async send(call: Call, url: string, write?: ConditionalWrite): Promise<ArmResponse> {
    const finish = measureAzureRequest(call.operation);
    const abort = new AbortController();
    // Not every credential obeys the signal, so the deadline ends the wait too.
    const deadline = Promise.withResolvers<never>();
    const timer = setTimeout(() => {
      deadline.reject(Object.assign(new Error(`No answer within ${this.#timeoutMs / 1000} s.`), { code: 'Timeout' }));
      abort.abort();
    }, this.#timeoutMs);
    try {
      const route = this.#clients[providerOf(call)].pathUnchecked(url);
      const abortSignal = abort.signal;
      const request = write
        ? route.put({
            abortSignal,
            contentType: 'application/json',
            headers: { 'if-match': write.etag },
            body: write.body,
          })
        : route[call.operation === 'health.post' ? 'post' : 'get']({ abortSignal });
      const response = await Promise.race([request, deadline.promise]);
      const status = Number(response.status);
      finish(status);
      return { status, headers: response.headers, body: response.body };
    } catch (error) {
      finish('error');
      throw transportError(call.resource, error);
    } finally {
      clearTimeout(timer);
    }
  }
}

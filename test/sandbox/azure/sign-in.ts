import { createHmac, randomBytes } from 'node:crypto';
import { ArmError } from './errors.ts';
import type { Answer } from './exchange.ts';

const TOKEN_SECONDS = 3600;

function denied(status: number, error: string, code: number, text: string): Answer {
  return { status, body: { error, error_description: `AADSTS${code}: ${text}`, error_codes: [code] } };
}

/** Microsoft Entra ID for one tenant and one application, with a client secret or a federated token. */
export class SignIn {
  readonly tenantID = '11111111-1111-1111-1111-111111111111';
  readonly clientID = '22222222-2222-2222-2222-222222222222';
  readonly clientSecret = `secret-${randomBytes(12).toString('hex')}`;
  readonly federatedToken = `federated-${randomBytes(12).toString('hex')}`;
  readonly scopes = new Set<string>();
  readonly #key = randomBytes(32);

  /** Answers a sign-in request, or nothing if the URL is not one. */
  handle(url: URL, body: string): Answer | undefined {
    const [, tenant, endpoint] =
      /^\/([^/]+)\/(v2\.0\/\.well-known\/openid-configuration|oauth2\/v2\.0\/token)$/.exec(url.pathname) ?? [];
    if (!endpoint) return undefined;
    if (tenant !== this.tenantID) return denied(400, 'invalid_tenant', 90002, `Tenant '${tenant}' not found.`);
    if (endpoint.endsWith('token')) return this.#token(new URLSearchParams(body));
    const base = `${url.origin}/${tenant}`;
    return {
      body: {
        issuer: `${base}/v2.0`,
        token_endpoint: `${base}/oauth2/v2.0/token`,
        authorization_endpoint: `${base}/oauth2/v2.0/authorize`,
        end_session_endpoint: `${base}/oauth2/v2.0/logout`,
        jwks_uri: `${base}/discovery/v2.0/keys`,
      },
    };
  }

  #token(form: URLSearchParams): Answer {
    if (form.get('client_id') !== this.clientID) {
      return denied(400, 'unauthorized_client', 700016, 'The application was not found in the directory.');
    }
    const assertion = form.get('client_assertion');
    if (assertion !== null && assertion !== this.federatedToken) {
      return denied(401, 'invalid_client', 700211, 'No matching federated identity record found.');
    }
    if (assertion === null && form.get('client_secret') !== this.clientSecret) {
      return denied(401, 'invalid_client', 7000215, 'Invalid client secret provided.');
    }
    const scope = form
      .get('scope')
      ?.split(' ')
      .find((each) => each.endsWith('/.default'));
    if (!scope) return denied(400, 'invalid_scope', 1002012, 'The scope must end in /.default.');
    this.scopes.add(scope);
    return { body: { token_type: 'Bearer', expires_in: TOKEN_SECONDS, access_token: this.issue() } };
  }

  issue(): string {
    return this.#signed(Date.now() + TOKEN_SECONDS * 1000);
  }

  #signed(expiry: number): string {
    return `${expiry}.${createHmac('sha256', this.#key).update(String(expiry)).digest('base64url')}`;
  }

  authenticate(header: string | undefined): void {
    if (!header) throw new ArmError(401, 'AuthenticationFailed', "The 'Authorization' header is missing.");
    const expiry = Number.parseInt(header.slice('Bearer '.length), 10);
    if (header !== `Bearer ${this.#signed(expiry)}`) {
      throw new ArmError(401, 'InvalidAuthenticationToken', 'The access token is invalid.');
    }
    if (expiry < Date.now()) throw new ArmError(401, 'ExpiredAuthenticationToken', 'The access token has expired.');
  }
}

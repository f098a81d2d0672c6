import { setTimeout as sleep } from 'node:timers/promises';
import type { AccessToken, GetTokenOptions, TokenCredential } from '@azure/identity';
import { type Log, messageOf } from '../telemetry/log.ts';
import type { SignInState } from '../types/report.ts';
import type { AuthMethod } from './clouds.ts';
import { SignInError, transportError } from './failure.ts';

const FIRST_RETRY_MS = 2000;
const LAST_RETRY_MS = 30_000;
const JSON_WEB_TOKEN = /\beyJ[\w.-]{20,}/g;

interface SignInOptions {
  readonly auth: AuthMethod;
  readonly scope: string;
  readonly timeoutMs: number;
  /** Taken out of any error that quotes it. */
  readonly secret?: string;
}

/** A credential that remembers how its latest request for a token ended. */
export class SignIn implements TokenCredential {
  readonly #credential: TokenCredential;
  readonly #options: SignInOptions;
  #state: SignInState = { state: 'pending' };
  #code: string | undefined;

  constructor(credential: TokenCredential, options: SignInOptions) {
    this.#credential = credential;
    this.#options = options;
  }

  get state(): SignInState {
    return this.#state;
  }

  async getToken(scopes: string | string[], options?: GetTokenOptions): Promise<AccessToken | null> {
    try {
      const token = await this.#credential.getToken(scopes, options);
      [this.#state, this.#code] = [{ state: 'signedIn' }, undefined];
      return token;
    } catch (cause) {
      const { auth, secret } = this.#options;
      const message = secret ? messageOf(cause).replaceAll(secret, '[redacted]') : messageOf(cause);
      const error = new SignInError(auth, message.replaceAll(JSON_WEB_TOKEN, '[redacted]'));
      this.#noteFailure(error);
      throw error;
    }
  }

  /** Signs in now, and again after any failure, so that the state is true even while there is no work. Never rejects. */
  async keepTrying(signal: AbortSignal, log: Log): Promise<void> {
    let waitMs = FIRST_RETRY_MS;
    while (!signal.aborted) {
      const before = this.#state;
      if (before.state !== 'signedIn') await this.#try(signal);
      const { state, message } = this.#state;
      if (message && this.#state !== before && !signal.aborted) log.warn({ cause: message }, 'Cannot sign in to Azure');
      await sleep(waitMs, undefined, { signal, ref: false }).catch(() => {});
      waitMs = state === 'signedIn' ? FIRST_RETRY_MS : Math.min(2 * waitMs, LAST_RETRY_MS);
    }
  }

  async #try(signal: AbortSignal): Promise<void> {
    const { scope, timeoutMs } = this.#options;
    const abortSignal = AbortSignal.any([signal, AbortSignal.timeout(timeoutMs)]);
    // Not every credential obeys the signal, so a timer ends the wait too.
    const token = this.getToken([scope], { abortSignal }).catch(() => null);
    const first = await Promise.race([token, sleep(timeoutMs, 'late', { ref: false })]);
    if (first === 'late' && this.#state.state !== 'signedIn') {
      this.#noteFailure(Object.assign(new Error(`No token within ${timeoutMs / 1000} s.`), { code: 'Timeout' }));
    }
  }

  #noteFailure(error: unknown): void {
    const { kind, code, message } = transportError('', error).failure;
    // Each refusal's message has its own trace id and time, so only a new code replaces the state.
    if (`${kind} ${code}` === this.#code) return;
    this.#code = `${kind} ${code}`;
    this.#state = { state: kind === 'forbidden' ? 'refused' : 'unreachable', message };
  }
}

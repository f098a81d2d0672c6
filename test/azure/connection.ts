import { getCACertificates, setDefaultCACertificates } from 'node:tls';
import { expect, onTestFinished } from 'vitest';
import { type Azure, type AzureSettings, connectAzure } from '../../src/azure/azure.ts';
import type { Call } from '../../src/budget/buckets.ts';
import type { Budget, RequestOptions, Throttle } from '../../src/budget/budget.ts';
import { AzureSimulator, type SimulatorOptions } from '../sandbox/azure/simulator.ts';

export const SIGN_IN = { azureAuth: 'client-secret', azureCloud: 'public', armShare: 0.5 } as const;

/** Grants every request, unless a test's `gate` holds or refuses it. */
export class OpenBudget implements Budget {
  readonly taken: (Call & RequestOptions)[] = [];
  readonly throttles: (Call & Throttle)[] = [];
  gate: (call: Call, options: RequestOptions) => Promise<void> | void = () => {};

  async take(call: Call, options: RequestOptions): Promise<void> {
    options.signal?.throwIfAborted();
    await this.gate(call, options);
    this.taken.push({ ...call, ...options });
  }

  spacingMs(): number {
    return 6000;
  }

  async throttled(call: Call, throttle: Throttle): Promise<number> {
    this.throttles.push({ ...call, ...throttle });
    return throttle.retryAfterMs ?? 7000;
  }
}

export interface Connection {
  readonly simulator: AzureSimulator;
  readonly budget: OpenBudget;
  readonly azure: Azure;
  /** Another client of the same simulator. */
  readonly connect: (overrides: Partial<AzureSettings>, budget?: Budget) => Azure;
}

/** A simulated Azure for one test, which fails if it was sent an unsafe request. */
export async function connectToSimulator(options: SimulatorOptions = {}): Promise<Connection> {
  const simulator = await AzureSimulator.start({ buckets: 'off', ...options });
  const trusted = getCACertificates();
  setDefaultCACertificates([simulator.ca]);
  onTestFinished(async () => {
    await simulator.stop();
    setDefaultCACertificates(trusted);
    expect(simulator.violations).toEqual([]);
  });
  const budget = new OpenBudget();
  const { url: armEndpoint, env } = simulator;
  const connect = (overrides: Partial<AzureSettings>, own: Budget = budget): Azure =>
    connectAzure({ ...SIGN_IN, armEndpoint, env, ...overrides }, own);
  return { simulator, budget, azure: connect({}), connect };
}

/** What the probe of one load balancing rule sees. */
import type { LoadBalancerHealthPerRulePerBackendAddress } from '@azure/arm-network';
import type { Call } from '../budget/buckets.ts';
import type { RequestOptions } from '../budget/budget.ts';
import { canonicalIP, configurationNameOf, interfaceOwnerOf } from '../types/ids.ts';
import type { ProbeResult, State } from '../types/observation.ts';
import type { Arm } from './arm.ts';
import { malformed } from './failure.ts';
import { idOf, type Reference, textOf } from './wire.ts';

type EntryJSON = { readonly [Key in keyof LoadBalancerHealthPerRulePerBackendAddress]?: unknown };

function isUp(entry: EntryJSON | null): boolean {
  return textOf(entry?.state).toLowerCase() === 'up';
}

/** Undefined for an entry that names no member. */
function resultOf(entry: EntryJSON | null): ProbeResult | undefined {
  const ip = textOf(entry?.ipAddress);
  // Azure has sent the id itself, and early specifications promise a reference.
  const named = entry?.networkInterfaceIPConfigurationId;
  const configuration = textOf(named) || idOf(named as Reference);
  const state = textOf(entry?.state).toLowerCase();
  if (!ip && !configuration) return undefined;
  return {
    ...(ip && { ip: canonicalIP(ip) }),
    ...(configuration && {
      interface: interfaceOwnerOf(configuration),
      configuration: configurationNameOf(configuration),
    }),
    up: isUp(entry),
    // A machine that is off has no state. Neither that nor a state that we do not know is a failed probe.
    reason: state === 'up' || state === 'down' ? textOf(entry?.reason) || 'NoReasonGiven' : 'NA',
  };
}

/** Undefined unless every member that is up can be identified: one that was left out would look safe to remove. */
function resultsIn(output: unknown): ProbeResult[] | undefined {
  const { up, down, loadBalancerBackendAddresses: entries } = (output ?? {}) as Record<string, unknown>;
  // Azure leaves out a list that is empty, so only the counts can say that there are no members.
  if (!Array.isArray(entries)) return up === 0 && down === 0 && (entries ?? undefined) === undefined ? [] : undefined;
  if (entries.length === 0 && (up || down)) return undefined;
  const results = entries.flatMap((entry) => resultOf(entry) ?? []);
  const reportedUp = Math.max(entries.filter(isUp).length, typeof up === 'number' ? up : 0);
  return results.filter((result) => result.up).length < reportedUp ? undefined : results;
}

export async function queryHealth(arm: Arm, target: string, options: RequestOptions): Promise<State> {
  const call: Call = { operation: 'health.post', resource: target };
  const answer = await arm.query(call, options);
  if (!answer) return { kind: 'missing' };
  const results = resultsIn(answer.output);
  if (!results) throw malformed(target, 'The answer is not the health of a rule.');
  return { kind: 'healthQuery', results, spacingMs: arm.spacingMs(call) };
}

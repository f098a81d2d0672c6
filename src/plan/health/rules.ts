/** Whether rules lead through a binding's pools to its Services. */
import { listedServicesOf, namedServicesOf } from '../../api/terms.ts';
import { shortName } from '../../types/ids.ts';
import { factsOf } from '../bindings/facts.ts';
import type { RuleInput } from '../input.ts';
import type { BindingPlan } from '../pool/pool.ts';
import { type Note, someNames, type Verdict } from '../problem.ts';
import { wiringOf } from '../services/frontends.ts';
import { type Destination, isCutOff, portsWithoutRule } from '../services/routes.ts';

export interface RuleFindings {
  /** What `Serving` says in place of counting members. */
  readonly noRule?: Verdict;
  readonly warnings: readonly Note[];
}

export function checkRules(plan: BindingPlan, { cluster }: RuleInput): RuleFindings {
  const { binding, pools } = plan;
  if (!factsOf(binding).servesConnections) return { warnings: [] };
  const advice = `"poolbinder check ${binding.metadata.name}" prints the command that adds one.`;
  const noRule = (message: string): Verdict => ({ status: 'False', reason: 'NoRule', message: `${message} ${advice}` });
  const unused = pools.find(
    ({ claim, plan: { state } }) => claim.listed && typeof state === 'object' && state.rules?.length === 0,
  );
  if (unused) return { noRule: noRule(`No rule sends traffic to ${shortName(unused.claim.poolID)}.`), warnings: [] };

  const destinations = namedServicesOf(binding).flatMap((key): Destination | [] => {
    const service = cluster.services.get(key);
    if (service?.kind !== 'found') return [];
    return { key, listeners: service.listeners, isPublished: listedServicesOf(binding).includes(key) };
  });
  if (destinations.length === 0) return { warnings: [] };
  const { rules, isComplete } = wiringOf(plan);
  if (!isComplete) return { warnings: [] };
  const cutOff = destinations.filter((destination) => isCutOff(rules, destination));
  const warnings = destinations
    .filter((destination) => !cutOff.includes(destination))
    .flatMap((destination) =>
      portsWithoutRule(rules, destination).map(({ port }) => ({
        reason: 'PortWithoutRule',
        message: `No rule leads to port ${port} of the Service ${destination.key}. ${advice}`,
      })),
    );
  if (cutOff.length === 0) return { warnings };
  return { noRule: noRule(`No rule leads to the Service ${someNames(cutOff.map(({ key }) => key))}.`), warnings };
}

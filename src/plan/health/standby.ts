/** A binding on standby has no members, so `Serving` counts the other members of its pool. */
import { parentOf, shortName } from '../../types/ids.ts';
import type { Claim } from '../bindings/claims.ts';
import type { PoolPlan } from '../pool/pool.ts';
import { counted, type Verdict } from '../problem.ts';
import type { Probes } from './probes.ts';

export function servingOfOthers(plan: PoolPlan, { poolID, binding }: Claim, probes: Probes): Verdict {
  const open = typeof plan.state === 'object' ? plan.state.addresses.filter(({ down }) => !down) : [];
  const target = parentOf(plan.id);
  const probed = binding.spec.health?.probes
    ? open.map(({ ip }) => probes.of(plan, { kind: 'address', key: ip, target }))
    : [];
  const unknown = probed.filter(({ result }) => result === 'unknown');
  const serving = open.length - probed.filter(({ result }) => result !== 'passing').length;
  const needed = Math.max(1, binding.spec.health?.minServing ?? 0);
  const message = `On standby. ${shortName(poolID)} has ${counted(serving, 'serving member')} of others.`;
  const reason = 'Standby';
  if (serving >= needed) return { status: 'True', reason, message };
  const [first] = unknown;
  if (first && serving + unknown.length >= needed) {
    return { status: 'Unknown', reason, message: `${message} ${first.message}`, provisional: first.awaited };
  }
  const advice = 'Nothing fails over by itself: to serve from here, set standby: false.';
  return { status: 'False', reason, message: `${message} ${advice}` };
}

/**
 * The planner gives only the next step. To show every step, we apply each one to a copy of the input and plan again,
 * until nothing is left to write. The clock stands still, so changes that wait for a deadline remain at the end.
 */
import type { Binding } from '../../api/binding.ts';
import type { PlanInput } from '../../plan/input.ts';
import type { Plan } from '../../plan/pass/result.ts';
import { plan } from '../../plan/plan.ts';
import type { PoolPlan } from '../../plan/pool/pool.ts';
import { afterStep } from './after-step.ts';
import type { AzureReads } from './azure-reads.ts';

const MAX_STEPS = 20;

export type AzureReader = Pick<AzureReads, 'known' | 'read'>;

export interface Step {
  readonly input: PlanInput;
  readonly plan: Plan;
}

export interface Steps {
  readonly steps: readonly Step[];
  /** The plan for things as they are. */
  readonly first: Step;
  /** The final plan. It writes nothing, unless the simulation stopped at `MAX_STEPS`. */
  readonly last: Step;
}

export interface Simulation {
  readonly actual: Steps;
  /** The steps if no binding were suspended or a dry run. Absent when no binding is. */
  readonly preview?: Steps;
  readonly known: AzureReader['known'];
}

export async function simulate(given: PlanInput, reads: AzureReader): Promise<Simulation> {
  const input = { ...given, cluster: { ...given.cluster, bindings: given.cluster.bindings.map(withoutProbes) } };
  const actual = await follow(input, reads, (whole) => whole);
  const preview = actual.first.plan.preview && (await follow(input, reads, (whole) => whole.preview ?? whole));
  return { actual, preview, known: new Map(reads.known) };
}

/** A member that has yet to join cannot be probed, so `minServing` is judged as if every probe passed. */
function withoutProbes(binding: Binding): Binding {
  const { health } = binding.spec;
  return health?.probes ? { ...binding, spec: { ...binding.spec, health: { ...health, probes: false } } } : binding;
}

export function writesAnything({ writes, labels }: Plan): boolean {
  return writes.size > 0 || labels.batches.length > 0;
}

export function ipPoolsOf({ pools }: Plan): PoolPlan[] {
  return [...pools.values()].filter(({ claims }) => claims.some(({ membership }) => membership === 'IP'));
}

async function follow(input: PlanInput, reads: AzureReader, pick: (whole: Plan) => Plan): Promise<Steps> {
  const first = await informedStep(input, reads, pick);
  const steps = [first];
  let last = first;
  while (writesAnything(last.plan) && steps.length < MAX_STEPS) {
    last = await informedStep(afterStep(last.input, last.plan), reads, pick);
    steps.push(last);
  }
  return { steps, first, last };
}

/** Plans, reads what the plan asks for, and plans again, until it asks for nothing new. */
async function informedStep(before: PlanInput, reads: AzureReader, pick: (whole: Plan) => Plan): Promise<Step> {
  for (;;) {
    // The simulated writes of earlier steps override what was read.
    const input = { ...before, observed: new Map([...reads.known, ...before.observed]) };
    const whole = plan(input);
    const unread = [...whole.reads.keys()].filter((target) => !input.observed.has(target));
    if (unread.length === 0) return { input, plan: pick(whole) };
    await reads.read(unread, new Set(ipPoolsOf(whole).map(({ id }) => id)));
  }
}

/**
 * The planner gives the next step only. To show the whole intent, it is asked again about the World as that step would
 * leave it, until it has nothing more to write. The clock stands still, so what waits for time is still open at the end.
 */
import type { Knowledge } from '../../model/observation.ts';
import { type Plan, plan } from '../../plan/plan.ts';
import type { World } from '../../plan/world.ts';
import { afterStep } from './after-step.ts';

const MAX_STEPS = 20;

export interface Reads {
  readonly known: ReadonlyMap<string, Knowledge>;
  read(targets: Iterable<string>): Promise<void>;
}

export interface Step {
  readonly world: World;
  readonly plan: Plan;
}

export interface Course {
  readonly steps: readonly Step[];
  /** Of the World as it is. */
  readonly first: Step;
  /** It writes nothing, unless the course was cut off. */
  readonly last: Step;
}

export interface Forecast {
  readonly actual: Course;
  /** With no binding suspended or a dry run. Absent when none is. */
  readonly preview?: Course;
  readonly known: Reads['known'];
}

export async function forecast(world: World, reads: Reads): Promise<Forecast> {
  const actual = await follow(world, reads, (whole) => whole);
  const preview = actual.first.plan.preview && (await follow(world, reads, (whole) => whole.preview ?? whole));
  return { actual, preview, known: reads.known };
}

export function writesAnything({ writes, labels }: Plan): boolean {
  return writes.size > 0 || labels.patches.length > 0;
}

async function follow(world: World, reads: Reads, pick: (whole: Plan) => Plan): Promise<Course> {
  const first = await informedStep(world, reads, pick);
  const steps = [first];
  let last = first;
  while (writesAnything(last.plan) && steps.length < MAX_STEPS) {
    last = await informedStep(afterStep(last.world, last.plan), reads, pick);
    steps.push(last);
  }
  return { steps, first, last };
}

/** Plans, reads what the plan asks for, and plans again, until it asks for nothing new. */
async function informedStep(before: World, reads: Reads, pick: (whole: Plan) => Plan): Promise<Step> {
  for (;;) {
    // What earlier steps have changed goes over what was read.
    const world = { ...before, azure: new Map([...reads.known, ...before.azure]) };
    const whole = plan(world);
    const unread = [...whole.reads.keys()].filter((target) => !world.azure.has(target));
    if (unread.length === 0) return { world, plan: pick(whole) };
    await reads.read(unread);
  }
}

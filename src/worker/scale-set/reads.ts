/** Makes a scale set job's reads, and notes in its state what they showed. */
import type { AzureError } from '../../azure/failure.ts';
import { type Instance, listInstances, readInstance, readScaleSet } from '../../azure/scale-set.ts';
import type { RequestOptions } from '../../budget/budget.ts';
import { markIfSuperseded } from '../attachments.ts';
import { backOff, toAzureError } from '../backoff.ts';
import type { Run } from '../run.ts';
import { currentRead, type JobState, MAX_PARALLEL, type MemberRead, type MemberState } from './state.ts';

/** Resolves to the error, if the read failed. */
export async function readMember(run: Run, member: MemberState, urgent: boolean): Promise<AzureError | undefined> {
  const { azure, clock, target } = run.job;
  const options = run.requestOptions(urgent);
  const start = { stamp: run.order.stamp, at: clock.now() };
  try {
    const found = await (member.id === target ? readScaleSet : readInstance)(azure.arm, member.id, options);
    noteRead(member, { ...start, found: found && (await markIfSuperseded(run, found)) });
    return (member.readBackoff = undefined);
  } catch (error) {
    if (options.signal?.aborted && error === options.signal.reason) return undefined;
    member.readBackoff = backOff(member.readBackoff, toAzureError(member.id, error), clock.now());
    return member.readBackoff.error;
  }
}

export async function readList(run: Run, job: JobState, urgent: boolean): Promise<void> {
  const { azure, clock, target } = run.job;
  // A deferred job forgets what it wrote, so a list that confirms writes waits for budget.
  const deferrable = !run.progress.hasTried || job.list.request?.kind === 'extraList';
  const options = { urgent, deferrable, signal: run.ending };
  const start = { stamp: run.order.stamp, at: clock.now() };
  try {
    const answer = job.scaleSet && (await listInstances(azure.arm, job.scaleSet, options));
    if (!answer) return void (job.model.read = { ...start, found: undefined });
    const instances = await withoutLag(run, answer, { ...options, deferrable: false });
    for (const member of job.members.values()) {
      if (member !== job.model && member.read && member.read.at < start.at) member.read = undefined;
    }
    for (const found of instances) noteRead(job.track(found.resource), { ...start, found, fromList: true });
    job.list.read = start;
    job.list.readBackoff = undefined;
    job.hasNews = true;
  } catch (error) {
    if (!run.ending.aborted)
      job.list.readBackoff = backOff(job.list.readBackoff, toAzureError(target, error), clock.now());
  }
}

/**
 * Each minute, one job of a set has its turn. Where an Outbound pool waits, one job of each order has its turn: the
 * model may be busy with a new instance that cannot boot until it is found and written.
 */
export async function readExtraList(run: Run, job: JobState): Promise<void> {
  const { stamp, steps } = run.order;
  job.extraList = 'begun';
  const isForEgress = job.needsList() && steps.some((step) => step.poolChanges.modelFirst);
  if (!(await run.job.takeListTurn?.(isForEgress ? stamp : undefined))) return;
  if (!currentRead(job.model, stamp)) await readMember(run, job.model, false);
  if (job.scaleSet) await readList(run, job, false);
  // The answer does not depend on these reads, so their failure is not reported.
  job.model.readBackoff = job.list.readBackoff = undefined;
}

/** A list can lag behind our own writes. The instances for which it does are read one by one. */
async function withoutLag(run: Run, answer: readonly Instance[], options: RequestOptions): Promise<Instance[]> {
  const marked = await Promise.all(answer.map((instance) => markIfSuperseded(run, instance)));
  const { lagging = [], fresh = [] } = Object.groupBy(marked, ({ superseded }) => (superseded ? 'lagging' : 'fresh'));
  const readAgain = async ({ resource }: Instance): Promise<void> => {
    const instance = await readInstance(run.job.azure.arm, resource, options);
    if (instance) fresh.push(await markIfSuperseded(run, instance));
  };
  while (lagging.length > 0) await Promise.all(lagging.splice(0, MAX_PARALLEL).map(readAgain));
  return fresh;
}

function noteRead(member: MemberState, read: MemberRead): void {
  if (!member.read || member.read.at < read.at) member.read = read;
}

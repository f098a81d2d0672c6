import type { Permit } from '../azure/arm.ts';
import { AzureError } from '../azure/failure.ts';
import { type Instance, readInstance } from '../azure/scale-set.ts';
import { Deferred } from '../model/budget.ts';
import { machineOf } from '../model/ids.ts';
import type { Attachments } from './attachments.ts';
import { callsForWrite, type Step, type Verdict } from './progress.ts';
import type { Refusals } from './refusals.ts';
import { Preempted, type Run } from './run.ts';
import { overBudget } from './setbacks.ts';
import { type Draft, type Outcome, write } from './write.ts';

/** Enough for one set to use all of Azure's ten writes a second, when an operation and its poll take up to two. */
const MAX_RUNNING = 20;
/** Urgent writes have room of their own, so that they never wait for slow additions. */
const MAX_RUNNING_WITH_URGENT = 2 * MAX_RUNNING;
/** This many setbacks running are about the set or the subscription, not about the instances. */
const MAX_SETBACKS_RUNNING = 3;
const RECHECK_MS = 3000;
const IDLE_MS = 100;

export interface InstanceContext {
  readonly run: Run;
  readonly attachments: Attachments;
  readonly refusals: Refusals;
  readonly judge: (instance: Instance | undefined, step: Step) => Verdict;
  /** Whether a change is left for a later pass, because these changes of the model come first. */
  readonly mustWait: (step: Step, modelSteps: readonly Step[]) => boolean;
  /** Whether the model has an urgent change that can be written at once. */
  readonly isModelUrgent: () => boolean;
}

/** Why ordinary writes stopped early: for a fresh list, for another job, or for a quota. */
export type Halt = 'stale' | 'yield' | AzureError;

/**
 * Writes instances from one list. It waits for one token at a time and chooses afresh for each, so that waits stay
 * short, sets share the budget evenly, and an urgent change is always next.
 */
export class InstancePass {
  readonly #context: InstanceContext;
  readonly #run: Run;
  /** Instances whose etag is thought to be current. */
  readonly #known: Map<string, Instance>;
  readonly #readAt = new Map<string, number>();
  readonly #running = new Map<string, Promise<void>>();
  /** Writes that Azure has not answered yet. */
  readonly #unanswered = new Set<string>();
  /** Until Azure accepts a write, and again after it refuses one, they are sent one by one. */
  #mood: 'untried' | 'accepting' | 'refusing' = 'untried';
  readonly #leaving = new AbortController();
  #setbacksRunning = 0;
  #started = 0;
  #halt: Halt | undefined;
  #crash: { readonly error: unknown } | undefined;
  #wake = (): void => {};

  constructor(context: InstanceContext, instances: readonly Instance[]) {
    this.#context = context;
    this.#run = context.run;
    this.#known = new Map(instances.map((instance) => [instance.resource, instance]));
    for (const { resource, updating } of instances) if (updating) this.#readAt.set(resource, Date.now());
  }

  /** Ends when nothing is running, and nothing more can be started. */
  async finish(): Promise<{ readonly started: number; readonly halt?: Halt }> {
    try {
      while (!this.#crash && !this.#run.job.signal.aborted) {
        if (this.#context.isModelUrgent()) {
          // The next list shows what became of the running operations.
          this.#leaving.abort();
          break;
        }
        const member = this.#choose();
        if (member !== undefined) await this.#advance(member);
        else if (this.#running.size > 0) await this.#idle();
        else break;
      }
    } finally {
      await Promise.all(this.#running.values());
    }
    if (this.#crash) throw this.#crash.error;
    this.#run.job.signal.throwIfAborted();
    return { started: this.#started, halt: this.#halt };
  }

  async #idle(): Promise<void> {
    const { promise, resolve } = Promise.withResolvers<void>();
    const timer = setTimeout(resolve, IDLE_MS);
    this.#wake = resolve;
    await promise;
    clearTimeout(timer);
  }

  #choose(): string | undefined {
    if (this.#running.size >= MAX_RUNNING_WITH_URGENT) return undefined;
    const members = [...Map.groupBy(this.#wanted(), (step) => step.member)].filter(
      ([member]) => !this.#running.has(member) && !this.#run.setbacks.blocking(member),
    );
    const isReady = ([member, steps]: [string, Step[]]): boolean =>
      this.#draft(member, steps) !== undefined || this.#needsRead(member, steps);
    const oneByOne = this.#mood !== 'accepting';

    const urgent = members.filter(([, steps]) => steps.some((step) => step.urgent)).find(isReady);
    if (urgent) return this.#mood === 'refusing' && this.#unanswered.size > 0 ? undefined : urgent[0];
    if (this.#halt || this.#running.size >= MAX_RUNNING || (oneByOne && this.#unanswered.size > 0)) return undefined;

    // After a refusal, try somewhere else: a few bad neighbours must not pass for a failure that all would share.
    const start = this.#mood === 'refusing' ? Math.floor(Math.random() * members.length) : 0;
    const split = members.filter(([member]) => this.#context.attachments.isSplit(member));
    return [...split, ...members.slice(start), ...members.slice(0, start)].find(isReady)?.[0];
  }

  /** The open changes of instances, less those that are bound to fail, which it settles. */
  #wanted(): Step[] {
    const { attachments, refusals, mustWait } = this.#context;
    const modelSteps = attachments.ownSteps();
    return this.#run.open().filter((step) => {
      if (step.member === this.#run.job.target || this.#running.has(step.member)) return false;
      const failure = refusals.sharedBy(step);
      if (failure) this.#run.progress.failed([step], failure);
      return !failure && !mustWait(step, modelSteps);
    });
  }

  #draft(member: string, steps: readonly Step[]): Draft | undefined {
    const { attachments, judge } = this.#context;
    const instance = this.#known.get(member);
    const open = steps.filter((step) => callsForWrite(judge(instance, step)));
    return instance && attachments.draft(instance, open);
  }

  /** Ordinary changes wait for the next list. These cannot, and the list may be out of date for them. */
  #needsRead(member: string, steps: readonly Step[]): boolean {
    const machine = machineOf(`azure://${member}`);
    if (machine?.kind !== 'instance' || machine.scaleSet !== this.#run.job.target) return false;
    if (Date.now() - (this.#readAt.get(member) ?? 0) < RECHECK_MS) return false;
    const open = steps.filter((step) => !this.#run.progress.isSettled(step));
    if (open.some((step) => step.urgent)) return true;
    return open.length > 0 && this.#context.attachments.isSplit(member) && !this.#known.has(member);
  }

  async #advance(member: string): Promise<void> {
    const run = this.#run;
    const stepsOf = (): Step[] => this.#wanted().filter((step) => step.member === member);
    const urgent = stepsOf().some((step) => step.urgent);
    const pace = run.pace(urgent);
    try {
      if (!this.#draft(member, stepsOf())) {
        this.#readAt.set(member, Date.now());
        const instance = await readInstance(run.job.azure.arm, member, pace);
        if (instance) this.#known.set(member, instance);
        return;
      }
      // Not before the first write, so that every list which is paid for makes some progress.
      if (!urgent && this.#started > 0 && (await run.job.shouldYield?.())) {
        this.#halt = 'yield';
        return;
      }
      const permit = await run.job.azure.arm.permit({ operation: 'instance.put', resource: member }, pace);
      await run.refresh();
      const draft = this.#draft(member, stepsOf());
      if (draft) this.#start(permit, draft);
    } catch (error) {
      if (error instanceof Preempted) return;
      const setback = error instanceof Deferred ? overBudget(member, error) : error;
      if (!(setback instanceof AzureError)) throw error;
      run.setbacks.note(member, setback);
      this.#countSetback(setback);
    }
  }

  #start(permit: Permit, draft: Draft): void {
    const { resource, steps } = draft;
    const onAccepted = (): void => {
      this.#context.refusals.accepted(steps);
      this.#unanswered.delete(resource);
      this.#mood = 'accepting';
      this.#setbacksRunning = 0;
      this.#wake();
    };
    this.#started++;
    this.#unanswered.add(resource);
    const signal = AbortSignal.any([this.#run.job.signal, this.#leaving.signal]);
    const running = write(this.#run, permit, draft, { signal, onAccepted })
      .then((outcome) => this.#ended(draft, outcome))
      .catch((error: unknown) => void (this.#crash ??= { error }))
      .finally(() => {
        this.#unanswered.delete(resource);
        this.#running.delete(resource);
        this.#wake();
      });
    this.#running.set(resource, running);
  }

  #ended(draft: Draft, outcome: Outcome): void {
    const { attachments, refusals } = this.#context;
    const untouched = outcome.kind === 'failed' && !outcome.accepted && outcome.failure.kind !== 'unavailable';
    if (!untouched) this.#known.delete(draft.resource);
    this.#readAt.delete(draft.resource);
    switch (outcome.kind) {
      case 'sent':
        return refusals.succeeded(draft.steps);
      case 'setBack':
        if (outcome.error.failure.kind === 'throttled') this.#halt = outcome.error;
        return this.#countSetback(outcome.error);
      case 'failed':
        this.#mood = 'refusing';
        if (attachments.blame(draft, outcome.failure) === 'split') return;
        return refusals.failed(draft.steps, outcome.failure, outcome.accepted);
    }
  }

  #countSetback(error: AzureError): void {
    if (++this.#setbacksRunning >= MAX_SETBACKS_RUNNING) this.#halt ??= error.hint === 'stale' ? 'stale' : error;
  }
}

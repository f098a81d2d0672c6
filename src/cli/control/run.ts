import { BINDINGS_PATH, PLURAL } from '../../api/binding.ts';
import { hasStatus, KubeClient } from '../../kube/client.ts';
import { servesBindings } from '../../kube/cluster-read.ts';
import { messageOf } from '../../telemetry/log.ts';
import { suggestionFor, withoutKind } from '../binding-names.ts';
import { readOperator } from '../live/operator.ts';
import { visible } from '../../text/visible.ts';
import { type ConnectionSettings, namespaceOf } from '../settings.ts';
import { withheldConsent } from './consent.ts';
import { type Request, REQUESTS, type Verb } from './requests.ts';
import { type RequestResult, untilSeen } from './wait.ts';
import { isSuspendedByAll, manifestSetsSuspend, pathOfBinding, type StoredBinding } from './writes.ts';

export interface ControlSettings extends ConnectionSettings {
  readonly all?: boolean;
  readonly yes?: boolean;
  /** In seconds. */
  readonly timeout: number;
}

/** Returns the exit code. */
export async function runControl(verb: Verb, given: readonly string[], settings: ControlSettings): Promise<number> {
  const { all = false, timeout: timeoutSeconds } = settings;
  if (all === given.length > 0) throw new Error(`Name the bindings to ${verb}, or give --all, but not both.`);
  const client = new KubeClient(process.env, settings);
  if (!(await servesBindings(client))) {
    throw new Error(`poolbinder is not installed in the cluster at ${client.server}. Check the context.`);
  }
  const request = REQUESTS[verb];
  const names = [...new Set(given.map(withoutKind))];
  const found = all ? await everyTarget(client, verb) : await Promise.all(names.map((name) => lookUp(client, name)));
  const decided: (StoredBinding | RequestResult)[] = [];
  // One at a time, since each may ask a question.
  for (const one of found) {
    const withheld = verb === 'approve' && 'metadata' in one && (await withheldConsent(one, settings.yes === true));
    decided.push(withheld || one);
  }
  const by = all ? 'all' : 'name';
  const attempts = await Promise.all(
    decided.map(async (one) => ('failed' in one ? one : send(client, request, one, by))),
  );
  const results = attempts.filter((attempt) => 'failed' in attempt);
  const written = attempts.filter((attempt) => 'metadata' in attempt);
  results.forEach(tell);

  const read = async (open: readonly string[]): Promise<StoredBinding[]> =>
    all ? client.listAll(BINDINGS_PATH) : (await Promise.all(open.map((name) => findBinding(client, name)))).flat();
  const operator = (): ReturnType<typeof readOperator> => readOperator(client, namespaceOf(settings));
  const requested = written.map(({ metadata }) => ({ name: metadata.name, failed: false, text: `${verb} requested` }));
  const outcomes = timeoutSeconds === 0 ? requested : untilSeen(written, { request, timeoutSeconds, read, operator });
  for await (const result of outcomes) {
    results.push(result);
    tell(result);
  }
  return results.some(({ failed }) => failed) ? 1 : 0;
}

async function everyTarget(client: KubeClient, verb: Verb): Promise<readonly StoredBinding[]> {
  const bindings = await client.listAll<StoredBinding>(BINDINGS_PATH).catch((error: unknown) => {
    throw new Error(describeRefusal(error));
  });
  if (bindings.length === 0) console.log('The cluster has no bindings.');
  if (verb !== 'resume') return bindings;
  const suspended = bindings.filter(({ spec }) => spec.suspend);
  if (bindings.length > 0 && suspended.length === 0) console.log('No binding is suspended.');
  for (const { metadata } of suspended.filter((binding) => !isSuspendedByAll(binding))) {
    const text = 'stays suspended, since "suspend --all" did not stop it. Resume it by name.';
    tell({ name: metadata.name, failed: false, text });
  }
  return suspended.filter(isSuspendedByAll);
}

async function lookUp(client: KubeClient, name: string): Promise<StoredBinding | RequestResult> {
  try {
    const [binding] = await findBinding(client, name);
    if (binding) return binding;
  } catch (error) {
    return { name, failed: true, text: describeRefusal(error) };
  }
  const others = await client.listAll<StoredBinding>(BINDINGS_PATH).catch(() => []);
  return { name, failed: true, text: `There is no such binding. ${suggestionFor(name, others)}` };
}

/** Returns the binding as written, or why it was not. */
async function send(
  client: KubeClient,
  request: Request,
  binding: StoredBinding,
  by: 'all' | 'name',
): Promise<StoredBinding | RequestResult> {
  const { name } = binding.metadata;
  try {
    const written = await request.write(client, binding, by);
    if (request.suspends === !binding.spec.suspend && manifestSetsSuspend(binding)) {
      console.error(
        `warning: ${name}: Its manifest sets spec.suspend, so the next sync undoes this. Remove it in Git.`,
      );
    }
    return written;
  } catch (error) {
    return { name, failed: true, text: describeRefusal(error) };
  }
}

function describeRefusal(error: unknown): string {
  const advice = hasStatus(error, 403)
    ? ` This command needs to get and patch ${PLURAL}, and for --all to list them.`
    : '';
  return messageOf(error).replace(/\.?$/, '.') + advice;
}

async function findBinding(client: KubeClient, name: string): Promise<StoredBinding[]> {
  // An invalid name, such as an empty shell variable, could address the whole collection.
  if (!/^[a-z\d][a-z\d.-]*$/.test(name)) return [];
  const found = await client.find<StoredBinding>(pathOfBinding(name));
  return found ? [found] : [];
}

function tell({ name, failed, text }: RequestResult): void {
  const lines = `${visible(name) || '""'}: ${text}`.split('\n').map(visible).join('\n');
  if (failed) console.error(`error: ${lines}`);
  else console.log(lines);
}

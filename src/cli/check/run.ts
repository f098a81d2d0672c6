import { setTimeout as sleep } from 'node:timers/promises';
import { styleText } from 'node:util';
import type { Binding } from '../../api/binding.ts';
import { KubeClient } from '../../kube/client.ts';
import { servesBindings } from '../../kube/cluster-read.ts';
import { counted } from '../../plan/problem.ts';
import { visible, visibleJSON } from '../../text/visible.ts';
import { shortName } from '../../types/ids.ts';
import { suggestionFor, withoutKind } from '../binding-names.ts';
import { type ReportProgress, withProgress } from '../output/progress.ts';
import { type ConnectionSettings, namespaceOf } from '../settings.ts';
import { checkBinding } from './binding.ts';
import { checkCRD, checkOperator, NOT_INSTALLED } from './operator.ts';
import { readSnapshot, Refused } from './read.ts';
import { type Check, fail } from './result.ts';

const POLL_MS = 1000;
const COLOURS = { pass: 'green', warn: 'yellow', fail: 'red' } as const;

export interface CheckSettings extends ConnectionSettings {
  readonly output: 'text' | 'json';
  /** In seconds. */
  readonly timeout: number;
}

/** Returns the exit code. */
export async function runCheck(given: readonly string[], settings: CheckSettings): Promise<number> {
  const client = new KubeClient(process.env, settings);
  const names = [...new Set(given.map(withoutKind))];
  const look = (): Promise<Check[]> => checkAll(client, namespaceOf(settings), names);
  const checks = await withProgress((report) => untilFinal(look, settings.timeout, report));
  const ok = checks.every(({ result }) => result !== 'fail');
  console.log(settings.output === 'json' ? visibleJSON(JSON.stringify({ ok, checks }, undefined, 2)) : toText(checks));
  return ok ? 0 : 1;
}

async function untilFinal(look: () => Promise<Check[]>, seconds: number, report: ReportProgress): Promise<Check[]> {
  const deadline = performance.now() + seconds * 1000;
  for (;;) {
    const checks = await look();
    const awaited = checks.find(({ inProgress }) => inProgress);
    // If the operator itself has failed for good, waiting for a binding is pointless.
    const isHopeless = checks.some(({ binding, result, inProgress }) => !binding && result === 'fail' && !inProgress);
    if (!awaited || isHopeless || performance.now() >= deadline) return checks;
    report(`Waiting for ${subjectOf(awaited)}`);
    await sleep(POLL_MS);
  }
}

async function checkAll(client: KubeClient, namespace: string, names: readonly string[]): Promise<Check[]> {
  if (!(await servesBindings(client))) return [{ check: 'crd', ...NOT_INSTALLED }];
  const isChecked = ({ metadata }: Binding): boolean => names.length === 0 || names.includes(metadata.name);
  const snapshot = await readSnapshot(client, namespace, isChecked);
  const { checks, report } = checkOperator(snapshot, namespace);
  const { bindings } = snapshot;
  const ofBindings =
    bindings instanceof Refused
      ? [{ check: 'bindings', ...bindings.result }]
      : [
          ...unknownNames(names, bindings),
          ...bindings.filter(isChecked).flatMap((one) => checkBinding(one, snapshot, report)),
        ];
  return [{ check: 'crd', ...checkCRD(snapshot.crd) }, ...checks, ...ofBindings];
}

function unknownNames(names: readonly string[], bindings: readonly Binding[]): Check[] {
  return names
    .filter((name) => !bindings.some(({ metadata }) => metadata.name === name))
    .map((binding) => ({
      check: 'exists',
      binding,
      ...fail('There is no such binding.', suggestionFor(binding, bindings)),
    }));
}

function subjectOf({ binding, pool, check }: Check): string {
  return [binding, pool && shortName(pool), check].filter(Boolean).join(' ');
}

function toText(checks: readonly Check[]): string {
  const lines = checks.map((check) => {
    const text = [`${subjectOf(check)}:`, check.message, check.fix].filter(Boolean).join(' ');
    const [line, ...commands] = [text, ...(check.commands ?? [])].map((each) => visible(each.replaceAll('\n', ' ')));
    return [`${styleText(COLOURS[check.result], check.result)}  ${line}`, ...commands].join('\n        ');
  });
  const count = (wanted: Check['result']): number => checks.filter(({ result }) => result === wanted).length;
  const summary = `${count('pass')} passed, ${counted(count('warn'), 'warning')}, ${count('fail')} failed.`;
  return `${lines.join('\n')}\n\n${styleText('bold', summary)}`;
}

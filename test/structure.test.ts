import { readdirSync, readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { expect, test } from 'vitest';

const SRC = join(import.meta.dirname, '../src');
const BELOW_THE_LOOPS = ['api', 'types', 'plan', 'queue', 'budget', 'telemetry'];

/** The other folders of src/ that each folder may import, beside json/ and text/, which all may. */
const MAY_IMPORT: Record<string, readonly string[]> = {
  json: [],
  text: [],
  api: [],
  telemetry: [],
  types: ['api'],
  plan: ['api', 'types'],
  azure: ['types', 'budget', 'telemetry'],
  queue: ['types', 'telemetry'],
  budget: ['types', 'queue', 'telemetry'],
  kube: ['api', 'types', 'telemetry'],
  // The controller holds no Azure credentials, and a worker no Kubernetes rights.
  controller: [...BELOW_THE_LOOPS, 'kube'],
  worker: [...BELOW_THE_LOOPS, 'azure'],
  cli: [...BELOW_THE_LOOPS, 'kube', 'azure', 'controller', 'worker'],
};

/** The planner's steps, in order. Each may import the earlier ones and the files at the top of plan/, bar plan.ts. */
const PLAN_STEPS = [
  'observed',
  'bindings',
  'desired',
  'ledger',
  'gate',
  'pool',
  'labels',
  'services',
  'health',
  'status',
  'pass',
];

const IMPURE =
  /\bDate\.now\b|\bnew Date\(\)|\bperformance\.now\b|\bhrtime\b|\bMath\.random\b|\brandom(?:UUID|Int|Bytes)\b|\bset(?:Timeout|Interval|Immediate)\(|\bAbortSignal\.timeout\b|\bnode:timers\b/g;

const sources = readdirSync(SRC, { recursive: true, encoding: 'utf8' })
  .filter((file) => file.endsWith('.ts'))
  .map((file) => ({ file, code: readFileSync(join(SRC, file), 'utf8').replace(/^\s*(\/\/|\/?\*).*$/gm, '') }));

function folderOf(file: string): string {
  return file.split('/')[0]!;
}

function importsOf(code: string): string[] {
  return [...code.matchAll(/(?:\bfrom |^import |\bimport\(\s*)'([^'\s]+)'/gm)].map((match) => match[1]!);
}

function targetsOf({ file, code }: { file: string; code: string }): string[] {
  return importsOf(code)
    .filter((specifier) => specifier.startsWith('.'))
    .map((specifier) => posix.join(posix.dirname(file), specifier))
    .filter((target) => target !== '../package.json');
}

/** Undefined outside the planner, and for a folder that is not a step. */
function stepOf(file: string): number | undefined {
  const [folder, step, ...rest] = file.split('/');
  if (folder !== 'plan') return undefined;
  if (rest.length === 0) return step === 'plan.ts' ? PLAN_STEPS.length : -1;
  return PLAN_STEPS.includes(step!) ? PLAN_STEPS.indexOf(step!) : undefined;
}

function forbiddenImports(source: { file: string; code: string }): string[] {
  const { file } = source;
  const allowed = [folderOf(file), 'json', 'text', ...(MAY_IMPORT[folderOf(file)] ?? [])];
  return targetsOf(source)
    .filter((target) => !allowed.includes(folderOf(target)) || (stepOf(target) ?? -1) > (stepOf(file) ?? Infinity))
    .map((target) => `${file} imports ${target}`);
}

/** What is left once files that import nothing else are removed, over and over. */
function filesInCycles(all: readonly { file: string; code: string }[]): string[] {
  const files = new Set(all.map(({ file }) => file));
  const left = all.filter((source) => targetsOf(source).some((target) => files.has(target)));
  return left.length === all.length ? [...files] : filesInCycles(left);
}

test('every source file is in a folder that has a rule', () => {
  expect(sources.length).toBeGreaterThan(0);
  expect(sources.map(({ file }) => file).filter((file) => !(folderOf(file) in MAY_IMPORT))).toEqual([]);
  expect(sources.filter(({ file }) => folderOf(file) === 'plan' && stepOf(file) === undefined)).toEqual([]);
});

test('each folder imports only what its rule allows', () => {
  expect(sources.flatMap(forbiddenImports)).toEqual([]);
});

test.each([
  "import type {\n  A,\n} from '../kube/a.ts';",
  "export * from '../kube/a.ts';",
  "import '../kube/a.ts';",
  "await import('../kube/a.ts');",
])('a forbidden import is noticed in %j', (code) => {
  expect(forbiddenImports({ file: 'plan/b.ts', code })).toEqual(['plan/b.ts imports kube/a.ts']);
});

test('a step of the planner may not import a later one', () => {
  const code = "import '../pool/guards.ts';\nimport '../observed/clock.ts';";
  expect(forbiddenImports({ file: 'plan/ledger/a.ts', code })).toEqual([
    'plan/ledger/a.ts imports plan/pool/guards.ts',
  ]);
});

test('no imports form a cycle, not even those of types', () => {
  expect(filesInCycles(sources)).toEqual([]);
  const pair = [
    { file: 'a.ts', code: "import type { B } from './b.ts';" },
    { file: 'b.ts', code: "import './a.ts';" },
  ];
  expect(filesInCycles(pair)).toEqual(['a.ts', 'b.ts']);
});

test("the planner's rules are not handed Azure's state, so they see it only through the view", () => {
  const rules = sources.filter(({ file }) => folderOf(file) === 'plan' && !file.startsWith('plan/pass/'));
  const handed = rules.filter(({ code }) => /\b(Plan|View)Input\b/.test(code));
  expect(handed.map(({ file }) => file).toSorted()).toEqual([
    'plan/bindings/neighbours.ts',
    'plan/input.ts',
    'plan/observed/azure-view.ts',
    'plan/observed/identities.ts',
    'plan/plan.ts',
    'plan/pool/pool.ts',
  ]);
  const readers = rules.filter(({ code }) => /input\.observed/.test(code));
  expect(readers.map(({ file }) => file)).toEqual(['plan/observed/azure-view.ts']);
});

test("the planner's rules test named facts, and not traffic, mode or dryRun", () => {
  const field = /spec\.(traffic|mode|dryRun)\b|\b(traffic|mode|dryRun)\b[^=\n]*\} = \S*spec\b/;
  const testers = sources.filter(({ file, code }) => folderOf(file) === 'plan' && field.test(code));
  expect(testers.map(({ file }) => file).toSorted()).toEqual([
    'plan/bindings/facts.ts',
    'plan/bindings/refusals.ts',
    'plan/plan.ts',
    'plan/status/status.ts',
  ]);
});

test('each type name has one declaration', () => {
  const names = sources.flatMap(({ code }) =>
    [...code.matchAll(/^(?:export )?(?:interface|type|class) (\w+)/gm)].map((match) => match[1]),
  );
  expect(names.filter((name, index) => names.indexOf(name) !== index)).toEqual([]);
});

test('the planner reads no clock and imports nothing of Node', () => {
  const offences = sources
    .filter(({ file }) => folderOf(file) === 'plan')
    .flatMap(({ file, code }) =>
      [...importsOf(code).filter((name) => name.startsWith('node:')), ...(code.match(IMPURE) ?? [])].map(
        (offence) => `${file} uses ${offence}`,
      ),
    );
  expect(offences).toEqual([]);
});

test('a job reads the time and waits only through the clock that it is given', () => {
  const offences = sources
    .filter(({ file }) => ['worker', 'azure'].includes(folderOf(file)))
    .filter(({ code }) => code.match(IMPURE) ?? /\bsystemClock\b/.test(code))
    .map(({ file }) => file);
  expect(offences.toSorted()).toEqual([
    // Hands the system's clock to the polls.
    'azure/azure.ts',
    // Needs the date for a `Retry-After` that is a date, in an answer that has no `Date`.
    'azure/failure.ts',
    // These two time real connections.
    'azure/sign-in.ts',
    'azure/transport.ts',
    // Hands the system's clock to the jobs.
    'worker/loop.ts',
  ]);
});

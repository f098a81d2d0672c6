// The entry of `npm test`, `demo`, `soak` and `bench`. It has to run in a fresh clone: Node 20, no packages.
import { fileURLToPath } from 'node:url';
import { programsFor } from './programs.js';
import { setUp } from './setup.js';
import { step, Stop } from './step.js';

const root = fileURLToPath(new URL('../..', import.meta.url));
const [task, ...args] = process.argv.slice(2);

function commands() {
  if (['demo', 'soak', 'bench'].includes(task)) return [['node', `test/${task}/${task}.ts`, ...args]];
  if (task !== 'test') throw new Stop('Usage: launch.js test|demo|soak|bench [arguments]');
  const checks = args.length > 0 ? [] : ['lint', 'typecheck'].map((script) => ['npm', 'run', script]);
  return [...checks, ['vitest', 'run', ...args]];
}

try {
  if (process.platform === 'win32') throw new Stop('The sandbox needs Linux or macOS. On Windows, use WSL.');
  const planned = commands();
  const env = await setUp(root, programsFor(task));
  for (const [command, ...rest] of planned) await step(command, rest, { env, cwd: root });
} catch (error) {
  if (!(error instanceof Stop)) throw error;
  if (error.message) console.error(error.message);
  process.exitCode = error.exitCode;
}

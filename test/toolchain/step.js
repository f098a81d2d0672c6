import { spawn } from 'node:child_process';
import { constants } from 'node:os';

/** Ends the launcher with an exit code, and with a message in place of a stack trace. */
export class Stop extends Error {
  constructor(message, exitCode = 1) {
    super(message);
    this.exitCode = exitCode;
  }
}

/** Runs a command on this terminal. If it fails, stops with its exit code and the `advice`. */
export async function step(command, args, { env, cwd, advice = '' }) {
  const child = spawn(command, args, { env, cwd, stdio: 'inherit' });
  let interrupted = false;
  const forward = (signal) => {
    interrupted = true;
    // A terminal sends Ctrl-C to the child by itself.
    if (signal !== 'SIGINT' || !process.stdin.isTTY) child.kill(signal);
  };
  const signals = ['SIGINT', 'SIGTERM', 'SIGHUP'];
  for (const signal of signals) process.on(signal, forward);
  try {
    const code = await new Promise((resolve, reject) => {
      child.on('error', (error) => reject(new Stop(`Cannot run ${command}: ${error.message}`)));
      child.on('exit', (status, signal) => resolve(status ?? 128 + constants.signals[signal]));
    });
    if (interrupted) throw new Stop('', code);
    if (code !== 0) throw new Stop(advice, code);
  } finally {
    for (const signal of signals) process.off(signal, forward);
  }
}

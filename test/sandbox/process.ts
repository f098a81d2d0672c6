import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import type { Writable } from 'node:stream';

export interface Exit {
  readonly code: number | null;
  readonly signal: NodeJS.Signals | null;
}

export interface ChildOptions {
  /** What error messages call the process. */
  readonly name?: string;
  /** Laid over this process's environment; `undefined` removes a variable. */
  readonly env?: NodeJS.ProcessEnv;
  readonly cwd?: string;
  readonly input?: string;
  /** How many of the latest characters to keep of each stream. */
  readonly keep?: number;
  readonly onOutput?: (text: string) => void;
}

export interface Result {
  readonly stdout: string;
  readonly stderr: string;
  readonly code: number;
}

/** A process in a group of its own, which never outlives this one. */
export class Child {
  readonly name: string;
  /** Resolves once the process has ended and its output is complete. Never rejects. */
  readonly exited: Promise<Exit>;
  readonly #process: ChildProcessWithoutNullStreams;
  readonly #tails: Record<'stdout' | 'stderr' | 'both', Tail>;
  readonly #waiters = new Set<() => void>();
  #exit: Exit | undefined;

  static start(command: string, args: readonly string[] = [], options: ChildOptions = {}): Child {
    return new Child(command, args, options);
  }

  constructor(command: string, args: readonly string[] = [], options: ChildOptions = {}) {
    const { keep = 2_000_000, cwd } = options;
    this.name = options.name ?? basename(command);
    this.#tails = { stdout: new Tail(keep), stderr: new Tail(keep), both: new Tail(keep) };
    const capture = (stream: 'stdout' | 'stderr', text: string) => {
      this.#tails[stream].add(text);
      this.#tails.both.add(text);
      options.onOutput?.(text);
      for (const check of this.#waiters) check();
    };

    const child = spawn(program(command), args, { cwd, env: { ...process.env, ...options.env }, detached: true });
    this.#process = child;
    if (child.pid !== undefined) leftovers().track(child.pid);
    child.stdout.setEncoding('utf8').on('data', (text: string) => capture('stdout', text));
    child.stderr.setEncoding('utf8').on('data', (text: string) => capture('stderr', text));
    // A program may exit without reading its input.
    child.stdin.on('error', () => {}).end(options.input);
    child.on('error', (error) => capture('stderr', `${error.message}: is ${command} on PATH?\n`));
    child.on('exit', () => leftovers().end(this.pid));
    this.exited = new Promise((resolve) => {
      child.on('close', (code, signal) => {
        this.#exit = { code, signal };
        resolve(this.#exit);
        for (const check of this.#waiters) check();
      });
    });
  }

  get pid(): number {
    if (this.#process.pid === undefined) throw new Error(`${this.name} could not be started`);
    return this.#process.pid;
  }

  get running(): boolean {
    return this.#exit === undefined;
  }

  /** Both streams, in order of arrival. */
  get output(): string {
    return this.#tails.both.text;
  }

  get stdout(): string {
    return this.#tails.stdout.text;
  }

  get stderr(): string {
    return this.#tails.stderr.text;
  }

  /** Resolves with the first match in the output, past or future. Rejects if the process ends without one. */
  waitForOutput(pattern: RegExp | string, timeoutMs = 60_000): Promise<RegExpExecArray> {
    const expression = new RegExp(typeof pattern === 'string' ? literal(pattern) : pattern);
    return new Promise((resolve, reject) => {
      const settle = (outcome: RegExpExecArray | Error) => {
        clearTimeout(timer);
        this.#waiters.delete(check);
        if (outcome instanceof Error) reject(outcome);
        else resolve(outcome);
      };
      const check = () => {
        const match = expression.exec(this.output);
        if (match) settle(match);
        else if (!this.running) settle(this.failure(`ended before it printed ${expression}`));
      };
      const timer = setTimeout(() => settle(this.failure(`did not print ${expression} in time`)), timeoutMs);
      this.#waiters.add(check);
      check();
    });
  }

  /** An error that shows the end of the output. */
  failure(what: string): Error {
    return new Error(`${this.name} ${what}:\n${this.output.slice(-4000)}`);
  }

  signal(signal: NodeJS.Signals): void {
    if (this.#process.pid !== undefined) this.#process.kill(signal);
  }

  /** Signals the process, even a frozen one, and kills it if it is still there after `graceMs`. */
  async stop(signal: NodeJS.Signals = 'SIGTERM', graceMs = 20_000): Promise<Exit> {
    this.signal(signal);
    this.signal('SIGCONT');
    const timer = setTimeout(() => this.signal('SIGKILL'), graceMs);
    return this.exited.finally(() => clearTimeout(timer));
  }
}

/** Runs a program to its end. Rejects on a non-zero exit, unless `allowFailure` is set. */
export async function run(
  command: string,
  args: readonly string[],
  options: ChildOptions & { readonly allowFailure?: boolean } = {},
): Promise<Result> {
  const child = new Child(command, args, { keep: 100_000_000, ...options });
  const { code, signal } = await child.exited;
  if (code !== 0 && !options.allowFailure) throw child.failure(`${args.join(' ')} ended with ${code ?? signal}`);
  return { stdout: child.stdout, stderr: child.stderr, code: code ?? -1 };
}

/** A new directory, removed at the latest when this process ends. */
export function tempDir(prefix = 'dir'): string {
  return mkdtempSync(join(leftovers().root, `${prefix}-`));
}

export function removeDir(path: string): void {
  rmSync(path, { recursive: true, force: true, maxRetries: 5 });
}

function program(command: string): string {
  const assets = process.env.KUBEBUILDER_ASSETS;
  return assets && existsSync(join(assets, command)) ? join(assets, command) : command;
}

function literal(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
}

class Tail {
  readonly #keep: number;
  #text = '';

  constructor(keep: number) {
    this.#keep = keep;
  }

  add(text: string): void {
    this.#text += text;
    // Cutting copies the text, so it is done rarely.
    if (this.#text.length > 2 * this.#keep) this.#text = this.text;
  }

  get text(): string {
    return this.#text.slice(-this.#keep);
  }
}

// Each line of input lists the live process groups. The input ends when this process does, even by SIGKILL.
const REAPER = `
while read -r line; do groups=$line; done
for group in $groups; do kill -s KILL -- "-$group"; done
rm -rf "$1" || { sleep 1; rm -rf "$1"; }`;

/** The process groups and the directory to clear away when this process ends. */
class Leftovers {
  readonly root = mkdtempSync(join(tmpdir(), 'poolbinder-'));
  readonly #groups = new Set<number>();
  readonly #reaper: Writable;

  constructor() {
    const reaper = spawn('/bin/sh', ['-c', REAPER, 'reaper', this.root], {
      detached: true,
      stdio: ['pipe', 'ignore', 'ignore'],
    });
    reaper.unref();
    this.#reaper = reaper.stdin.on('error', () => {});
    process.on('exit', () => this.#clear());
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
      const onSignal = () => {
        // A program with a handler of its own stops in its own order, and the exit hook follows.
        if (process.listenerCount(signal) > 1) return;
        this.#clear();
        process.off(signal, onSignal).kill(process.pid, signal);
      };
      process.prependListener(signal, onSignal);
    }
  }

  track(group: number): void {
    this.#groups.add(group);
    this.#tellReaper();
  }

  end(group: number): void {
    if (!this.#groups.delete(group)) return;
    try {
      process.kill(-group, 'SIGKILL');
    } catch {
      // The group is already empty.
    }
    this.#tellReaper();
  }

  #tellReaper(): void {
    this.#reaper.write(`${[...this.#groups].join(' ')}\n`);
  }

  #clear(): void {
    for (const group of this.#groups) this.end(group);
    removeDir(this.root);
  }
}

let current: Leftovers | undefined;

function leftovers(): Leftovers {
  return (current ??= new Leftovers());
}

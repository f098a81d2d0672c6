/** `controller`, `worker` and `run`. Each imports only its own half, since either half's libraries are large. */
import { setFlagsFromString } from 'node:v8';
import type { AzureSettings } from '../azure/azure.ts';
import type { LoopHealth } from '../telemetry/http.ts';
import { createLog, type Log } from '../telemetry/log.ts';
import { VERSION } from '../telemetry/version.ts';
import { type ClusterSettings, namespaceOf, planSettingsOf, type ProcessSettings, redisURLOf } from './settings.ts';

/** Inside the 30 s that Kubernetes allows by default. */
const STOP_DEADLINE_MS = 20_000;

interface LoopContext {
  readonly redisURL: string;
  readonly log: Log;
  readonly signal: AbortSignal;
  /** The loop calls this once it has started, with a function that returns its health. */
  readonly onHealth: (health: () => LoopHealth) => void;
}

/** A command has only the settings that its own loops read. */
type OperatorSettings = ClusterSettings & AzureSettings & ProcessSettings;

const LOOPS = { controller, worker };

async function controller(cluster: ClusterSettings, { onHealth, ...context }: LoopContext): Promise<void> {
  const { runController } = await import('../controller/loop.ts');
  const [namespace, settings] = [namespaceOf(cluster), planSettingsOf(cluster)];
  await runController({ ...context, namespace, cluster, settings, onStarted: onHealth });
}

async function worker(settings: OperatorSettings, { onHealth, ...context }: LoopContext): Promise<void> {
  const { runWorker } = await import('../worker/loop.ts');
  const onReady = (ready: boolean, whyNot: () => string): void => onHealth(() => (ready ? {} : { unready: whyNot() }));
  await runWorker({ ...settings, ...context, onReady });
}

/** Runs the loops until a signal comes or one of them fails, and then stops them all. */
export async function runOperator(loops: readonly (keyof typeof LOOPS)[], settings: OperatorSettings): Promise<number> {
  // By default V8 grows the heap to hundreds of megabytes, to collect less often. These flags trade CPU for memory.
  setFlagsFromString('--semi-space-growth-factor=1 --heap-growing-percent=15');
  const redisURL = redisURLOf(settings);
  const log = createLog(settings.logLevel);
  const stopping = new AbortController();
  for (const signal of ['SIGTERM', 'SIGINT']) process.once(signal, () => stopping.abort());
  stopping.signal.addEventListener('abort', () => {
    setTimeout(() => {
      log.error('Did not stop in time');
      process.exit(1);
    }, STOP_DEADLINE_MS).unref();
  });

  const health = loops.map(() => (): LoopHealth => ({ unready: 'Starting' }));
  const { serveEndpoints } = await import('../telemetry/http.ts');
  const endpoints = await serveEndpoints(settings.httpAddress, () =>
    stopping.signal.aborted ? [{ unready: 'Stopping' }] : health.map((ask) => ask()),
  );
  log.info({ version: VERSION, port: endpoints.port }, 'listening');
  const results = await Promise.allSettled(
    loops.map((loop, index) => {
      const onHealth = (ask: () => LoopHealth): void => void (health[index] = ask);
      return LOOPS[loop](settings, { redisURL, log, signal: stopping.signal, onHealth }).finally(() =>
        stopping.abort(),
      );
    }),
  );
  endpoints.close();
  const failure = results.find((result) => result.status === 'rejected');
  if (failure) throw failure.reason;
  log.info('stopped');
  return 0;
}

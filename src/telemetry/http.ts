import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { collectDefaultMetrics, Gauge, register } from 'prom-client';
import { messageOf } from './log.ts';
import { VERSION } from './version.ts';

new Gauge({ name: 'poolbinder_build_info', help: 'Always 1.', labelNames: ['version'] }).set({ version: VERSION }, 1);

export interface ListenAddress {
  /** Without a host, the server listens on every interface. */
  readonly host?: string;
  readonly port: number;
}

interface Endpoints {
  readonly port: number;
  close(): void;
}

/** The health of the controller's or the worker's loop. Each field says what is wrong, and is absent otherwise. */
export interface LoopHealth {
  /** A fault that a restart may cure. It fails `/healthz` and `/readyz`. */
  readonly fault?: string;
  /** Why the loop cannot work now, such as an outage of Redis. It fails only `/readyz`. */
  readonly unready?: string;
}

/** Serves `/healthz`, `/readyz` and `/metrics`. */
export async function serveEndpoints(address: ListenAddress, health: () => readonly LoopHealth[]): Promise<Endpoints> {
  collectDefaultMetrics();
  // These are gauges, and Prometheus reserves `_total` for counters. Each is the sum of the gauge without that suffix.
  for (const kind of ['handles', 'requests', 'resources']) register.removeSingleMetric(`nodejs_active_${kind}_total`);
  const server = createServer(({ url = '' }, response) => {
    void replyTo(url.replace(/\?.*/s, ''), health())
      .catch((error: unknown): Reply => [500, `${messageOf(error)}\n`])
      .then(([status, body, type = 'text/plain']) => response.writeHead(status, { 'content-type': type }).end(body));
  });
  try {
    await once(server.listen(address.port, address.host), 'listening');
  } catch (error) {
    const message = `Cannot serve health and metrics: ${messageOf(error)}. Choose another --http-address; port 0 picks a free one.`;
    throw new Error(message, { cause: error });
  }
  return { port: (server.address() as AddressInfo).port, close: () => server.close().closeAllConnections() };
}

type Reply = readonly [status: number, body: string, contentType?: string];

async function replyTo(path: string, health: readonly LoopHealth[]): Promise<Reply> {
  if (path === '/metrics') return [200, await register.metrics(), register.contentType];
  if (path !== '/healthz' && path !== '/readyz') return [404, 'Try /healthz, /readyz or /metrics.\n'];
  const causes = new Set(
    health.flatMap(({ fault, unready }) => fault ?? (path === '/readyz' ? unready : undefined) ?? []),
  );
  return [causes.size > 0 ? 503 : 200, `${[...causes].join('\n') || 'ok'}\n`];
}

import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { createServer } from 'node:https';
import type { AddressInfo, Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import type { Gateway } from './gateway.ts';

export interface Listener {
  readonly url: string;
  readonly ca: string;
  readonly caFile: string;
  readonly federatedTokenFile: string;
  close(): Promise<void>;
}

const SELF_SIGNED =
  'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 30 -subj /CN=azure-simulator -addext subjectAltName=IP:127.0.0.1';

/** Serves the gateway over HTTPS on a free loopback port, with its files in a temporary folder. */
export async function listen(gateway: Gateway): Promise<Listener> {
  const folder = await mkdtemp(join(tmpdir(), 'poolbinder-azure-'));
  const removeFolder = (): Promise<void> => rm(folder, { recursive: true, force: true });
  try {
    const [caFile, keyFile] = [join(folder, 'ca.pem'), join(folder, 'key.pem')];
    const federatedTokenFile = join(folder, 'federated-token');
    await promisify(execFile)('openssl', [...SELF_SIGNED.split(' '), '-keyout', keyFile, '-out', caFile]);
    await writeFile(federatedTokenFile, gateway.signIn.federatedToken);
    const ca = await readFile(caFile, 'utf8');

    // Closing idle connections would race with their reuse, and show up as a reset that no test injected.
    const server = createServer(
      { cert: ca, key: await readFile(keyFile), keepAliveTimeout: 0 },
      (request, response) => {
        gateway.serve(request, response).catch(() => response.destroy());
      },
    );
    const sockets = new Set<Socket>();
    server.on('connection', (socket: Socket) => sockets.add(socket.once('close', () => sockets.delete(socket))));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const close = async (): Promise<void> => {
      const closed = new Promise((resolve) => server.close(resolve));
      for (const socket of sockets) socket.destroy();
      await closed;
      await removeFolder();
    };
    return {
      url: `https://127.0.0.1:${(server.address() as AddressInfo).port}`,
      ca,
      caFile,
      federatedTokenFile,
      close,
    };
  } catch (error) {
    await removeFolder();
    throw error;
  }
}

import { onFreePort } from './ports.ts';
import { Child, tempDir } from './process.ts';

/** A real Redis on loopback. It saves nothing, so a restart loses all data. */
export class LocalRedis {
  readonly port: number;
  readonly url: string;
  readonly #password: string | undefined;
  readonly #dir = tempDir('redis');
  #server: Child | undefined;

  static start(options: { readonly password?: string } = {}): Promise<LocalRedis> {
    return onFreePort(async (port) => {
      const redis = new LocalRedis(port, options.password);
      await redis.start();
      return redis;
    });
  }

  private constructor(port: number, password: string | undefined) {
    this.port = port;
    this.#password = password;
    this.url = `redis://${password ? `:${encodeURIComponent(password)}@` : ''}127.0.0.1:${port}`;
  }

  /** Starts a stopped server again, on the same port. */
  async start(): Promise<void> {
    if (this.#server?.running) return;
    const args = ['--bind', '127.0.0.1', '--port', `${this.port}`, '--save', '', '--dir', this.#dir];
    if (this.#password) args.push('--requirepass', this.#password);
    this.#server = new Child('redis-server', args);
    await this.#server.waitForOutput('Ready to accept connections');
  }

  async stop(): Promise<void> {
    await this.#server?.stop('SIGKILL');
  }

  async restart(): Promise<void> {
    await this.stop();
    await this.start();
  }

  /** Freezes (SIGSTOP) or thaws (SIGCONT) the server. */
  signal(signal: NodeJS.Signals): void {
    this.#server?.signal(signal);
  }

  async flush(): Promise<void> {
    const { Redis } = await import('ioredis');
    const client = new Redis(this.url, { retryStrategy: () => null });
    try {
      await client.flushall();
    } finally {
      client.disconnect();
    }
  }
}

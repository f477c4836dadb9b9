import type { Redis } from 'ioredis';
import type { Store } from '../store.ts';
import { missingPeer } from './peers.ts';

/** How long Redis may take to connect or to answer. */
const PATIENCE_MS = 3000;

const isRefusal = (error: Error) => /^(WRONGPASS|NOAUTH|NOPERM|ERR DB index|ERR AUTH)/.test(error.message);

/** A connection for commands and one for messages. Both fail fast while Redis is away, and come back. */
export class Link {
  state: Store['state'] = 'connecting';
  /** Names the Redis process. It changes with a restart or a fail-over, when writes may have been lost. */
  runId = '';
  readonly commands: Redis;
  readonly messages: Redis;
  readonly channel: string;
  readonly #watchers: ((cause?: Error) => void)[] = [];
  readonly #prepared = new Set<Redis>();
  #cause: Error | undefined;

  static async open(url: string, prefix: string): Promise<Link> {
    const { Redis } = await import('ioredis').catch(missingPeer('ioredis', 'The Redis store'));
    const commands = new Redis(url, {
      // A command that is held back or sent again could take effect long after its caller was refused.
      enableOfflineQueue: false,
      autoResendUnfulfilledCommands: false,
      maxRetriesPerRequest: 0,
      autoResubscribe: false,
      connectTimeout: PATIENCE_MS,
      commandTimeout: PATIENCE_MS,
      socketTimeout: PATIENCE_MS,
      keepAlive: 10_000,
      retryStrategy: (attempt) => Math.min(attempt * 50, 500),
      // After a fail-over the old primary still answers, as a replica.
      reconnectOnError: (error) => error.message.startsWith('READONLY'),
    });
    const link = new Link(commands, prefix);
    const cause = await new Promise<Error | undefined>((resolve) => link.watch(resolve));
    if (!cause || !isRefusal(cause)) return link;
    link.close();
    throw new Error(`The store refused the connection: ${cause.message}`);
  }

  private constructor(commands: Redis, prefix: string) {
    this.commands = commands;
    this.messages = commands.duplicate();
    // Channels, unlike keys, are shared by all databases.
    this.channel = `${prefix}events:${commands.options.db}`;
    this.#keep(this.messages, () => this.messages.subscribe(this.channel));
    this.#keep(commands, async () => {
      this.runId = /^run_id:(\w+)/m.exec(await commands.info('server'))?.[1] ?? '';
    });
  }

  #keep(connection: Redis, prepare: () => Promise<unknown>): void {
    const lose = (cause: Error) => {
      this.#prepared.delete(connection);
      if (this.state === 'up') this.state = 'down';
      if (!this.#cause) this.#tell(cause);
      // Only a new connection is prepared again.
      if (connection.status === 'ready') connection.disconnect(true);
    };
    connection.on('error', lose);
    connection.on('close', () => lose(new Error('The connection was closed.')));
    connection.on('ready', async () => {
      try {
        await prepare();
      } catch (error) {
        return lose(error as Error);
      }
      if (this.#prepared.add(connection).size < 2) return;
      this.state = 'up';
      this.#tell(undefined);
    });
  }

  #tell(cause: Error | undefined): void {
    this.#cause = cause;
    for (const watcher of this.#watchers) watcher(cause);
  }

  watch(watcher: (cause?: Error) => void): void {
    this.#watchers.push(watcher);
    if (this.#cause) watcher(this.#cause);
  }

  /** The connection for commands. Throws unless the store is up. */
  get redis(): Redis {
    if (this.state !== 'up') throw new Error('Redis is not connected.', { cause: this.#cause });
    return this.commands;
  }

  close(): void {
    this.#watchers.length = 0;
    this.state = 'down';
    this.commands.disconnect();
    this.messages.disconnect();
  }
}

import type { Store } from './store.ts';

export interface RedisStoreOptions {
  /** Starts the name of every key. Fleets that share a database and a server name need one each. */
  prefix?: string;
}

/** The URL may hold a password, so this does not repeat it. */
export const NO_REDIS_URL = 'The store must be a URL like redis://host:6379/0, or rediss:// for TLS.';

export function isRedisUrl(url: string): boolean {
  const parsed = URL.parse(url);
  return Boolean(parsed?.hostname && /^rediss?:$/.test(parsed.protocol) && /^\/?\d*$/.test(parsed.pathname));
}

/**
 * The store of a fleet, on Redis or Valkey. It resolves after the first attempt to connect, and keeps
 * trying if that failed. It rejects if Redis refuses the credentials.
 */
export async function redisStore(url: string, options: RedisStoreOptions = {}): Promise<Store> {
  if (!isRedisUrl(url)) throw new Error(NO_REDIS_URL);
  const { openRedis } = await import('./redis/store.ts');
  // The client would not use TLS for "REDISS://".
  return openRedis(new URL(url).href, options.prefix ?? 'wirewright');
}

import { denial } from '../protocol/errors.ts';
import { reachStore } from './events.ts';
import type { Exchange } from './exchange.ts';
import type { RateLimit } from './options.ts';

/** Counts a request against its principal, across the fleet. Rejects past the limit. */
export async function countRequest(
  { engine, peer }: Exchange,
  { requests, windowMs = 60_000 }: RateLimit,
): Promise<void> {
  const key = `rate:${JSON.stringify([engine.info.name, peer.caller.principal])}`;
  const { count, remainingMs } = await reachStore(engine.store.count(key, windowMs));
  if (count <= requests) return;
  const seconds = Math.max(Math.ceil(remainingMs / 1000), 1);
  throw denial(
    429,
    `The limit is ${requests} requests in ${windowMs} ms (rateLimit). Try again in ${seconds} s.`,
    {
      data: { retryAfterMs: remainingMs },
      headers: { 'retry-after': String(seconds) },
    },
  );
}

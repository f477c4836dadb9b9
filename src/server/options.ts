import type { Implementation } from '../protocol/types.ts';
import type { Store } from '../store/store.ts';
import type { AuthOptions } from './auth-options.ts';
import type { Limits } from './limits.ts';
import type { Middleware } from './middleware.ts';
import type { Restrictions } from './restrictions.ts';

export interface CacheHint {
  ttlMs?: number;
  cacheScope?: 'public' | 'private';
}

/** Each principal may make `requests` in each window, which is a minute by default. */
export interface RateLimit {
  requests: number;
  windowMs?: number;
}

export interface ServerOptions extends Partial<Implementation>, Restrictions {
  /** Tells a model how to use the server. */
  instructions?: string;
  /** Who may call over HTTP. `'none'` serves anyone, on any address. */
  auth?: AuthOptions | 'none';
  /** Host names that HTTP requests may be addressed to, besides the loopback ones. */
  allowedHosts?: readonly string[];
  /** Origins whose pages may call over HTTP, besides the loopback ones. */
  allowedOrigins?: readonly string[];
  limits?: Partial<Limits>;
  /** Wraps tool calls, resource reads and prompts; the first is outermost. */
  middleware?: readonly Middleware[];
  /** How long clients may keep lists. The default is not at all. */
  listTtlMs?: number;
  /** Secrets that seal tickets, sessions and handles. The default is `WIREWRIGHT_KEYS`. */
  keys?: readonly string[];
  /** What replicas share; see `redisStore`. The default is this process's memory. */
  store?: Store;
  rateLimit?: RateLimit;
}

const OPTION_NAMES = Object.keys({
  name: true,
  version: true,
  title: true,
  description: true,
  websiteUrl: true,
  icons: true,
  instructions: true,
  auth: true,
  allowedHosts: true,
  allowedOrigins: true,
  limits: true,
  middleware: true,
  listTtlMs: true,
  keys: true,
  store: true,
  rateLimit: true,
  readOnly: true,
  allow: true,
  deny: true,
} satisfies Record<keyof ServerOptions, true>);

/** A misspelt `auth` or `deny` would leave a server open, so nothing unknown is let through. */
export function checkOptions(options: ServerOptions): void {
  checkKeys('option', options, OPTION_NAMES);
  for (const name of ['name', 'version', 'title', 'description', 'instructions'] as const) {
    if (typeof (options[name] ?? '') !== 'string') throw new Error(`The option "${name}" must be a string.`);
  }
  for (const name of ['allowedHosts', 'allowedOrigins', 'keys', 'allow', 'deny'] as const) {
    checkStrings(`The option "${name}"`, options[name]);
  }
  const { middleware = [], listTtlMs, store, rateLimit } = options;
  if (!Array.isArray(middleware) || middleware.some((entry) => typeof entry !== 'function')) {
    throw new Error('The option "middleware" must be an array of functions.');
  }
  checkTtl('The option "listTtlMs"', listTtlMs);
  if (store !== undefined && typeof store?.spend !== 'function') {
    throw new Error('The option "store" must be a store, such as `await redisStore(url)`.');
  }
  if (rateLimit !== undefined) {
    checkWholeNumber('rateLimit.requests', rateLimit?.requests);
    checkWholeNumber('rateLimit.windowMs', rateLimit.windowMs ?? 1);
    checkKeys('rateLimit option', rateLimit, ['requests', 'windowMs']);
  }
}

/** A timer set for longer than this fires at once. */
export const LONGEST_TIMER_MS = 2 ** 31 - 1;

export function checkWholeNumber(what: string, value: number): void {
  if (!Number.isInteger(value) || value < 1 || value > LONGEST_TIMER_MS) {
    throw new Error(`${what} must be a whole number from 1 to ${LONGEST_TIMER_MS}.`);
  }
}

export function checkKeys(what: string, object: object, known: readonly string[]): void {
  const unknown = Object.keys(object).find((key) => !known.includes(key));
  if (unknown !== undefined)
    throw new Error(`There is no ${what} "${unknown}". Use one of: ${known.join(', ')}.`);
}

export function checkStrings(what: string, value: unknown): void {
  if (value === undefined || isStrings(value)) return;
  throw new Error(`${what} must be an array of strings.`);
}

export function isStrings(value: unknown): value is string[] {
  return Array.isArray(value) && value.every((entry) => typeof entry === 'string');
}

export function checkTtl(what: string, ttlMs = 0): void {
  if (!Number.isSafeInteger(ttlMs) || ttlMs < 0)
    throw new Error(`${what} must be a whole number, 0 or more.`);
}

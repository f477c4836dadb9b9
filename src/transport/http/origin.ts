import { denial, quote } from '../../protocol/errors.ts';
import type { ServerOptions } from '../../server/options.ts';
import type { HttpIo } from './io.ts';

const LOOPBACK = /^(localhost|(::ffff:)?127\.\d{1,3}\.\d{1,3}\.\d{1,3}|::1|\[::1\])$/i;

export function isLoopback(host: string): boolean {
  return LOOPBACK.test(host);
}

/**
 * Keeps out pages on other sites, also those that have rebound their DNS name to this machine.
 * `isLocal` says that the server is meant for this machine alone.
 */
export function createOriginCheck(options: ServerOptions, isLocal: boolean): (io: HttpIo) => void {
  const hosts = new Set(options.allowedHosts?.map(allowedHost));
  const origins = new Set(options.allowedOrigins?.map(allowedOrigin));
  const checksHost = isLocal || hosts.size > 0;
  let lastGoodHost: string | undefined;

  return (io) => {
    const host = io.header('host') ?? '';
    if (checksHost && host !== lastGoodHost) {
      const name = host.replace(/:\d+$/, '').toLowerCase();
      if (!isLoopback(name) && !hosts.has(name)) {
        throw denial(403, `The Host ${quote(host)} is not allowed. Add it to allowedHosts.`);
      }
      lastGoodHost = host;
    }
    const origin = io.header('origin');
    if (origin !== undefined && !origins.has(origin) && !isLoopback(URL.parse(origin)?.hostname ?? '')) {
      throw denial(403, `The Origin ${quote(origin)} is not allowed. Add it to allowedOrigins.`);
    }
    // A mounted handler can't refuse to start on a public address, so it refuses the callers.
    if (options.auth === undefined && !isLoopback(io.remoteAddress ?? 'localhost')) {
      throw denial(403, "Without auth, this server answers its own machine only. Set auth, or auth: 'none'.");
    }
  };
}

function allowedHost(host: string): string {
  const url = URL.parse(`http://${host}`);
  if (url?.pathname !== '/' || host.includes('*')) {
    throw new Error(`"${host}" in allowedHosts is no host name. Write it as mcp.example.com.`);
  }
  return url.hostname;
}

function allowedOrigin(origin: string): string {
  const url = URL.parse(origin);
  if (!url?.host || origin.includes('*')) {
    throw new Error(`"${origin}" in allowedOrigins is no origin. Write it as https://app.example.com.`);
  }
  return `${url.protocol}//${url.host}`;
}

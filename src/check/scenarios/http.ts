import { ErrorCode } from '../../protocol/constants.ts';
import type { ServerRuleId } from '../../wire/catalogue.ts';
import { base64Header } from '../../wire/headers.ts';
import type { SendOptions, Sent } from '../../wire/raw-client.ts';
import type { HttpTarget } from '../../wire/target.ts';
import { NOWHERE, open, outcomeOf, type Peer } from '../peer.ts';
import { IMAGINARY_VERSION } from './basics.ts';

/** Reserved for examples: it is only ever named in a header, never contacted. */
const FOREIGN_HOST = 'wirewright-check.example';

const LOCAL_HOST = /^(?:(?:.+\.)?localhost|127(?:\.\d+){3}|0\.0\.0\.0|\[::1?\])(?::\d+)?$/;

export function statusOf(sent: Sent): number {
  return sent.exchange?.status ?? 0;
}

/** Sends a valid request under other headers. A refusal in any form is the server's right. */
export async function withHeaders(
  peer: Peer,
  headers: SendOptions['headers'],
  method = peer.cheapMethod,
): Promise<Sent> {
  peer.lenient = true;
  const sent = await peer.attempt(method, {}, { headers });
  peer.lenient = false;
  peer.unlessBusy(sent);
  return sent;
}

/** Waits for the status of a request that may open a stream, and leaves it open. */
export async function awaitStatus(peer: Peer, sent: Sent): Promise<number> {
  await peer.client.until(() => statusOf(sent) > 0 || sent.ended, Math.min(peer.run.timeout, 1000));
  peer.unlessBusy(sent);
  return statusOf(sent);
}

export async function originAndHost(peer: Peer): Promise<void> {
  const local = LOCAL_HOST.test(
    peer.client.headers.host ?? new URL((peer.run.target as HttpTarget).url).host,
  );
  const sent = await withHeaders(peer, { origin: `https://${FOREIGN_HOST}` });
  // The status was left open before 2025-11-25.
  const refused = statusOf(sent) === 403 || (statusOf(sent) >= 400 && (peer.revision ?? '') < '2025-11-25');
  const outcome =
    refused || statusOf(sent) === 0 || `A request from a foreign Origin got ${outcomeOf(sent)}.`;
  peer.expect(local ? 'http-origin' : 'http-origin-remote', outcome, sent);
  if (!local) return;
  const rebound = await withHeaders(peer, { host: FOREIGN_HOST });
  peer.expect('http-host', !rebound.result || 'A request for a foreign Host got a result.', rebound);
}

export async function responseStreams(peer: Peer): Promise<void> {
  const sent = await peer.fence();
  if (sent.exchange?.contentType === 'text/event-stream') {
    const ended = await peer.client.until(() => sent.ended, Math.min(peer.run.timeout, 2000));
    peer.expect('sse-close', ended || 'The stream stayed open after its response.', sent);
  }
  for (const accept of ['*/*', 'application/json']) {
    const narrow = await withHeaders(peer, { accept });
    const served = narrow.response !== undefined && statusOf(narrow) === 200;
    peer.expect(
      'http-accept',
      served || `A request with Accept: ${accept} got ${outcomeOf(narrow)}.`,
      narrow,
      accept,
    );
  }
}

/** Two requests in flight that have the same id and differ in their answers. */
export async function sameIds(peer: Peer): Promise<void> {
  const other = await open(peer.run, peer.era);
  const unknown = `${NOWHERE}/method`;
  const alone = await Promise.all([peer.fence(), other.quick(unknown)]);
  async function collide(rule: ServerRuleId, second: Peer, timeout: number): Promise<void> {
    const options = { id: rule, timeout };
    const both = await Promise.all([
      peer.attempt(peer.cheapMethod, {}, options),
      second.attempt(unknown, {}, options),
    ]);
    peer.unlessBusy(...both);
    const apart = both[0].result !== undefined && both[1].error !== undefined;
    const outcome = apart || `Two requests with one id got ${both.map(outcomeOf).join(' and ')}.`;
    peer.expect(
      rule,
      outcome,
      both.flatMap(({ events }) => events),
    );
  }
  if (alone[0].result && alone[1].error) {
    await collide('http-same-id', other, peer.run.timeout);
    peer.lenient = true;
    if (peer.client.headers['mcp-session-id']) await collide('session-same-id', peer, 1000);
    peer.lenient = false;
  }
  await other.close();
}

/** The judge compares each of these with its body, and holds the answer against that. */
export async function modernHeaders(peer: Peer): Promise<void> {
  await withHeaders(peer, { 'mcp-method': undefined });
  await withHeaders(peer, { 'mcp-method': 'prompts/list' });
  // Not a legacy version: a dual-era server may choose the era by this header.
  await withHeaders(peer, { 'mcp-protocol-version': '2099-01-01' });
  const headers = { 'mcp-method': peer.cheapMethod };
  const bare = await peer.wait(
    peer.client.send({ jsonrpc: '2.0', id: 'bare', method: peer.cheapMethod }, { headers }),
  );
  const refused = statusOf(peer.answered(bare)) === 400;
  peer.expect(
    'meta-required',
    refused || `A request with modern headers and no _meta got ${outcomeOf(bare)}.`,
    bare,
  );
  const method = peer.capabilities.tools
    ? 'tools/call'
    : peer.capabilities.prompts
      ? 'prompts/get'
      : undefined;
  if (!method) return;
  const named = (name?: string) =>
    peer.request(method, { name: NOWHERE, arguments: {} }, { headers: { 'mcp-name': name } });
  await named(undefined);
  await named(`${NOWHERE}-too`);
  const encoded = await named(base64Header(NOWHERE));
  const decoded = encoded.error?.code !== ErrorCode.HeaderMismatch;
  peer.expect(
    'http-header-base64',
    decoded || 'An Mcp-Name in Base64 that matches the body was refused.',
    encoded,
  );
}

export async function legacyTraffic(peer: Peer): Promise<void> {
  for (const method of ['GET', 'DELETE']) {
    const sent = peer.client.send(undefined, { method });
    const status = await awaitStatus(peer, sent);
    sent.hangUp();
    peer.expect('http-legacy-traffic', status === 405 || `${method} got ${outcomeOf(sent)}.`, sent, method);
  }
  const sent = await withHeaders(peer, { 'mcp-session-id': NOWHERE });
  const echoed = sent.exchange?.responseHeaders?.['mcp-session-id'] !== undefined;
  const outcome = echoed
    ? 'The server sent an Mcp-Session-Id.'
    : !sent.error || `A request with a session id got ${outcomeOf(sent)}.`;
  peer.expect('http-legacy-traffic', outcome, sent, 'Mcp-Session-Id');
}

export async function legacyHeaders(peer: Peer): Promise<void> {
  const stream = peer.listen();
  const status = await awaitStatus(peer, stream);
  stream.hangUp();
  // A stream's headers may be held back until its first event, and a refusal may be about credentials.
  if (![0, 401, 403].includes(status)) {
    const right = status === 405 || (status === 200 && stream.exchange?.contentType === 'text/event-stream');
    peer.expect('http-get', right || `GET got HTTP ${status}, and no event stream.`, stream);
  }
  if ((peer.revision ?? '') < '2025-06-18') return;
  const sent = await withHeaders(peer, { 'mcp-protocol-version': IMAGINARY_VERSION });
  peer.expect(
    'http-version-header',
    statusOf(sent) === 400 || `The version ${IMAGINARY_VERSION} got ${outcomeOf(sent)}.`,
    sent,
  );
}

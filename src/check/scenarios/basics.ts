import { ErrorCode, MetaKey } from '../../protocol/constants.ts';
import { NOWHERE, type Peer, refusedWith } from '../peer.ts';

/** A version that no revision has had. */
export const IMAGINARY_VERSION = '1900-01-01';

/** The frames that every host sends first. Most of what can go wrong with them shows to the judge. */
export async function firstFrames(peer: Peer): Promise<void> {
  if (peer.era === 'modern') return;
  if (!peer.capabilities.tools) return void (await peer.request('ping'));
  if ((await peer.quick('ping')).result) peer.cheapMethod = 'ping';
}

export async function notifications(peer: Peer): Promise<void> {
  const all = [
    [`notifications/${NOWHERE}`],
    ['notifications/cancelled', { requestId: NOWHERE }],
    ['tools/call', peer.frame('tools/call', { name: NOWHERE, arguments: {} }).params as never],
  ] as const;
  for (const [method, params] of all) {
    const sent = await peer.notify(method, params);
    await peer.fence();
    if (!sent.response) peer.run.passed.add('notification-answered');
  }
}

export async function oddIds(peer: Peer): Promise<void> {
  for (const id of [0, '', 'a', -1, '7007']) await peer.quick(peer.cheapMethod, {}, { id });
}

export async function unknownMethod(peer: Peer): Promise<void> {
  const sent = await peer.quick(`${NOWHERE}/method`);
  if (!sent.response) return;
  peer.expect('method-unknown', !sent.result || 'A method that does not exist got a result.', sent);
  if (!sent.error) return;
  const outcome = refusedWith(sent, 'A method that does not exist', ErrorCode.MethodNotFound);
  // Only modern HTTP makes the code a MUST.
  peer.expect(peer.era === 'modern' && sent.exchange ? 'http-status' : 'method-unknown-code', outcome, sent);
}

/** The per-request fields of the modern era, after good requests on the same connection. */
export async function requestMetadata(peer: Peer): Promise<void> {
  const method = peer.capabilities.tools ? 'tools/list' : peer.cheapMethod;
  await peer.request(method, {}, { meta: { [MetaKey.protocolVersion]: IMAGINARY_VERSION } });
  await peer.request(method, {}, { meta: { [MetaKey.clientCapabilities]: undefined } });
  if (!peer.capabilities.logging) return;
  const sent = await peer.request(method, {}, { meta: { [MetaKey.logLevel]: NOWHERE } });
  peer.expect('log-level-invalid', refusedWith(sent, 'An unknown logLevel', ErrorCode.InvalidParams), sent);
}

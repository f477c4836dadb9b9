import { randomUUID } from 'node:crypto';
import { outcomeOf, Peer } from '../peer.ts';
import { awaitStatus, statusOf, withHeaders } from './http.ts';

/** Too short for 64 bits, or a counter or a clock with a label. */
function isGuessable(first: string, second: string): boolean {
  const differing = [...first].filter((character, at) => character !== second[at]).length;
  return first.length < 11 || differing < 6;
}

/** A second client arrives while the first is connected, loses its stream, and then leaves. */
export async function sessions(first: Peer): Promise<void> {
  const peer = new Peer(first.run, 'legacy');
  const opening = peer.answered(await peer.attempt('initialize', peer.initializeParams()));
  first.expect(
    'session-second',
    opening.result !== undefined || `A second initialize got ${outcomeOf(opening)}.`,
    opening,
  );
  if (!opening.result) return;
  await peer.join(opening);
  peer.cheapMethod = first.cheapMethod;
  const id = peer.client.headers['mcp-session-id'];
  if (id === undefined) return peer.close();
  const guessable = isGuessable(id, first.client.headers['mcp-session-id'] ?? '');
  peer.expect(
    'session-id-weak',
    !guessable || 'Two session ids are short, or differ in only a few characters.',
    opening,
  );

  const without = await withHeaders(peer, { 'mcp-session-id': undefined });
  const right = [200, 400].includes(statusOf(without));
  peer.expect(
    'session-required',
    right || `A request without the session id got ${outcomeOf(without)}.`,
    without,
  );
  const unknown = await withHeaders(peer, { 'mcp-session-id': randomUUID() });
  const outcome = statusOf(unknown) === 404 || `A request in an unknown session got ${outcomeOf(unknown)}.`;
  peer.expect('session-unknown', outcome, unknown);

  const stream = peer.listen();
  await awaitStatus(peer, stream);
  stream.hangUp();
  // The first request may overtake the news that the stream has gone.
  await withHeaders(peer, {});
  const resumed = await withHeaders(peer, {});
  const lost =
    statusOf(resumed) !== 200 && `After the GET stream dropped, a request got ${outcomeOf(resumed)}.`;
  peer.expect('session-reconnect', lost || true, resumed);

  const deleted = await peer.wait(peer.client.send(undefined, { method: 'DELETE' }));
  if (statusOf(deleted) < 300) await withHeaders(peer, {});
  delete peer.client.headers['mcp-session-id'];
  await peer.close();
}

import { MetaKey } from '../../protocol/constants.ts';
import { MODERN_REVISION } from '../../protocol/revisions.ts';
import { isSettled, outcomeOf, Peer } from '../peer.ts';
import type { Run } from '../run.ts';
import { IMAGINARY_VERSION } from './basics.ts';
import { namesOf, readList } from './lists.ts';
import { breakPipe } from './shutdown.ts';

// Each of these needs a connection on which nothing has happened yet.

/** A client that comes back, or never discovers: its first request is an ordinary one. */
export async function coldRequest(run: Run): Promise<void> {
  const peer = new Peer(run, 'modern');
  peer.revision = MODERN_REVISION;
  const known = namesOf(run.tools.get('modern') ?? []).sort();
  const options = { meta: { [MetaKey.clientInfo]: undefined } };
  const listing = known.length > 0 ? await readList(peer, 'tools/list', options) : undefined;
  const first = listing?.first ?? (await peer.request('server/discover', {}, options));
  if (first.response && !run.has('discover-missing')) {
    const refusal = `As a first request, and without clientInfo, ${first.call?.method} got ${outcomeOf(first)}.`;
    peer.expect('stateless', first.result !== undefined || refusal, first);
  }
  if (listing?.complete) {
    const same = `${namesOf(listing.items).sort()}` === `${known}`;
    peer.expect('list-varies', same || 'A new connection was offered other tools than the first.', first);
  }

  peer.era = 'legacy';
  peer.lenient = true;
  if (!run.revisions.has('legacy')) {
    const bare = await peer.attempt('tools/list', {}, { timeout: 2000 });
    run.expect('meta-required', !bare.result || 'tools/list with no _meta got a result.', {
      era: 'modern',
      events: bare.events,
    });
  } else if (peer.client.process) {
    const sent = await peer.attempt('initialize', peer.initializeParams(), { timeout: 2000 });
    const switched =
      sent.result !== undefined || `After a modern request, initialize got ${outcomeOf(sent)}.`;
    run.expect('era-switch', switched, { events: sent.events, subject: 'initialize' });
  }
  await peer.close();
}

/** What a server does before `initialize`, and with a version that it cannot know. */
export async function unusualOpening(run: Run): Promise<void> {
  let peer = new Peer(run, 'legacy');
  peer.revision = run.revisions.get('legacy');
  peer.lenient = true;
  const early = peer.client.process && { ping: peer.send('ping'), list: peer.send('tools/list') };
  let sent = await peer.attempt('initialize', peer.initializeParams(IMAGINARY_VERSION));
  if (early) {
    const { ping, list } = early;
    await peer.client.until(() => isSettled(ping) && isSettled(list), 250);
    const lacksPing = run.has('ping') || run.has('request-unanswered', 'ping');
    if (!lacksPing)
      peer.expect(
        'ping-early',
        ping.result !== undefined || `Before initialize, ping got ${outcomeOf(ping)}.`,
        ping,
      );
    peer.expect(
      'initialize-first',
      !list.result || 'tools/list was served with no handshake and no _meta.',
      list,
    );
  }
  if (early && !sent.response) {
    await peer.close();
    peer = new Peer(run, 'legacy');
    sent = await peer.attempt('initialize', peer.initializeParams(IMAGINARY_VERSION));
  }
  if (sent.exchange) peer.answered(sent);
  const offered = sent.result !== undefined || `initialize with an unknown version got ${outcomeOf(sent)}.`;
  run.expect('initialize-fallback', offered, { era: 'legacy', events: sent.events });
  await (peer.client.process && peer.isOpen ? breakPipe(peer) : peer.close());
}

/** The one revision that has batches. It ends with SIGTERM, to show what is written then. */
export async function oldRevision(run: Run): Promise<void> {
  const peer = new Peer(run, 'legacy');
  const opening = await peer.attempt('initialize', peer.initializeParams('2025-03-26'));
  if (opening.result?.protocolVersion === '2025-03-26') {
    await peer.join(opening);
    await peer.fence();
    peer.lenient = true;
    const batch = peer.client.send(
      JSON.stringify([peer.frame(peer.cheapMethod), peer.frame(peer.cheapMethod)]),
    );
    await (batch.exchange ? peer.wait(batch) : peer.attempt(peer.cheapMethod));
    await peer.client.until(() => isSettled(batch), 100);
    const taken = batch.response?.message?.id === batch.call?.id;
    peer.expect('batch-required', taken || `A batch of two requests got ${outcomeOf(batch)}.`, batch);
  }
  if (peer.client.process && peer.isOpen && opening.result && run.revisions.has('modern')) {
    peer.era = 'modern';
    peer.lenient = true;
    const sent = await peer.attempt('server/discover', {}, { timeout: 2000 });
    const switched = sent.result !== undefined || `After initialize, server/discover got ${outcomeOf(sent)}.`;
    run.expect('era-switch', switched, { events: sent.events, subject: 'server/discover' });
  }
  await peer.close();
}

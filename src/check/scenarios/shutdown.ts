import { isSettled, outcomeOf, type Peer } from '../peer.ts';
import { subscribe } from './features.ts';

const EXIT_MS = 3000;

/** Closes stdin as a host does when it quits, and waits for the exit. */
export async function closeInput(peer: Peer): Promise<boolean> {
  const { client } = peer;
  client.endInput();
  const patience = Math.min(peer.run.timeout, EXIT_MS);
  const exited = await client.until(() => client.exit !== undefined, patience);
  peer.expect(
    'exit-on-eof',
    exited || `The server was still running ${patience / 1000} s after stdin closed.`,
    peer.tail(1),
  );
  const exit = client.exit?.event;
  if (exit?.type === 'exit') {
    const outcome =
      exit.code === 0 || `After stdin closed, the server exited with ${exit.signal ?? `code ${exit.code}`}.`;
    peer.expect('exit-code', outcome, peer.tail(2));
  }
  await peer.close();
  return exited;
}

/** Ends input with a subscription open, a request in flight, and one more that lacks its newline. */
export async function shutdown(peer: Peer): Promise<void> {
  const subscription = peer.era === 'modern' ? await subscribe(peer) : undefined;
  const wasOpen = subscription && !isSettled(subscription);
  const inFlight = peer.send(peer.cheapMethod);
  const frame = peer.frame(peer.cheapMethod);
  const unterminated = peer.client.send(frame, { write: (server) => server.write(JSON.stringify(frame)) });
  // A host would have sent the newline, so whatever comes of its absence is no error.
  peer.lenient = true;
  const exited = await closeInput(peer);
  peer.expect(
    'exit-drain',
    inFlight.response !== undefined || 'A request sent just before stdin closed got no answer.',
    inFlight,
  );
  if (inFlight.response) {
    const what = 'a last line without a newline';
    peer.expect(
      'input-tolerance',
      unterminated.response !== undefined || `A request on ${what} got no answer.`,
      unterminated,
      what,
    );
  }
  if (!wasOpen || !exited) return;
  const closed = subscription.result !== undefined;
  peer.expect(
    'subscription-closure',
    closed || `At shutdown, an open subscription got ${outcomeOf(subscription)}.`,
    subscription,
  );
}

/** Stops reading stdout, as a host that has crashed does, and makes the server write. */
export async function breakPipe(peer: Peer): Promise<void> {
  const { client } = peer;
  peer.lenient = true;
  peer.stderr.length = 0;
  client.process?.closeOutput();
  peer.send(peer.cheapMethod);
  client.endInput();
  if (await client.until(() => client.exit !== undefined, 500)) {
    const exit = client.exit?.event;
    const loud = exit?.type === 'exit' && exit.code !== 0 && peer.stderr.length > 2;
    peer.expect(
      'exit-on-broken-pipe',
      !loud || 'When stdout closed, the server died with a stack trace.',
      peer.tail(1),
    );
  }
  await peer.close();
}

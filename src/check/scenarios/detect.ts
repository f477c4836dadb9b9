import { ErrorCode, MetaKey } from '../../protocol/constants.ts';
import { MODERN_REVISION } from '../../protocol/revisions.ts';
import { showsModern } from '../../wire/eras.ts';
import type { Sent } from '../../wire/raw-client.ts';
import { quote } from '../../wire/rule.ts';
import { asObject } from '../../wire/values.ts';
import type { ConnectionOptions } from '../connection.ts';
import { isSettled, outcomeOf, Peer } from '../peer.ts';
import type { Run } from '../run.ts';

/** How long `server/discover` has to itself before `initialize` follows, as a legacy server may ignore it. */
const PATIENCE_MS = 1500;

export interface Contact {
  peer: Peer;
  /** The last opening request; `peer` has joined if `joined` is set. */
  sent: Sent;
  joined: boolean;
}

function speaksOurRevision({ response, result, error }: Sent): boolean {
  if (!response || !showsModern(response) || error?.code === ErrorCode.UnsupportedProtocolVersion)
    return false;
  return !Array.isArray(result?.supportedVersions) || result.supportedVersions.includes(MODERN_REVISION);
}

async function joined(peer: Peer, sent: Sent): Promise<Contact> {
  await peer.join(sent);
  return { peer, sent, joined: true };
}

function sendInitialize(peer: Peer): Sent {
  peer.era = 'legacy';
  peer.cheapMethod = 'ping';
  return peer.send('initialize', peer.initializeParams());
}

/** Opens as a dual-era client does: `server/discover`, then `initialize` if that is not understood. */
export async function makeContact(run: Run, where?: ConnectionOptions): Promise<Contact> {
  const options = { ...where, detecting: true };
  let peer = new Peer(run, 'modern', options);
  let { client } = peer;
  let discover = peer.send('server/discover');
  let initialize: Sent | undefined;
  if (
    client.process &&
    !(await client.until(() => isSettled(discover), Math.min(PATIENCE_MS, run.timeout)))
  ) {
    const nudge = sendInitialize(peer);
    initialize = nudge;
    await client.until(() => isSettled(discover) || isSettled(nudge), run.timeout);
    await client.until(() => isSettled(discover), nudge.response ? PATIENCE_MS : 0);
  } else await peer.wait(discover);

  if (speaksOurRevision(discover)) {
    if (!initialize) return joined(peer, discover);
    // It was only slow to start. That process has seen both eras, so take a fresh one.
    await peer.close();
    peer = new Peer(run, 'modern', options);
    discover = await peer.attempt('server/discover');
    return discover.response ? joined(peer, discover) : { peer, sent: discover, joined: false };
  }

  const silent = initialize !== undefined && !discover.response && !initialize.response;
  initialize = await peer.wait(initialize ?? sendInitialize(peer), silent ? 0 : run.timeout);
  if (!client.process || peer.flooded)
    return initialize.result ? joined(peer, initialize) : lastResort(peer, initialize);
  const probe = peer.tail();
  let outcome: true | string = discover.response
    ? true
    : 'server/discover got no answer, so newer clients wait.';
  if (!initialize.result) {
    outcome = `After server/discover, initialize got ${outcomeOf(initialize)}.`;
    await peer.close();
    peer = new Peer(run, 'legacy', options);
    ({ client } = peer);
    initialize = await peer.wait(sendInitialize(peer), silent ? Math.min(run.timeout, 3000) : run.timeout);
    if (!initialize.result) return lastResort(peer, initialize);
  }
  const contact = await joined(peer, initialize);
  peer.expect('discover-survived', outcome, probe);
  return contact;
}

/** A server that refuses both openings may be a modern one that lacks `server/discover`. */
async function lastResort(peer: Peer, initialize: Sent): Promise<Contact> {
  if (initialize.error && peer.isOpen) {
    peer.era = 'modern';
    const list = await peer.attempt('tools/list');
    if (list.result && speaksOurRevision(list)) {
      await peer.join({ ...list, result: undefined });
      peer.capabilities = { tools: {} };
      peer.expect('discover-missing', 'The server serves modern requests, but not server/discover.', list);
      return { peer, sent: list, joined: true };
    }
  }
  return { peer, sent: initialize, joined: false };
}

/** Notes what the server says of itself, and in which revision it speaks this era. */
export function noteEra(run: Run, peer: Peer, { result, call }: Sent): void {
  run.revisions.set(peer.era, peer.revision);
  run.passed.add('handshake');
  if (call?.method === 'server/discover') run.passed.add('discover-missing');
  const { name, version } = asObject(result?.serverInfo ?? asObject(result?._meta)[MetaKey.serverInfo]);
  if (typeof name === 'string')
    run.server ??= run.redactor.clean(typeof version === 'string' ? `${name} ${version}` : name);
  if (!peer.revision)
    run.skip(
      'rules of one revision',
      `the server chose ${quote(result?.protocolVersion)}, which is not known here`,
    );
}

/** Finds out whether a modern server has the legacy era too. */
export async function tryLegacy(run: Run): Promise<Peer | undefined> {
  const peer = new Peer(run, 'legacy');
  const sent = await peer.attempt('initialize', peer.initializeParams());
  if (sent.result && sent.result.protocolVersion !== undefined) {
    await peer.join(sent);
    noteEra(run, peer, sent);
    return peer;
  }
  if (sent.exchange?.status) peer.answered(sent);
  const named = JSON.stringify(sent.error ?? {}).includes(MODERN_REVISION);
  const outcome = named || `initialize got ${outcomeOf(sent)}, which names no version.`;
  run.expect('initialize-refusal', outcome, { era: 'modern', events: sent.events });
  await peer.close();
  return undefined;
}

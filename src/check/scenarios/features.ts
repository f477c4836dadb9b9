import { ErrorCode } from '../../protocol/constants.ts';
import type { JsonObject } from '../../protocol/json.ts';
import type { Sent } from '../../wire/raw-client.ts';
import { quote } from '../../wire/rule.ts';
import { asObject, objectsIn } from '../../wire/values.ts';
import { isSettled, NOWHERE, outcomeOf, type Peer, refusedWith } from '../peer.ts';
import { listFeature, namesOf, readList, readTools } from './lists.ts';

/** How many resources are read, and how many prompts fetched. */
const SAMPLE = 3;

export async function tools(peer: Peer): Promise<void> {
  const listing = await listFeature(peer, 'tools');
  if (listing?.complete || !peer.capabilities.tools) peer.run.tools.set(peer.era, listing?.items ?? []);
  if (!listing || !peer.capabilities.tools) return;
  const names = namesOf(listing.items);
  const seen = new Set<string>();
  for (const name of names) {
    peer.expect(
      'tool-duplicate',
      !seen.has(name) || `The tool ${quote(name)} is listed twice.`,
      listing.first,
      name,
    );
    seen.add(name);
  }
  if (peer.era === 'modern' && listing.complete && names.length > 1) {
    for (let round = 0; round < 2; round++) {
      const again = namesOf((await readTools(peer)) ?? []);
      const reordered = `${again}` !== `${names}` && `${again.toSorted()}` === `${names.toSorted()}`;
      peer.expect('list-order', !reordered || 'The same tools came in another order.', listing.first);
    }
  }
  const unknown = await peer.request('tools/call', { name: NOWHERE, arguments: {} });
  const outcome = refusedWith(unknown, 'A call to an unknown tool', ErrorCode.InvalidParams);
  peer.expect('tool-unknown', outcome, unknown, 'unknown name');
}

export async function resources(peer: Peer): Promise<void> {
  const listing = await listFeature(peer, 'resources');
  if (!listing || !peer.capabilities.resources) return;
  const templates = await readList(peer, 'resources/templates/list');
  if (templates.first.result) peer.expect('capability-partial', true, templates.first);
  // A client fetches web resources by itself.
  const readable = listing.items.flatMap(({ uri }) =>
    typeof uri === 'string' && !/^https?:/.test(uri) ? uri : [],
  );
  for (const uri of readable.slice(0, SAMPLE)) {
    const sent = await peer.request('resources/read', { uri });
    if (sent.error?.code === ErrorCode.MissingRequiredClientCapability) continue;
    peer.expect(
      'resource-unreadable',
      !sent.error || `Reading ${quote(uri)} got ${outcomeOf(sent)}.`,
      sent,
      uri,
    );
  }

  const missing = await peer.request('resources/read', { uri: `${NOWHERE}://resource` });
  // A server may well have something to say for every URI.
  if (objectsIn(missing.result?.contents).length === 0 && missing.result?.resultType !== 'input_required') {
    const modern = peer.era === 'modern';
    const outcome = refusedWith(
      missing,
      'An unknown resource',
      modern ? ErrorCode.InvalidParams : ErrorCode.ResourceNotFound,
    );
    peer.expect(modern ? 'resource-unknown' : 'resource-unknown-legacy', outcome, missing);
  }

  const [uri] = readable;
  if (uri && peer.era === 'legacy' && asObject(peer.capabilities.resources).subscribe) {
    await peer.request('resources/subscribe', { uri });
    await peer.request('resources/unsubscribe', { uri });
  }
  const template = templates.items[0]?.uriTemplate;
  const variable = typeof template === 'string' && /\{[+#./;?&]?(\w+)/.exec(template)?.[1];
  if (variable) await complete(peer, { type: 'ref/resource', uri: template }, variable);
}

export async function prompts(peer: Peer): Promise<void> {
  const listing = await listFeature(peer, 'prompts');
  if (!listing || !peer.capabilities.prompts) return;
  const needsArguments = (prompt: JsonObject) =>
    objectsIn(prompt.arguments).some(({ required }) => required === true);
  for (const name of namesOf(listing.items.filter((prompt) => !needsArguments(prompt))).slice(0, SAMPLE)) {
    await peer.request('prompts/get', { name, arguments: {} });
  }
  const wrong = {
    'An unknown prompt': NOWHERE,
    'A prompt without its arguments': listing.items.find(needsArguments)?.name,
  };
  for (const [what, name] of Object.entries(wrong)) {
    const sent = name !== undefined && (await peer.request('prompts/get', { name, arguments: {} }));
    if (!sent || sent.result?.resultType === 'input_required') continue;
    peer.expect('prompt-invalid', refusedWith(sent, what, ErrorCode.InvalidParams), sent, what.toLowerCase());
  }
  const prompt = listing.items.find((each) => objectsIn(each.arguments).length > 0);
  if (prompt)
    await complete(peer, { type: 'ref/prompt', name: prompt.name }, objectsIn(prompt.arguments)[0]?.name);
}

async function complete(peer: Peer, ref: JsonObject, name: unknown): Promise<void> {
  if (peer.capabilities.completions)
    await peer.request('completion/complete', { ref, argument: { name, value: '' } });
}

export async function legacyUtilities(peer: Peer): Promise<void> {
  if (asObject(peer.capabilities.tasks).list) await peer.request('tasks/list');
  if (!peer.capabilities.logging || !(await peer.request('logging/setLevel', { level: 'info' })).result)
    return;
  const sent = await peer.request('logging/setLevel', { level: NOWHERE });
  peer.expect('log-level-invalid', refusedWith(sent, 'An unknown log level', ErrorCode.InvalidParams), sent);
  await peer.request('logging/setLevel', { level: 'info' });
}

/** Opens a subscription to one declared kind of change, and waits for its first frame. */
export async function subscribe(peer: Peer): Promise<Sent | undefined> {
  const kind = ['tools', 'prompts', 'resources'].find(
    (each) => asObject(peer.capabilities[each]).listChanged,
  );
  if (!kind && !asObject(peer.capabilities.resources).subscribe) return undefined;
  const sent = peer.send('subscriptions/listen', {
    notifications: kind ? { [`${kind}ListChanged`]: true } : {},
  });
  const heard = () =>
    isSettled(sent) || sent.events.some(({ from, kind }) => from === 'server' && kind === 'notification');
  if (!(await peer.client.until(heard, 500))) await peer.fence();
  if (!(await peer.client.until(heard, Math.min(peer.run.timeout, 3000)))) {
    peer.expect('subscription-ack', 'No acknowledgement came for subscriptions/listen.', sent);
  }
  return sent;
}

export async function subscriptions(peer: Peer): Promise<void> {
  const sent = await subscribe(peer);
  if (!sent) return;
  if (isSettled(sent)) peer.answered(sent);
  peer.expect('subscription-refused', !sent.error || `subscriptions/listen got ${outcomeOf(sent)}.`, sent);
  await peer.fence();
  if (sent.exchange) sent.hangUp();
  else if (!sent.response) await peer.notify('notifications/cancelled', { requestId: sent.call?.id });
  await peer.fence();
}

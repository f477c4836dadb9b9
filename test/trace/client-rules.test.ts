import { expect, test } from 'vitest';
import { createExplainer } from '../../src/trace/explain.ts';
import { readConversation } from '../../src/trace/reader.ts';
import { clientRules } from '../../src/wire/rules/client.ts';
import {
  deploy,
  entryOf,
  handshake,
  initialize,
  initializeResult,
  modern,
  received,
  recordOf,
  sent,
  yes,
} from './support.ts';

async function clientFaults(text: string) {
  const explainer = createExplainer({ rawLength: 0 });
  for await (const items of readConversation([Buffer.from(text)] as any))
    for (const item of items) explainer.read(item);
  return explainer
    .end()
    .broken.filter(({ side }) => side === 'client')
    .map(({ rule }) => rule);
}

const stdio = (...lines: (string | string[])[]) => lines.flat().join('\n');
const call = (id: number, more = {}) =>
  sent({ id, method: 'tools/call', params: modern({ ...deploy, ...more }) });
const asks = (id: number, requestState?: string) =>
  received({
    id,
    result: {
      resultType: 'input_required',
      requestState,
      inputRequests: { confirm: { method: 'elicitation/create' } },
    },
  });
const done = (id: number) => received({ id, result: { resultType: 'complete', content: [] } });
const retry = (id: number, more = {}) =>
  call(id, { requestState: 'T', inputResponses: { confirm: yes }, ...more });
const cancel = (requestId: unknown) => sent({ method: 'notifications/cancelled', params: { requestId } });

type Exchange = [
  headers: object,
  request: string,
  response?: string,
  responseHeaders?: object,
  status?: number,
];

function http(...exchanges: Exchange[]) {
  const entries = exchanges.flatMap(
    ([headers, request, response, responseHeaders, status = response ? 200 : 202], exchange) => [
      {
        type: 'request',
        exchange,
        method: 'POST',
        path: '/mcp',
        headers: { accept: 'application/json, text/event-stream', ...headers },
      },
      { ...entryOf(request), exchange },
      {
        type: 'response',
        exchange,
        status,
        headers: { 'content-type': 'application/json', ...responseHeaders },
      },
      ...(response ? [{ ...entryOf(response), exchange }] : []),
      { type: 'close', from: 'server', exchange },
    ],
  );
  return recordOf(entries, 'http');
}

const mirrored = { 'mcp-protocol-version': '2026-07-28', 'mcp-method': 'tools/call', 'mcp-name': 'deploy' };
const version = { 'mcp-protocol-version': '2025-11-25' };
const session = (id: string) => ({ ...version, 'mcp-session-id': id });
const opens = (id?: string): Exchange[] => [
  [{}, handshake[0], handshake[1], id ? { 'mcp-session-id': id } : {}],
  [id ? session(id) : version, handshake[2]],
];
const list = (id: unknown) => sent({ id, method: 'tools/list' });
const listed = (id: number) => received({ id, result: { tools: [] } });

const broken: [rule: string, conversation: string][] = [
  ['client-frame-malformed', stdio(handshake, '--> {"id":1,"method":"ping"}')],
  ['client-frame-malformed', stdio(handshake, '--> hello')],
  ['client-frame-malformed', stdio(handshake, `--> [${list(1).slice(4)}]`)],
  [
    'client-notification-id',
    stdio(handshake.slice(0, 2), sent({ id: 1, method: 'notifications/initialized' }), list(2)),
  ],
  ['client-request-without-id', stdio(handshake, sent({ method: 'tools/list' }))],
  ['client-id-in-flight', stdio(call(1), call(1))],
  ['client-id-reused', stdio(handshake, list(1), listed(1), list(1))],
  ['client-response-unasked', stdio(call(1), asks(1, 'T'), sent({ id: 1, result: yes }))],
  ['client-cancel-unknown', stdio(call(1), cancel('1'))],
  ['client-cancel-initialize', stdio(handshake[0], cancel(0))],
  ['client-before-initialize', stdio(list(1), handshake)],
  [
    'client-before-initialize',
    http([{}, list(1), received({ id: 1, error: { code: -32600, message: 'No' } }), {}, 400]),
  ],
  [
    'client-initialize-params',
    stdio(sent({ id: 1, method: 'initialize', params: { protocolVersion: '2025-11-25' } })),
  ],
  ['client-handshake-rushed', stdio(handshake[0], list(1))],
  ['client-initialized-missing', stdio(handshake.slice(0, 2), list(1))],
  ['client-capability-undeclared', stdio(handshake, sent({ id: 1, method: 'prompts/list' }))],
  ['client-meta-missing', stdio(call(1), done(1), list(2))],
  ['client-accept-header', http([{ ...mirrored, accept: 'application/json' }, call(1), done(1)])],
  ['client-mirrored-headers', http([{ ...mirrored, 'mcp-name': 'greet' }, call(1), done(1)])],
  ['client-version-header', http(...opens('s'), [{ 'mcp-session-id': 's' }, list(1), listed(1)])],
  ['client-session-header', http(...opens('s'), [version, list(1)])],
  ['client-retry-id', stdio(call(1), asks(1, 'T'), retry(1))],
  ['client-retry-id', http([mirrored, call(1), asks(1, 'T')], [mirrored, retry(1), done(1)])],
  ['client-ticket-changed', stdio(call(1), asks(1, 'T'), retry(2, { requestState: 'U' }))],
  ['client-ticket-changed', stdio(call(1), asks(1, 'T'), retry(2, { requestState: undefined }))],
  ['client-ticket-changed', stdio(call(1), asks(1), retry(2))],
  ['client-ticket-misused', stdio(call(1), asks(1, 'T'), retry(2, { arguments: { env: 'prod' } }))],
  ['client-input-missing', stdio(call(1), asks(1, 'T'), retry(2, { inputResponses: {} }))],
];

const prod = { arguments: { env: 'prod' } };
const correct = {
  'a modern id is free once it is answered': stdio(call(1), done(1), call(1), done(1)),
  '1 and "1" are different ids': stdio(handshake, list(1), list('1')),
  'a probe, then the handshake under the same id': stdio(
    sent({ id: 0, method: 'server/discover', params: modern() }),
    received({ id: 0, error: { code: -32601, message: 'No' } }),
    handshake,
    list(1),
  ),
  'a ping before the handshake': stdio(sent({ id: 9, method: 'ping' }), handshake),
  'two sessions in one transcript': stdio(handshake, list(1), listed(1), handshake, list(1)),
  'a batch in 2025-03-26': stdio(
    sent({ id: 0, ...initialize }),
    received({ id: 0, result: { ...initializeResult, protocolVersion: '2025-03-26' } }),
    handshake[2],
    `--> [${list(1).slice(4)}]`,
  ),
  'a cancellation that crosses its response': stdio(call(1), done(1), cancel(1)),
  'two questions answered in the other order': stdio(
    call(1),
    call(2, prod),
    asks(1, 'T'),
    asks(2, 'U'),
    retry(3, { ...prod, requestState: 'U' }),
    retry(4),
  ),
  'a server that gives every call the same state': stdio(
    call(1),
    call(2, prod),
    asks(1, 'T'),
    asks(2, 'T'),
    retry(3),
    retry(4, prod),
  ),
  'a question without a ticket': stdio(call(1), asks(1), retry(2, { requestState: undefined })),
  'a ticket from before a restart': stdio(retry(2)),
  'a ticket from another replica': http(
    [mirrored, call(1), asks(1, 'T')],
    [mirrored, retry(2), done(2)],
    [mirrored, retry(3, { requestState: 'B' }), done(3)],
  ),
  'two HTTP sessions with the same ids': http(
    ...opens('a'),
    ...opens('b'),
    [session('a'), list(1), listed(1)],
    [session('b'), list(1), listed(1)],
  ),
  'two clients of a server without sessions': http(
    ...opens(),
    ...opens(),
    [version, list(1), listed(1)],
    [version, list(1), listed(1)],
  ),
  'an HTTP record that starts mid-session': http(
    [session('s'), list(7), listed(7)],
    [version, list(7), listed(7)],
  ),
};

test.each(broken)('%s is caught, and nothing else', async (rule, conversation) => {
  expect(await clientFaults(conversation)).toEqual([rule]);
});

test.each(Object.entries(correct))('no fault: %s', async (_name, conversation) => {
  expect(await clientFaults(conversation)).toEqual([]);
});

test('each client rule has a case above', () => {
  expect(new Set(broken.map(([rule]) => rule))).toEqual(new Set(clientRules.map(({ id }) => id)));
});

import { describe, expect, test } from 'vitest';
import { embeddedStore } from '../../src/store/embedded.ts';
import { scratchProject, serveHttp } from '../support/processes.ts';
import { HttpWire, meta, modern, request, StdioWire, textOf } from '../support/wire.ts';
import { embed } from './support.ts';

const files = {
  'wirewright.config.js': `export default { limits: { maxFrameBytes: 200000, maxDepth: 20, maxObjects: 100, maxInFlight: 2, maxUriLength: 50 } }`,
  'features/tools/t.js': `export function register(server) {
    server.registerTool('hang', {}, (ctx) => new Promise(() => ctx.progress(1)));
    server.registerTool('ok', {}, () => 'ok');
  }`,
};

describe.for(['stdio', 'http'])('over %s', (transport) => {
  test('input past a limit gets an error that names it, and the next frame is served', async ({
    onTestFinished,
  }) => {
    const dir = scratchProject(files);
    const http = transport === 'http' ? await serveHttp(dir) : undefined;
    onTestFinished(async () => void (await http?.stop()));
    const wire = http ? new HttpWire(http.url) : new StdioWire(['serve', dir]);
    const refusal = async (value: unknown, idLast = false) => {
      const { id, ...rest } = modern(7, 'tools/call', { name: 'ok', arguments: { value } });
      wire.send(idLast ? { ...rest, id } : { id, ...rest });
      const reply = await wire.next();
      expect(textOf(await wire.call('ok'))).toBe('ok');
      return [reply.id, reply.error?.code, /limits\.\w+/.exec(reply.error?.message)?.[0]];
    };

    for (const idLast of [false, true]) {
      // Over HTTP the response itself says which request it is for.
      expect(await refusal('x'.repeat(300_000), idLast)).toEqual([
        http ? undefined : 7,
        -32600,
        'limits.maxFrameBytes',
      ]);
      expect(await refusal(JSON.parse('['.repeat(30) + ']'.repeat(30)), idLast)).toEqual([
        7,
        -32600,
        'limits.maxDepth',
      ]);
      expect(await refusal(Array(200).fill({}), idLast)).toEqual([7, -32600, 'limits.maxObjects']);
    }
    expect(await refusal(`\\"${'[{'.repeat(200)}\\`)).toEqual([7, undefined, undefined]);
    expect((await wire.ask('resources/read', { uri: `x://${'a'.repeat(50)}` })).error.message).toContain(
      'limits.maxUriLength',
    );

    await wire.initialize();
    for (const id of [1, 2]) {
      wire.send(request(id, 'tools/call', { name: 'hang', _meta: { progressToken: id } }));
      await wire.next();
    }
    expect((await wire.call('ok')).error.message).toContain('limits.maxInFlight');
    expect((await wire.ask('ping')).result).toEqual({});
    await wire.send({ jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId: 1 } });
    expect(textOf(await wire.call('ok'))).toBe('ok');
  });
});

test('subscriptions are limited, and a client that leaves frees its place', async () => {
  const { wire, connect } = embed(() => {}, { limits: { maxSubscriptions: 1, maxSubscribedUris: 1 } });
  const listen = async (client: HttpWire, resourceSubscriptions: string[]) => {
    client.send(
      request(1, 'subscriptions/listen', { _meta: meta(), notifications: { resourceSubscriptions } }),
    );
    const frame = await client.next();
    return frame.method ?? frame.error.message;
  };
  expect(await listen(wire, ['x://a', 'x://b'])).toContain('limits.maxSubscribedUris');
  expect(await listen(wire, [])).toContain('acknowledged');
  expect(await listen(connect(), [])).toContain('limits.maxSubscriptions');
  wire.leave();
  expect(await listen(connect(), [])).toContain('acknowledged');
});

test('a full embedded store refuses what it may have forgotten, and takes newer keys', async () => {
  const store = embeddedStore(20);
  const base = Date.now() + 60_000;
  for (let n = 0; n < 100; n++) expect(await store.spend(`${n}`, base + n)).toBe(true);
  for (let n = 0; n < 100; n++) expect(await store.spend(`${n}`, base + n)).toBe(false);
});

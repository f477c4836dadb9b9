import { describe, expect, test } from 'vitest';
import * as z from 'zod';
import { createServer, ResourceTemplate } from '../../src/index.ts';
import { modern, textOf } from '../support/wire.ts';
import { embed } from './support.ts';

const names = (reply: any) => reply.result.tools.map(({ name }: any) => name);

test('a handle updates, disables, enables and removes its tool, and listeners hear of it', async () => {
  const { server, wire } = embed(() => {});
  const tool = server.registerTool('a', { description: 'First' }, () => 'one');
  server.registerTool('b', {}, () => '');
  await wire.send(modern('s', 'subscriptions/listen', { notifications: { toolsListChanged: true } }));
  const listed = async () => {
    await wire.next(({ method }) => method === 'notifications/tools/list_changed');
    return names(await wire.ask('tools/list'));
  };

  tool.disable();
  expect([tool.enabled, await listed()]).toEqual([false, ['b']]);
  expect((await wire.call('a')).error.code).toBe(-32602);
  tool.enable();
  expect(await listed()).toEqual(['a', 'b']);
  tool.update({ name: 'c', paramsSchema: z.object({ n: z.number() }), callback: ({ n }: any) => `${n}` });
  expect([tool.description, await listed()]).toEqual(['First', ['b', 'c']]);
  expect(textOf(await wire.call('c', { n: 2 }))).toBe('2');
  expect(() => tool.update({ name: 'b' })).toThrow('already registered');
  tool.remove();
  expect(await listed()).toEqual(['b']);
});

test('a restriction holds for tools that are added or changed later', async () => {
  const { server, wire } = embed(() => {}, { readOnly: true, deny: ['x*'] });
  const annotations = { readOnlyHint: true };
  server.registerTool('write', {}, () => '').enable();
  server.registerTool('a', { annotations }, () => '').update({ name: 'xa' });
  server.registerTool('b', { annotations }, () => '').update({ annotations: {} });
  server.registerTool('c', { annotations }, () => '');
  expect(names(await wire.ask('tools/list'))).toEqual(['c']);
});

test.for(['modern', 'legacy'])('pages cover a %s list once, in order', async (era) => {
  const all = Array.from({ length: 7 }, (_, n) => `t${7 - n}`);
  const { wire } = embed((server) => all.map((name) => server.registerTool(name, {}, () => '')), {
    limits: { pageSize: 3 },
  });
  if (era === 'legacy') await wire.initialize();
  const pages = [await wire.ask('tools/list')];
  while (pages.at(-1).result.nextCursor)
    pages.push(await wire.ask('tools/list', { cursor: pages.at(-1).result.nextCursor }));
  expect(pages.map(names)).toEqual([all.slice(0, 3), all.slice(3, 6), all.slice(6)]);
  expect((await wire.ask('prompts/list', { cursor: pages[0].result.nextCursor })).error.code).toBe(-32602);
});

test('an output schema may itself have a field named content', async () => {
  const outputSchema = z.object({ content: z.array(z.string()) });
  const { wire } = embed((server) => server.registerTool('t', { outputSchema }, () => ({ content: ['a'] })));
  expect((await wire.call('t')).result.structuredContent).toEqual({ content: ['a'] });
});

test("validation does not write defaults into a handler's own objects", async () => {
  const shared = Object.freeze({});
  const outputSchema = { type: 'object', properties: { n: { type: 'number', default: 1 } } } as const;
  const { wire } = embed((server) => server.registerTool('t', { outputSchema }, () => shared));
  expect((await wire.call('t')).result.structuredContent).toEqual({});
});

describe('mistakes are refused with their cause', () => {
  test.for([
    [{ auht: 'none' }, /no option "auht"/],
    [{ limits: { maxFrame: 1 } }, /no limit "maxFrame"/],
    [{ limits: { maxDepth: 0 } }, /limits.maxDepth must be/],
    [{ deny: 'deploy' }, /"deny" must be an array/],
    [{ deny: ['{a,b}'] }, /no tool name pattern/],
    [{ keys: ['short'] }, /32 characters/],
  ] as const)('the options %j', ([options, message]) => {
    expect(() => createServer(options as never)).toThrow(message);
  });

  test.for([
    [(server: any) => server.registerTool('t', {}), /handler function/],
    [(server: any) => server.registerTool('t', { scopes: 'a' }, () => ''), /scopes must be an array/],
    [(server: any) => server.registerTool('t', { scope: ['a'] }, () => ''), /no setting "scope"/],
    [(server: any) => server.registerTool('t', { _meta: { n: 1n } }, () => ''), /BigInt/],
    [(server: any) => server.registerResource('r', 'notes', {}, () => ''), /no URI/],
    [(server: any) => server.registerResource('r', 'x://{id}', {}, () => ''), /new ResourceTemplate/],
    [
      (server: any) =>
        server.registerResource(
          'r',
          new ResourceTemplate('x://{id}'),
          { cacheHint: { ttlMs: -1 } },
          () => '',
        ),
      /ttlMs/,
    ],
  ] as const)('a feature (%#)', ([register, message]) => {
    expect(() => register(createServer())).toThrow(message);
  });
});

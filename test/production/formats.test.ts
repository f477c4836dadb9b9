// What version 1 of each sealed format looks like. Never write formats-v1.json again: add a file for a new version.
import { readFileSync } from 'node:fs';
import { beforeEach, expect, test, vi } from 'vitest';
import { defineHandle, type McpServer } from '../../src/index.ts';
import { embeddedStore } from '../../src/store/embedded.ts';
import { embed } from '../engine/support.ts';
import { accept, request, textOf } from '../support/wire.ts';
import { taskClient } from './task-client.ts';

const stored = JSON.parse(readFileSync(new URL('formats-v1.json', import.meta.url), 'utf8'));
const cart = defineHandle<string[]>('cart');
const YES = accept({ confirm: true });

function register(server: McpServer) {
  server.registerTool('deploy', { task: true }, async (ctx) => {
    const release = await ctx.once('release', () => crypto.randomUUID());
    return (await ctx.confirm('Deploy?')) ? release : 'cancelled';
  });
  server.registerTool('cart', {}, (ctx) => cart.open(ctx, stored.handle).join());
}

function serve(store = embeddedStore()) {
  return embed(register, { keys: [stored.key], store }).wire;
}

beforeEach(() => {
  vi.useFakeTimers({ toFake: ['Date'], now: stored.madeAt });
  return () => void vi.useRealTimers();
});

test('a ticket', async () => {
  const reply = await serve().call(
    'deploy',
    {},
    { requestState: stored.ticket, inputResponses: { confirm: YES } },
  );
  expect(textOf(reply)).toBe('the stored release');
});

test('a handle', async () => {
  expect(textOf(await serve().call('cart'))).toBe('kettle');
});

test('a legacy session', async () => {
  const wire = serve();
  await wire.sendText(JSON.stringify(request(1, 'tools/call', { name: 'deploy' })), {
    'mcp-session-id': stored.session,
  });
  expect((await wire.next()).method).toBe('elicitation/create');
});

test('a task that waits for an answer', async () => {
  const store = embeddedStore();
  for (const [key, value] of Object.entries<string>(stored.store)) {
    await store.swap(key, undefined, value, stored.madeAt + 60_000);
  }
  const client = taskClient(serve(store));
  const { inputRequests } = await client.until(stored.taskId, { status: 'input_required' });
  await client.update(stored.taskId, { [Object.keys(inputRequests)[0]]: YES });
  expect(textOf(await client.until(stored.taskId, { status: 'completed' }))).toBe('the stored release');
});

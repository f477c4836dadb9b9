import { randomUUID } from 'node:crypto';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { Client as ClientV1 } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport as StdioV1 } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport as HttpV1 } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { ElicitRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { fixture } from '../engine/support.ts';
import { cli, root } from '../support/paths.ts';
import { runCli, serveHttp } from '../support/processes.ts';

let http: Awaited<ReturnType<typeof serveHttp>>;
beforeAll(async () => {
  http = await serveHttp(fixture);
});
afterAll(() => http.stop());

describe.for(['stdio', 'http'])('over %s', (transport) => {
  test.for(['v1', 'v2 legacy', 'v2 modern'])(
    'the official %s client lists, calls, confirms and cancels',
    async (kind) => {
      const isV1 = kind === 'v1';
      const [Peer, Stdio, Http]: any[] = isV1
        ? [ClientV1, StdioV1, HttpV1]
        : [Client, StdioClientTransport, StreamableHTTPClientTransport];
      const versionNegotiation = kind === 'v2 modern' ? { mode: 'auto' } : undefined;
      const client = new Peer(
        { name: 'test', version: '1' },
        { capabilities: { elicitation: {} }, versionNegotiation },
      );
      const answers = [{ action: 'decline' }, { action: 'accept', content: { confirm: true } }];
      client.setRequestHandler(isV1 ? ElicitRequestSchema : 'elicitation/create', () => answers.shift());
      const errors: unknown[] = [];
      client.onerror = (error: unknown) => errors.push(error);
      await client.connect(
        transport === 'http'
          ? new Http(new URL(http.url))
          : new Stdio({ command: process.execPath, args: [cli, 'serve', fixture] }),
      );
      onTestFinished(() => client.close());
      const call = (name: string, args = {}, options?: object) =>
        isV1
          ? client.callTool({ name, arguments: args }, undefined, options)
          : client.callTool({ name, arguments: args }, options);

      if (!isV1)
        expect(client.getNegotiatedProtocolVersion()).toBe(versionNegotiation ? '2026-07-28' : '2025-11-25');
      expect((await client.listTools()).tools[0]).toMatchObject({ name: 'echo', title: 'Echo' });
      expect((await call('echo', { text: 'hi' })).content).toEqual([{ type: 'text', text: 'hi' }]);
      expect((await call('numbers')).structuredContent).toEqual(
        versionNegotiation ? [1, 2] : { result: [1, 2] },
      );
      expect((await client.readResource({ uri: 'note://topic/tea' })).contents[0].text).toBe('About tea.');
      expect((await client.getPrompt({ name: 'plan', arguments: { goal: 'tea' } })).messages).toHaveLength(1);

      const key = randomUUID();
      expect((await call('deploy', { key })).content[0].text).toBe('cancelled');
      expect((await call('deploy', { key })).content[0].text).toBe('deploy 1');

      const hang = { key: randomUUID() };
      const controller = new AbortController();
      await expect(
        call('hang', hang, { signal: controller.signal, onprogress: () => controller.abort() }),
      ).rejects.toThrow();
      expect((await call('await_count', hang)).content[0].text).toBe('counted');
      expect(errors).toEqual([]);
    },
  );
});

test('the demo shows a discovery, a call and a confirmed deploy', async () => {
  const { code, stdout } = await runCli(['examples/lab/demo.js'], { command: [process.execPath], cwd: root });
  expect({ code, stdout }).toEqual({
    code: 0,
    stdout: expect.stringMatching(/2026-07-28.*Hello, world!.*Deploy to staging\?.*deployed to staging/s),
  });
});

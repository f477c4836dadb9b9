import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { Client as ClientV1 } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport as TransportV1 } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import * as v1 from '@modelcontextprotocol/sdk/types.js';
import { onTestFinished } from 'vitest';

export const KINDS = ['v1', 'v2 legacy', 'v2 modern'];

/** An official client that says yes to every question and keeps the notifications that it gets. */
export function officialClient(kind: string, url: string, transportOptions: object) {
  const isV1 = kind === 'v1';
  const [Peer, Transport]: any[] = isV1 ? [ClientV1, TransportV1] : [Client, StreamableHTTPClientTransport];
  const versionNegotiation = kind === 'v2 modern' ? { mode: 'auto' } : undefined;
  const client = new Peer(
    { name: 'test', version: '1' },
    { capabilities: { elicitation: {} }, versionNegotiation },
  );
  client.setRequestHandler(isV1 ? v1.ElicitRequestSchema : 'elicitation/create', () => ({
    action: 'accept',
    content: { confirm: true },
  }));
  const heard: string[] = [];
  client.fallbackNotificationHandler = async ({ method }: { method: string }) => void heard.push(method);
  onTestFinished(() => client.close());

  return {
    client,
    heard,
    newTransport: () => new Transport(new URL(url), transportOptions),
    async call(name: string, args = {}, options?: object): Promise<string> {
      const params = { name, arguments: args };
      return (await (isV1 ? client.callTool(params, undefined, options) : client.callTool(params, options)))
        .content[0].text;
    },
  };
}

export async function connectAsAlice(kind: string, url: string) {
  const official = officialClient(kind, url, { requestInit: { headers: { authorization: 'Bearer alice' } } });
  await official.client.connect(official.newTransport());
  return official;
}

// Starts the lab server, and has the official client discover it, call it and confirm a deploy.
import { fileURLToPath } from 'node:url';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';

const path = (relative) => fileURLToPath(new URL(relative, import.meta.url));
const show = (label, text) => console.log(`${label.padEnd(9)} ${text}`);

const client = new Client(
  { name: 'demo', version: '1.0.0' },
  { capabilities: { elicitation: { form: {} } }, versionNegotiation: { mode: { pin: '2026-07-28' } } },
);
client.setRequestHandler('elicitation/create', ({ params }) => {
  show('question', `${params.message} -> yes`);
  return { action: 'accept', content: { confirm: true } };
});

async function call(name, args) {
  show('call', `${name} ${JSON.stringify(args)}`);
  const { content, isError } = await client.callTool({ name, arguments: args });
  show('result', content[0].text);
  if (isError) process.exitCode = 1;
}

await client.connect(
  new StdioClientTransport({
    command: process.execPath,
    args: [path('../../dist/cli.js'), 'serve', path('.')],
  }),
);
const { name, version } = client.getServerVersion();
show('discover', `${name} ${version} speaks ${client.getNegotiatedProtocolVersion()}`);
show('tools', (await client.listTools()).tools.map((tool) => tool.name).join(', '));
await call('greet', { name: 'world' });
await call('deploy', { env: 'staging' });
await client.close();

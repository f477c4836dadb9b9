// Talks to server.mjs in both eras and prints every line: --> sent, <-- received, # a comment.
//   node examples/raw/client.mjs
//   node examples/raw/client.mjs | npx wirewright explain -
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';

const server = spawn(process.execPath, [fileURLToPath(new URL('server.mjs', import.meta.url))]);
const lines = createInterface({ input: server.stdout })[Symbol.asyncIterator]();
createInterface({ input: server.stderr }).on('line', (line) => console.log(`# stderr: ${line}`));

function send(message) {
  const line = JSON.stringify({ jsonrpc: '2.0', ...message });
  console.log(`--> ${line}`);
  server.stdin.write(`${line}\n`);
}

const yes = { action: 'accept', content: { confirm: true } };
let lastId = 0;

async function request(method, params) {
  const id = ++lastId;
  send({ id, method, params });
  for (;;) {
    const { value: line, done } = await lines.next();
    if (done) throw new Error(`The server exited before it answered ${method}`);
    console.log(`<-- ${line}`);
    const message = JSON.parse(line);
    if (message.method === 'elicitation/create') send({ id: message.id, result: yes });
    else if (message.id === id) return message.result;
  }
}

const clientInfo = { name: 'raw-client', version: '1.0.0' };
const capabilities = { elicitation: {} };
const deploy = { name: 'deploy', arguments: { env: 'staging' } };
const meta = (version) => ({
  'io.modelcontextprotocol/protocolVersion': version,
  'io.modelcontextprotocol/clientInfo': clientInfo,
  'io.modelcontextprotocol/clientCapabilities': capabilities,
});
const _meta = meta('2026-07-28');

console.log('# Modern: there is no handshake, and each request describes its client in _meta.');
await request('server/discover', { _meta });

console.log('\n# deploy ends its first round with a question and a signed ticket.');
const { requestState } = await request('tools/call', { ...deploy, _meta });

console.log('\n# The retry is a new request: a new id, the answer, and the ticket as it came.');
await request('tools/call', { ...deploy, inputResponses: { confirm: yes }, requestState, _meta });

console.log('\n# An unknown version is refused, with the ones that would work.');
await request('tools/list', { _meta: meta('1999-01-01') });

console.log('\n# Legacy: a handshake first. Its last step is a notification, which gets no reply.');
await request('initialize', { protocolVersion: '2025-11-25', capabilities, clientInfo });
send({ method: 'notifications/initialized' });
await request('tools/list');

console.log('\n# Here the server asks with a request of its own, while the call stays open.');
await request('tools/call', deploy);

console.log('\n# Closing stdin is how a client says goodbye.');
server.stdin.end();
const [code] = await once(server, 'close');
console.log(`# The server exited with code ${code}.`);
process.exitCode = code ?? 1;

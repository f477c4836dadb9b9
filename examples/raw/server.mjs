// A whole MCP server over stdio, for both eras of the protocol, with nothing but Node.
// Each line of stdin is one JSON-RPC message, and so is each line of stdout. Logs go to stderr.
import { createHmac, randomBytes, timingSafeEqual } from 'node:crypto';

const MODERN = '2026-07-28';
const LEGACY = ['2025-11-25', '2025-06-18'];
const META = 'io.modelcontextprotocol/';
const serverInfo = { name: 'raw', version: '1.0.0' };
const capabilities = { tools: {} };
const cacheable = { ttlMs: 60_000, cacheScope: 'public' };

const send = (message) => process.stdout.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
const refusal = (code, message, data) => ({ refusal: { code, message, data } });
const say = (text, isError) => ({ content: [{ type: 'text', text }], isError });
const isObject = (value) => typeof value === 'object' && value !== null && !Array.isArray(value);
const shape = (key, type) => ({ type: 'object', properties: { [key]: { type } }, required: [key] });

const tools = [
  { name: 'greet', description: 'Greet someone by name.', inputSchema: shape('name', 'string') },
  { name: 'deploy', description: 'Pretend to deploy, once confirmed.', inputSchema: shape('env', 'string') },
];

// A ticket (`requestState`) travels through the client, so it is signed, and bound to one call.
const key = randomBytes(32);
const spent = new Set();
const sign = (claims, env) => createHmac('sha256', key).update(`${claims} deploy ${env}`).digest('base64url');

function issueTicket(env) {
  const claims = `${Date.now() + 300_000}.${randomBytes(6).toString('base64url')}`;
  return `${claims}.${sign(claims, env)}`;
}

function spendTicket(ticket, env) {
  const [expiry, nonce] = String(ticket).split('.');
  const given = Buffer.from(String(ticket));
  const expected = Buffer.from(`${expiry}.${nonce}.${sign(`${expiry}.${nonce}`, env)}`);
  const genuine = given.length === expected.length && timingSafeEqual(given, expected);
  if (!genuine || Date.now() > Number(expiry) || spent.has(nonce))
    throw refusal(-32602, 'Invalid or expired requestState');
  spent.add(nonce);
  setTimeout(() => spent.delete(nonce), 300_000).unref();
}

const question = (env) => ({
  method: 'elicitation/create',
  params: { message: `Deploy to ${env}?`, requestedSchema: shape('confirm', 'boolean') },
});
const takesForms = ({ elicitation }) =>
  isObject(elicitation) && Boolean(elicitation.form ?? !elicitation.url);
const finish = (env, answer) =>
  say(answer?.action === 'accept' && answer.content?.confirm === true ? `deployed to ${env}` : 'cancelled');

// Modern: the question is the result. The client retries the call with the answer and the ticket.
function deployModern(env, { _meta, requestState, inputResponses }) {
  if (requestState !== undefined) {
    spendTicket(requestState, env);
    if (inputResponses?.confirm) return finish(env, inputResponses.confirm);
  }
  if (!takesForms(_meta[`${META}clientCapabilities`])) {
    throw refusal(-32021, 'deploy must ask first', { requiredCapabilities: { elicitation: {} } });
  }
  return {
    resultType: 'input_required',
    inputRequests: { confirm: question(env) },
    requestState: issueTicket(env),
  };
}

// Legacy: the server sends a request of its own, and the call stays open until it is answered.
let session;
const waiting = new Map();

async function deployLegacy(env) {
  if (!takesForms(session.capabilities))
    return say('deploy must ask first, and this client takes no questions', true);
  const id = `ask-${++session.asked}`;
  send({ id, ...question(env) });
  return finish(env, await new Promise((resolve) => waiting.set(id, resolve)));
}

function callTool(params, deploy) {
  const tool = tools.find(({ name }) => name === params.name);
  if (!tool) throw refusal(-32602, `Unknown tool: ${JSON.stringify(params.name)}`);
  const [field] = tool.inputSchema.required;
  const value = params.arguments?.[field];
  // A bad argument is a result, not a protocol error: the model reads it and tries again.
  if (typeof value !== 'string') return say(`${field} must be a string`, true);
  return tool.name === 'greet' ? say(`Hello, ${value}!`) : deploy(value, params);
}

function listTools({ cursor }) {
  if (cursor !== undefined) throw refusal(-32602, 'Unknown cursor');
  return { tools };
}

// Modern: no handshake. Each request says which version it speaks and what its client can do.
function serveModern(method, params) {
  const requested = params._meta[`${META}protocolVersion`];
  if (typeof requested !== 'string' || !isObject(params._meta[`${META}clientCapabilities`])) {
    throw refusal(-32602, `_meta needs ${META}protocolVersion and ${META}clientCapabilities`);
  }
  if (requested !== MODERN)
    throw refusal(-32022, 'Unsupported protocol version', { supported: [MODERN], requested });
  const complete = { resultType: 'complete', _meta: { [`${META}serverInfo`]: serverInfo } };
  if (method === 'server/discover')
    return { ...complete, supportedVersions: [MODERN], capabilities, ...cacheable };
  if (method === 'tools/list') return { ...complete, ...listTools(params), ...cacheable };
  if (method === 'tools/call') return { ...complete, ...callTool(params, deployModern) };
  throw refusal(-32601, `Unknown method: ${method}`);
}

// Legacy: `initialize` settles the version and capabilities once, for the life of the process.
function serveLegacy(method, params) {
  if (method === 'ping') return {};
  if (method === 'initialize') {
    session = { capabilities: params.capabilities ?? {}, asked: 0 };
    const protocolVersion = LEGACY.includes(params.protocolVersion) ? params.protocolVersion : LEGACY[0];
    return { protocolVersion, capabilities, serverInfo };
  }
  if (!session) throw refusal(-32600, `Send initialize first, or put ${META}protocolVersion in params._meta`);
  if (method === 'tools/list') return listTools(params);
  if (method === 'tools/call') return callTool(params, deployLegacy);
  throw refusal(-32601, `Unknown method: ${method}`);
}

const inFlight = new Map();

async function receive(message) {
  const { jsonrpc, id, method, params = {} } = isObject(message) ? message : {};
  const readableId = typeof id === 'string' || Number.isSafeInteger(id) ? id : undefined;
  if (method === undefined && (message?.result || message?.error)) {
    waiting.get(id)?.(message.result);
    return waiting.delete(id);
  }
  if (jsonrpc !== '2.0' || typeof method !== 'string' || !isObject(params) || id !== readableId) {
    return send({ id: readableId, error: { code: -32600, message: 'Invalid request' } });
  }
  // No id: a notification. It never gets a reply, not even an error.
  if (id === undefined)
    return method === 'notifications/cancelled' && inFlight.get(params.requestId)?.abort();

  console.error(`raw: ${JSON.stringify(method)}, id ${JSON.stringify(id)}`);
  const { signal } = inFlight.set(id, new AbortController()).get(id);
  const modern = Object.keys(params._meta ?? {}).some((name) => name.startsWith(META));
  let reply;
  try {
    reply = { result: await (modern ? serveModern : serveLegacy)(method, params) };
  } catch (error) {
    if (!error.refusal) console.error(error);
    reply = { error: error.refusal ?? { code: -32603, message: 'Internal error' } };
  }
  inFlight.delete(id);
  if (!signal.aborted) send({ id, ...reply });
}

function readLine(line) {
  try {
    if (line.trim() !== '') receive(JSON.parse(line.trim()));
  } catch {
    send({ error: { code: -32700, message: 'Parse error' } });
  }
}

process.stdout.on('error', () => process.exit());

// A chunk is not a frame: it may hold several lines, or part of one.
let partial = '';
for await (const chunk of process.stdin.setEncoding('utf8')) {
  const [first, ...rest] = chunk.split('\n');
  const lines = [partial + first, ...rest];
  partial = lines.pop();
  lines.forEach(readLine);
}
readLine(partial);

// Open questions end unanswered. Nothing else keeps the process alive, so it exits after its last reply.
console.error('raw: stdin closed');
for (const resolve of waiting.values()) resolve();

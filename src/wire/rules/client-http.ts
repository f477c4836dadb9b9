import { mediaType } from '../exchanges.ts';
import { mismatchedHeader } from '../headers.ts';
import { ALL, LEGACY, MODERN, quote, type Rule, since } from '../rule.ts';

const ACCEPTED = new Map([
  ['POST', ['application/json', 'text/event-stream']],
  ['GET', ['text/event-stream']],
]);

export const clientHttpRules: Omit<Rule, 'side'>[] = [
  {
    id: 'client-accept-header',
    severity: 'error',
    title: 'Accept lists each form that the reply may take',
    fix: 'Send "Accept: application/json, text/event-stream".',
    revisions: ALL,
    transport: 'http',
    spec: {
      modern: 'basic/transports/streamable-http#sending-messages',
      legacy: 'basic/transports#sending-messages-to-the-server',
    },
    on: ['client:http-request'],
    test({ exchange }) {
      const wanted = ACCEPTED.get(exchange?.method ?? '');
      if (!wanted) return undefined;
      const listed = exchange?.requestHeaders.accept?.split(',').map(mediaType) ?? [];
      const missing = wanted.filter((type) => !listed.includes(type));
      return missing.length === 0 || `The Accept header does not list ${missing.join(' or ')}.`;
    },
  },
  {
    id: 'client-mirrored-headers',
    severity: 'error',
    title: 'A modern request repeats its version, method and name in headers',
    fix: 'Send MCP-Protocol-Version, Mcp-Method and, for a tool, prompt or resource, Mcp-Name, with the values in the body.',
    revisions: MODERN,
    transport: 'http',
    spec: 'basic/transports/streamable-http#request-metadata',
    on: ['client:request'],
    test({ method, payload, exchange }) {
      if (!exchange) return undefined;
      const name = mismatchedHeader(method, payload, exchange.requestHeaders);
      if (!name) return true;
      return `The header ${name} ${name in exchange.requestHeaders ? 'differs from the body' : 'is missing'}.`;
    },
  },
  {
    id: 'client-version-header',
    severity: 'error',
    title: 'After the handshake, each HTTP request gives the protocol version',
    fix: 'Send MCP-Protocol-Version with the version from the response to initialize.',
    revisions: since('2025-06-18', LEGACY),
    transport: 'http',
    spec: 'basic/transports#protocol-version-header',
    on: ['client:request', 'client:notification'],
    test({ method, exchange }) {
      if (!exchange || method === 'initialize') return undefined;
      return (
        'mcp-protocol-version' in exchange.requestHeaders ||
        `The client sent ${quote(method)} without an MCP-Protocol-Version header.`
      );
    },
  },
  {
    id: 'client-session-header',
    severity: 'error',
    title: 'A legacy client sends the session id that it was given',
    fix: 'Copy Mcp-Session-Id from the response to initialize into every later request.',
    revisions: ALL,
    transport: 'http',
    spec: 'https://modelcontextprotocol.io/specification/2025-11-25/basic/transports#session-management',
    on: ['server:result', 'client:request', 'client:notification'],
    createTest() {
      let issued = false;
      return ({ from, method, era, session }) => {
        if (method === 'initialize') issued ||= session.id !== undefined;
        if (from === 'server' || method === 'initialize' || era === 'modern') return undefined;
        if (!session.shared) return true;
        if (!issued || session.handshake !== 'unknown' || method === 'ping') return undefined;
        return `This server gives out session ids, and the client sent ${quote(method)} without one.`;
      };
    },
  },
];

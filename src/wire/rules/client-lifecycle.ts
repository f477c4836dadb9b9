import { ErrorCode, MetaKey } from '../../protocol/constants.ts';
import { isObject } from '../../protocol/json.ts';
import type { Observation, Session } from '../observation.ts';
import { ALL, LEGACY, MODERN, quote, type Rule } from '../rule.ts';
import { asObject } from '../values.ts';

/** What servers answer to a request that belongs to no session; the official SDKs use -32000. */
const NO_SESSION_CODES: unknown[] = [ErrorCode.InvalidRequest, -32000];

/** A request that has to wait for the handshake. */
function needsSession({ method = '' }: Observation): boolean {
  return method !== 'initialize' && method !== 'ping' && !method.startsWith('notifications/');
}

/** An HTTP record may start after a handshake, so there it takes the server's refusal to be sure. */
function refusedAsStranger({ exchange, session, payload, call }: Observation): boolean {
  if (exchange?.status !== 400 || call?.kind !== 'request' || call.excusable || call.era) return false;
  return session.shared && session.handshake === 'unknown' && NO_SESSION_CODES.includes(payload.code);
}

function lacking(present: Record<string, boolean>): string {
  return Object.keys(present)
    .filter((name) => !present[name])
    .join(' and ');
}

export const clientLifecycleRules: Omit<Rule, 'side'>[] = [
  {
    id: 'client-before-initialize',
    severity: 'error',
    title: 'A legacy client starts with initialize',
    fix: 'Send initialize first, or put the modern _meta in each request.',
    revisions: ALL,
    spec: 'https://modelcontextprotocol.io/specification/2025-11-25/basic/lifecycle#initialization',
    on: ['client:request', 'server:error'],
    test(seen) {
      if (seen.era === 'modern') return undefined;
      if (!needsSession(seen))
        return seen.from === 'client' && seen.method === 'initialize' ? true : undefined;
      const early = seen.from === 'client' ? seen.session.handshake === 'none' : refusedAsStranger(seen);
      return early
        ? `The client sent ${quote(seen.method)} before initialize, and without the modern _meta.`
        : undefined;
    },
  },
  {
    id: 'client-initialize-params',
    severity: 'error',
    title: 'initialize gives a version, capabilities and the name of the client',
    fix: 'Send protocolVersion, capabilities (an empty object will do) and clientInfo with a name and a version.',
    revisions: LEGACY,
    spec: 'basic/lifecycle#initialization',
    on: ['client:request'],
    methods: ['initialize'],
    test({ payload }) {
      const { name, version } = asObject(payload.clientInfo);
      const missing = lacking({
        protocolVersion: typeof payload.protocolVersion === 'string',
        capabilities: isObject(payload.capabilities),
        clientInfo: typeof name === 'string' && typeof version === 'string',
      });
      return missing === '' || `initialize lacks a valid ${missing}.`;
    },
  },
  {
    id: 'client-handshake-rushed',
    severity: 'warning',
    title: 'The client waits for the response to initialize',
    fix: 'Send nothing but ping until initialize is answered.',
    revisions: LEGACY,
    spec: 'basic/lifecycle#initialization',
    on: ['client:request'],
    test: (seen) =>
      needsSession(seen) && seen.session.handshake === 'sent'
        ? `The client sent ${quote(seen.method)} before initialize was answered.`
        : undefined,
  },
  {
    id: 'client-initialized-missing',
    severity: 'error',
    title: 'The client ends the handshake with notifications/initialized',
    fix: 'Send notifications/initialized once initialize is answered, before other requests.',
    revisions: LEGACY,
    spec: 'basic/lifecycle#initialization',
    on: ['client:request', 'client:notification'],
    createTest() {
      const settled = new WeakSet<Session>();
      return (seen) => {
        const { method, session, kind } = seen;
        if (method === 'notifications/initialized') {
          settled.add(session);
          return kind === 'notification' || undefined;
        }
        if (!needsSession(seen) || session.handshake !== 'answered' || settled.has(session)) return undefined;
        settled.add(session);
        return `The client sent ${quote(method)} without having sent notifications/initialized.`;
      };
    },
  },
  {
    id: 'client-capability-undeclared',
    severity: 'warning',
    title: 'The client uses only what the server has declared',
    fix: 'Look at the capabilities in the response to initialize before using a feature.',
    revisions: LEGACY,
    spec: 'basic/lifecycle#operation',
    on: ['client:request'],
    test({ method = '', session: { serverCapabilities } }) {
      const feature = /^(?:tools|resources|prompts|logging)(?=\/)/.exec(method)?.[0];
      if (!feature || !serverCapabilities) return undefined;
      return (
        feature in serverCapabilities ||
        `The client sent ${quote(method)}, but the server did not declare "${feature}".`
      );
    },
  },
  {
    id: 'client-meta-missing',
    severity: 'error',
    title: 'Each modern request gives its version and capabilities in _meta',
    fix: `Put ${MetaKey.protocolVersion} and ${MetaKey.clientCapabilities} in params._meta of every request, or open a legacy session with initialize.`,
    revisions: MODERN,
    spec: 'basic#meta',
    on: ['client:request'],
    test(seen) {
      if (!needsSession(seen)) return undefined;
      const meta = asObject(seen.payload._meta);
      const missing = lacking({
        protocolVersion: typeof meta[MetaKey.protocolVersion] === 'string',
        clientCapabilities: isObject(meta[MetaKey.clientCapabilities]),
      });
      return missing === '' || `The client sent ${quote(seen.method)} without ${missing} in _meta.`;
    },
  },
];

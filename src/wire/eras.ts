import { ErrorCode, MetaKey } from '../protocol/constants.ts';
import type { JsonObject } from '../protocol/json.ts';
import { type Era, isLegacyRevision, MODERN_REVISION, type Revision } from '../protocol/revisions.ts';
import type { Observation } from './observation.ts';
import { asObject } from './values.ts';

const MODERN_ERRORS: unknown[] = [
  ErrorCode.HeaderMismatch,
  ErrorCode.MissingRequiredClientCapability,
  ErrorCode.UnsupportedProtocolVersion,
];

export interface Dialect {
  era?: Era;
  revision?: Revision;
}

const MODERN: Dialect = { era: 'modern', revision: MODERN_REVISION };

/** What a client's frame says of its own era, by its `_meta`, its method or its HTTP header. */
export function declaredDialect({ method, exchange }: Observation, meta: JsonObject): Dialect | undefined {
  if (method === 'initialize') return { era: 'legacy' };
  const header = exchange?.requestHeaders['mcp-protocol-version'];
  const version = meta[MetaKey.protocolVersion];
  if (version !== undefined && !isLegacyRevision(version)) return MODERN;
  if (header === MODERN_REVISION || method === 'server/discover') return MODERN;
  return undefined;
}

/** The legacy dialect of the session that an event belongs to, if there is one. */
export function sessionDialect({ session, exchange }: Observation): Dialect | undefined {
  const header = exchange?.requestHeaders['mcp-protocol-version'];
  const stated = isLegacyRevision(header) ? header : undefined;
  if (session.shared && stated) return { era: 'legacy', revision: stated };
  const opened = session.handshake !== 'none' && session.handshake !== 'unknown';
  return opened || stated || session.id ? { era: 'legacy', revision: session.revision ?? stated } : undefined;
}

/** Only a modern server sends this. */
export function showsModern({ kind, method, payload }: Observation): boolean {
  if (kind === 'error') return MODERN_ERRORS.includes(payload.code);
  if (kind === 'notification') return MetaKey.subscriptionId in asObject(payload._meta);
  if (kind !== 'result') return false;
  return 'resultType' in payload || (method === 'server/discover' && 'supportedVersions' in payload);
}

import { isObject } from '../protocol/json.ts';
import type { Caller } from '../server/access.ts';
import { checkStrings } from '../server/options.ts';
import { nodeCrypto } from '../server/seal.ts';

/** Tokens are looked up by hash, so the time that a lookup takes says nothing about them. */
const fingerprint = (token: string) => nodeCrypto().hash('sha256', token, 'base64');

export function staticTokens(tokens: unknown): (token: string) => Caller | undefined {
  if (!isObject(tokens) || Object.keys(tokens).length === 0) {
    throw new Error('auth.tokens must map at least one token to { principal, scopes }.');
  }
  const callers = new Map<string, Caller>();
  for (const [token, grant] of Object.entries(tokens)) {
    if (!isObject(grant) || typeof grant.principal !== 'string' || !grant.principal) {
      throw new Error('Each entry of auth.tokens needs a "principal".');
    }
    const { principal } = grant;
    // `{ [process.env.TOKEN]: … }` with the variable unset gives the key "undefined".
    if (!/^[!-~]+$/.test(token) || token === 'undefined' || token === 'null') {
      throw new Error(
        `The token of "${principal}" is empty, undefined or not printable ASCII. Is its variable set?`,
      );
    }
    checkStrings(`The scopes of "${principal}"`, grant.scopes);
    const scopes = Object.freeze([...((grant.scopes as string[]) ?? [])]) as string[];
    callers.set(fingerprint(token), { principal, scopes, authInfo: { token, clientId: principal, scopes } });
  }
  return (token) => callers.get(fingerprint(token));
}

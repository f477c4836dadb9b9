import { denial } from '../protocol/errors.ts';
import { isObject } from '../protocol/json.ts';
import { ANONYMOUS, type Caller } from '../server/access.ts';
import { checkKeys, type ServerOptions } from '../server/options.ts';
import { staticTokens } from './static-tokens.ts';

/** Turns an Authorization header into a caller, or throws a 401. */
export type Authenticate = (authorization: string | undefined) => Caller | Promise<Caller>;

export function createAuthenticator(auth: ServerOptions['auth']): Authenticate {
  if (auth === undefined || auth === 'none') return () => ANONYMOUS;
  if (!isObject(auth)) throw new Error(`The option "auth" must be an object, such as { tokens }, or 'none'.`);
  checkKeys('auth option', auth, ['tokens']);
  const find = staticTokens(auth.tokens);

  return (authorization = '') => {
    const token = /^Bearer +(\S+)$/i.exec(authorization)?.[1];
    if (!token)
      throw unauthorized('This server needs an "Authorization: Bearer" token.', 'Bearer realm="mcp"');
    const caller = find(token);
    if (!caller)
      throw unauthorized('The bearer token is not valid.', 'Bearer realm="mcp", error="invalid_token"');
    return caller;
  };
}

function unauthorized(message: string, challenge: string) {
  return denial(401, message, { headers: { 'www-authenticate': challenge } });
}

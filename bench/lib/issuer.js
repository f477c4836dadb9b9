import { once } from 'node:events';
import { createServer } from 'node:http';
import { exportJWK, generateKeyPair, SignJWT } from 'jose';

/** Serves a public key on loopback. Returns the variables that make a server check JWTs, and a client send one. */
export async function startIssuer() {
  const { publicKey, privateKey } = await generateKeyPair('ES256');
  const keys = JSON.stringify({ keys: [await exportJWK(publicKey)] });
  const listener = createServer((_, response) => response.end(keys));
  await once(listener.listen(0, '127.0.0.1').unref(), 'listening');
  const ISSUER = `http://127.0.0.1:${listener.address().port}`;
  const AUDIENCE = 'http://127.0.0.1/mcp';
  const TOKEN = await new SignJWT({ iss: ISSUER, aud: AUDIENCE, sub: 'bench' })
    .setProtectedHeader({ alg: 'ES256' })
    .setExpirationTime('1d')
    .sign(privateKey);
  return { ISSUER, AUDIENCE, TOKEN };
}

import { decodeJwt, UnsecuredJWT } from 'jose';
import { expect, test } from 'vitest';
import { modern, textOf } from '../support/wire.ts';
import { startFleet } from './fleet.ts';
import { Host, INTROSPECTOR, startIssuer } from './issuer.ts';
import { officialClient } from './official-clients.ts';
import { eventually } from './valkey.ts';

async function setUp(format: 'jwt' | 'opaque' = 'jwt') {
  const issuer = await startIssuer(format);
  const introspection = format === 'opaque' ? { ...INTROSPECTOR, cacheMs: 0 } : undefined;
  const fleet = await startFleet({
    config: (resource) => ({ auth: { issuer: issuer.url, resource, scopes: ['mcp'], introspection } }),
  });
  /** What each of the three replicas says to a token. */
  const verdicts = async (token: string) => {
    const replies = fleet.replicas.map(async (replica) => {
      const wire = replica.connect(token);
      const { status } = await wire.sendText(JSON.stringify(modern(1, 'tools/call', { name: 'whoami' })));
      const reply = await wire.next();
      return `${status} ${reply.error?.message ?? textOf(reply).split(' ')[0]}`;
    });
    return [...new Set(await Promise.all(replies))].join(' | ');
  };
  return { issuer, fleet, verdicts };
}

test.for([
  ['v1', 'jwt'],
  ['v2 modern', 'jwt'],
  ['v2 modern', 'opaque'],
] as const)(
  'the official %s client goes from 401 to a %s token and a call, and steps up',
  async ([kind, format]) => {
    const { issuer, fleet, verdicts } = await setUp(format);
    const host = new Host();
    const { client, call, newTransport } = officialClient(kind, fleet.url, { authProvider: host });
    const finishAuth = (transport: any) =>
      transport.finishAuth(kind === 'v1' ? host.callback.get('code') : host.callback);

    const refused = newTransport();
    await expect(client.connect(refused)).rejects.toThrow(/unauthorized/i);
    await finishAuth(refused);
    const transport = newTransport();
    await client.connect(transport);
    expect(await call('whoami')).toContain(`${issuer.url}#ada`);
    expect(await call('deploy', { id: '1' })).toBe('deployed');

    expect(host.tokens().scope).toBe('mcp');
    await expect(call('admin')).rejects.toThrow(/unauthorized/i);
    await finishAuth(transport);
    expect(await call('admin')).toBe('allowed');

    const token = host.tokens().access_token;
    if (format === 'opaque') {
      const body = new URLSearchParams({ token, client_id: host.clientInformation().client_id });
      await fetch(`${issuer.url}/token/revocation`, { method: 'POST', body });
      expect(await verdicts(token)).toBe('401 The bearer token is not active.');
    }
    for (const { process } of fleet.replicas) expect(process.stderr).not.toContain(token);
  },
);

test('wrong, expired and unsigned tokens are refused, keys rotate, and an outage lets nobody new in', async () => {
  const { issuer, fleet, verdicts } = await setUp();
  const good = await issuer.tokenFor(fleet.url);
  const admitted = `200 ${issuer.url}#mcp`;
  issuer.state.isUp = false;
  expect(await verdicts(good)).toMatch(/^503 [^|]+$/);
  issuer.state.isUp = true;
  expect(await verdicts(good)).toBe(admitted);

  expect(await verdicts(await issuer.tokenFor('https://other.example/mcp'))).toBe(
    '401 The bearer token is meant for another audience.',
  );
  expect(await verdicts(await (await startIssuer()).tokenFor(fleet.url))).toBe(
    '401 The bearer token is not signed by the issuer.',
  );
  expect(await verdicts(new UnsecuredJWT(decodeJwt(good)).encode())).toBe(
    '401 The bearer token is not signed with a public key.',
  );

  await issuer.rotateKey();
  expect(await verdicts(await issuer.tokenFor(fleet.url))).toBe(admitted);
  expect(await verdicts(good)).toBe(admitted);

  issuer.state.ttlSeconds = 1;
  const brief = await issuer.tokenFor(fleet.url);
  await eventually(async () => expect(await verdicts(brief)).toBe('401 The bearer token has expired.'));
});

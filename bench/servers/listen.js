import { createServer } from 'node:http';

/** With ISSUER set, a peer verifies each request's JWT with jose, as its users would. */
async function withAuth(handle) {
  const { ISSUER: issuer, AUDIENCE: audience } = process.env;
  if (!issuer) return handle;
  const { createRemoteJWKSet, jwtVerify } = await import('jose');
  const keys = createRemoteJWKSet(new URL('/jwks', issuer));
  return (request, response) =>
    jwtVerify(request.headers.authorization.slice('Bearer '.length), keys, { issuer, audience }).then(
      () => handle(request, response),
      () => response.writeHead(401).end(),
    );
}

export async function listen(handle) {
  const listener = createServer({ keepAliveTimeout: 600_000 }, await withAuth(handle));
  listener.listen({ port: 0, host: '127.0.0.1', backlog: 4096 }, () => {
    console.error(`listening on http://127.0.0.1:${listener.address().port}/mcp`);
  });
}

import { createServer } from 'node:http';
import {
  localhostHostValidation,
  localhostOriginValidation,
  toNodeHandler,
} from '@modelcontextprotocol/node';
import { createMcpHandler } from '@modelcontextprotocol/server';
import { createLabServer } from './server.js';
import config from './wirewright.config.js';

const grants = new Map(Object.entries(config.auth.tokens));
const guards = [localhostHostValidation(), localhostOriginValidation()];
const handle = toNodeHandler(createMcpHandler(createLabServer));

const listener = createServer((request, response) => {
  if (!guards.every((passes) => passes(request, response))) return;
  const token = request.headers.authorization?.replace(/^Bearer /i, '');
  const grant = grants.get(token);
  if (!grant) {
    response.writeHead(401, { 'www-authenticate': 'Bearer realm="mcp"' }).end();
    return;
  }
  request.auth = { token, clientId: grant.principal, scopes: grant.scopes };
  void handle(request, response);
});

listener.listen(Number(process.env.PORT ?? 3000), '127.0.0.1', () => {
  console.error(`lab is listening on http://127.0.0.1:${listener.address().port}/mcp`);
});

import { acceptedContent, inputRequired, McpServer, ResourceTemplate } from '@modelcontextprotocol/server';
import { register } from '../register.js';

export function createServer(announceUpdate) {
  const capabilities = { tools: {}, resources: { subscribe: true } };
  const server = new McpServer({ name: 'bench', version: '1.0.0' }, { capabilities });
  register(server, { acceptedContent, inputRequired, ResourceTemplate }, announceUpdate);
  return server;
}

import { createMcpHandler } from '@modelcontextprotocol/server';
import { createServer } from './server.js';

// Its default of 4 MB and 1,024 subscribers would rule it out of the large rows.
export const mcp = createMcpHandler(() => createServer((uri) => mcp.notify.resourceUpdated(uri)), {
  maxRequestBodySize: 16 * 1024 * 1024,
  maxSubscriptions: 10_000,
});
export const handler = mcp.fetch;

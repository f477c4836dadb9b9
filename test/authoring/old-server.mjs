// A server on the first official SDK: on stdio, or with --sse on the deprecated HTTP+SSE transport.
import { createServer } from 'node:http';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { SSEServerTransport } from '@modelcontextprotocol/sdk/server/sse.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';

const server = new McpServer({ name: 'old', version: '1' });
server.registerTool('hello', {}, () => ({ content: [{ type: 'text', text: process.env.WORD ?? 'hi' }] }));

if (process.argv.includes('--sse')) {
  let transport;
  const http = createServer((request, response) => {
    if (request.url.startsWith('/messages')) return transport.handlePostMessage(request, response);
    if (request.method !== 'GET') return response.writeHead(405).end();
    transport = new SSEServerTransport('/messages', response);
    return server.connect(transport);
  });
  http.listen(0, '127.0.0.1', () => console.error(`http://127.0.0.1:${http.address().port}/sse`));
} else {
  await server.connect(new StdioServerTransport());
}

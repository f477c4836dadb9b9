import { createServer } from 'node:http';
import { toNodeHandler } from '@modelcontextprotocol/node';
import { ZodJsonSchemaAdapter } from '@tmcp/adapter-zod';
import { HttpTransport } from '@tmcp/transport-http';
import { StdioTransport } from '@tmcp/transport-stdio';
import { McpServer } from 'tmcp';
import * as z from 'zod';

const options = { adapter: new ZodJsonSchemaAdapter(), capabilities: { tools: { listChanged: true } } };
const server = new McpServer({ name: 'tmcp', version: '1.0.0', description: 'Greets.' }, options);
server.tool(
  { name: 'greet', description: 'Greet someone.', schema: z.object({ name: z.string() }) },
  ({ name }) => ({
    content: [{ type: 'text', text: `Hello, ${name}!` }],
  }),
);

if (process.argv.includes('http')) {
  const transport = new HttpTransport(server, { path: '/mcp' });
  const fetch = async (request) => (await transport.respond(request)) ?? new Response(null, { status: 404 });
  createServer(toNodeHandler({ fetch })).listen();
} else new StdioTransport(server).listen();

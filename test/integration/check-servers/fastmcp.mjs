import { FastMCP } from 'fastmcp';
import * as z from 'zod';

const server = new FastMCP({ name: 'fastmcp', version: '1.0.0' });
server.addTool({
  name: 'greet',
  description: 'Greet someone.',
  parameters: z.object({ name: z.string() }),
  execute: async ({ name }) => `Hello, ${name}!`,
});

const http = { transportType: 'httpStream', httpStream: { port: 3000 } };
await server.start(process.argv.includes('http') ? http : { transportType: 'stdio' });

import * as z from 'zod';

/** @param {import('@modelcontextprotocol/server').McpServer} server */
export function register(server) {
  server.registerTool(
    'greet',
    {
      description: 'Greet someone by name.',
      inputSchema: z.object({ name: z.string().describe('Who to greet') }),
      annotations: { readOnlyHint: true },
    },
    ({ name }) => ({ content: [{ type: 'text', text: `Hello, ${name}!` }] }),
  );
}

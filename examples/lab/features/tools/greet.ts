import type { McpServer } from 'wirewright';
import * as z from 'zod';

export function register(server: McpServer): void {
  server.registerTool(
    'greet',
    {
      description: 'Greet someone by name.',
      inputSchema: z.object({ name: z.string().describe('Who to greet') }),
      annotations: { readOnlyHint: true },
    },
    ({ name }) => `Hello, ${name}!`,
  );
}

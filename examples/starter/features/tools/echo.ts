import type { McpServer } from 'wirewright';
import * as z from 'zod';

export function register(server: McpServer): void {
  server.registerTool(
    'echo',
    {
      title: 'Echo',
      description: 'Repeat a message, to show that the server is connected.',
      inputSchema: z.object({ message: z.string().describe('The text to repeat.') }),
      annotations: { readOnlyHint: true, openWorldHint: false },
    },
    ({ message }) => message,
  );
}

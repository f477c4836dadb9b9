import type { McpServer } from 'wirewright';
import * as z from 'zod';

export function register(server: McpServer): void {
  server.registerPrompt(
    'review',
    {
      description: 'Ask for a code review.',
      argsSchema: z.object({ code: z.string().describe('The code to review') }),
    },
    ({ code }) => `Review this code for faults:\n\n${code}`,
  );
}

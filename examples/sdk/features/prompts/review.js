import * as z from 'zod';

/** @param {import('@modelcontextprotocol/server').McpServer} server */
export function register(server) {
  server.registerPrompt(
    'review',
    {
      description: 'Ask for a code review.',
      argsSchema: z.object({ code: z.string().describe('The code to review') }),
    },
    ({ code }) => ({
      messages: [
        { role: 'user', content: { type: 'text', text: `Review this code for faults:\n\n${code}` } },
      ],
    }),
  );
}

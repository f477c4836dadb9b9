import type { McpServer } from 'wirewright';
import * as z from 'zod';

export function register(server: McpServer): void {
  server.registerPrompt(
    'scaffold-plan',
    {
      title: 'Scaffold plan',
      description: 'Plan the tools, resources and prompts of a new server.',
      argsSchema: z.object({ goal: z.string().describe('What the server should let a model do.') }),
    },
    ({ goal }) =>
      `Plan an MCP server with this goal: ${goal}\n\n` +
      'List the fewest tools, resources and prompts that reach it. For each, give its name, its ' +
      'arguments and the "wirewright create" command that adds it.',
  );
}

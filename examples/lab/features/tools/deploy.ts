import type { McpServer } from 'wirewright';
import * as z from 'zod';

export function register(server: McpServer): void {
  server.registerTool(
    'deploy',
    {
      description: 'Deploy a release, once the user confirms.',
      inputSchema: z.object({ env: z.string().describe('The environment, such as staging') }),
      annotations: { destructiveHint: true },
      scopes: ['deploy:write'],
    },
    async ({ env }, ctx) => ((await ctx.confirm(`Deploy to ${env}?`)) ? `deployed to ${env}` : 'cancelled'),
  );
}

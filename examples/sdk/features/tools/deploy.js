import { acceptedContent, inputRequired, inputResponse, requireScopes } from '@modelcontextprotocol/server';
import * as z from 'zod';

const Confirmation = z.object({ confirm: z.boolean() });

/** @param {import('@modelcontextprotocol/server').McpServer} server */
export function register(server) {
  server.registerTool(
    'deploy',
    {
      description: 'Deploy a release, once the user confirms.',
      inputSchema: z.object({ env: z.string().describe('The environment, such as staging') }),
      annotations: { destructiveHint: true },
      scopeChallenge: requireScopes('deploy:write'),
    },
    ({ env }, { mcpReq: { inputResponses } }) => {
      if (inputResponse(inputResponses, 'confirm').kind === 'missing') {
        const confirm = inputRequired.elicit({ message: `Deploy to ${env}?`, requestedSchema: Confirmation });
        return inputRequired({ inputRequests: { confirm } });
      }
      const isConfirmed = acceptedContent(inputResponses, 'confirm', Confirmation)?.confirm;
      return { content: [{ type: 'text', text: isConfirmed ? `deployed to ${env}` : 'cancelled' }] };
    },
  );
}

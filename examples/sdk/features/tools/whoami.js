import * as z from 'zod';

const replica = process.env.REPLICA ?? `pid-${process.pid}`;

/** @param {import('@modelcontextprotocol/server').McpServer} server */
export function register(server) {
  server.registerTool(
    'whoami',
    {
      description: 'Say who is calling, in which era, and which replica answers.',
      outputSchema: z.object({
        era: z.enum(['modern', 'legacy']),
        principal: z.string(),
        scopes: z.array(z.string()),
        replica: z.string(),
      }),
      annotations: { readOnlyHint: true },
    },
    ({ mcpReq, http }) => ({
      structuredContent: {
        era: mcpReq.envelope ? 'modern' : 'legacy',
        principal: http?.authInfo?.clientId ?? 'local',
        scopes: http?.authInfo?.scopes ?? [],
        replica,
      },
    }),
  );
}

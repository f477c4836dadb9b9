import type { McpServer } from 'wirewright';
import * as z from 'zod';

const replica = process.env.REPLICA ?? `pid-${process.pid}`;

export function register(server: McpServer): void {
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
    ({ era, principal, scopes }) => ({ era, principal, scopes: [...scopes], replica }),
  );
}

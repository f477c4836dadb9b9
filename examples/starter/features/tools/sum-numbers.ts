import { type McpServer, ToolError } from 'wirewright';
import * as z from 'zod';

export function register(server: McpServer): void {
  server.registerTool(
    'sum_numbers',
    {
      title: 'Sum numbers',
      description: 'Add up a list of numbers.',
      inputSchema: z.object({ numbers: z.array(z.number()).describe('The numbers to add.') }),
      outputSchema: z.object({ sum: z.number() }),
      annotations: { readOnlyHint: true, openWorldHint: false },
    },
    ({ numbers }) => {
      const sum = numbers.reduce((total, number) => total + number, 0);
      // The model reads a ToolError's message, so say what it can do about it.
      if (!Number.isFinite(sum)) throw new ToolError('The sum is too large. Try smaller numbers.');
      return { sum };
    },
  );
}

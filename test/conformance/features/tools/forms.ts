import type { McpServer } from 'wirewright';
import * as z from 'zod';

const titled = (title: string) => [1, 2, 3].map((n) => ({ const: `value${n}`, title: `${title} ${n}` }));
const options = ['option1', 'option2', 'option3'];

const forms = {
  test_elicitation_sep1034_defaults: z.object({
    name: z.string().default('John Doe'),
    age: z.int().default(30),
    score: z.number().default(95.5),
    status: z.enum(['active', 'inactive', 'pending']).default('active'),
    verified: z.boolean().default(true),
  }),
  test_elicitation_sep1330_enums: {
    type: 'object',
    properties: {
      untitledSingle: { type: 'string', enum: options },
      titledSingle: { type: 'string', oneOf: titled('Option') },
      legacyEnum: { type: 'string', enum: ['opt1', 'opt2', 'opt3'], enumNames: ['One', 'Two', 'Three'] },
      untitledMulti: { type: 'array', items: { type: 'string', enum: options } },
      titledMulti: { type: 'array', items: { anyOf: titled('Choice') } },
    },
  },
  test_streaming_elicitation: z.object({ name: z.string() }),
};

export function register(server: McpServer): void {
  for (const [name, form] of Object.entries(forms)) {
    server.registerTool(name, { description: 'Asks for a form.' }, async (ctx) => {
      return `Elicitation completed: ${JSON.stringify(await ctx.ask('Fill this in.', form))}`;
    });
  }
  server.registerTool(
    'test_elicitation',
    { description: 'Asks who the user is.', inputSchema: z.object({ message: z.string() }) },
    async ({ message }, ctx) => {
      const answer = await ctx.ask(message, z.object({ username: z.string(), email: z.string() }));
      return `User response: ${JSON.stringify(answer)}`;
    },
  );
}

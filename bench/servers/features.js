// What every server under test offers: the same Zod schemas and the same work.
import * as z from 'zod';

const count = (name, fallback) => Array.from({ length: Number(process.env[name] ?? fallback) }, (_, n) => n);

export const text = (value) => ({ content: [{ type: 'text', text: value }] });

export const tools = count('TOOLS', 50).map((n) => ({
  name: `tool_${n}`,
  description: `Looks up records of kind ${n} and says what it found.`,
  schema: z.object({
    query: z.string().describe('What to look for'),
    limit: z.number().int().min(1).max(100).describe('How many to return'),
    tags: z.array(z.string()).optional(),
  }),
  run: ({ query, limit }) => text(`${limit}:${query}`),
}));

export const templates = count('TEMPLATES', 0).map((n) => ({
  name: `kind_${n}`,
  uri: `bench://kind${n}/{id}`,
  read: (uri, { id }) => ({ contents: [{ uri: String(uri), text: `${n}:${id}` }] }),
}));

/** Features beyond plain tools. They are left out unless asked for, so that 50 tools means 50. */
export const extras = process.env.EXTRAS && {
  size: z.object({ size: z.number() }),
  rows: z.object({ rows: z.array(z.object({ id: z.number(), name: z.string(), open: z.boolean() })) }),
  makeRows({ size }) {
    const structuredContent = {
      rows: Array.from({ length: size }, (_, id) => ({ id, name: `row ${id}`, open: id % 2 === 0 })),
    };
    return { ...text(JSON.stringify(structuredContent)), structuredContent };
  },
  confirmation: z.object({ confirm: z.boolean() }),
  topic: z.object({ topic: z.string() }),
  prompt: ({ topic }) => ({
    messages: [{ role: 'user', content: { type: 'text', text: `Explain ${topic}.` } }],
  }),
  watchedUri: 'bench://watched',
};

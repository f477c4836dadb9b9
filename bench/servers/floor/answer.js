// No MCP server: it only parses, validates the arguments and serializes, which no server can avoid.
import * as z from 'zod';
import { extras, tools } from '../features.js';

const byName = new Map(tools.map((tool) => [tool.name, tool]));
if (extras) byName.set('rows', { schema: extras.size, run: extras.makeRows });
const list = JSON.stringify({
  tools: tools.map(({ name, description, schema }) => ({
    name,
    description,
    inputSchema: z.toJSONSchema(schema),
  })),
});

export function answer(frame) {
  const { id, method, params } = JSON.parse(frame);
  if (method !== 'tools/call') return `{"jsonrpc":"2.0","id":${id},"result":${list}}`;
  const tool = byName.get(params.name);
  return JSON.stringify({ jsonrpc: '2.0', id, result: tool.run(tool.schema.parse(params.arguments)) });
}

import { ZodJsonSchemaAdapter } from '@tmcp/adapter-zod';
import { McpServer } from 'tmcp';
import { extras, templates, text, tools } from '../features.js';

export const server = new McpServer(
  { name: 'bench', version: '1.0.0', description: 'Under test' },
  {
    adapter: new ZodJsonSchemaAdapter(),
    capabilities: { tools: {}, prompts: {}, resources: { subscribe: true } },
  },
);

for (const { name, description, schema, run } of tools) server.tool({ name, description, schema }, run);
for (const { name, uri, read } of templates) server.template({ name, description: name, uri }, read);

if (extras) {
  const tool = (name, config, run) => server.tool({ name, description: name, ...config }, run);
  tool('rows', { schema: extras.size, outputSchema: extras.rows }, extras.makeRows);
  tool('steps', { schema: extras.size }, ({ size }) => {
    for (let progress = 1; progress <= size; progress++) server.progress(progress, size);
    return text('done');
  });
  tool('deploy', { schema: extras.topic, replayable: true }, async ({ topic }) => {
    const { content } = await server.elicitation(`Deploy ${topic}?`, extras.confirmation);
    return text(content.confirm ? topic : 'cancelled');
  });
  tool('announce', {}, () => {
    server.changed('resource', extras.watchedUri);
    return text('done');
  });
  server.resource({ name: 'watched', description: 'watched', uri: extras.watchedUri }, () => ({
    contents: [],
  }));
  server.prompt({ name: 'explain', description: 'explain', schema: extras.topic }, extras.prompt);
}

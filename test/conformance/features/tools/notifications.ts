import { setTimeout as sleep } from 'node:timers/promises';
import type { McpServer } from 'wirewright';

export function register(server: McpServer): void {
  for (const name of ['test_tool_with_logging', 'test_logging_tool']) {
    server.registerTool(name, { description: 'Logs three times.' }, async (ctx) => {
      for (const line of ['Tool execution started', 'Tool processing data', 'Tool execution completed']) {
        await ctx.mcpReq.log('info', line);
        await sleep(50);
      }
      return 'Logged.';
    });
  }
  server.registerTool('test_tool_with_progress', { description: 'Reports progress.' }, async (ctx) => {
    for (const done of [0, 50, 100]) {
      ctx.progress(done, 100);
      await sleep(50);
    }
    return 'Done.';
  });

  const description = 'Comes and goes.';
  const toggled = {
    tool: server.registerTool('test_toggled_tool', { description }, () => 'Here.'),
    prompt: server.registerPrompt('test_toggled_prompt', { description }, () => 'Here.'),
  };
  for (const [kind, feature] of Object.entries(toggled)) {
    server.registerTool(`test_trigger_${kind}_change`, { description: `Changes the ${kind} list.` }, () => {
      feature.update({ enabled: !feature.enabled });
      return 'Changed.';
    });
  }
}

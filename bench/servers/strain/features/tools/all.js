import { setTimeout as sleep } from 'node:timers/promises';
import * as wirewright from 'wirewright';
import * as z from 'zod';
import { register as registerAll } from '../../../register.js';

export function register(server) {
  registerAll(server, wirewright);
  let aborted = 0;

  server.registerTool('hang', {}, (ctx) => {
    ctx.mcpReq.signal.addEventListener('abort', () => aborted++);
    ctx.progress(1);
    return new Promise(() => {});
  });
  server.registerTool('slow', { inputSchema: z.object({ ms: z.number() }) }, ({ ms }) => sleep(ms, 'done'));
  server.registerTool('stats', {}, async () => {
    // Lets dropped connections be noticed first.
    await sleep(100);
    globalThis.gc();
    return { structuredContent: { aborted, heap: process.memoryUsage().heapUsed / 1024 / 1024 } };
  });
}

import { expect, vi } from 'vitest';
import { ASKABLE, meta, type Wire } from '../support/wire.ts';

export const TASKS = 'io.modelcontextprotocol/tasks';
export const WITH_TASKS = { _meta: meta({ ...ASKABLE, extensions: { [TASKS]: {} } }) };

/** A client that declares the tasks extension. */
export function taskClient(wire: Wire) {
  const ask = (method: string, params: object) => wire.ask(method, { ...WITH_TASKS, ...params });
  const get = (taskId: string) => ask('tasks/get', { taskId });
  return {
    wire,
    ask,
    get,
    call: async (name: string, args = {}, extra = {}) =>
      (await ask('tools/call', { name, arguments: args, ...extra })).result,
    update: (taskId: string, inputResponses: unknown) => ask('tasks/update', { taskId, inputResponses }),
    cancel: (taskId: string) => ask('tasks/cancel', { taskId }),
    until: (taskId: string, expected: object) =>
      vi.waitFor(
        async () => {
          const reply = await get(taskId);
          expect(reply).toMatchObject({ result: expected });
          return reply.result;
        },
        { timeout: 45_000, interval: 20 },
      ),
  };
}

import { once } from 'node:events';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { build, node } from '../authoring/built.ts';
import { freePort, toolFile } from '../authoring/support.ts';
import { scratchDir } from '../support/paths.ts';
import { Process } from '../support/processes.ts';
import { meta, StdioWire } from '../support/wire.ts';
import { condaBin } from './programs.ts';

test('a built file carries the Redis client and BullMQ if the project names them', async () => {
  const port = await freePort();
  const command = [join(condaBin('valkey-server'), 'valkey-server')];
  const valkey = new Process(['--bind', '127.0.0.1', '--port', `${port}`, '--save', ''], {
    command,
    cwd: scratchDir(),
  });
  onTestFinished(async () => void (await valkey.stop()));
  while (!valkey.stdout.includes('Ready to accept')) await once(valkey.child.stdout, 'data');

  const { out } = await build({
    'package.json': JSON.stringify({ dependencies: { ioredis: '*', bullmq: '*' } }),
    'features/tools/report.ts': toolFile('report', "() => 'done'", '', '{ task: true }'),
  });
  const start = () =>
    new StdioWire(['--store', `redis://127.0.0.1:${port}`], {
      ...node(out),
      env: { WIREWRIGHT_KEYS: 'k'.repeat(32) },
    });
  const _meta = meta({ extensions: { 'io.modelcontextprotocol/tasks': {} } });
  const { taskId } = (await start().call('report', {}, { _meta })).result;

  const other = start();
  await expect
    .poll(async () => (await other.ask('tasks/get', { taskId, _meta })).result, { timeout: 30_000 })
    .toMatchObject({ status: 'completed', result: { content: [{ text: 'done' }] } });
});

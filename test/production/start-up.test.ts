import { expect, test } from 'vitest';
import { runCli, scratchProject, writeFiles } from '../support/processes.ts';

test("a failure in a file that a feature imports names that file's line, not a package's", async () => {
  const dir = scratchProject({
    'features/tools/a.ts': "import '../../lib/settings.ts';\nexport function register() {}",
    'lib/settings.ts': "import * as z from 'zod';\n\nz.string().parse(undefined);",
  });
  const { code, stderr } = await runCli(['serve', dir]);
  expect(code).toBe(1);
  expect(stderr).toMatch(/features\/tools\/a\.ts: .*\n\s+at .*lib\/settings\.ts:3:/s);
});

test('a server loads none of the packages for OAuth, Redis, queues or telemetry unless it uses them', async () => {
  const dir = scratchProject({
    'features/tools/a.js':
      "export const register = (server) => server.registerTool('a', { task: true }, () => '');",
  });
  writeFiles(dir, {
    'hooks.mjs': `export function resolve(name, context, next) {
      if (/^(jose|ioredis|bullmq|@opentelemetry)/.test(name)) throw new Error('Loaded ' + name);
      return next(name, context);
    }`,
    'register.mjs': "import { register } from 'node:module'; register('./hooks.mjs', import.meta.url);",
  });
  const options = { cwd: dir, env: { NODE_OPTIONS: '--import ./register.mjs' } };
  expect(await runCli(['serve'], options)).toMatchObject({ code: 0 });
  const { code, stderr } = await runCli(['serve', '--store', 'redis://127.0.0.1:1'], options);
  expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringContaining('Run "npm install ioredis"') });
});

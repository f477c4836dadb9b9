import { delimiter, join } from 'node:path';
import { expect, test } from 'vitest';
import { root } from '../support/paths.ts';
import { runCli } from '../support/processes.ts';
import { condaBin } from './programs.ts';

test.for(['20.19', '22', '24'])('the engine and serve pass their tests on Node %s', async (version) => {
  const bin = condaBin(`nodejs=${version}`);
  const { code, stdout, stderr } = await runCli(['run', '--project', 'main', 'test/engine/', 'test/serve/'], {
    command: [join(bin, 'node'), join(root, 'node_modules/vitest/vitest.mjs')],
    cwd: root,
    env: { PATH: bin + delimiter + process.env.PATH },
  });
  expect(code, stdout + stderr).toBe(0);
});

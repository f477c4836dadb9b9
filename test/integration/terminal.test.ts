import { once } from 'node:events';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { commandLine } from '../../src/cli/shell.ts';
import { cli, root } from '../support/paths.ts';
import { Process } from '../support/processes.ts';

/** Runs `call` on a real terminal, which util-linux's `script` provides, and types at each prompt. */
async function converse(args: string[], dialogue: [prompt: string, typed: string][]) {
  const node = [process.execPath, cli];
  const line = commandLine(
    ...node,
    'call',
    ...args,
    '--',
    ...node,
    'serve',
    join(root, 'test/authoring/fixture'),
  );
  const terminal = new Process(['-qec', line, '/dev/null'], { command: ['script'] });
  onTestFinished(async () => void (await terminal.stop()));
  let seen = 0;
  for (const [prompt, typed] of dialogue) {
    while (!terminal.stdout.includes(prompt, seen)) await once(terminal.child.stdout, 'data');
    seen = terminal.stdout.length;
    terminal.child.stdin.write(typed);
  }
  expect(await terminal.exited, terminal.stdout).toBe(0);
  return terminal.stdout;
}

test.skipIf(process.platform !== 'linux').each(['modern', 'legacy'])(
  'a person answers a %s server',
  async (era) => {
    const deploy = ['deploy', '{"env":"prod"}', '--era', era];
    expect(await converse(deploy, [['[y/N]', 'y\r']])).toMatch(/Deploy to prod\?.*deployed to prod/s);
    expect(await converse(deploy, [['[y/N]', '\r']])).toContain('cancelled');
    expect(await converse(deploy, [['[y/N]', '\x03']])).toContain('cancelled');

    const order = ['order', '--era', era];
    const form = await converse(order, [
      ['size (s | l): ', 'xl\r'],
      ['size (s | l): ', 'l\r'],
      ['count (default 1): ', '\r'],
      ['express (y/n; default false): ', 'y\r'],
    ]);
    expect(form).toMatch(/Choose from: s, l.*\{"size":"l","count":1,"express":true\}/s);
    expect(await converse(order, [['size (s | l): ', '\x04']])).toContain('"nothing"');
  },
);

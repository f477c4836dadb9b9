import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchDir } from '../support/paths.ts';
import { runCli, writeFiles } from '../support/processes.ts';
import { linkPackages, snapshot, typeCheck } from './support.ts';

test('a new project passes its own tests and type check', async () => {
  const dir = join(scratchDir(), 'new', 'My Shop');
  const { code, stdout } = await runCli(['init', dir]);
  expect([code, stdout]).toEqual([0, expect.stringContaining(`cd '${dir}'`)]);

  const manifest = JSON.parse(readFileSync(join(dir, 'package.json'), 'utf8'));
  const files = Object.keys(snapshot(dir));
  expect(manifest.name).toBe('my-shop');
  expect(files).toContain(manifest.dependencies.wirewright.replace('file:', ''));
  expect(files).toContain('.gitignore');

  linkPackages(dir);
  expect(await typeCheck(dir)).toMatchObject({ code: 0, stdout: '' });
  const tests = await runCli(['--test', '--test-reporter=tap'], { cwd: dir, command: [process.execPath] });
  expect(tests).toMatchObject({ code: 0, stdout: expect.stringContaining('# pass 2') });
});

test('it writes beside files that are not in its way', async () => {
  const dir = scratchDir();
  writeFiles(dir, { '.git/HEAD': 'main', 'notes.txt': 'mine' });
  expect((await runCli(['init', '.'], { cwd: dir })).stdout).not.toContain('cd ');
  expect(snapshot(dir)).toMatchObject({
    '.git/HEAD': 'main',
    'notes.txt': 'mine',
    'package.json': expect.any(String),
  });
});

test.each([
  ['a file is in its way', '.', {}, /already has README.md.*Name a new folder/],
  ['the folder is a file', 'README.md', {}, /is a file\. Name a new/],
  ['the folder is below a file', 'README.md/sub', {}, /Choose another folder/],
  ['npm is missing', 'sub', { PATH: '' }, /Is npm on the PATH/],
])('it writes nothing if %s', async (_, target, env, message) => {
  const dir = scratchDir();
  writeFiles(dir, { 'README.md': 'mine' });
  expect(await runCli(['init', target], { cwd: dir, env })).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(message),
  });
  expect(snapshot(dir)).toEqual({ 'README.md': 'mine' });
});

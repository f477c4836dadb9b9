// Follows a page of the docs as a reader would: saves each file that it shows, and types each command.
import { mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { expect } from 'vitest';
import { cli, root, scratchDir } from '../support/paths.ts';
import { runCli, writeFiles } from '../support/processes.ts';
import { isolatedHome, linkPackages } from './support.ts';

function blocksOf(page: string) {
  const text = readFileSync(join(root, 'docs', page), 'utf8');
  return [...text.matchAll(/^```(\w*)\n(.*?)^```$/gms)].map(([, language, code]) => ({ language, code }));
}

/** A block of code names its file in its first line, so none can go untested. */
function fileOf({ language, code }: { language: string; code: string }) {
  if (!['ts', 'js', 'html'].includes(language)) return {};
  const name = /^(?:\/\/|<!--) (\S+)/.exec(code)?.[1];
  if (!name) throw new Error(`This block names no file:\n${code}`);
  return { [name]: code };
}

export const filesOf = (page: string): Record<string, string> =>
  Object.assign({}, ...blocksOf(page).map(fileOf));

/** Returns the folder that the reader ends in. Shown output must appear in order; `…` stands for any text. */
export async function follow(page: string, start: string) {
  const home = scratchDir();
  const bin = join(home, 'bin');
  mkdirSync(bin);
  symlinkSync(cli, join(bin, 'wirewright'));
  const PATH = [bin, join(root, 'node_modules/.bin'), dirname(process.execPath), process.env.PATH].join(
    delimiter,
  );
  let cwd = start;

  for (const block of blocksOf(page)) {
    writeFiles(cwd, fileOf(block));
    if (block.language !== 'console') continue;
    for (const step of block.code.split(/^\$ /m).slice(1)) {
      const [command, ...shown] = step.trimEnd().split('\n');
      if (command.startsWith('cd ')) cwd = join(cwd, command.slice(3));
      else if (command === 'npm install') linkPackages(cwd);
      else {
        const env = { ...isolatedHome(home), PATH, npm_config_update_notifier: 'false' };
        const { code, stdout, stderr } = await runCli([command.replace(/^npx /, '')], {
          cwd,
          env,
          command: ['sh', '-c'],
        });
        expect(code, `${command}\n${stdout}${stderr}`).toBe(0);
        const literal = shown.join('\n').replaceAll(/[^\w\s…]/g, '\\$&');
        expect(stdout, command).toMatch(new RegExp(literal.replaceAll(/\n?…\n?/g, '.*'), 's'));
      }
    }
  }
  return cwd;
}

import { execFileSync } from 'node:child_process';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { root } from '../support/paths.ts';

const home = process.env.WIREWRIGHT_TEST_PROGRAMS ?? join(root, '.cache/programs');

/** Installs conda-forge packages, such as `nodejs=22`, once, and returns the folder of their programs. */
export function condaBin(...packages: string[]) {
  const prefix = join(home, packages.join('+').replaceAll(/[^\w.+-]/g, '-'));
  const installed = join(prefix, '.installed');
  if (!existsSync(installed)) {
    const args = [
      'create',
      '-y',
      '-q',
      '-p',
      prefix,
      '--override-channels',
      '-c',
      'conda-forge',
      ...packages,
    ];
    try {
      execFileSync('micromamba', args, { stdio: 'pipe' });
    } catch (cause) {
      throw new Error(`Could not install ${packages.join(' ')}. Is micromamba on PATH?`, { cause });
    }
    writeFileSync(installed, '');
  }
  return join(prefix, 'bin');
}

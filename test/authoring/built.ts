import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { scratchDir } from '../support/paths.ts';
import { runCli } from '../support/processes.ts';
import { linkedProject } from './support.ts';

/** Builds into an empty folder, and removes the project. */
export async function build(files: Record<string, string>, flags: string[] = [], env = {}) {
  const dir = linkedProject(files);
  const out = join(scratchDir(), 'server.mjs');
  const result = await runCli(['build', dir, '--out', out, ...flags], { env });
  expect(result, result.stderr).toMatchObject({ code: 0 });
  rmSync(dir, { recursive: true });
  return { out, stderr: result.stderr };
}

export const node = (file: string) => ({ command: [process.execPath, file], cwd: '/' });

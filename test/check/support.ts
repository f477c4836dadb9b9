import { join } from 'node:path';
import { root } from '../support/paths.ts';

export const stdioServer = join(root, 'test/check/fixtures/stdio.mjs');
export const asAlice = { authorization: 'Bearer alice-secret' };
export const asBob = { authorization: 'Bearer bob-secret' };

export function fixture(eras: string, fault?: string) {
  return { command: process.execPath, args: [stdioServer, eras, ...(fault ? [fault] : [])] };
}

export function script(source: string) {
  return { command: process.execPath, args: ['-e', source] };
}

/** The distinct rules among a report's findings. */
export function rulesIn({ findings }, severity?: string) {
  const matching = findings.filter((finding) => !severity || finding.severity === severity);
  return [...new Set(matching.map(({ rule }) => rule))].sort();
}

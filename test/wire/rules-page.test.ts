import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { root } from '../support/paths.ts';

test('docs/rules.md is current; if not, run node scripts/rules-page.js', () => {
  const page = execFileSync(process.execPath, [join(root, 'scripts/rules-page.js'), '--print'], {
    encoding: 'utf8',
  });
  expect(readFileSync(join(root, 'docs/rules.md'), 'utf8')).toBe(page);
});

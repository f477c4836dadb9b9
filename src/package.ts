import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

/** A path inside this package. This file sits one level below the root, in src/ and in dist/ alike. */
export function packagePath(relative = ''): string {
  return fileURLToPath(new URL(`../${relative}`, import.meta.url));
}

export function packageVersion(): string {
  return JSON.parse(readFileSync(packagePath('package.json'), 'utf8')).version;
}

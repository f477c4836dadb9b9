import { existsSync } from 'node:fs';
import { join, sep } from 'node:path';
import type { Plugin, TsconfigRaw } from 'esbuild';

/** esbuild reads no tsconfig.json under node_modules, which is where an installed project lies. */
export const readInstalledTsconfig: Plugin = {
  name: 'read-installed-tsconfig',
  async setup(bundler) {
    const dir = bundler.initialOptions.absWorkingDir as string;
    const path = join(dir, 'tsconfig.json');
    if (!dir.split(sep).includes('node_modules') || !existsSync(path)) return;

    const { createPathsMatcher, parseTsconfig } = await import('get-tsconfig');
    let config: ReturnType<typeof parseTsconfig>;
    try {
      config = parseTsconfig(path);
    } catch {
      // It may extend a file that only its author has.
      return;
    }
    bundler.initialOptions.tsconfigRaw = config as TsconfigRaw;
    const aliasesOf = createPathsMatcher({ path, config });
    bundler.onResolve({ filter: /^[^./]/ }, async ({ path: name, resolveDir, kind }) => {
      if (!resolveDir.startsWith(dir) || resolveDir.includes('node_modules', dir.length)) return undefined;
      for (const alias of aliasesOf?.(name) ?? []) {
        const resolved = await bundler.resolve(alias, { resolveDir: '/', kind });
        if (resolved.errors.length === 0) return resolved;
      }
      return undefined;
    });
  },
};

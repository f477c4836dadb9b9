// Bundles src/ into dist/. Dynamic imports become chunks, so a command loads only its own code.
import { chmodSync, rmSync } from 'node:fs';
import { build } from 'esbuild';

const entries = {
  cli: 'src/cli/main.ts',
  index: 'src/index.ts',
  check: 'src/check/index.ts',
  testing: 'src/testing/index.ts',
};

rmSync('dist', { recursive: true, force: true });
await build({
  entryPoints: entries,
  outdir: 'dist',
  bundle: true,
  splitting: true,
  packages: 'external',
  platform: 'node',
  format: 'esm',
  target: 'node20.19',
});
// The script and styles that `explain --html` writes into each page.
await build({
  entryPoints: [
    { in: 'src/trace/page/main.ts', out: 'page' },
    { in: 'src/trace/page/style.css', out: 'page' },
  ],
  outdir: 'dist',
  bundle: true,
  minify: true,
  format: 'iife',
});
chmodSync('dist/cli.js', 0o755);

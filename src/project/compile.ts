import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { dirname, extname, join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { type BuildFailure, build, type Loader, type Message, type Plugin, stop } from 'esbuild';
import { packagePath } from '../package.ts';
import { entrySource } from './entry.ts';
import type { Layout } from './layout.ts';

export interface Compiled {
  code: string;
  map: string;
  /** Every file whose change could change the code. */
  inputs: string[];
}

const TYPESCRIPT = /\.[cm]?tsx?$/;
const LOADERS: Record<string, Loader> = {
  '.ts': 'ts',
  '.mts': 'ts',
  '.cts': 'ts',
  '.tsx': 'tsx',
  '.jsx': 'jsx',
};

/**
 * Compiles a project's own files into one module that can be imported from anywhere. Packages stay
 * where they are, and Node loads them as it would for anyone.
 */
export async function compile(layout: Layout): Promise<Compiled> {
  const { dir } = layout;
  const packages = new Set<string>();
  try {
    const { outputFiles, metafile } = await build({
      stdin: { contents: entrySource(layout), resolveDir: dir, sourcefile: '<project>' },
      absWorkingDir: dir,
      outfile: join(dir, 'project.mjs'),
      write: false,
      metafile: true,
      bundle: true,
      platform: 'node',
      format: 'esm',
      target: `node${process.versions.node}`,
      // Node's own rules for finding a package's file.
      mainFields: ['main'],
      conditions: [],
      keepNames: true,
      ignoreAnnotations: true,
      sourcemap: 'external',
      sourcesContent: false,
      logLevel: 'silent',
      banner: { js: requireShim(JSON.stringify(join(dir, 'package.json'))) },
      plugins: [leavePackages(packages), keepLocations],
    });
    const text = (suffix: string) => outputFiles.find(({ path }) => path.endsWith(suffix))?.text ?? '';
    const sources = Object.keys(metafile.inputs).filter((file) => !file.endsWith('<project>'));
    return {
      code: text('.mjs'),
      map: text('.map'),
      inputs: [...sources.map((file) => resolve(dir, file)), ...packages],
    };
  } catch (error) {
    throw compileError(error);
  } finally {
    // Otherwise esbuild's process stays alive beside the server.
    await stop();
  }
}

/** Gives CommonJS files the `require` that an ES module lacks. `from` is an expression. */
export function requireShim(from: string): string {
  return `const require = process.getBuiltinModule('module').createRequire(${from});`;
}

function leavePackages(found: Set<string>): Plugin {
  return {
    name: 'leave-packages',
    setup(bundler) {
      bundler.onResolve({ filter: /^[^./]/ }, async ({ path, pluginData, importer, resolveDir, kind }) => {
        if (pluginData === found) return undefined;
        // Features must share this copy's classes, and need no copy of their own.
        const resolved =
          path === 'wirewright'
            ? { path: packagePath('dist/index.js'), external: false, errors: [] }
            : await bundler.resolve(path, { importer, resolveDir, kind, pluginData: found });
        // Built-ins need nothing, and esbuild has the better message for what can't be found.
        if (resolved.external || resolved.errors.length > 0) return undefined;
        // An alias for one of the project's own files, or a package that ships TypeScript or JSON.
        const isInstalled = path === 'wirewright' || isPackageImport(path, resolveDir);
        if (!isInstalled || TYPESCRIPT.test(resolved.path) || resolved.path.endsWith('.json'))
          return undefined;

        found.add(resolved.path);
        return {
          external: true,
          path: kind === 'require-call' ? resolved.path : pathToFileURL(resolved.path).href,
        };
      });
    },
  };
}

/** Whether a name is that of a package in a node_modules folder above `from`. */
function isPackageImport(specifier: string, from: string): boolean {
  const name = /^(@[^/]+\/)?[^/]+/.exec(specifier)?.[0] ?? '';
  for (let folder = from; ; folder = dirname(folder)) {
    if (existsSync(join(folder, 'node_modules', name))) return true;
    if (folder === dirname(folder)) return false;
  }
}

/** Keeps `import.meta` and `__dirname` pointing at each file's own place, so it finds what lies beside it. */
const keepLocations: Plugin = {
  name: 'keep-locations',
  setup(bundler) {
    Object.assign(bundler.initialOptions, {
      define: {
        'import.meta': '__importMeta',
        __dirname: '__importMeta.dirname',
        __filename: '__importMeta.filename',
      },
    });
    bundler.onLoad({ filter: /\.[cm]?[jt]sx?$/ }, async ({ path }) => {
      const source = new TextDecoder().decode(await readFile(path));
      if (!/import\.meta|__dirname|__filename/.test(source)) return undefined;
      const location = JSON.stringify({
        url: pathToFileURL(path).href,
        filename: path,
        dirname: dirname(path),
      });
      const declaration = `var __importMeta = ${location};`;
      // On the first line, so that line numbers hold.
      return { contents: declaration + source.replace(/^#!/, '//'), loader: LOADERS[extname(path)] ?? 'js' };
    });
  },
};

/** Turns esbuild's failure into one message that names each file and line. */
export function compileError(error: unknown): unknown {
  const { errors } = error as Partial<BuildFailure>;
  if (!errors?.length) return error;
  const describe = ({ text, location }: Message) => {
    const advice = /^Could not resolve "[^./]/.test(text) ? '. Is it installed? Run "npm install".' : '';
    if (!location) return text;
    return `${location.file}:${location.line}:${location.column + 1}: ${text}${advice}\n    ${location.lineText.trim().slice(0, 200)}`;
  };
  return new Error(errors.slice(0, 5).map(describe).join('\n'), { cause: error });
}

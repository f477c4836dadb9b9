import { existsSync, readdirSync, realpathSync, statSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { readManifest } from './manifest.ts';

const FEATURE_KINDS = ['tools', 'resources', 'prompts'] as const;

const CONFIG_FILES = ['wirewright.config.ts', 'wirewright.config.js', 'wirewright.config.mjs'];
const SOURCE = /\.(ts|js|mjs)$/;
/** Dot files are editors' locks and macOS's `._` twins. */
const PRIVATE = /^[_.]|^node_modules$/;
const NO_FEATURE = /^index\.|\.test\.|\.d\.ts$/;

/** A project's files. Paths are relative to `dir`, with forward slashes. */
export interface Layout {
  dir: string;
  config: string | undefined;
  /** In the order that they load. */
  features: string[];
}

/** The real path of a folder that the user named. */
export function projectDir(given: string): string {
  if (statSync(given, { throwIfNoEntry: false })?.isDirectory()) return realpathSync(given);
  throw new Error(
    `There is no folder ${resolve(given)}. Name a project's folder, or run "wirewright --help".`,
  );
}

export function readLayout(given: string): Layout {
  const dir = projectDir(given);
  const configs = CONFIG_FILES.filter((file) => existsSync(join(dir, file)));
  if (configs.length > 1) throw new Error(`${dir} has both ${configs.join(' and ')}. Keep one.`);

  const features = findFeatures(dir);
  if (features.length === 0) {
    throw new Error(
      `There are no features in ${join(dir, 'features')}. Put a .ts, .js or .mjs file that exports ` +
        'register(server) in its tools, resources or prompts folder, or run "wirewright create tool <name>".',
    );
  }
  return { dir, config: configs[0], features };
}

export function findFeatures(dir: string): string[] {
  // UTF-8 bytes sort by code point, which UTF-16 strings don't.
  return FEATURE_KINDS.flatMap((kind) => findInFolder(dir, `features/${kind}`, []))
    .map((file) => Buffer.from(file))
    .sort(Buffer.compare)
    .map(String);
}

function findInFolder(dir: string, folder: string, ancestors: string[]): string[] {
  if (!existsSync(join(dir, folder))) return [];
  const real = realpathSync(join(dir, folder));
  if (ancestors.includes(real)) return [];

  return readdirSync(real, { withFileTypes: true }).flatMap((entry) => {
    if (PRIVATE.test(entry.name)) return [];
    const path = `${folder}/${entry.name}`;
    const target = entry.isSymbolicLink() ? statSync(join(dir, path), { throwIfNoEntry: false }) : entry;
    if (target?.isDirectory()) return findInFolder(dir, path, [...ancestors, real]);
    return SOURCE.test(entry.name) && !NO_FEATURE.test(entry.name) ? [path] : [];
  });
}

export interface Identity {
  name: string;
  version: string;
}

/** What the server is called if its config doesn't say. */
export function readIdentity(dir: string): Identity {
  const { name, version } = readManifest(dir);
  return { name: name ?? basename(dir), version: version ?? '0.0.0' };
}

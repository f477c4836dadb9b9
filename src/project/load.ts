import { pathToFileURL } from 'node:url';
import { messageOf } from '../protocol/errors.ts';
import type { Project } from './assemble.ts';
import { type Bundle, readCache, writeCache } from './cache.ts';
import { PackageError } from './errors.ts';
import { type Layout, readIdentity, readLayout } from './layout.ts';
import { mapStacksOf } from './stack.ts';

export interface LoadedProject extends Project {
  /** The same for as long as the sources are. */
  bundle: Bundle;
}

/** Compiles the project in `dir`, unless the cache has it. None of its own files has run yet. */
export async function loadProject(dir: string): Promise<LoadedProject> {
  const layout = readLayout(dir);
  const identity = readIdentity(layout.dir);
  const bundle = readCache(layout) ?? (await compileToCache(layout));
  try {
    return { ...(await importBundle(bundle, layout)), identity, bundle };
  } catch (cause) {
    const file = await findImporterAtFault(layout);
    throw new PackageError(`${file ?? layout.dir}: ${messageOf(cause)}`, bundle.inputs, cause);
  }
}

async function compileToCache(layout: Layout): Promise<Bundle> {
  const { compile } = await import('./compile.ts');
  const startedAt = Date.now();
  return writeCache(layout, await compile(layout), startedAt);
}

function importBundle({ file }: Bundle, { dir }: Layout): Promise<Omit<Project, 'identity'>> {
  const url = pathToFileURL(file).href;
  mapStacksOf(url, `${file}.map`, dir);
  return import(url);
}

/** All packages load together, so one that fails doesn't say who imported it. Halving the files finds out. */
async function findImporterAtFault(layout: Layout): Promise<string | undefined> {
  let suspects = [...(layout.config ? [layout.config] : []), ...layout.features];
  while (suspects.length > 1) {
    const half = { ...layout, config: undefined, features: suspects.slice(0, suspects.length / 2) };
    const loads = await importBundle(await compileToCache(half), half).then(Boolean, () => false);
    suspects = loads ? suspects.slice(half.features.length) : half.features;
  }
  return suspects[0];
}

import type { Layout } from './layout.ts';

/** Source for a module that exports a project's `config` and `features`. Each file loads on demand. */
export function entrySource({ config, features }: Layout): string {
  const describe = (file: string) =>
    `{ file: ${JSON.stringify(file)}, load: () => import(${JSON.stringify(`./${file}`)}) }`;
  return [
    `export const config = ${config ? describe(config) : 'undefined'};`,
    `export const features = [\n${features.map(describe).join(',\n')}\n];`,
  ].join('\n');
}

import { strToU8, zipSync } from 'fflate';
import { readIdentity } from '../layout.ts';
import { readManifest } from '../manifest.ts';

const ENTRY = 'server/index.mjs';

/**
 * An MCP Bundle: a zip of the built file and a manifest, which a desktop host installs in one click.
 * The host asks its user for each of `variables`, and keeps the answers as secrets.
 */
export function packBundle(dir: string, code: string, variables: readonly string[]): Uint8Array {
  const manifest = JSON.stringify(bundleManifest(dir, variables), null, 2);
  return zipSync({ 'manifest.json': strToU8(manifest), [ENTRY]: strToU8(code) });
}

function bundleManifest(dir: string, variables: readonly string[]): object {
  const { name, version } = readIdentity(dir);
  const { description = `The ${name} MCP server`, author, license } = readManifest(dir);
  // In one string, npm's author is "Name <email> (url)".
  const authorName = typeof author === 'string' ? author.replace(/[<(].*/, '').trim() : author?.name;
  const byVariable = (value: (variable: string) => unknown) =>
    Object.fromEntries(variables.map((variable) => [variable, value(variable)]));

  return {
    manifest_version: '0.3',
    name: name.replace(/^@.*\//, ''),
    version,
    description,
    author: { name: authorName || name },
    license,
    server: {
      type: 'node',
      entry_point: ENTRY,
      mcp_config: {
        command: 'node',
        args: [`\${__dirname}/${ENTRY}`],
        env: byVariable((variable) => `\${user_config.${variable}}`),
      },
    },
    // Listing them here would mean running the project.
    tools_generated: true,
    prompts_generated: true,
    user_config: byVariable((variable) => ({
      type: 'string',
      title: variable,
      description: `The value of the environment variable ${variable}`,
      required: true,
      sensitive: true,
    })),
    compatibility: { runtimes: { node: '>=20.19.0' } },
  };
}

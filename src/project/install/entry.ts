import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { packagePath } from '../../package.ts';
import type { Host } from '../../protocol/hosts.ts';
import { isObject, type JsonObject } from '../../protocol/json.ts';
import { readIdentity } from '../layout.ts';
import { wordsOf } from '../scaffold/names.ts';

type Strings = Record<string, string>;

/** How a host reaches a server. */
export type Launch = { command: string; args: string[]; env: Strings } | { url: string; headers: Strings };

/** Hosts put the name in front of each tool's, so it keeps to what a tool's name may hold. */
export const ENTRY_NAME = /^[a-z\d][\w-]{0,63}$/i;

export function defaultName(dir: string): string {
  const name = readIdentity(dir).name.replace(/^@.*\//, '');
  return ENTRY_NAME.test(name) ? name : wordsOf(name).join('-').slice(0, 64) || 'mcp-server';
}

/** All paths are absolute: a host may start it in `/`, with a bare PATH. */
export function serveCommand(dir: string, flags: string[]): { command: string; args: string[] } {
  return { command: process.execPath, args: [findCli(dir), 'serve', dir, ...flags] };
}

/** The project's own copy lasts as long as the project; this one may lie in npx's cache. */
function findCli(dir: string): string {
  for (let folder = dir; folder !== dirname(folder); folder = dirname(folder)) {
    const cli = join(folder, 'node_modules/wirewright/dist/cli.js');
    if (existsSync(cli)) return cli;
  }
  return packagePath('dist/cli.js');
}

/** Whether an entry is that of this project: it names its folder, or the URL that it is served at. */
export function isEntryFor(entry: unknown, host: Host, dir: string, url: string): entry is JsonObject {
  if (!isObject(entry)) return false;
  return (
    (Array.isArray(entry.args) && entry.args.includes(dir)) || entry[host.remote?.urlKey ?? 'url'] === url
  );
}

/** Keeps what the user added to `earlier`, such as variables and timeouts. */
export function toEntry(launch: Launch, { stdioFields, remote }: Host, earlier: JsonObject = {}): JsonObject {
  const { urlKey = 'url', headersKey = 'headers', fields } = remote ?? {};
  const { type, command, args, env, [urlKey]: url, [headersKey]: headers, ...kept } = earlier;
  const merged = (key: string, old: unknown, added: Strings) => {
    const all = { ...(old as Strings), ...added };
    return Object.keys(all).length > 0 && { [key]: all };
  };
  return 'url' in launch
    ? { ...fields, [urlKey]: launch.url, ...merged(headersKey, headers, launch.headers), ...kept }
    : {
        ...stdioFields,
        command: launch.command,
        args: launch.args,
        ...merged('env', env, launch.env),
        ...kept,
      };
}

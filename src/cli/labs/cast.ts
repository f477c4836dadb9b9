// The servers and the calls that the labs share.
import { packagePath } from '../../package.ts';
import type { JsonObject } from '../../protocol/json.ts';
import type { Sent } from '../../wire/raw-client.ts';
import type { StdioTarget } from '../../wire/target.ts';
import { asObject } from '../../wire/values.ts';

export const CLIENT_INFO = { name: 'lab', version: '1' };
export const CAPABILITIES = { elicitation: {} };

export const DEPLOY = { name: 'deploy', arguments: { env: 'staging' } };
export const GREET = { name: 'greet', arguments: { name: 'world' } };

export function rawServer(file = packagePath('examples/raw/server.mjs')): StdioTarget {
  return { command: process.execPath, args: [file] };
}

export function wirewrightServer(
  dir: string,
  flags: string[] = [],
  env: StdioTarget['env'] = {},
): StdioTarget {
  // The user's own settings, such as a production store, must not reach a lab.
  const inherited = Object.keys(process.env).filter((name) => /^(?:WIREWRIGHT|OTEL)_/.test(name));
  const cleared = Object.fromEntries(inherited.map((name) => [name, undefined]));
  return {
    command: process.execPath,
    args: [packagePath('dist/cli.js'), 'serve', dir, ...flags],
    env: { ...cleared, ...env },
  };
}

export function asks({ result }: Sent): boolean {
  return result?.resultType === 'input_required' && typeof result.requestState === 'string';
}

/** The params of a retry that says yes to each question. */
export function confirmed({ result = {} }: Sent): JsonObject {
  const yes = { action: 'accept', content: { confirm: true } };
  const inputResponses = Object.fromEntries(
    Object.keys(asObject(result.inputRequests)).map((key) => [key, yes]),
  );
  return { ...DEPLOY, inputResponses, requestState: result.requestState };
}

import type { HttpHeaders } from './events.ts';

export interface StdioTarget {
  command: string;
  args?: string[];
  /** Laid over this process's environment; `undefined` removes a variable. */
  env?: Record<string, string | undefined>;
  cwd?: string;
}

export interface HttpTarget {
  url: string;
  headers?: HttpHeaders;
}

/** A server to talk to: a command to start, or a URL. */
export type Target = StdioTarget | HttpTarget;

/** The target as a user would type it. It may hold secrets. */
export function describeTarget(target: Target): string {
  if ('url' in target) return target.url;
  const words = [target.command, ...(target.args ?? [])];
  return words.map((word) => (/^[\w@%+=:,./\\-]+$/.test(word) ? word : JSON.stringify(word))).join(' ');
}

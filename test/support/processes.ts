import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { cli, root, scratchDir } from './paths.ts';

export interface StartOptions {
  env?: Record<string, string | undefined>;
  cwd?: string;
  /** Defaults to this checkout's command under the running Node. */
  command?: string[];
}

/** A child process whose output is kept. */
export class Process {
  readonly child: ChildProcessWithoutNullStreams;
  readonly exited: Promise<number | null>;
  stdout = '';
  stderr = '';

  constructor(args: string[], { env, cwd, command = [process.execPath, cli] }: StartOptions = {}) {
    this.child = spawn(command[0], [...command.slice(1), ...args], { cwd, env: { ...process.env, ...env } });
    this.exited = once(this.child, 'close').then(([code]) => code);
    this.child.stdin.on('error', () => {});
    for (const name of ['stdout', 'stderr'] as const) {
      this.child[name].setEncoding('utf8').on('data', (text) => {
        this[name] += text;
      });
    }
  }

  /** Waits for something on stderr. */
  async logged(pattern: RegExp) {
    while (!pattern.test(this.stderr)) {
      const ended = await Promise.race([
        once(this.child.stderr, 'data').then(() => false),
        this.exited.then(() => true),
      ]);
      if (ended && !pattern.test(this.stderr))
        throw new Error(`It exited without ${pattern}:\n${this.stderr}`);
    }
    return pattern.exec(this.stderr)!;
  }

  async stop(signal: NodeJS.Signals = 'SIGKILL') {
    this.child.kill(signal);
    this.child.stdout.resume();
    return this.exited;
  }
}

/** Runs the command to its end, with stdin closed. */
export async function runCli(args: string[], options?: StartOptions) {
  const running = new Process(args, options);
  running.child.stdin.end();
  return { code: await running.exited, stdout: running.stdout, stderr: running.stderr };
}

/** `wirewright serve --http` on a free port. The caller stops it. */
export async function serveHttp(dir: string, flags: string[] = [], options?: StartOptions) {
  const running = new Process(['serve', dir, '--http', '--port', '0', ...flags], options);
  const [url] = await running.logged(/http:\/\/\S+\/mcp/);
  return Object.assign(running, { url });
}

export function writeFiles(dir: string, files: Record<string, string | Buffer>) {
  for (const [file, content] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, file)), { recursive: true });
    writeFileSync(join(dir, file), content);
  }
}

/** A project outside the checkout that can import Zod. It is removed when the test ends. */
export function scratchProject(files: Record<string, string | Buffer>) {
  const dir = scratchDir();
  writeFiles(dir, files);
  mkdirSync(join(dir, 'node_modules'), { recursive: true });
  symlinkSync(join(root, 'node_modules/zod'), join(dir, 'node_modules/zod'));
  return dir;
}

// Real programs on loopback ports, with nothing of the machine's own environment.
import { type ChildProcess, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { request } from 'node:https';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';
import { condaBin } from '../programs.ts';

export class Programs {
  readonly dir = mkdtempSync(join(tmpdir(), 'infra-brain-lab-'));
  readonly #running = new Map<string, { child: ChildProcess; ended: Promise<unknown> }>();
  readonly #ports = new Set<number>();

  path(file: string) {
    return join(this.dir, file);
  }

  write(file: string, content: string) {
    writeFileSync(this.path(file), content);
    return this.path(file);
  }

  read(file: string) {
    return readFileSync(this.path(file));
  }

  /** Below the range that the system draws from, so no connection takes it before its program binds it. */
  async freePort(): Promise<number> {
    const port = 20_000 + Math.floor(Math.random() * 10_000);
    const probe = createServer().listen(port, '127.0.0.1');
    const isFree = await once(probe, 'listening').then(Boolean, () => false);
    await new Promise((closed) => probe.close(closed));
    if (!isFree || this.#ports.has(port)) return this.freePort();
    this.#ports.add(port);
    return port;
  }

  start(name: string, command: string, flags: Record<string, unknown> | string[], env = {}) {
    const log = openSync(this.path(`${name}.log`), 'w');
    const args = Array.isArray(flags)
      ? flags
      : Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`);
    const child = spawn(command, args, {
      cwd: this.dir,
      env: { HOME: this.dir, ...env },
      stdio: ['ignore', log, log],
    });
    closeSync(log);
    this.#running.set(name, { child, ended: once(child, 'close') });
  }

  /** Polls until `check` gives something. If a program dies or time runs out, the error has the logs. */
  async until<Value>(check: () => Promise<Value>): Promise<Value> {
    const stopAt = Date.now() + 180_000;
    let cause: unknown;
    while (Date.now() < stopAt && [...this.#running.values()].every(({ child }) => child.exitCode === null)) {
      const value = await check().catch((error) => {
        cause = error;
      });
      if (value) return value;
      await setTimeout(200);
    }
    const logs = [...this.#running.keys()].map(
      (name) => `${name}:\n${this.read(`${name}.log`).toString().slice(-1500)}`,
    );
    throw new Error(`Gave up on ${check}\n${logs.join('\n')}`, { cause });
  }

  /** Makes `tls.crt`, which is its own CA and serves 127.0.0.1, and `client.crt` for the user "certified". */
  makeCertificates() {
    const openssl = join(condaBin('openssl'), 'openssl');
    const make = (name: string, flags: string) =>
      execFileSync(
        openssl,
        `req -x509 -newkey rsa:2048 -nodes -days 2 -keyout ${name}.key -out ${name}.crt ${flags}`.split(' '),
        {
          cwd: this.dir,
          stdio: 'pipe',
        },
      );
    make('tls', '-subj /CN=lab -addext subjectAltName=IP:127.0.0.1');
    make('client', '-subj /CN=certified/O=viewers -CA tls.crt -CAkey tls.key');
  }

  async send(method: string, url: string, token: string, body?: unknown) {
    const type = method === 'PATCH' ? 'application/merge-patch+json' : 'application/json';
    const headers = { authorization: `Bearer ${token}`, 'content-type': type };
    const options = { method, headers, ca: this.read('tls.crt'), signal: AbortSignal.timeout(60_000) };
    const [response] = await once(request(url, options).end(JSON.stringify(body)), 'response');
    const answer = await text(response);
    if (response.statusCode >= 300) throw new Error(`${method} ${url}: ${response.statusCode} ${answer}`);
    return answer.startsWith('{') ? JSON.parse(answer) : answer;
  }

  async stop() {
    for (const { child } of this.#running.values()) child.kill('SIGKILL');
    await Promise.allSettled([...this.#running.values()].map(({ ended }) => ended));
    rmSync(this.dir, { recursive: true, force: true });
  }
}

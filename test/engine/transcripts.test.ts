// Each transcript runs on every transport. `-->` is sent, `<--` must come next, and `<~~` must come in
// any order. An expected frame names only the members that matter; "~text" is a pattern.
import { randomUUID } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { createServer, fetchHandler } from '../../dist/index.js';
import { serveHttp } from '../support/processes.ts';
import { HttpWire, meta, StdioWire, type Wire } from '../support/wire.ts';
import { register as prompts } from './fixture/features/prompts/plan.ts';
import { register as resources } from './fixture/features/resources/notes.ts';
import { register as tools } from './fixture/features/tools/plain.ts';
import config from './fixture/wirewright.config.ts';
import { fixture } from './support.ts';

const folder = join(import.meta.dirname, 'transcripts');
const cases = readdirSync(folder)
  .flatMap((file) => readFileSync(join(folder, file), 'utf8').split(/^## /m).slice(1))
  .map((text) => text.trim().split('\n'))
  .map(([name, ...lines]) => ({ name, lines }));

let http: Awaited<ReturnType<typeof serveHttp>>;
beforeAll(async () => {
  http = await serveHttp(fixture);
});
afterAll(() => http.stop());

const transports: Record<string, () => Wire> = {
  stdio: () => new StdioWire(['serve', fixture]),
  'node:http': () => new HttpWire(http.url),
  fetch() {
    const server = createServer(config);
    for (const register of [prompts, resources, tools]) register(server);
    return new HttpWire('http://localhost/mcp', { handler: fetchHandler(server) });
  },
};

function matches(actual: any, expected: any, saved: { value?: string }): boolean {
  if (expected === '$absent') return actual === undefined;
  if (expected === '$save') {
    saved.value = actual;
    return typeof actual === 'string';
  }
  if (typeof expected === 'string' && expected.startsWith('~'))
    return new RegExp(expected.slice(1)).test(actual);
  if (typeof expected !== 'object' || expected === null) return actual === expected;
  if (typeof actual !== 'object' || (Array.isArray(expected) && actual.length !== expected.length))
    return false;
  return Object.entries(expected).every(([key, value]) => matches(actual[key], value, saved));
}

describe.for(Object.keys(transports))('%s', (transport) => {
  test.for(cases)('$name', async ({ lines }) => {
    const wire = transports[transport]();
    const unique = randomUUID();
    const saved: { value?: string } = {};

    for (const line of lines) {
      const [step, text] = [line.slice(0, line.indexOf(' ')), line.slice(line.indexOf(' ') + 1)];
      if (step === 'init') {
        await wire.initialize(text);
        if (wire instanceof HttpWire) await wire.open({ method: 'GET' });
      } else if (step === '-->') {
        wire.sendText(
          text
            .replaceAll('$meta', '"_meta":{$envelope}')
            .replaceAll('$envelope', JSON.stringify(meta()).slice(1, -1))
            .replaceAll('$unique', unique)
            .replaceAll('$saved', `${saved.value}`),
        );
      } else {
        const fits = (frame: unknown) => matches(frame, JSON.parse(text), saved);
        const frame = await wire.next(step === '<~~' ? fits : undefined);
        expect(fits(frame), `${line}\ngot ${JSON.stringify(frame)}`).toBe(true);
      }
    }
    // The server goes on, and has sent nothing more.
    expect(await wire.call('sleep', { ms: 10, text: 'on' })).toMatchObject({
      result: { content: [{ text: 'on' }] },
    });
    expect(wire.inbox).toEqual([]);
  });
});

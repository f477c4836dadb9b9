// The table of published servers in docs/check.md. Each error in it was confirmed against the spec.
import { execFileSync } from 'node:child_process';
import { cpSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { check } from '../../src/check/index.ts';
import { rulesIn } from '../check/support.ts';
import { root } from '../support/paths.ts';
import { Process } from '../support/processes.ts';
import { condaBin } from './programs.ts';

const OFFICIAL = ['everything', 'memory', 'filesystem', 'sequential-thinking'];
const PACKAGES = [
  ...OFFICIAL.map((name) => `@modelcontextprotocol/server-${name}@2026.8.31`),
  ...[
    '@modelcontextprotocol/sdk@1.32.3',
    '@modelcontextprotocol/server@2.6.0',
    '@modelcontextprotocol/node@2.1.2',
  ],
  ...['tmcp@1.20.1', '@tmcp/adapter-zod@0.1.7', '@tmcp/transport-http@0.9.1', '@tmcp/transport-stdio@0.5.0'],
  ...['xmcp@1.1.3', '@xmcp-dev/compiler@1.1.3', 'typescript@5.9.3', 'fastmcp@4.20.16', 'zod@4.6.7'],
];

let dir: string;
let env: Record<string, string>;

beforeAll(() => {
  dir = mkdtempSync(join(tmpdir(), 'wirewright-published-'));
  const PATH = condaBin('nodejs=22') + delimiter + process.env.PATH;
  env = { PATH, XMCP_TELEMETRY_DISABLED: 'true', MEMORY_FILE_PATH: join(dir, 'memory.jsonl') };
  const options = { cwd: dir, env: { ...process.env, ...env }, stdio: 'pipe' } as const;
  cpSync(join(root, 'test/integration/check-servers'), dir, { recursive: true });
  writeFileSync(join(dir, 'package.json'), '{}');
  writeFileSync(
    join(dir, 'tsconfig.json'),
    '{ "compilerOptions": { "skipLibCheck": true }, "include": ["src"] }',
  );
  execFileSync('npm', ['install', '--ignore-scripts', '--no-audit', ...PACKAGES], options);
  execFileSync('node', ['node_modules/xmcp/dist/cli.js', 'build'], options);
});
afterAll(() => rmSync(dir, { recursive: true, force: true }));

const official = (name: string) => `node_modules/@modelcontextprotocol/server-${name}/dist/index.js`;
const sdk = (file: string) => join(root, 'examples/sdk', file);
const [LEGACY, DUAL] = [['legacy'], ['modern', 'legacy']];

test.each([
  ['server-everything', [official('everything')], LEGACY, []],
  ['server-memory', [official('memory')], LEGACY, []],
  ['server-filesystem', [official('filesystem'), 'src'], LEGACY, []],
  ['server-sequential-thinking', [official('sequential-thinking')], LEGACY, []],
  ['SDK v2', [sdk('stdio.js')], DUAL, ['version-unsupported']],
  ['tmcp', ['tmcp.mjs'], DUAL, []],
  ['xmcp', ['dist/stdio.js'], DUAL, ['version-unsupported']],
  ['fastmcp', ['fastmcp.mjs'], LEGACY, []],
])('%s over stdio', async (_, args, eras, errors) => {
  const report = await check({ command: 'node', args, cwd: dir, env });
  expect([report.eras, rulesIn(report, 'error')]).toEqual([eras, errors]);
});

test.each([
  ['server-everything', [official('everything'), 'streamableHttp'], LEGACY, ['http-origin', 'session-ended']],
  ['SDK v2', [sdk('http.js')], DUAL, []],
  [
    'tmcp',
    ['tmcp.mjs', 'http'],
    DUAL,
    ['http-origin', 'http-status', 'http-version-header', 'session-ended'],
  ],
  ['xmcp', ['dist/http.js'], DUAL, ['http-origin']],
  ['fastmcp', ['fastmcp.mjs', 'http'], LEGACY, ['http-origin']],
])('%s over HTTP', async (name, args, eras, errors) => {
  const server = new Process(args, { command: ['node', '--require', './loopback.cjs'], cwd: dir, env });
  onTestFinished(async () => void (await server.stop()));
  const [, url] = await server.logged(/bound to (\S+)/);
  const report = await check({
    url,
    headers: name === 'SDK v2' ? { authorization: 'Bearer bob-token' } : {},
  });
  expect([report.eras, rulesIn(report, 'error')]).toEqual([eras, errors]);
});

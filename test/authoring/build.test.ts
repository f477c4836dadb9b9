import { copyFileSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { scratchDir } from '../support/paths.ts';
import { Process, runCli, writeFiles } from '../support/processes.ts';
import { HttpWire, StdioWire, textOf } from '../support/wire.ts';
import { linkedProject, toolFile } from './support.ts';

/** Builds into an empty folder, and removes the project. */
async function build(files: Record<string, string>, flags: string[] = [], env = {}) {
  const dir = linkedProject(files);
  const out = join(scratchDir(), 'server.mjs');
  const result = await runCli(['build', dir, '--out', out, ...flags], { env });
  expect(result, result.stderr).toMatchObject({ code: 0 });
  rmSync(dir, { recursive: true });
  return { out, stderr: result.stderr };
}

const node = (file: string) => ({ command: [process.execPath, file], cwd: '/' });
const ECHO = {
  'features/tools/echo.ts': toolFile('echo', "() => 'hi'", '', '{ annotations: { readOnlyHint: true } }'),
};

test('every kind of schema converts and validates in a built file', async () => {
  const schemas = {
    zod: ["import * as z from 'zod';", "z.object({ a: z.string().describe('A') })"],
    mini: ["import * as z from 'zod/mini';", "z.object({ a: z.string().check(z.describe('A')) })"],
    valibot: ["import * as v from 'valibot';", "v.object({ a: v.pipe(v.string(), v.description('A')) })"],
    arktype: ["import { type } from 'arktype';", "type({ a: type('string').describe('A') })"],
    json: [
      '',
      "{ type: 'object', properties: { a: { type: 'string', format: 'email', description: 'A' } } }",
    ],
  };
  const files = Object.entries(schemas).map(([name, [head, schema]]) => [
    `features/tools/${name}.ts`,
    toolFile(name, '({ a }) => a', head, `{ inputSchema: ${schema} }`),
  ]);
  const wire = new StdioWire([], node((await build(Object.fromEntries(files))).out));

  const { tools } = (await wire.ask('tools/list')).result;
  expect(tools.map((tool: any) => tool.inputSchema.properties.a.description)).toEqual(Array(5).fill('A'));
  for (const name of Object.keys(schemas)) {
    expect(textOf(await wire.call(name, { a: 'a@example.com' }))).toBe('a@example.com');
    expect(textOf(await wire.call(name, { a: 1 }))).toContain('Invalid arguments');
  }
  expect(textOf(await wire.call('json', { a: 'no address' }))).toContain('email');
});

test("it takes serve's flags and the config, and holds nothing from the environment", async () => {
  const { out } = await build(
    {
      ...ECHO,
      'features/tools/drop.ts': toolFile('drop', '() => process.env.NODE_ENV'),
      'wirewright.config.ts':
        "export default { name: 'shop', auth: { tokens: { [process.env.TOKEN]: { principal: 'a' } } } };",
      '.env': 'TOKEN=from-dotenv',
    },
    [],
    { TOKEN: 'at-build-time', NODE_ENV: 'at-build-time', WIREWRIGHT_KEYS: 'at-build-time'.repeat(3) },
  );
  expect(readFileSync(out, 'utf8')).not.toMatch(/at-build-time|from-dotenv/);

  const server = new Process(['--http', '--port', '0', '--read-only'], {
    ...node(out),
    env: { TOKEN: 'at-run-time' },
  });
  onTestFinished(async () => void (await server.stop()));
  const [, url] = await server.logged(/shop is listening on (\S+)/);
  expect((await new HttpWire(url, { token: 'at-run-time' }).ask('tools/list')).result.tools).toMatchObject([
    { name: 'echo' },
  ]);
  expect((await fetch(url, { method: 'POST' })).status).toBe(401);

  expect((await runCli(['--help'], node(out))).stdout).toContain('node server.mjs --http');
  expect((await runCli(['--htp'], node(out))).code).toBe(2);
});

test('the guard is up before any code of the project, its packages or its externals runs', async () => {
  const noisy = (name: string) =>
    `console.log('${name}'); require('fs').writeSync(1, '${name} fd\\n'); exports.ok = true;`;
  const { out } = await build(
    {
      'wirewright.config.ts': "console.log('config'); export default {};",
      'node_modules/noisy/index.js': noisy('package'),
      'features/tools/a.ts': toolFile(
        'a',
        "async () => { await once(new Worker(\"require('fs').writeSync(1, 'worker')\", { eval: true }), 'exit'); return String(ok && native); }",
        `import { ok } from 'noisy'; import { ok as native } from 'native'; import { writeSync } from 'node:fs';
         import { once } from 'node:events'; import { Worker } from 'node:worker_threads';
         await null; writeSync(1, 'feature\\n');`,
      ),
    },
    ['--external', 'native'],
  );
  writeFiles(join(out, '..'), { 'node_modules/native/index.js': noisy('external') });
  const wire = new StdioWire([], node(out));
  expect(textOf(await wire.call('a'))).toBe('true');
  await wire.process.logged(/config\npackage\npackage fd\nexternal\nexternal fd\nfeature\nworker/);
  expect(wire.process.stdout.trim().split('\n')).toHaveLength(1);
});

test.each([
  ['server.js', undefined],
  ['server.js', 'module'],
  ['server.js', 'commonjs'],
  ['server.cjs', 'module'],
])('it runs as %s where the package type is %s', async (name, type) => {
  const { out } = await build({ 'features/tools/a.ts': toolFile('a', '() => import.meta.filename') });
  const file = join(out, '..', name);
  copyFileSync(out, file);
  if (type) writeFiles(join(out, '..'), { 'package.json': JSON.stringify({ type }) });
  const wire = new StdioWire([], node(file));
  expect(textOf(await wire.call('a'))).toBe(file);
  expect(wire.process.stderr).toBe('');
  if (name === 'server.js') expect((await runCli(['--help'], node(file.slice(0, -3)))).code).toBe(0);
});

test('imported text is embedded, class names hold, and a file that may read beside itself is named', async () => {
  const { out, stderr } = await build({
    'features/tools/view.html': '<p>import.meta é</p>',
    'features/tools/a.ts': toolFile(
      'a',
      '() => [html, Engine.name, new Engine().constructor.name].join()',
      "import html from './view.html' with { type: 'text' }; class Engine { static self = Engine; }",
    ),
    'features/tools/b.ts': toolFile('b', '() => import.meta.url'),
  });
  expect(textOf(await new StdioWire([], node(out)).call('a'))).toBe('<p>import.meta é</p>,Engine,Engine');
  expect(stderr.match(/\S+ asks for its own location/g)).toEqual([
    'features/tools/b.ts asks for its own location',
  ]);
});

test('a start on stdio loads neither HTTP nor crypto', async () => {
  const loaded =
    '() => process.moduleLoadList.filter((name) => /^NativeModule (http|crypto)$/.test(name)).join()';
  const { out } = await build({
    'features/tools/a.ts': toolFile('a', loaded, "import { ToolError } from 'wirewright'; ToolError;"),
  });
  expect(textOf(await new StdioWire([], node(out)).call('a'))).toBe('');
});

test.each([
  [{ 'features/tools/b.ts': '\nexport const = 1;' }, [], 1, /features\/tools\/b\.ts:2:14/],
  [{ 'features/tools/b.ts': "import 'nowhere';" }, [], 1, /npm install/],
  [{ 'features/tools/b.ts': "import './a.node';", 'features/tools/a.node': '' }, [], 1, /--external/],
  [
    { 'features/tools/b.ts': "import '../../lib.js';", 'lib.js': 'mine' },
    ['-o', 'lib.js'],
    2,
    /among the project's sources/,
  ],
  [{}, ['-o', 'features/tools/out.mjs'], 2, /among the project's sources/],
  [{}, ['-o', 'package.json'], 2, /\.mjs/],
  [{}, ['--ask-env', 'A'], 2, /needs --mcpb/],
  [{}, ['--mcpb', '--ask-env', 'A=secret'], 2, /name alone/],
])('%j with %j fails, and leaves the last build', async (files, flags, code, message) => {
  const dir = linkedProject({ ...ECHO, 'dist/server.mjs': 'last', ...files });
  expect(await runCli(['build', ...flags], { cwd: dir })).toMatchObject({
    code,
    stderr: expect.stringMatching(message),
  });
  expect(readFileSync(join(dir, 'dist/server.mjs'), 'utf8')).toBe('last');
});

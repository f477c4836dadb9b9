import { chmodSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Credentials } from '../../examples/infra-brain/lib/kubernetes/credentials.ts';
import { readContext } from '../../examples/infra-brain/lib/kubernetes/kubeconfig.ts';
import { scratchDir } from '../support/paths.ts';
import { writeFiles } from '../support/processes.ts';
import { CANARY, kubeconfigFor } from './support/brain.ts';

// Nothing here connects: these tests end at the options that a request would get.
const server = 'https://127.0.0.1:6443';

const YAML = `apiVersion: v1
current-context: dev
contexts:
- name: dev
  context: {cluster: dev, user: dev, namespace: shop}
clusters:
- name: dev
  cluster:
    server: ${server}/
users:
- name: dev
  user:
    token: first-canary
`;

function saved(files: Record<string, string | Buffer>, context?: string) {
  const dir = scratchDir();
  writeFiles(dir, files);
  const paths = Object.keys(files).filter((file) => file.endsWith('config'));
  const credentials = new Credentials();
  const read = () => readContext({ files: paths.map((file) => join(dir, file)), context });
  return { dir, read, credentials, options: async () => (await credentials.connect(await read())).options };
}

test.each([
  ['as it is', YAML],
  ['with a byte-order mark and CRLF', `\ufeff${YAML.replaceAll('\n', '\r\n')}`],
  ['between document markers', `---\n${YAML}---\n`],
])('reads a kubeconfig %s', async (_how, config) => {
  const { read, options } = saved({ config });
  expect(await read()).toMatchObject({ name: 'dev', namespace: 'shop', cluster: { server } });
  expect(await options()).toMatchObject({
    rejectUnauthorized: true,
    headers: { Authorization: 'Bearer first-canary' },
  });
});

test('merges files as kubectl does: the first to name a thing wins', async () => {
  const other = YAML.replace('current-context: dev', 'current-context: prod')
    .replace('contexts:', 'contexts:\n- {name: prod, context: {cluster: dev, user: dev}}')
    .replace('first', 'second');
  const files = { 'a/config': YAML, 'b/config': other };
  expect(await saved(files).read()).toMatchObject({ name: 'dev', user: { token: 'first-canary' } });
  expect(await saved(files, 'prod').read()).toMatchObject({
    name: 'prod',
    namespace: 'default',
    user: { token: 'first-canary' },
  });
});

test('finds files beside the kubeconfig, and follows a token file that rotates', async () => {
  const user = {
    tokenFile: 'token',
    'client-certificate': 'c',
    'client-key': '../k',
    as: 'bo',
    'as-groups': ['sre'],
  };
  const config = kubeconfigFor({ server, 'certificate-authority': 'ca' }, user);
  const { dir, options } = saved({
    'kube/config': config,
    'kube/token': 'one\n',
    'kube/ca': 'A',
    'kube/c': 'C',
    k: 'K',
  });
  const { ca, cert, key, headers } = await options();
  expect([ca, cert, key].join('')).toBe('ACK');
  expect(headers).toEqual({
    Authorization: 'Bearer one',
    'Impersonate-User': 'bo',
    'Impersonate-Group': ['sre'],
  });
  writeFiles(dir, { 'kube/token': 'two' });
  expect((await options()).headers.Authorization).toBe('Bearer two');
});

test('sends no credentials over plain HTTP', async () => {
  expect(await saved({ config: YAML.replace('https:', 'http:') }).options()).toEqual({});
});

function withPlugin(script: string, command = './plugin.cjs') {
  const exec = {
    command,
    apiVersion: 'client.authentication.k8s.io/v1',
    args: ['a b'],
    env: [{ name: 'TEAM', value: 'sre' }],
  };
  const setup = saved({
    config: kubeconfigFor({ server }, { exec }),
    'plugin.cjs': `#!${process.execPath}\n${script}`,
  });
  chmodSync(join(setup.dir, 'plugin.cjs'), 0o755);
  return setup;
}

test('runs an exec plugin once for many requests, and again when told to forget', async () => {
  const { dir, options, credentials } = withPlugin(`
    require('fs').appendFileSync(__dirname + '/runs', 'x');
    const { apiVersion, spec } = JSON.parse(process.env.KUBERNETES_EXEC_INFO);
    const token = [process.argv[2], process.env.TEAM, apiVersion, spec.interactive].join();
    console.log(JSON.stringify({ status: { token, expirationTimestamp: '2999-01-01T00:00:00Z' } }));`);
  const [{ headers }] = await Promise.all([options(), options(), options()]);
  await options();
  expect(headers.Authorization).toBe('Bearer a b,sre,client.authentication.k8s.io/v1,false');
  expect(readFileSync(join(dir, 'runs'), 'utf8')).toBe('x');
  credentials.forget();
  await options();
  expect(readFileSync(join(dir, 'runs'), 'utf8')).toBe('xx');
});

async function expectRefusal(attempt: Promise<unknown>, words: string) {
  const { message } = await attempt.then(
    () => new Error('It was accepted.'),
    (error) => error,
  );
  expect(message).toContain(words);
  expect(message).not.toContain(CANARY);
}

test.each([
  ['console.error("session over, token=canary"); process.exit(1)', undefined, 'sign in again. session over'],
  ['console.log("canary")', undefined, 'printed no ExecCredential'],
  ['console.log("{}")', undefined, 'printed no ExecCredential'],
  ['', './absent', 'could not be started'],
])('explains a plugin that fails: %s', (script, command, words) =>
  expectRefusal(withPlugin(script, command).options(), words),
);

test.each([
  [YAML.replace('token: first-canary', 'token: first-canary: x'), 'not valid YAML at line 13'],
  [YAML.replace('token: first-canary', 'token: *canary'), 'not valid YAML'],
  [Buffer.from(`\ufeff${YAML}`, 'utf16le'), 'not UTF-8'],
  ['just canary', 'wrong type at its top level'],
  [YAML.replace('current-context: dev', ''), 'no current-context. Set KUBE_CONTEXT to one of: dev.'],
  [YAML.replace('current-context: dev', 'current-context: gone'), 'no context "gone"'],
  [YAML.replace('cluster: dev', 'cluster: gone'), 'no cluster: "gone" is not defined'],
  [YAML.replace('user: dev', 'user: gone'), 'no user: "gone" is not defined'],
  [YAML.replace(`${server}/`, ''), 'no server URL'],
  [YAML.replace('token: first-canary', 'tokenFile: gone'), "gone can't be read (ENOENT)"],
  [YAML.replace('token: first-canary', 'client-key: gone'), 'no such file'],
])('names the fault in a kubeconfig, and quotes none of it (%#)', (config, words) =>
  expectRefusal(saved({ config }).options(), words),
);

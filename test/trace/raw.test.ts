import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { expect, onTestFinished, test } from 'vitest';
import { root } from '../support/paths.ts';
import { deploy, modern, node, rawServer, wirewright, yes } from './support.ts';

function start() {
  const child = spawn(process.execPath, [rawServer], { stdio: ['pipe', 'pipe', 'ignore'] });
  onTestFinished(() => void child.kill());
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  let id = 0;
  const exchange = async (line: string) => {
    child.stdin.write(`${line}\n`);
    return JSON.parse((await lines.next()).value);
  };
  const ask = (method: string, params?: object) =>
    exchange(JSON.stringify({ jsonrpc: '2.0', id: ++id, method, params }));
  return { child, exchange, ask };
}

test('the client deploys once in each era, and the server exits by itself', () => {
  const output = execFileSync(process.execPath, [join(root, 'examples/raw/client.mjs')], {
    encoding: 'utf8',
  });
  expect(output.match(/deployed to staging/g)).toHaveLength(2);
  expect(output).toContain('exited with code 0');
});

test('an unknown version gets -32022, and a call before initialize -32600', async () => {
  const { ask } = start();
  expect((await ask('tools/list', modern({}, '1999-01-01'))).error).toMatchObject({
    code: -32022,
    data: { supported: ['2026-07-28'], requested: '1999-01-01' },
  });
  expect((await ask('tools/list')).error.code).toBe(-32600);
  expect((await ask('ping')).result).toEqual({});
});

test('a ticket works unchanged, for its own arguments, once', async () => {
  const { ask } = start();
  const { requestState } = (await ask('tools/call', modern(deploy))).result;
  const retry = (changes = {}) =>
    ask('tools/call', modern({ ...deploy, inputResponses: { confirm: yes }, requestState, ...changes }));
  for (const changes of [
    { requestState: `9${requestState}` },
    { requestState: `${requestState}.` },
    { requestState: 7 },
    { arguments: { env: 'prod' } },
  ]) {
    expect((await retry(changes)).error.code).toBe(-32602);
  }
  expect((await retry({ requestState: undefined })).result.resultType).toBe('input_required');
  expect((await retry()).result.content[0].text).toBe('deployed to staging');
  expect((await retry()).error.code).toBe(-32602);
});

test('malformed frames each get one error, and closing stdin ends the process', async () => {
  const { child, exchange, ask } = start();
  expect((await exchange('{')).error.code).toBe(-32700);
  for (const line of [
    'null',
    '[]',
    '{"jsonrpc":"2.0","id":null,"method":"ping"}',
    '{"id":1,"method":"ping"}',
  ]) {
    expect((await exchange(line)).error.code).toBe(-32600);
  }
  expect((await ask('ping', { note: 'not\u2028a line break' })).id).toBe(1);
  child.stdin.end();
  expect(await once(child, 'exit')).toEqual([0, null]);
});

test('it passes check in both eras', async () => {
  const calls = [
    '--call',
    'deploy={"env":"staging"}',
    '--call',
    'greet={"name":"Ada"}',
    '--repeat-confirmed',
  ];
  const { stdout } = await wirewright(['check', '--json', ...calls, '--', node, rawServer]);
  const { ok, eras, findings } = JSON.parse(stdout);
  expect([ok, findings, eras.length]).toEqual([true, [], 2]);
});

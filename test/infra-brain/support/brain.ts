import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { countTokens } from 'gpt-tokenizer';
import { expect } from 'vitest';
import { cli, root } from '../../support/paths.ts';

export const project = join(root, 'examples/infra-brain');

/** Every planted secret has this in it. */
export const CANARY = 'canary';

/** Overrides the developer's own settings and `.env`, so that no test reaches a real source. */
export const NO_SOURCES = {
  ARGOCD_URL: '',
  ARGOCD_TOKEN: '',
  ARGOCD_CA_FILE: '',
  GRAFANA_URL: '',
  GRAFANA_TOKEN: '',
  GRAFANA_CA_FILE: '',
  KUBECONFIG: 'none',
  KUBE_CONTEXT: '',
  UPSTREAM_TIMEOUT_SECONDS: '30',
};

export function kubeconfigFor(cluster: object, user: object = {}, namespace?: string) {
  return JSON.stringify({
    'current-context': 'lab',
    contexts: [{ name: 'lab', context: { cluster: 'lab', user: 'lab', namespace } }],
    clusters: [{ name: 'lab', cluster }],
    users: [{ name: 'lab', user }],
  });
}

export const cursorIn = (text: string) => /cursor "([^"]+)"/.exec(text)?.[1];
export const rowsIn = (text: string) => text.split('\n').filter((line) => line.startsWith('- '));

export type Brain = Awaited<ReturnType<typeof startBrain>>;

/** The server as a host runs it. Each reply is checked for planted secrets, and against the budget. */
export async function startBrain({ kubeconfig, ...settings }: Record<string, string | undefined>) {
  const home = mkdtempSync(join(tmpdir(), 'infra-brain-'));
  const file = join(home, 'kubeconfig');
  if (kubeconfig) writeFileSync(file, kubeconfig);
  const env = {
    ...NO_SOURCES,
    HOME: home,
    USERPROFILE: home,
    ...(kubeconfig && { KUBECONFIG: file }),
    ...settings,
  };
  const transport = new StdioClientTransport({
    command: process.execPath,
    args: [cli, 'serve', project],
    env,
    stderr: 'pipe',
  });
  let log = '';
  transport.stderr.on('data', (chunk) => {
    log += chunk;
  });
  const client = new Client({ name: 'test', version: '1' });
  await client.connect(transport);

  async function call(name: string, args: object, isError: boolean): Promise<string> {
    const result = await client.callTool({ name, arguments: args });
    const { text } = result.content[0];
    expect(JSON.stringify(result)).not.toContain(CANARY);
    expect(countTokens(text), text).toBeLessThan(1000);
    expect(result.isError ?? false, text).toBe(isError);
    return text;
  }

  return {
    client,
    kubeconfigFile: file,
    ask: (name: string, args = {}) => call(name, args, false),
    fail: (name: string, args = {}) => call(name, args, true),
    async pages(name: string, args = {}) {
      const pages = [await call(name, args, false)];
      for (let cursor = cursorIn(pages[0]); cursor; cursor = cursorIn(pages.at(-1))) {
        pages.push(await call(name, { ...args, cursor }, false));
      }
      return pages;
    },
    async stop() {
      await client.close();
      rmSync(home, { recursive: true, force: true });
      expect(log).not.toContain(CANARY);
    },
  };
}

import type { KubeConfig } from '@kubernetes/client-node';
import { ToolError } from 'wirewright';
import { quoteText } from '../text.ts';
import type { Connection } from '../upstream.ts';
import { type KubeContext, readFileOf } from './kubeconfig.ts';

/** Turns a context into request options. The client library runs exec plugins, and sets up TLS and proxies. */
export class Credentials {
  #loaded: { source: string; config: KubeConfig; pending?: Promise<Connection> } | undefined;

  /** It takes over half a second to load, so it waits until Kubernetes is first asked. */
  static library() {
    return import('@kubernetes/client-node');
  }

  async connect(context: KubeContext): Promise<Connection> {
    const url = context.cluster.server;
    // As with kubectl, credentials never travel in the clear. Plain HTTP is for `kubectl proxy`.
    if (url.startsWith('http:')) return { url, options: {} };

    const { KubeConfig } = await Credentials.library();
    const source = JSON.stringify(toKubeconfig(context));
    if (this.#loaded?.source !== source) {
      this.#loaded = { source, config: new KubeConfig() };
      this.#loaded.config.loadFromString(source);
    }
    const loaded = this.#loaded;
    // Requests share one run of a plugin, which may be waiting for a sign-in in the browser.
    loaded.pending ??= authenticate(loaded.config, context).finally(() => {
      loaded.pending = undefined;
    });
    return loaded.pending;
  }

  /** Drops a plugin's token that the server no longer accepts. */
  forget(): void {
    this.#loaded = undefined;
  }
}

async function authenticate(config: KubeConfig, { name, cluster, user }: KubeContext): Promise<Connection> {
  // The library sends `as`, and leaves out the groups that go with it.
  const groups = user['as-groups'] ?? [];
  const options = {
    rejectUnauthorized: true,
    headers: groups.length > 0 ? { 'Impersonate-Group': groups } : {},
  };
  try {
    await config.applyToHTTPSOptions(options);
    return { url: cluster.server, options };
  } catch (error) {
    throw new ToolError(`The credentials of context "${name}" can't be loaded: ${explain(error, user)}`);
  }
}

function explain(error: unknown, { exec }: KubeContext['user']): string {
  const { message, syscall } = error as NodeJS.ErrnoException;
  if (!exec || syscall === 'open') return quoteText(message);
  if (syscall?.startsWith('spawn')) {
    return `"${exec.command}" could not be started. Hosts often have a bare PATH: give its full path in the kubeconfig.`;
  }
  // A parser's message quotes the output, which may be a token.
  if (error instanceof SyntaxError || error instanceof TypeError)
    return `"${exec.command}" printed no ExecCredential.`;
  return `"${exec.command}" failed; you may need to sign in again. ${quoteText(message)}`.trim();
}

function toKubeconfig({ cluster, user }: KubeContext) {
  const token = user.tokenFile ? readFileOf('token file', user.tokenFile) : user.token;
  const exec = user.exec && { ...user.exec, env: [...user.exec.env, execInfo(user.exec, cluster)] };
  return {
    'current-context': 'only',
    contexts: [{ name: 'only', context: { cluster: 'only', user: 'only' } }],
    clusters: [{ name: 'only', cluster }],
    users: [{ name: 'only', user: { ...user, token: token?.trim(), exec } }],
  };
}

/** Tells a plugin which version to answer in, and that it has no terminal to ask on. */
function execInfo(exec: NonNullable<KubeContext['user']['exec']>, cluster: KubeContext['cluster']) {
  const { extensions, ...facts } = cluster;
  const config = extensions.find(({ name }) => name === 'client.authentication.k8s.io/exec')?.extension;
  const spec = { interactive: false, cluster: exec.provideClusterInfo ? { ...facts, config } : undefined };
  const value = JSON.stringify({ apiVersion: exec.apiVersion, kind: 'ExecCredential', spec });
  return { name: 'KUBERNETES_EXEC_INFO', value };
}

import { existsSync, readFileSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import { parse } from 'dotenv';

export interface Service {
  /** Without a trailing slash. */
  url: string;
  token: string;
  ca?: Buffer;
}

export interface Kubeconfig {
  files: string[];
  /** Stands in for the files' `current-context`. */
  context?: string;
}

export interface Settings {
  argocd?: Service;
  grafana?: Service;
  kubeconfig?: Kubeconfig;
  timeoutMs: number;
}

type Lookup = (name: string) => string | undefined;

const ENV_FILE = join(import.meta.dirname, '.env');

/** Throws if a setting is wrong, or if no source is set up. No message repeats a URL or a token. */
export function readSettings(): Settings {
  const saved = existsSync(ENV_FILE) ? parse(readText(ENV_FILE)) : {};
  const environment: NodeJS.ProcessEnv = { ...saved, ...process.env };
  const setting: Lookup = (name) => environment[name]?.trim() || undefined;

  const argocd = readService('ARGOCD', setting);
  const grafana = readService('GRAFANA', setting);
  const kubeconfig = findKubeconfig(setting);
  if (!argocd && !grafana && !kubeconfig) {
    throw new Error(
      `No source is set up. Set at least one, in the environment or in ${ENV_FILE}:\n` +
        '  Argo CD     ARGOCD_URL and ARGOCD_TOKEN\n' +
        '  Grafana     GRAFANA_URL and GRAFANA_TOKEN\n' +
        '  Kubernetes  KUBECONFIG, or a file at ~/.kube/config',
    );
  }
  const seconds = Number(setting('UPSTREAM_TIMEOUT_SECONDS') ?? 10);
  if (!(seconds >= 0.1 && seconds <= 600)) {
    throw new Error('UPSTREAM_TIMEOUT_SECONDS must be a number from 0.1 to 600.');
  }
  return { argocd, grafana, kubeconfig, timeoutMs: Math.round(seconds * 1000) };
}

export function readText(file: string): string {
  return new TextDecoder().decode(readFileSync(file));
}

function readService(prefix: string, setting: Lookup): Service | undefined {
  const [address, token, caFile] = ['URL', 'TOKEN', 'CA_FILE'].map((name) => setting(`${prefix}_${name}`));
  if (!address && !token) return undefined;
  if (!address || !token) {
    throw new Error(`${prefix}_${address ? 'TOKEN' : 'URL'} is not set. Set both of the pair, or neither.`);
  }
  const url = URL.parse(address);
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password || url.search) {
    throw new Error(
      `${prefix}_URL must look like https://${prefix.toLowerCase()}.example.com, with no user name or query.`,
    );
  }
  if (!/^[\x21-\x7e]+$/.test(token)) {
    throw new Error(`${prefix}_TOKEN must be the token alone, without "Bearer", spaces or line breaks.`);
  }
  if (caFile && !hasContent(toPath(caFile))) {
    throw new Error(`${prefix}_CA_FILE names ${toPath(caFile)}, which is missing or empty.`);
  }
  return {
    url: url.origin + url.pathname.replace(/\/+$/, ''),
    token,
    ca: caFile ? readFileSync(toPath(caFile)) : undefined,
  };
}

function findKubeconfig(setting: Lookup): Kubeconfig | undefined {
  const named = setting('KUBECONFIG');
  if (named === 'none') return undefined;
  const candidates = (named ?? '~/.kube/config').split(delimiter).filter(Boolean).map(toPath);
  // Like kubectl, pass over the missing files of a list.
  const files = candidates.filter(hasContent);
  if (files.length > 0) return { files, context: setting('KUBE_CONTEXT') };
  if (!named) return undefined;
  throw new Error(
    `KUBECONFIG names no file with content: ${candidates.join(', ')}. To do without Kubernetes, set it to "none".`,
  );
}

/** No shell stands between a host's config and this server, so nothing else expands `~`. */
function toPath(path: string): string {
  return /^~[/\\]/.test(path) ? join(homedir(), path.slice(2)) : resolve(path);
}

function hasContent(file: string): boolean {
  const stats = statSync(file, { throwIfNoEntry: false });
  return stats?.isFile() === true && stats.size > 0;
}

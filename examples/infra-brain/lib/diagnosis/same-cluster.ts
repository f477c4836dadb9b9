import * as z from 'zod';
import type { Application } from '../argocd/application.ts';
import { clusterOf } from '../argocd/report.ts';
import { type Cluster, Metadata } from '../kubernetes/client.ts';
import { WORKLOADS } from '../kubernetes/workloads.ts';
import { hasStatus, optionalText } from '../upstream.ts';

const Marked = z.object({
  metadata: Metadata.extend({
    annotations: z.object({ 'argocd.argoproj.io/tracking-id': optionalText }).nullish(),
  }),
});

/**
 * Staging's pods must not be shown as production's. One cluster has many addresses, so where they differ
 * this looks for the app's traces. Undefined means that there is nothing to tell by.
 */
export async function runsOn(app: Application, cluster: Cluster): Promise<boolean | undefined> {
  if (app.spec.destination.server?.replace(/\/+$/, '') === cluster.server) return true;
  const holdsApp = clusterOf(app) === 'in-cluster' ? await holdsApplication(app, cluster) : undefined;
  return holdsApp ?? holdsWorkload(app, cluster);
}

async function holdsApplication({ metadata }: Application, cluster: Cluster): Promise<boolean | undefined> {
  const { namespace = 'argocd', name, uid } = metadata;
  const found = await look(cluster, [
    'apis',
    'argoproj.io',
    'v1alpha1',
    'namespaces',
    namespace,
    'applications',
    name,
  ]);
  return found && found.uid === uid;
}

async function holdsWorkload(
  { metadata, status }: Application,
  cluster: Cluster,
): Promise<boolean | undefined> {
  const workload = status.resources.find(
    // One that isn't in sync may be one that has yet to be created.
    ({ kind, status, health }) =>
      WORKLOADS.has(kind) && (health.status ? health.status !== 'Missing' : status === 'Synced'),
  );
  const collection = WORKLOADS.get(workload?.kind ?? '');
  if (!workload?.namespace || !collection) return undefined;
  const { api, plural } = collection;
  const found = await look(cluster, [...api, 'namespaces', workload.namespace, plural, workload.name]);
  if (!found) return found;
  const tracker =
    found.annotations?.['argocd.argoproj.io/tracking-id']?.split(':')[0] ??
    found.labels['argocd.argoproj.io/instance'];
  const isApp = (name?: string) =>
    name === metadata.name || name === `${metadata.namespace}_${metadata.name}`;
  // Helm sets the last label too, so only a match means something.
  return tracker ? isApp(tracker) : isApp(found.labels['app.kubernetes.io/instance']) || undefined;
}

/** False if the object isn't there, and undefined if we may not look. */
async function look(cluster: Cluster, path: string[]) {
  try {
    return (await cluster.get(Marked, { path })).metadata;
  } catch (error) {
    if (hasStatus(error, 404)) return false;
    if (hasStatus(error, 403)) return undefined;
    throw error;
  }
}

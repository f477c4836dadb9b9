import type { Hider } from '../mask.ts';
import type { Listing, Row } from '../paging.ts';
import { age, ago, firstFew, joinParts, type Line, plural, quoteMessage, quoteText } from '../text.ts';
import {
  type Application,
  type AppSummary,
  healthRank,
  hideParameters,
  qualifiedName,
  sourcesOf,
  statesOf,
} from './application.ts';

/** One app's status. Its rows are the resources that need attention. */
export function reportApp(app: Application, argocdUrl: string): Listing {
  const { spec, status } = app;
  const hide = hideParameters(app);
  const automated = spec.syncPolicy?.automated;
  const deployments = status.history
    .slice(-3)
    .reverse()
    .map((entry) => joinParts([revisionsOf(entry).join('+'), ago(entry.deployedAt)], ' '));
  const rows = troubledResources(app, hide);
  return {
    title: headline(app),
    details: [
      `${argocdUrl}/applications/${qualifiedName(app)}`,
      joinParts([
        `Project ${spec.project}`,
        `deploys to ${destinationOf(app)}`,
        `auto-sync ${automated && automated.enabled !== false ? 'on' : 'off'}`,
        status.reconciledAt ? `compared ${ago(status.reconciledAt)}` : 'not compared yet',
      ]),
      ...firstFew(describeSources(app), 3, 'see the link'),
      deployments.length > 0 && `Deployed: ${deployments.join(', ')}`,
      lastOperation(app, hide),
      ...conditions(app, hide, 3),
      `${plural(status.resources.length, 'resource')}, ${rows.length} in trouble`,
      missingHealth(app),
    ],
    rows,
  };
}

export function headline(app: Application): string {
  const { health, sync } = statesOf(app);
  const since = age(app.status.health.lastTransitionTime);
  return joinParts([
    `${qualifiedName(app)}: ${health}${since ? ` for ${since}` : ''}`,
    sync,
    app.metadata.deletionTimestamp && 'being deleted',
  ]);
}

export function clusterOf({ spec: { destination } }: AppSummary): string {
  const { name, server = 'no cluster' } = destination;
  if (/^https:\/\/kubernetes\.default\.svc\b/.test(server)) return 'in-cluster';
  return quoteText(name ?? server.replace(/^https:\/\//, '//'), { max: 120 }).replace(/^\/\//, '');
}

export function destinationOf(app: AppSummary): string {
  return joinParts([app.spec.destination.namespace, clusterOf(app)], ' on ');
}

export function lastOperation({ status: { operationState } }: Application, hide: Hider): Line {
  if (!operationState) return undefined;
  const { phase, message, startedAt, finishedAt, operation, syncResult } = operationState;
  const starter = operation?.initiatedBy?.automated ? 'auto-sync' : operation?.initiatedBy?.username;
  const facts = joinParts([
    phase,
    finishedAt ? ago(finishedAt) : `started ${ago(startedAt)}`,
    revisionsOf(syncResult).join('+'),
    starter && `by ${starter}`,
  ]);
  return joinParts([`Last operation: ${facts}`, phase !== 'Succeeded' && quoteMessage(message, hide)], ': ');
}

export function conditions({ status }: Application, hide: Hider, count: number): Line[] {
  const isError = ({ type }: { type?: string }) => Number(type?.endsWith('Error') ?? false);
  const entries = status.conditions
    .toSorted((a, b) => isError(b) - isError(a))
    .map(({ type, message }) => [joinParts([type, quoteMessage(message, hide)], ': ')]);
  return firstFew(entries, count, 'see the app in Argo CD');
}

/** Since Argo CD 3, the health of resources comes from a cache, which may be cold. */
export function missingHealth({ status }: Application): Line {
  const isCold =
    status.resourceHealthSource === 'appTree' && !status.resources.some(({ health }) => health.status);
  return (
    isCold && status.health.status !== 'Healthy' && 'Incomplete: Argo CD reports no health for any resource.'
  );
}

export function troubledResources({ status }: Application, hide: Hider): Row[] {
  const nameOf = ({ kind, namespace, name }: { kind: string; namespace?: string; name: string }) =>
    `${kind} ${joinParts([namespace, name], '/')}`;
  const failures = new Map(
    status.operationState?.syncResult.resources
      .filter(
        ({ status, hookPhase }) => status === 'SyncFailed' || hookPhase === 'Failed' || hookPhase === 'Error',
      )
      .map((result) => [
        nameOf(result),
        `last sync failed: ${quoteMessage(result.message, hide) ?? 'no message'}`,
      ]),
  );

  const rows: Row[] = [];
  for (const resource of status.resources) {
    const name = nameOf(resource);
    // Kinds such as ConfigMap have no health.
    const { status: health = 'Healthy', message } = resource.health;
    const problems = joinParts([
      resource.status !== 'Synced' && resource.status,
      resource.requiresPruning && 'no longer in Git',
      health !== 'Healthy' && joinParts([health, quoteMessage(message, hide)], ': '),
    ]);
    if (!problems) continue;
    const failure = failures.get(name);
    failures.delete(name);
    const key = `${failure ? 0 : healthRank(health)}${name} ${resource.group ?? ''}`;
    rows.push({ key, lines: [`- ${name}: ${problems}`, failure && `  ${failure}`] });
  }
  // A hook is in the sync's result, and not always among the app's resources.
  for (const [name, failure] of failures) rows.push({ key: `0${name}`, lines: [`- ${name}: ${failure}`] });
  return rows;
}

function describeSources(app: Application): Line[][] {
  const resolved = revisionsOf(app.status.sync);
  return sourcesOf(app).map(({ repoURL = '', path, chart, targetRevision = 'HEAD' }, index) => [
    joinParts([
      `Source: ${quoteText(repoURL, { max: 160 })}`,
      chart ? `chart ${chart}` : path && `path ${path}`,
      `target ${targetRevision}${resolved[index] ? ` (${resolved[index]})` : ''}`,
    ]),
  ]);
}

/** An app with several sources has a revision for each. */
function revisionsOf({ revision, revisions }: { revision?: string; revisions: string[] }): string[] {
  const all = revisions.length > 0 ? revisions : revision ? [revision] : [];
  return all.map((entry) => (/^[\da-f]{40,64}$/.test(entry) ? entry.slice(0, 7) : entry));
}

import { ToolError } from 'wirewright';
import { type Application, hideParameters } from '../argocd/application.ts';
import {
  conditions,
  destinationOf,
  headline,
  lastOperation,
  missingHealth,
  troubledResources,
} from '../argocd/report.ts';
import { alertRows, type Firing, firingAlerts } from '../grafana/alerts.ts';
import { sortRows } from '../paging.ts';
import type { Sources } from '../sources.ts';
import { firstFew, joinLines, type Line, plural } from '../text.ts';
import { asFailure } from '../upstream.ts';
import { clusterSection } from './cluster-section.ts';
import { Subject } from './subject.ts';

/** Asks every source that is set up. One that fails costs only its own section. */
export async function diagnose(
  { argocd, kubernetes, grafana }: Sources,
  { name, namespace }: { name: string; namespace?: string },
  signal: AbortSignal,
): Promise<string> {
  const readAppAndCluster = async () => {
    // Argo CD says where the app runs and what it is made of, so Kubernetes waits for it.
    const app = await argocd?.getApp(name, signal).catch(asFailure);
    const subject = new Subject(name, app instanceof ToolError ? undefined : app, namespace);
    const cluster = await kubernetes
      ?.open(signal)
      .then((opened) => clusterSection(subject, opened))
      .catch(asFailure);
    return { app, subject, cluster };
  };
  const [{ app, subject, cluster }, firing] = await Promise.all([
    readAppAndCluster(),
    grafana && firingAlerts(grafana, signal).catch(asFailure),
  ]);

  const answer = [
    section('Argo CD', app, appSection),
    section('Kubernetes', cluster, (lines) => lines),
    section('Alerts', firing, (found) => alertSection(subject, found)),
  ].join('\n\n');
  if ([app, cluster, firing].every((result) => !result || result instanceof ToolError))
    throw new ToolError(answer);
  return answer;
}

function section<Result>(
  title: string,
  result: Result | ToolError | undefined,
  describe: (result: Result) => Line[],
): string {
  if (result === undefined) return `## ${title}\nNot set up.`;
  const lines = result instanceof ToolError ? [`Not read: ${result.message}`] : describe(result);
  return joinLines([`## ${title}`, ...lines]);
}

function appSection(app: Application): Line[] {
  const hide = hideParameters(app);
  const resources = sortRows(troubledResources(app, hide)).map(({ lines }) => lines);
  return [
    `${headline(app)}, deploys to ${destinationOf(app)}`,
    lastOperation(app, hide),
    ...conditions(app, hide, 1),
    missingHealth(app),
    ...firstFew(resources, 3, 'get_argocd_app_status'),
  ];
}

function alertSection(subject: Subject, { alerts, warnings }: Firing): Line[] {
  const own = alerts.filter((alert) => subject.hasAlert(alert));
  const rows = sortRows(alertRows(own, 1)).map(({ lines }) => lines);
  return [
    `${plural(own.length, 'firing alert')} with labels that name the app, ${alerts.length - own.length} without`,
    warnings[0],
    ...firstFew(rows, 3, 'list_firing_alerts'),
  ];
}

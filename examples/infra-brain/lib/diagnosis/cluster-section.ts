import { ToolError } from 'wirewright';
import { hideParameters } from '../argocd/application.ts';
import { clusterOf } from '../argocd/report.ts';
import type { Cluster, Listed } from '../kubernetes/client.ts';
import { eventRows, listWarnings } from '../kubernetes/events.ts';
import { readLog } from '../kubernetes/logs.ts';
import {
  hideEnvironment,
  isTroubled,
  type ListedPod,
  PODS,
  podRow,
  troubledContainers,
} from '../kubernetes/pods.ts';
import { sortRows } from '../paging.ts';
import { cut, firstFew, type Line, plural } from '../text.ts';
import { asFailure } from '../upstream.ts';
import { runsOn } from './same-cluster.ts';
import { APP_LABELS, type Subject } from './subject.ts';

const MAX_NAMESPACES = 3;
const LOG_LINES = 4;

export async function clusterSection(subject: Subject, cluster: Cluster): Promise<Line[]> {
  const { app } = subject;
  const isSame = app && (await runsOn(app, cluster));
  if (app && isSame === false) {
    return [
      `Not read: the app deploys to ${clusterOf(app)}, and context ${cluster.context} is another cluster. ` +
        'Switch context, or set KUBE_CONTEXT.',
    ];
  }

  const lists = await listCandidates(subject, cluster);
  const unique = new Map(
    lists.flatMap(({ items }) => items).map((pod) => [`${pod.metadata.namespace}/${pod.metadata.name}`, pod]),
  );
  const pods = subject.claimPods([...unique.values()]);
  const troubled = pods.filter(isTroubled);
  const { namespaces } = subject;
  const place = cluster.place({
    namespace: namespaces.slice(0, MAX_NAMESPACES).join(', ') || lists[0]?.namespace,
  });
  const rows = sortRows(troubled.map((pod) => podRow(pod, namespaces.length > 1)));
  const [events, log] = await Promise.all([warnings(subject, cluster, pods), lastWords(cluster, troubled)]);
  return [
    `${plural(pods.length, 'pod')} ${place}, ${troubled.length} in trouble${app ? '' : ' (matched by name and labels)'}`,
    app && !isSame && `Unconfirmed that this context is the app's cluster, ${clusterOf(app)}.`,
    namespaces.length > MAX_NAMESPACES && 'Incomplete: the app has more namespaces. Name one.',
    lists.find(({ warning }) => warning)?.warning,
    ...firstFew(
      rows.map(({ lines }) => lines),
      2,
      'list_pods',
    ),
    ...log,
    ...events,
  ];
}

function listCandidates({ namespaces, name }: Subject, cluster: Cluster): Promise<Listed<ListedPod>[]> {
  const searches =
    namespaces.length > 0
      ? namespaces.slice(0, MAX_NAMESPACES).map((namespace) => ({ namespace }))
      : APP_LABELS.map((label) => ({ labelSelector: `${label}=${name}` }));
  return Promise.all(searches.map((search) => cluster.list(PODS, search)));
}

async function warnings(subject: Subject, cluster: Cluster, pods: ListedPod[]): Promise<Line[]> {
  const { app, namespaces } = subject;
  if (namespaces.length === 0) return ['Pass namespace to match by workload name too, and to see events.'];
  const lists = await Promise.all(
    namespaces.slice(0, MAX_NAMESPACES).map((namespace) => listWarnings(cluster, namespace)),
  ).catch(asFailure);
  if (lists instanceof ToolError) return [`Warning events not read: ${lists.message}`];

  const hiders = [hideEnvironment(pods), ...(app ? [hideParameters(app)] : [])];
  const events = lists.flatMap(({ items }) => items).filter((event) => subject.hasEvent(event));
  const hide = (text: string) => hiders.reduce((rest, hider) => hider(rest), text);
  const rows = eventRows(events, namespaces.length > 1, () => hide);
  return [
    rows.length > 0 ? 'Warning events:' : 'No warning events.',
    lists.find(({ warning }) => warning)?.warning,
    ...firstFew(
      sortRows(rows, true).map(({ lines }) => lines),
      3,
      'list_warning_events',
    ),
  ];
}

/** The end of the log of a container that crashed, which is where the cause usually is. */
async function lastWords(cluster: Cluster, pods: ListedPod[]): Promise<Line[]> {
  const crash = pods
    .flatMap((pod) => troubledContainers(pod).map((status) => ({ pod, ...status })))
    .find(({ state, lastState }) => state.terminated ?? lastState.terminated);
  if (!crash) return [];
  const { pod, name: container, state } = crash;
  const log = await readLog(cluster, pod, { container, previous: !state.terminated, tailLines: 50 }).catch(
    asFailure,
  );
  if (log instanceof ToolError) return [`Log not read: ${log.message}`];
  if (log.rows.length === 0) return [];
  return [
    `Last lines of ${container} in ${pod.metadata.name} before it exited (more: get_pod_logs):`,
    ...log.rows.slice(-LOG_LINES).map(({ lines }) => `  ${cut(lines.join(' '), 180)}`),
  ];
}

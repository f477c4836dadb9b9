import * as z from 'zod';
import { type Hider, hideValues } from '../mask.ts';
import type { Row } from '../paging.ts';
import { ago, joinParts, type Line, quoteMessage } from '../text.ts';
import { listOf, optionalText as text } from '../upstream.ts';
import { type Collection, Condition, Metadata, Paged } from './client.ts';

export const Container = z.object({
  name: z.string(),
  image: text,
  // Read only to be hidden in logs and messages.
  env: listOf(z.object({ name: z.string(), value: text })),
  resources: z.object({ limits: z.object({ memory: text }).optional() }).optional(),
});

const Terminated = z.object({
  reason: text,
  message: text,
  exitCode: z.number().default(0),
  finishedAt: text,
});

const ContainerStatus = z.object({
  name: z.string(),
  ready: z.boolean().default(false),
  restartCount: z.number().default(0),
  state: z
    .object({
      waiting: z.object({ reason: text, message: text }).optional(),
      terminated: Terminated.optional(),
    })
    .prefault({}),
  lastState: z.object({ terminated: Terminated.optional() }).prefault({}),
});

export const Pod = z.object({
  metadata: Metadata.extend({
    annotations: z.object({ 'kubectl.kubernetes.io/default-container': text }).nullish(),
  }),
  spec: z.object({ nodeName: text, containers: listOf(Container), initContainers: listOf(Container) }),
  status: z
    .object({
      phase: text,
      message: text,
      conditions: listOf(Condition),
      containerStatuses: listOf(ContainerStatus),
      initContainerStatuses: listOf(ContainerStatus),
    })
    .prefault({}),
});

export type Pod = z.output<typeof Pod>;
type ContainerStatus = z.output<typeof ContainerStatus>;

/** `columns` are kubectl's: Ready, Status, Restarts and Age. */
export type ListedPod = Pod & { columns: Record<string, unknown> };

/** As a table, the server works out statuses such as CrashLoopBackOff and Init:Error, as it does for kubectl. */
export const PODS: Collection<ListedPod> = {
  api: ['api', 'v1'],
  plural: 'pods',
  request: { accept: 'application/json;as=Table;g=meta.k8s.io;v=v1', query: { includeObject: 'Object' } },
  page: Paged.extend({
    columnDefinitions: z.array(z.object({ name: z.string() })),
    rows: listOf(z.object({ cells: z.array(z.unknown()), object: Pod })),
  }).transform(({ metadata, columnDefinitions, rows }) => ({
    metadata,
    items: rows.map(({ cells, object }) => ({
      ...object,
      columns: Object.fromEntries(columnDefinitions.map(({ name }, index) => [name, cells[index]])),
    })),
  })),
};

const RECENT_MS = 60 * 60_000;

export function isTroubled(pod: ListedPod): boolean {
  if (pod.status.phase === 'Succeeded') return false;
  const [ready, total] = String(pod.columns.Ready).split('/');
  return pod.columns.Status !== 'Running' || ready !== total || troubledContainers(pod).length > 0;
}

/** Those that are stuck, failed, not ready, or restarted within the hour. Init containers come first. */
export function troubledContainers({ status }: Pod): ContainerStatus[] {
  return [...status.initContainerStatuses, ...status.containerStatuses].filter(
    ({ state, lastState, ready }) => {
      if (state.terminated) return state.terminated.exitCode !== 0;
      if (state.waiting) return state.waiting.reason !== 'PodInitializing';
      return !ready || Date.now() - Date.parse(lastState.terminated?.finishedAt ?? '') < RECENT_MS;
    },
  );
}

export function hideEnvironment(pods: Pod[]): Hider {
  const settings = pods.flatMap(({ spec }) =>
    [...spec.initContainers, ...spec.containers].flatMap(({ env }) => env),
  );
  return hideValues(settings, [
    ...new Set(pods.flatMap(({ metadata }) => [metadata.name, metadata.namespace])),
  ]);
}

export function podRow(pod: ListedPod, showNamespace: boolean): Row {
  const { namespace, name } = pod.metadata;
  const { Status, Ready, Restarts, Age } = pod.columns;
  const troubled = isTroubled(pod);
  const facts = joinParts([
    String(Status),
    `${Ready} ready`,
    String(Restarts) !== '0' && `restarts ${Restarts}`,
    `age ${Age}`,
    troubled && pod.spec.nodeName && `node ${pod.spec.nodeName}`,
  ]);
  return {
    // Pods that ended, such as evicted ones, matter less than those that are failing now.
    key: `${troubled ? Number(pod.status.phase === 'Failed') : 2}${namespace}/${name}`,
    get lines() {
      return [`- ${showNamespace ? `${namespace}/` : ''}${name}: ${facts}`, ...(troubled ? causes(pod) : [])];
    },
  };
}

function causes(pod: Pod): Line[] {
  const hide = hideEnvironment([pod]);
  const unscheduled = pod.status.conditions.find(
    ({ type, status }) => type === 'PodScheduled' && status === 'False',
  );
  const containers = troubledContainers(pod).map((container) => describeContainer(pod, container, hide));
  return [quoteMessage(pod.status.message ?? unscheduled?.message, hide), ...containers.slice(0, 2)].map(
    (cause) => cause && `  ${cause}`,
  );
}

function describeContainer(
  { spec }: Pod,
  { name, ready, state, lastState }: ContainerStatus,
  hide: Hider,
): string {
  const { waiting } = state;
  const ended = state.terminated ?? lastState.terminated;
  const limit = [...spec.initContainers, ...spec.containers].find((entry) => entry.name === name)?.resources
    ?.limits;
  // The back-off's own message only repeats the names.
  const message =
    waiting?.reason === 'CrashLoopBackOff' ? ended?.message : (waiting?.message ?? ended?.message);
  const facts = joinParts([
    waiting?.reason ?? (!state.terminated && !ready && 'running but not ready'),
    ended &&
      joinParts([`exited ${ended.exitCode} (${ended.reason ?? 'no reason'})`, ago(ended.finishedAt)], ' '),
    ended?.reason === 'OOMKilled' && `memory limit ${limit?.memory ?? 'not set'}`,
  ]);
  return joinParts([`container ${name}`, facts, quoteMessage(message, hide)], ': ');
}

import * as z from 'zod';
import { hideValues } from '../mask.ts';
import type { Row } from '../paging.ts';
import { ago, joinParts, quoteMessage } from '../text.ts';
import { listOf, optionalText as text } from '../upstream.ts';
import { type Collection, Condition, Metadata, pageOf } from './client.ts';
import { Container } from './pods.ts';

const count = z.number().default(0);

const Workload = z.object({
  metadata: Metadata,
  spec: z.object({
    replicas: z.number().default(1),
    schedule: text,
    suspend: z.boolean().optional(),
    paused: z.boolean().optional(),
    template: z.object({ spec: z.object({ containers: listOf(Container) }) }).optional(),
  }),
  status: z
    .object({
      readyReplicas: count,
      updatedReplicas: count,
      desiredNumberScheduled: count,
      numberReady: count,
      updatedNumberScheduled: count,
      failed: count,
      lastScheduleTime: text,
      lastSuccessfulTime: text,
      conditions: listOf(Condition),
    })
    .prefault({}),
});

export type Workload = z.output<typeof Workload> & { kind: string };

function collection(group: string, kind: string): Collection<Workload> {
  const page = pageOf(Workload.transform((workload) => ({ ...workload, kind })));
  return { api: ['apis', group, 'v1'], plural: `${kind.toLowerCase()}s`, page };
}

export const WORKLOADS = new Map([
  ...['Deployment', 'StatefulSet', 'DaemonSet'].map((kind) => [kind, collection('apps', kind)] as const),
  ...['Job', 'CronJob'].map((kind) => [kind, collection('batch', kind)] as const),
]);

export function workloadRow(workload: Workload, showNamespace: boolean): Row & { isTroubled: boolean } {
  const { kind, metadata, spec, status } = workload;
  const { namespace, name } = metadata;
  const containers = spec.template?.spec.containers ?? [];
  const failure = status.conditions.find(({ type, status }) =>
    type === 'Progressing'
      ? status === 'False'
      : /^(?:ReplicaFailure|Failed)$/.test(type ?? '') && status === 'True',
  );
  const { state, isShort } = progressOf(workload);
  const isTroubled = isShort || failure !== undefined;
  const facts = joinParts([
    state,
    (spec.suspend || spec.paused) && 'paused',
    containers.map(({ image }) => shortImage(image)).join(' '),
  ]);
  const hide = () =>
    hideValues(
      containers.flatMap(({ env }) => env),
      [name, namespace],
    );
  return {
    isTroubled,
    key: `${Number(!isTroubled)}${namespace}/${name}/${kind}`,
    lines: [
      `- ${kind} ${showNamespace ? `${namespace}/` : ''}${name}: ${facts}`,
      failure && `  ${joinParts([failure.reason, quoteMessage(failure.message, hide())], ': ')}`,
    ],
  };
}

function progressOf({ kind, spec, status }: Workload): { state: string; isShort: boolean } {
  if (kind === 'CronJob') {
    const times = `last run ${ago(status.lastScheduleTime) ?? 'never'}, last success ${ago(status.lastSuccessfulTime) ?? 'never'}`;
    return { state: `"${spec.schedule}", ${times}`, isShort: false };
  }
  if (kind === 'Job') {
    const end = status.conditions.find(
      ({ type, status }) => /^(?:Complete|Failed)$/.test(type ?? '') && status === 'True',
    );
    const state = joinParts([
      end?.type ?? 'Not finished',
      status.failed > 0 && `failed pods ${status.failed}`,
    ]);
    return { state, isShort: !end && status.failed > 0 };
  }
  const [wanted, ready, updated] =
    kind === 'DaemonSet'
      ? [status.desiredNumberScheduled, status.numberReady, status.updatedNumberScheduled]
      : [spec.replicas, status.readyReplicas, status.updatedReplicas];
  const state = joinParts([`${ready}/${wanted} ready`, updated < wanted && `${updated} updated`]);
  return { state, isShort: ready < wanted };
}

/** The registry and a whole digest cost many tokens, and tell little. */
function shortImage(image = ''): string {
  return image.replace(/^.*\//, '').replace(/(@sha256:\w{7})\w+/, '$1');
}

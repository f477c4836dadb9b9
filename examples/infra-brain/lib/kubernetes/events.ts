import * as z from 'zod';
import type { Hider } from '../mask.ts';
import { fingerprint, type Row } from '../paging.ts';
import { ago, joinParts, quoteMessage } from '../text.ts';
import { asFailure, optionalText as text } from '../upstream.ts';
import { type Cluster, type Collection, type Listed, pageOf } from './client.ts';
import { hideEnvironment, PODS } from './pods.ts';

/** Newer components leave `count` and `lastTimestamp` empty, and fill in `eventTime` and `series`. */
const Event = z
  .object({
    metadata: z.object({ namespace: text, creationTimestamp: text }),
    involvedObject: z.object({ kind: text, name: text }),
    reason: text,
    message: text,
    count: z.number().nullish(),
    lastTimestamp: text,
    eventTime: text,
    series: z.object({ count: z.number().nullish(), lastObservedTime: text }).nullish(),
  })
  .transform(({ metadata, involvedObject, reason, message, series, ...event }) => ({
    namespace: metadata.namespace ?? '',
    kind: involvedObject.kind ?? '',
    name: involvedObject.name ?? '',
    reason,
    message,
    count: series?.count || event.count || 1,
    time:
      series?.lastObservedTime ?? event.lastTimestamp ?? event.eventTime ?? metadata.creationTimestamp ?? '',
  }));

export type Event = z.output<typeof Event>;

const EVENTS: Collection<Event> = { api: ['api', 'v1'], plural: 'events', page: pageOf(Event) };

export function listWarnings(cluster: Cluster, namespace?: string, name?: string): Promise<Listed<Event>> {
  const about = name && `involvedObject.name=${name.replace(/[\\,=]/g, '\\$&')}`;
  return cluster.list(EVENTS, { namespace, fieldSelector: joinParts(['type=Warning', about], ',') });
}

/** One row for each object and reason, with its latest message. The keys sort from old to new. */
export function eventRows(events: Event[], showNamespace: boolean, hiderFor: (event: Event) => Hider): Row[] {
  const groups = new Map<string, Event>();
  for (const event of events.toSorted((a, b) => Date.parse(a.time) - Date.parse(b.time))) {
    // "Failed" is the reason both for why an image can't be pulled and for the bare "Error: ErrImagePull".
    const id = fingerprint([
      event.namespace,
      event.kind,
      event.name,
      event.reason,
      event.message?.slice(0, 12),
    ]);
    groups.set(id, { ...event, count: event.count + (groups.get(id)?.count ?? 0) });
  }
  return [...groups].map(([id, event]) => ({
    key: event.time.slice(0, 19) + id,
    get lines() {
      const { namespace, kind, name, reason, message, count, time } = event;
      const subject = `- ${kind} ${showNamespace ? `${namespace}/` : ''}${name}`;
      const facts = joinParts([reason, count > 1 && `${count} times`, ago(time)]);
      return [joinParts([subject, facts, quoteMessage(message, hiderFor(event))], ': ')];
    },
  }));
}

/** A probe's or a hook's output lands in an event, and may repeat the pod's environment. */
export async function podHiders(
  cluster: Cluster,
  { items, namespace }: Listed<Event>,
): Promise<(event: Event) => Hider> {
  const aboutPods = items.filter(({ kind }) => kind === 'Pod');
  const namespaces = [...new Set(aboutPods.map((event) => event.namespace))];
  // Without the right to list pods, the patterns still apply.
  const list =
    aboutPods.length > 0 &&
    (await cluster
      .list(PODS, { namespace: namespaces.length === 1 ? namespaces[0] : namespace })
      .catch(asFailure));
  const pods = list && 'items' in list ? list.items : [];
  return (event) =>
    hideEnvironment(
      pods.filter(({ metadata }) => metadata.name === event.name && metadata.namespace === event.namespace),
    );
}

import * as z from 'zod';
import type { Hider } from '../mask.ts';
import { fingerprint, type Row } from '../paging.ts';
import { ago, joinParts, quoteMessage } from '../text.ts';
import { optionalText as text } from '../upstream.ts';
import { type Cluster, type Collection, type Listed, pageOf } from './client.ts';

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
export function eventRows(events: Event[], showNamespace: boolean, hide?: Hider): Row[] {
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
  return [...groups].map(([id, { namespace, kind, name, reason, message, count, time }]) => {
    const facts = joinParts([reason, count > 1 && `${count} times`, ago(time)]);
    const subject = `- ${kind} ${showNamespace ? `${namespace}/` : ''}${name}`;
    return {
      key: time.slice(0, 19) + id,
      lines: [joinParts([subject, facts, quoteMessage(message, hide)], ': ')],
    };
  });
}

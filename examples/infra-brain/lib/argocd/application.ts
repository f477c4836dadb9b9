// The fields of an Application that are read. Argo CD sends much more, Helm parameters unmasked.
import * as z from 'zod';
import { type Hider, hideValues, type NamedValue } from '../mask.ts';
import { listOf, optionalText as text } from '../upstream.ts';

const Health = z.object({ status: text, message: text, lastTransitionTime: text }).prefault({});
const Destination = z.object({ server: text, name: text, namespace: text }).prefault({});
const Metadata = z.object({ name: z.string(), namespace: text, uid: text, deletionTimestamp: text });
const revisions = { revision: text, revisions: listOf(z.string()) };
const resource = { kind: z.string().default(''), namespace: text, name: z.string().default('') };

const Source = z.object({
  repoURL: text,
  path: text,
  chart: text,
  targetRevision: text,
  // These two are read only to be hidden in messages.
  helm: z.unknown().optional(),
  plugin: z.unknown().optional(),
});

export const AppName = z.object({ metadata: Metadata });

export const AppSummary = AppName.extend({
  spec: z.object({ project: text, destination: Destination }).prefault({}),
  status: z.object({ health: Health, sync: z.object({ status: text }).prefault({}) }).prefault({}),
});

const Operation = z.object({
  phase: text,
  message: text,
  startedAt: text,
  finishedAt: text,
  operation: z
    .object({ initiatedBy: z.object({ username: text, automated: z.boolean().optional() }).optional() })
    .optional(),
  syncResult: z
    .object({
      ...revisions,
      source: Source.optional(),
      sources: listOf(Source),
      resources: listOf(z.object({ ...resource, status: text, hookPhase: text, message: text })),
    })
    .prefault({}),
});

export const Application = AppName.extend({
  spec: z.object({
    project: text,
    destination: Destination,
    source: Source.optional(),
    sources: listOf(Source),
    syncPolicy: z.object({ automated: z.object({ enabled: z.boolean().nullish() }).nullish() }).nullish(),
  }),
  status: z
    .object({
      health: Health,
      sync: z.object({ status: text, ...revisions }).prefault({}),
      reconciledAt: text,
      resourceHealthSource: text,
      conditions: listOf(z.object({ type: text, message: text })),
      history: listOf(z.object({ ...revisions, deployedAt: text })),
      operationState: Operation.optional(),
      resources: listOf(
        z.object({
          ...resource,
          group: text,
          status: text,
          health: Health,
          requiresPruning: z.boolean().optional(),
        }),
      ),
    })
    .prefault({}),
});

export type AppName = z.output<typeof AppName>;
export type AppSummary = z.output<typeof AppSummary>;
export type Application = z.output<typeof Application>;

/** Worst first. */
export const HEALTHS = ['Degraded', 'Missing', 'Unknown', 'Progressing', 'Suspended', 'Healthy'] as const;

export function healthRank(health: string): number {
  const rank = (HEALTHS as readonly string[]).indexOf(health);
  return rank < 0 ? HEALTHS.indexOf('Unknown') : rank;
}

/** An app that the controller has yet to see has neither state. */
export function statesOf({ status }: AppSummary): { health: string; sync: string } {
  return { health: status.health.status ?? 'Unknown', sync: status.sync.status ?? 'Unknown' };
}

/** Names are unique within a namespace only. */
export function qualifiedName({ metadata: { namespace, name } }: AppName): string {
  return namespace ? `${namespace}/${name}` : name;
}

/** Names each of `apps` as briefly as tells them apart. */
export function namer(apps: AppName[]): (app: AppName) => string {
  const counts = new Map<string, number>();
  for (const { metadata } of apps) counts.set(metadata.name, (counts.get(metadata.name) ?? 0) + 1);
  return (app) => (counts.get(app.metadata.name) === 1 ? app.metadata.name : qualifiedName(app));
}

export function sourcesOf({ spec }: Application): z.output<typeof Source>[] {
  return spec.sources.length > 0 ? spec.sources : spec.source ? [spec.source] : [];
}

/** Hides the app's Helm and plugin values, which a failed render repeats in its message. */
export function hideParameters(app: Application): Hider {
  const synced = app.status.operationState?.syncResult;
  const settings = [...sourcesOf(app), synced?.source, ...(synced?.sources ?? [])].flatMap((source) =>
    valuesIn([source?.helm, source?.plugin], ''),
  );
  const publicNames = [app.metadata, ...app.status.resources].map(({ name }) => name);
  return hideValues(settings, [...publicNames, app.spec.destination.namespace ?? '']);
}

function valuesIn(node: unknown, name: string): NamedValue[] {
  if (typeof node === 'string') return name === 'values' ? valuesInYaml(node) : [{ name, value: node }];
  if (Array.isArray(node)) return node.flatMap((item) => valuesIn(item, name));
  if (typeof node !== 'object' || node === null) return [];
  const { name: own, ...rest } = node as Record<string, unknown>;
  return Object.entries(rest).flatMap(([key, value]) => {
    if (key === 'valueFiles') return [];
    return valuesIn(value, typeof own === 'string' && /^(?:value|string|array)$/.test(key) ? own : key);
  });
}

/** Line by line, since YAML that doesn't parse is just what an error would quote. */
function valuesInYaml(yaml: string): NamedValue[] {
  return yaml.split('\n').map((line) => {
    const [, name = 'values', value = ''] = /^[\s-]*(?:([\w.-]+): *|(?=\S))(.*)/.exec(line) ?? [];
    return { name, value: value.trim().replace(/^["']|["']$/g, '') };
  });
}

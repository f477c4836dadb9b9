// Decides what belongs to an app, since a namespace often holds several.
import type { Application } from '../argocd/application.ts';
import type { Alert } from '../grafana/alerts.ts';
import type { Event } from '../kubernetes/events.ts';
import type { Pod } from '../kubernetes/pods.ts';

/** Argo CD and Helm set the first. The others name a program, and count only without Argo CD's own list. */
export const APP_LABELS = ['app.kubernetes.io/instance', 'app.kubernetes.io/name', 'app'] as const;

const OWNS_NO_PODS = /^(?:ConfigMap|Secret|Service|ServiceAccount|Ingress|\w*Role(?:Binding)?)$/;
/** Controllers draw their suffixes from these characters, so `web-admin` doesn't pass for a pod of `web`. */
const GENERATED_SUFFIX = /(?:-[bcdfghj-np-tv-xz\d]{5,10}){1,2}$/;

export class Subject {
  readonly name: string;
  readonly app: Application | undefined;
  /** Where it runs. Empty when nothing says. */
  readonly namespaces: string[];
  readonly #resources: Set<string>;
  readonly #owners: Set<string>;
  readonly #podNames = new Set<string>();

  constructor(name: string, app?: Application, namespace?: string) {
    this.name = app?.metadata.name ?? name.replace(/.*\//, '');
    this.app = app;
    const resources = app?.status.resources ?? [];
    const owners = resources.filter(({ kind }) => !OWNS_NO_PODS.test(kind));
    const known = [app?.spec.destination.namespace, ...owners.map((resource) => resource.namespace)];
    this.namespaces = namespace ? [namespace] : [...new Set(known.flatMap((entry) => entry ?? []))];
    this.#resources = new Set(resources.map(({ kind, name }) => `${kind}/${name}`));
    this.#owners = new Set(resources.length > 0 ? owners.map(({ name }) => name) : [this.name]);
  }

  /** Picks out the app's pods, and from then on knows events and alerts about them. */
  claimPods<Item extends Pod>(pods: Item[]): Item[] {
    const labels = this.#resources.size > 0 ? APP_LABELS.slice(0, 1) : APP_LABELS;
    const own = pods.filter(
      (pod) =>
        this.#owners.has(workloadOf(pod)) || labels.some((label) => pod.metadata.labels[label] === this.name),
    );
    for (const pod of own) {
      this.#podNames.add(pod.metadata.name);
      this.#owners.add(workloadOf(pod));
      if (!this.namespaces.includes(pod.metadata.namespace)) this.namespaces.push(pod.metadata.namespace);
    }
    return own;
  }

  hasEvent({ kind, name }: Event): boolean {
    return this.#resources.has(`${kind}/${name}`) || this.#isOwn(name);
  }

  hasAlert({ labels }: Alert): boolean {
    const { namespace, exported_namespace: exported, ...rest } = labels;
    const place = exported ?? namespace;
    // Argo CD's own metrics carry the namespace of the Application.
    if (this.app && place === this.app.metadata.namespace && labels.name === this.name) return true;
    if (place && this.namespaces.length > 0 && !this.namespaces.includes(place)) return false;
    return Object.values(rest).some((value) => value === this.name || this.#isOwn(value));
  }

  #isOwn(name: string): boolean {
    return (
      this.#podNames.has(name) ||
      this.#owners.has(name) ||
      this.#owners.has(name.replace(GENERATED_SUFFIX, ''))
    );
  }
}

/** A Deployment or Rollout owns its pods through a ReplicaSet, and a CronJob through a Job. */
function workloadOf({ metadata }: Pod): string {
  const [owner] = metadata.ownerReferences;
  if (owner?.kind === 'ReplicaSet') return owner.name.replace(/-[^-]+$/, '');
  if (owner?.kind === 'Job') return owner.name.replace(/-\d{8,}$/, '');
  return owner && owner.kind !== 'Node' ? owner.name : metadata.name;
}

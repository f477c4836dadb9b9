import { afterAll, beforeAll, beforeEach } from 'vitest';
import { type Brain, kubeconfigFor, startBrain } from './brain.ts';
import * as shop from './shop.ts';
import { GRAFANA_TOKEN, grafanaRoute, type Route, reply, type StandIn, standIn } from './stand-ins.ts';

export const podTable = (pods: any[], metadata = {}) => ({
  metadata,
  columnDefinitions: ['Name', 'Ready', 'Status', 'Restarts', 'Age'].map((name) => ({ name })),
  rows: pods.map((object) => ({
    cells: [
      object.metadata.name,
      ...(object.status.containerStatuses[0].ready
        ? ['2/2', 'Running', '0']
        : ['1/2', 'CrashLoopBackOff', '7']),
      '3h',
    ],
    object,
  })),
});

const kubernetesRoute: Route = ({ pathname }, response) => {
  const [parent, last] = pathname.split('/').slice(-2);
  if (last === 'pods') return podTable(shop.pods());
  if (last === 'events') return { items: shop.events() };
  if (last === 'log') return shop.CRASH_LOG;
  if (parent === 'pods') return shop.pods()[0];
  if (parent === 'deployments') return shop.deployment(last, 1);
  return parent === 'applications' ? reply(response, 403, {}) : { items: null };
};

interface StandInLab extends Record<'argocd' | 'kubernetes' | 'grafana' | 'prometheus', StandIn> {
  brain: Brain;
  settings: Record<string, string>;
}

/** For what real servers can't be made to do on demand. A test's own routes last until it ends. */
export function useStandIns() {
  const lab = {} as StandInLab;
  const servers = () => [lab.argocd, lab.kubernetes, lab.grafana, lab.prometheus];
  beforeAll(async () => {
    lab.kubernetes = await standIn(kubernetesRoute);
    const web = shop.application('web', { server: lab.kubernetes.url }, shop.brokenStatus());
    lab.argocd = await standIn(({ pathname }, response) => {
      if (pathname.endsWith('/applications')) return { items: [web] };
      return pathname.endsWith('/web') ? web : reply(response, 403, { message: 'permission denied' });
    });
    lab.prometheus = await standIn(() => ({ data: { groups: [] } }));
    lab.grafana = await standIn(grafanaRoute(lab.prometheus.url));
    lab.settings = {
      ARGOCD_URL: lab.argocd.url,
      ARGOCD_TOKEN: 'argocd-canary',
      GRAFANA_URL: `${lab.grafana.url}/grafana`,
      GRAFANA_TOKEN,
      kubeconfig: kubeconfigFor({ server: lab.kubernetes.url }, {}, 'shop'),
    };
    lab.brain = await startBrain(lab.settings);
  });
  beforeEach(() => {
    for (const server of servers()) server.reset();
  });
  afterAll(async () => {
    for (const server of servers()) server?.stop();
    await lab.brain?.stop();
  });
  return lab;
}

/** Answers the paths that end in `suffix` with `route`, and the rest as before. */
export function override(server: StandIn, suffix: string, route: Route) {
  const usual = server.route;
  server.route = (url, ...rest) => (url.pathname.endsWith(suffix) ? route : usual)(url, ...rest);
}

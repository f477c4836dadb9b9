import { kubeconfigFor } from '../../infra-brain/support/brain.ts';
import * as shop from '../../infra-brain/support/shop.ts';
import { GRAFANA_TOKEN, grafanaRoute, type StandIn, standIn } from '../../infra-brain/support/stand-ins.ts';
import { Programs } from './programs.ts';
import { install, type Kube, startArgoCd, startKubernetes, startPrometheus, VIEWER } from './servers.ts';

const METRICS = [
  `restarts_total{namespace="shop",pod="${shop.CRASHING_POD}"} 7`,
  'restarts_total{namespace="shop",pod="web-admin-7d4b9c6f5d-q9w8r"} 12',
  'database_info{address="postgres://shop:metric-canary@db/shop"} 1',
  ...Array.from({ length: 300 }, (_, n) => `queue_depth{queue="queue-${n}"} ${n}`),
  '',
].join('\n');

const RULES = [
  { record: 'restarts:sum', expr: 'sum(restarts_total)' },
  {
    alert: 'PodCrashLooping',
    expr: 'restarts_total > 5',
    labels: { severity: 'critical' },
    annotations: { summary: 'A pod keeps restarting.' },
  },
  { alert: 'NotYet', expr: 'vector(1)', for: '1h' },
];

export const appsIn = (namespace: string) =>
  `/apis/argoproj.io/v1alpha1/namespaces/${namespace}/applications`;

export type Lab = Awaited<ReturnType<typeof startLab>>;

/** Real Kubernetes, Argo CD and Prometheus servers, and stand-ins for Grafana and the kubelet. */
export async function startLab(onStop: (stop: () => unknown) => void) {
  const bins = install();
  const programs = new Programs();
  onStop(() => programs.stop());
  programs.makeCertificates();
  const kept = (server: StandIn) => {
    onStop(server.stop);
    return server;
  };
  const tls = { key: programs.read('tls.key'), cert: programs.read('tls.crt') };
  const exporter = kept(await standIn(() => METRICS));
  const absent = kept(await standIn((_url, response) => void response.destroy()));
  const kubelet = kept(
    await standIn(
      ({ searchParams }) => (searchParams.has('previous') ? shop.CRASH_LOG : shop.stamped(['starting'])),
      tls,
    ),
  );

  const kube = await startKubernetes(programs, bins.kubernetes);
  const [argocd, prometheus] = await Promise.all([
    startArgoCd(programs, bins.argocd, kube, `127.0.0.1:${absent.port}`),
    startPrometheus(programs, bins.prometheus, `127.0.0.1:${exporter.port}`, RULES),
    createShop(kube, kubelet.port),
  ]);
  const grafana = kept(await standIn(grafanaRoute(prometheus), tls));

  const apps = appsFor(kube.url);
  for (const app of apps) await kube.create(appsIn(app.metadata.namespace), app);
  const web = { group: 'apps', version: 'v1', kind: 'Deployment', namespace: 'shop', name: 'web' };
  argocd.cacheTree('web', [{ ...web, health: shop.DEGRADED }]);
  await argocd.untilCount(apps.length);

  const ca = programs.path('tls.crt');
  const settings = {
    ARGOCD_URL: argocd.url,
    ARGOCD_TOKEN: argocd.token,
    ARGOCD_CA_FILE: ca,
    GRAFANA_URL: `${grafana.url}/grafana/`,
    GRAFANA_TOKEN,
    GRAFANA_CA_FILE: ca,
    kubeconfig: kubeconfigFor(kube.cluster, { token: VIEWER }),
  };
  return { programs, kube, argocd, grafana, kubelet, absent, settings, appCount: apps.length };
}

function appsFor(server: string) {
  const broken = shop.brokenStatus();
  // Since Argo CD 3, the health of resources is in its cache alone.
  const resources = broken.resources.map(({ health, ...resource }) => resource);
  const status = { ...broken, resources, resourceHealthSource: 'appTree' };
  const sources = [
    { repoURL: 'https://git.invalid/cache.git', path: 'values' },
    { repoURL: 'https://charts.invalid', chart: 'redis', targetRevision: '1.x' },
  ];
  const multi = { ...shop.HEALTHY, sync: { status: 'Synced', revisions: ['c'.repeat(40), '1.4.0'] } };
  const teamA = { metadata: { namespace: 'team-a' } };
  return [
    shop.application('web', { server }, status, { metadata: { labels: { team: 'shop' } } }),
    shop.application('web-prod', { name: 'prod' }, status),
    shop.application('cache', { server }, multi, { spec: { source: undefined, sources } }),
    shop.application('cache', { server }, undefined, teamA),
    shop.application('reports', { server }, shop.HEALTHY, teamA),
  ];
}

async function createShop(kube: Kube, kubeletPort: number) {
  const rbac = '/apis/rbac.authorization.k8s.io/v1';
  // It has the rules of "view", which only a controller would copy there.
  await kube.create(`${rbac}/clusterrolebindings`, {
    metadata: { name: 'viewers' },
    roleRef: { kind: 'ClusterRole', name: 'system:aggregate-to-view' },
    subjects: [{ kind: 'Group', name: 'viewers' }],
  });
  await kube.create('/api/v1/namespaces', { metadata: { name: 'shop' } });
  const metadata = { name: 'tenant' };
  await kube.create(`${rbac}/namespaces/shop/roles`, {
    metadata,
    rules: [{ apiGroups: ['', 'apps'], resources: ['pods', 'deployments'], verbs: ['get', 'list'] }],
  });
  await kube.create(`${rbac}/namespaces/shop/rolebindings`, {
    metadata,
    roleRef: { kind: 'Role', name: 'tenant' },
    subjects: [{ kind: 'User', name: 'tenant' }],
  });
  await kube.createWithStatus('/api/v1/nodes', {
    metadata: { name: 'node-1' },
    status: {
      addresses: [{ type: 'InternalIP', address: '127.0.0.1' }],
      daemonEndpoints: { kubeletEndpoint: { Port: kubeletPort } },
    },
  });

  const core = '/api/v1/namespaces/shop';
  await kube.create(`${core}/secrets`, { metadata: { name: 'db' }, stringData: { login: 'secret-canary' } });
  for (const pod of shop.pods()) await kube.createWithStatus(`${core}/pods`, pod);
  const unschedulable = { type: 'PodScheduled', status: 'False', message: '0/3 nodes are available' };
  await kube.createWithStatus(`${core}/pods`, {
    metadata: { name: 'waiting' },
    spec: { containers: [{ name: 'app', image: 'app' }] },
    status: { conditions: [unschedulable] },
  });
  const normal = shop.event('d', shop.CRASHING_POD, { type: 'Normal', reason: 'Pulled' });
  for (const event of [...shop.events(), normal]) await kube.create(`${core}/events`, event);

  const apps = '/apis/apps/v1/namespaces/shop';
  await kube.createWithStatus(`${apps}/deployments`, shop.deployment('web', 1));
  await kube.createWithStatus(`${apps}/deployments`, shop.deployment('api', 2));
  const { metadata: named, spec } = shop.deployment('agent', 0);
  const { replicas, ...unscaled } = spec;
  const status = {
    desiredNumberScheduled: 3,
    currentNumberScheduled: 3,
    updatedNumberScheduled: 3,
    numberReady: 2,
  };
  await kube.createWithStatus(`${apps}/daemonsets`, { metadata: named, spec: unscaled, status });
  await kube.create(`${apps}/statefulsets`, { metadata: named, spec });
  const job = { template: { spec: { ...spec.template.spec, restartPolicy: 'Never' } } };
  const batch = '/apis/batch/v1/namespaces/shop';
  await kube.createWithStatus(`${batch}/jobs`, {
    metadata: { name: 'migrate' },
    spec: job,
    status: { failed: 2 },
  });
  await kube.create(`${batch}/cronjobs`, {
    metadata: { name: 'backup' },
    spec: { schedule: '0 3 * * *', jobTemplate: { spec: job } },
  });
}

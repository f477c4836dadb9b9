// Every reply here is also checked for planted secrets and against the budget: see startBrain.
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { pipeline } from 'node:stream';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { type Brain, CANARY, kubeconfigFor, rowsIn, startBrain } from '../infra-brain/support/brain.ts';
import * as shop from '../infra-brain/support/shop.ts';
import { appsIn, type Lab, startLab } from './infra-brain/lab.ts';
import { TENANT, VIEWER } from './infra-brain/servers.ts';

const stops = [];
let lab: Lab;
let brain: Brain;

beforeAll(async () => {
  lab = await startLab((stop) => stops.push(stop));
  brain = await startBrain(lab.settings);
  stops.push(brain.stop);
});

afterAll(() => Promise.all(stops.map((stop) => stop())));

async function brainWith(settings: object) {
  const other = await startBrain({ ...lab.settings, ...settings });
  onTestFinished(other.stop);
  return other;
}

const namesIn = (text: string) => rowsIn(text).map((row) => row.slice(2, row.indexOf(': ')));
const pod = shop.CRASHING_POD;

test('the sources do hand the planted secrets to whoever asks', async () => {
  const app = await lab.programs.send('GET', `${lab.argocd.url}/api/v1/applications/web`, lab.argocd.token);
  expect(JSON.stringify(app)).toContain('parameter-canary');
  const pods = await lab.programs.send('GET', `${lab.kube.url}/api/v1/pods`, VIEWER);
  expect(JSON.stringify(pods)).toContain('env-canary');
  const query = `${lab.settings.GRAFANA_URL}api/datasources/proxy/uid/prom-1/api/v1/query?query=database_info`;
  expect(JSON.stringify(await lab.programs.send('GET', query, lab.settings.GRAFANA_TOKEN))).toContain(
    'metric-canary',
  );
});

describe('Argo CD', () => {
  const status = (name: string) => brain.ask('get_argocd_app_status', { name });

  test("an app's status", async () => {
    const text = (await status('web')).replace(/127\.0\.0\.1:\d+/g, 'lab').replace(/\d+m ago/, 'lately');
    expect(text.split('\n')).toEqual([
      'argocd/web: Degraded for 3h, OutOfSync',
      'https://lab/applications/argocd/web',
      'Project default, deploys to shop on lab, auto-sync off, compared lately',
      'Source: https://[masked]@git.invalid/shop.git, path web, target main (bbbbbbb)',
      'Deployed: aaaaaaa 3d ago',
      'Last operation: Failed, 3h ago, bbbbbbb, by auto-sync: one or more objects failed to apply',
      'ComparisonError: `helm template . --set db.login=[masked] --include-crds` failed: bad login [$login] for [$id]',
      '3 resources, 2 in trouble',
      '- Deployment shop/web: Degraded: Deployment "web" exceeded its progress deadline',
      '- Secret shop/db: OutOfSync',
      '  last sync failed: error when applying patch: [object left out] field is immutable',
    ]);
  });

  test('several sources, other namespaces, and an app that is not reconciled', async () => {
    expect(await status('cache')).toMatch(/target HEAD \(ccccccc\)\n.*chart redis, target 1\.x \(1\.4\.0\)/);
    expect(await status('team-a/cache')).toMatch(/^team-a\/cache: Unknown, Unknown.*not compared yet/s);
    expect(await status('reports')).toMatch(/^team-a\/reports: Healthy/);
  });

  test('nothing is written, even to an app whose cache is cold', async () => {
    const stored = () => lab.kube.get(`${appsIn('argocd')}/web-prod`);
    const before = await stored();
    expect(await status('web-prod')).toContain('Incomplete: Argo CD reports no health for any resource.');
    await brain.ask('diagnose_app', { name: 'web-prod' });
    expect(await stored()).toEqual(before);
  });

  test('the 403 for a missing app reads as missing', async () => {
    expect(await brain.fail('get_argocd_app_status', { name: 'we' })).toBe(
      'Argo CD has no app "we" that this token may see. Similar: web, web-prod.',
    );
  });

  test.each([
    [{}, ['web', 'web-prod', 'team-a/cache', 'argocd/cache', 'reports']],
    [{ health: 'Healthy', contains: 'REP' }, ['reports']],
    [{ sync: 'Unknown' }, ['team-a/cache']],
    [{ selector: 'team in (shop, bar)' }, ['argocd/web']],
    [{ project: 'bulk' }, []],
  ])('lists apps with %j', async (filter, names) => {
    expect(namesIn(await brain.ask('list_argocd_apps', filter))).toEqual(names);
  });

  test('each app is a resource, and its name completes', async () => {
    const { client } = brain;
    const { resources } = await client.listResources();
    expect(resources).toHaveLength(lab.appCount);
    for (const { uri, name } of resources) {
      const [{ text }] = (await client.readResource({ uri })).contents;
      expect(text.split('\n')[0]).toContain(`${name}: `);
      expect(text).not.toContain(CANARY);
    }
    await expect(client.readResource({ uri: 'argocd://apps/gone' })).rejects.toThrow('has no app "gone"');
    for (const ref of [
      { type: 'ref/resource', uri: 'argocd://apps/{name}' },
      { type: 'ref/prompt', name: 'triage' },
    ]) {
      const { completion } = await client.complete({ ref, argument: { name: 'name', value: 'we' } });
      expect(completion.values).toEqual(['web', 'web-prod']);
    }
  });

  test('a token without rights sees no app', async () => {
    const other = await brainWith({ ARGOCD_TOKEN: lab.argocd.powerlessToken });
    expect(await other.ask('list_argocd_apps')).toBe('No app that this token may see matches.');
    expect(await other.fail('get_argocd_app_status', { name: 'web' })).toContain('that this token may see');
  });
});

describe('Kubernetes', () => {
  test('pods, with why they fail', async () => {
    const text = await brain.ask('list_pods');
    expect(text).toMatch(/^4 pods in all namespaces of context lab, 3 in trouble/);
    expect(text).toMatch(/shop\/waiting: Pending.*\n {2}0\/3 nodes are available/);
    expect(text).toMatch(
      /x2k4q: CrashLoopBackOff, 1\/2 ready, restarts 7.*\n.*exited 137 \(OOMKilled\).*memory limit 256Mi/,
    );
    const web = await brain.ask('list_pods', { namespace: 'shop', selector: 'app=web' });
    expect(namesIn(web)).toEqual([pod, 'web-7d4b9c6f5d-b7n5z']);
    expect(await brain.fail('list_pods', { selector: 'a===b' })).toContain('refused the request (400)');
  });

  test('workloads of each kind', async () => {
    expect((await brain.ask('list_workloads', { namespace: 'shop' })).split('\n')).toEqual([
      '6 workloads in namespace shop of context lab, 4 in trouble',
      '- DaemonSet agent: 2/3 ready, proxy:1 agent:2.1',
      '- StatefulSet agent: 0/2 ready, 0 updated, proxy:1 agent:2.1',
      '- Job migrate: Not finished, failed pods 2, proxy:1 agent:2.1',
      '- Deployment web: 1/2 ready, proxy:1 web:2.1',
      '  ProgressDeadlineExceeded: timed out',
      '- Deployment api: 2/2 ready, proxy:1 api:2.1',
      '- CronJob backup: "0 3 * * *", last run never, last success never',
    ]);
  });

  test('warning events of both styles, newest first', async () => {
    const reasons = (text: string) => rowsIn(text).map((row) => /: (\w+),/.exec(row)[1]);
    expect(reasons(await brain.ask('list_warning_events'))).toEqual([
      'FailedScheduling',
      'Unhealthy',
      'BackOff',
    ]);
    expect(reasons(await brain.ask('list_warning_events', { namespace: 'shop', name: pod }))).toEqual([
      'Unhealthy',
    ]);
  });

  test('logs come from the failing container, and the kubelet is given bounds', async () => {
    const text = await brain.ask('get_pod_logs', { pod, namespace: 'shop', previous: true, since: '15m' });
    expect(text).toMatch(
      /signed in as \[\$DB_LOGIN\]\n.*retrying \(2 times\)\n10:00:04 fatal: out of memory$/,
    );
    const { pathname, searchParams } = lab.kubelet.requests.at(-1);
    expect(pathname).toBe(`/containerLogs/shop/${pod}/app`);
    expect(Object.fromEntries(searchParams)).toMatchObject({
      tailLines: '2000',
      limitBytes: '4194304',
      sinceSeconds: '900',
    });
    expect(await brain.ask('get_pod_logs', { pod: 'waiting', namespace: 'shop' })).toContain(
      'not scheduled yet',
    );
    expect(await brain.fail('get_pod_logs', { pod: 'gone' })).toContain('(404): pods "gone" not found');
  });

  test('each kind of credential works, and a changed kubeconfig needs no restart', async () => {
    const other = await brainWith({});
    const use = (user: object, cluster = lab.kube.cluster) =>
      writeFileSync(other.kubeconfigFile, kubeconfigFor(cluster, user, 'shop'));
    const { programs } = lab;
    const plugin = (status: object) => ({
      exec: { command: process.execPath, args: ['-p', JSON.stringify(JSON.stringify({ status }))] },
    });
    const [cert, key] = [programs.read('client.crt'), programs.read('client.key')];
    for (const user of [
      { tokenFile: programs.write('token', `${VIEWER}\n`) },
      { 'client-certificate': programs.path('client.crt'), 'client-key': programs.path('client.key') },
      { 'client-certificate-data': cert.toString('base64'), 'client-key-data': key.toString('base64') },
      plugin({ token: VIEWER }),
      plugin({ clientCertificateData: String(cert), clientKeyData: String(key) }),
    ]) {
      use(user);
      expect(await other.ask('list_pods')).toMatch(/^4 pods in all namespaces/);
    }

    use({ token: TENANT });
    expect(await other.ask('list_pods')).toMatch(/^4 pods in namespace shop/);
    expect(await other.ask('list_workloads')).toMatch(/^2 workloads.*Incomplete, without Jobs: .*403/s);
    expect(await other.fail('list_pods', { namespace: 'argocd' })).toMatch(
      /denied access \(403\).*"view" role/,
    );
  });

  test("the kubeconfig's proxy-url is used", async () => {
    const { port } = new URL(lab.kube.url);
    const tunnels = [];
    const proxy = createServer().listen(0, '127.0.0.1');
    proxy.on('connect', (request, socket) => {
      tunnels.push(request.url);
      socket.write('HTTP/1.1 200 OK\r\n\r\n');
      pipeline(socket, connect(Number(port), '127.0.0.1'), socket, () => {});
    });
    await once(proxy, 'listening');
    onTestFinished(() => void proxy.close());
    const cluster = { ...lab.kube.cluster, 'proxy-url': `http://127.0.0.1:${proxy.address().port}` };
    const other = await brainWith({ kubeconfig: kubeconfigFor(cluster, { token: VIEWER }) });
    expect(await other.ask('list_pods')).toMatch(/^4 pods/);
    expect(tunnels).toEqual([`127.0.0.1:${port}`]);
  });
});

describe('Grafana in front of Prometheus', () => {
  const query = (query: string, range?: string) => brain.ask('query_metrics', { query, range });

  test('firing alerts of both, and none that is pending', async () => {
    const text = await brain.ask('list_firing_alerts');
    expect(text).toMatch(/^4 firing alerts/);
    expect(namesIn(text)).toEqual(['PodCrashLooping (critical)', 'SlowCheckout (warning)']);
  });

  test('queries of each result type', async () => {
    expect(rowsIn(await query('restarts_total'))).toEqual([
      '- pod=web-admin-7d4b9c6f5d-q9w8r: 12',
      `- pod=${pod}: 7`,
    ]);
    expect(await query('sum(restarts_total)', '5m')).toMatch(/\n- steady at 19$/);
    expect(await query('sum(restarts_total)[1m:1s]')).toMatch(/\n- steady at 19$/);
    expect(await query('database_info')).toContain('address=postgres://[masked]@db/shop');
    expect(await query('1/0')).toMatch(/^\+Inf \(scalar/);
    expect(await query('absent_metric', '1h')).toMatch(/^No series/);
    expect(await brain.fail('query_metrics', { query: 'sum(' })).toContain('unclosed left parenthesis');
  });

  test('a year is within the limit on points, and ends at the present', async () => {
    const text = await query(`vector(time() - ${Math.floor(Date.now() / 1000)})`, '365d');
    const [first, last] = /first (\S+), last (\S+),/.exec(text).slice(1).map(Number);
    expect(last).toBeGreaterThanOrEqual(0);
    expect((last - first) / 86_400).toBeCloseTo(365);
  });

  test('many series and dashboards come a page at a time', async () => {
    const series = (await brain.pages('query_metrics', { query: 'queue_depth' })).flatMap(namesIn);
    expect(series).toEqual(Array.from({ length: 300 }, (_, n) => `queue=queue-${299 - n}`));
    expect(new Set((await brain.pages('search_dashboards', { query: 'node' })).flatMap(rowsIn)).size).toBe(
      120,
    );
    expect(rowsIn(await brain.ask('search_dashboards', { tag: 'shop' }))).toEqual([
      `- Shop / Shop overview (shop, prod) ${lab.grafana.url}/grafana/d/shop-1`,
    ]);
  });
});

describe('diagnose_app', () => {
  const web = { name: 'web' };

  test('joins the three sources', async () => {
    const text = await brain.ask('diagnose_app', web);
    expect(text).toMatch(
      /Degraded for 3h.*OOMKilled.*fatal: out of memory.*Liveness probe.*PodCrashLooping.*SlowCheckout/s,
    );
    expect(text).not.toMatch(/web-admin|waiting|Not read|Unconfirmed/);
  });

  test("does not show this cluster's pods for an app that runs on another", async () => {
    const text = await brain.ask('diagnose_app', { name: 'web-prod' });
    expect(text).toContain('the app deploys to prod, and context lab is another cluster');
    expect(text).not.toContain('OOMKilled');
  });

  test('finds the pods by their labels when Argo CD is down', async () => {
    const text = await (await brainWith({ ARGOCD_URL: lab.absent.url })).ask('diagnose_app', web);
    expect(text).toMatch(/Argo CD can't be reached.*matched by name and labels.*OOMKilled.*PodCrashLooping/s);
  });

  test('each source says that its credentials are wrong', async () => {
    const token = 'wrong-canary';
    const other = await brainWith({
      ARGOCD_TOKEN: token,
      GRAFANA_TOKEN: token,
      kubeconfig: kubeconfigFor(lab.kube.cluster, { token }),
    });
    expect((await other.fail('diagnose_app', web)).match(/rejected the credentials \(401\)/g)).toHaveLength(
      3,
    );
  });

  test("each source's certificate is verified, whatever Node is told", async () => {
    const other = await brainWith({
      ARGOCD_CA_FILE: '',
      GRAFANA_CA_FILE: '',
      kubeconfig: kubeconfigFor({ server: lab.kube.url }, { token: VIEWER }),
      NODE_TLS_REJECT_UNAUTHORIZED: '0',
    });
    expect((await other.fail('diagnose_app', web)).match(/TLS certificate is not trusted/g)).toHaveLength(3);
  });
});

// These come last, since they crowd the lists above.
describe('at scale', () => {
  async function createMany(count: number, path: string, make: (n: number) => object) {
    const numbers = Array(count).keys();
    const worker = async () => {
      for (const n of numbers) await lab.kube.create(path, make(n));
    };
    await Promise.all(Array.from({ length: 8 }, worker));
  }

  test('2,000 apps keep to the budget, the broken one first, and each appears once', async () => {
    const status = (n: number) => (n === 1999 ? shop.brokenStatus() : shop.HEALTHY);
    const extra = { spec: { project: 'bulk' } };
    await createMany(2000, appsIn('argocd'), (n) =>
      shop.application(`tenant-${n}`, { name: 'prod' }, status(n), extra),
    );
    await lab.argocd.untilCount(lab.appCount + 2000);

    const pages = await brain.pages('list_argocd_apps', { project: 'bulk' });
    expect(pages[0]).toMatch(
      /^2000 apps: 1 Degraded, 1999 Healthy, 1 OutOfSync\n- argocd\/tenant-1999: Degraded/,
    );
    const names = pages.flatMap(namesIn);
    expect([names.length, new Set(names).size]).toEqual([2000, 2000]);
  });

  test("pods past Kubernetes' first page are counted", async () => {
    const spec = { containers: [{ name: 'app', image: 'app' }] };
    await createMany(600, '/api/v1/namespaces/team-a/pods', (n) => ({
      metadata: { name: `worker-${n}` },
      spec,
    }));
    expect(await brain.ask('list_pods', { namespace: 'team-a' })).toMatch(/^600 pods.*Cut: 5\d\d more/s);
  });
});

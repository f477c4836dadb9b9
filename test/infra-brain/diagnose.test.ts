import { expect, test } from 'vitest';
import * as shop from './support/shop.ts';
import { override, podTable, useStandIns } from './support/stand-in-lab.ts';
import { reply } from './support/stand-ins.ts';

const lab = useStandIns();
const diagnose = (args = {}) => lab.brain.ask('diagnose_app', { name: 'web', ...args });

const FINDINGS = { argocd: 'Degraded for 3h', kubernetes: 'fatal: out of memory', grafana: 'SlowCheckout' };

test.each(Object.keys(FINDINGS))('still answers when %s is down', async (down) => {
  lab[down].route = (_url, response) => void response.destroy();
  const text = await diagnose();
  expect(text.match(/Not read: .* can't be reached/g)).toHaveLength(1);
  for (const [source, finding] of Object.entries(FINDINGS))
    expect(text.includes(finding)).toBe(source !== down);
});

test("leaves out a neighbour's pods and events, and another namespace's alerts", async () => {
  const text = await diagnose();
  expect(text).toContain('2 pods in namespace shop of context lab, 1 in trouble');
  expect(text).toContain('Pod web-7d4b9c6f5d-gq7tt: FailedScheduling');
  expect(text).toContain('1 firing alert with labels that name the app, 1 without');
  expect(text).not.toMatch(/web-admin|staging/);
});

test('keeps the pods when events and logs are denied', async () => {
  for (const path of ['/events', '/log'])
    override(lab.kubernetes, path, (_url, response) => reply(response, 403, {}));
  expect(await diagnose()).toMatch(/OOMKilled.*Log not read: .*403.*Warning events not read: .*403/s);
});

const tracked = (app: string) => () => shop.deployment(app, 1);
const missing = (_url, response) => reply(response, 404, {});

test.each([
  [
    'a workload that the app tracks',
    { name: 'prod' },
    '/deployments/web',
    tracked('web'),
    /in trouble\n- web/,
  ],
  [
    "another app's workload",
    { name: 'prod' },
    '/deployments/web',
    tracked('web-staging'),
    /is another cluster/,
  ],
  ['no such workload', { name: 'prod' }, '/deployments/web', missing, /is another cluster/],
  [
    'an unmarked workload',
    { name: 'prod' },
    '/deployments/web',
    () => ({ metadata: { name: 'web' } }),
    /Unconfirmed/,
  ],
  [
    'the Application itself',
    { name: 'in-cluster' },
    '/applications/web',
    () => ({ metadata: { name: 'web', uid: 'u1' } }),
    /in trouble\n- web/,
  ],
  [
    "another Argo CD's Application",
    { server: 'https://kubernetes.default.svc' },
    '/applications/web',
    () => ({ metadata: { name: 'web', uid: 'u2' } }),
    /is another cluster/,
  ],
])(
  "tells whether the context is the app's cluster by %s",
  async (_trace, destination, path, route, verdict) => {
    lab.argocd.route = () =>
      shop.application('web', destination, shop.brokenStatus(), { metadata: { uid: 'u1' } });
    override(lab.kubernetes, path, route);
    expect(await diagnose()).toMatch(verdict);
  },
);

test('stays short when everything is broken at length', async () => {
  const message =
    'the operation could not be completed because an admission webhook denied the request, '.repeat(30);
  const many = <Item>(make: (n: number) => Item) => Array.from({ length: 200 }, (_, n) => make(n));
  const status = shop.brokenStatus();
  const health = { status: 'Degraded', message };
  status.conditions = many(() => ({ type: 'SyncError', message }));
  status.operationState.message = message;
  status.resources.push(
    ...many((n) => ({ kind: 'Deployment', namespace: 'shop', name: `part-${n}`, health })),
  );
  lab.argocd.route = () => shop.application('web', { server: lab.kubernetes.url }, status);
  override(lab.kubernetes, '/pods', () => podTable(many((n) => shop.pod('web', `p${n}`, true))));
  override(lab.kubernetes, '/log', () => shop.stamped(many((n) => n + message)));
  override(lab.kubernetes, '/events', () => ({
    items: many((n) => shop.event(`e${n}`, 'web', { reason: `R${n}`, message })),
  }));
  const alerts = [{ state: 'firing', labels: { service: 'web' }, annotations: { summary: message } }];
  lab.prometheus.route = () => ({
    data: { groups: [{ rules: many((n) => ({ name: `Rule${n}`, alerts })) }] },
  });

  const text = await diagnose();
  for (const tool of ['get_argocd_app_status', 'list_pods', 'list_warning_events', 'list_firing_alerts']) {
    expect(text).toMatch(new RegExp(`\\(\\d+ more: ${tool}\\)`));
  }
});

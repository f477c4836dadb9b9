import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { createServer as createTlsServer } from 'node:https';

export type Route = (url: URL, response: ServerResponse, request: IncomingMessage) => unknown;

export function reply(response: ServerResponse, status: number, body: unknown) {
  response.writeHead(status).end(typeof body === 'string' ? body : JSON.stringify(body));
}

export type StandIn = Awaited<ReturnType<typeof standIn>>;

/** A loopback server that answers with what `route` returns. A test may swap the route. */
export async function standIn(route: Route, tls?: { key: Buffer; cert: Buffer }) {
  const listener = async (request: IncomingMessage, response: ServerResponse) => {
    const url = new URL(request.url, self.url);
    self.requests.push(url);
    const body = await self.route(url, response, request);
    if (body !== undefined) reply(response, 200, body);
  };
  const server = (tls ? createTlsServer(tls, listener) : createServer(listener)).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  const self = {
    port,
    url: `${tls ? 'https' : 'http'}://127.0.0.1:${port}`,
    route,
    requests: [] as URL[],
    reset() {
      Object.assign(self, { route, requests: [] });
    },
    stop() {
      server.close().closeAllConnections();
    },
  };
  return self;
}

export const GRAFANA_TOKEN = 'grafana-canary-token';

const instance = (state: string, labels: object, summary?: string) => ({
  state,
  labels: { ...labels, __alert_rule_uid__: 'a1', grafana_folder: 'Shop' },
  annotations: { summary, __values__: '{"A":1}' },
  activeAt: new Date(Date.now() - 3 * 3_600_000).toISOString(),
  value: '1e+00',
});

const OWN_RULES = [
  {
    name: 'SlowCheckout',
    state: 'firing',
    query: 'probe{password="rule-canary"}',
    labels: { severity: 'warning' },
    alerts: [
      instance(
        'Alerting',
        { namespace: 'shop', service: 'web' },
        'Slow: https://bot:alert-canary@shop.invalid/pay',
      ),
      instance('Alerting (NoData)', { namespace: 'staging', service: 'web', api_key: 'label-canary' }),
      instance('Normal', { namespace: 'shop', service: 'calm' }),
      instance('Pending', { namespace: 'shop', service: 'soon' }),
    ],
  },
  { name: 'Quiet', state: 'inactive', labels: {} },
];

const DASHBOARDS = [
  { uid: 'shop-1', title: 'Shop overview', folderTitle: 'Shop', tags: ['shop', 'prod'] },
  ...Array.from({ length: 120 }, (_, n) => ({ uid: `node-${n}`, title: `Node ${n}`, tags: [] })),
];

/** Follows Grafana's HTTP API, under the sub-path /grafana. What a data source is asked goes to `prometheus`. */
export function grafanaRoute(prometheus: string): Route {
  return async ({ pathname, search, searchParams }, response, { headers }) => {
    if (headers.authorization !== `Bearer ${GRAFANA_TOKEN}`)
      return reply(response, 401, { message: 'Invalid API key' });
    const path = pathname.replace(/^\/grafana/, '');
    const forwarded = /^\/api\/(?:datasources\/proxy\/uid|prometheus)\/prom-1(\/.*)/.exec(path)?.[1];
    if (forwarded) {
      const answer = await fetch(prometheus + forwarded + search);
      return reply(response, answer.status, await answer.text());
    }
    if (path === '/api/prometheus/grafana/api/v1/rules') {
      return { status: 'success', data: { groups: [{ name: 'shop', file: 'Shop', rules: OWN_RULES }] } };
    }
    if (path === '/api/datasources') {
      const secrets = {
        url: 'https://url-canary.invalid',
        user: 'user-canary',
        jsonData: { header: 'json-canary' },
      };
      return [
        { uid: 'loki-1', name: 'Loki', type: 'loki', isDefault: true, ...secrets },
        { uid: 'prom-1', name: 'Prometheus', type: 'prometheus', isDefault: false, ...secrets },
      ];
    }
    if (path !== '/api/search') return reply(response, 404, { message: 'Not found' });
    const [query, tag] = [searchParams.get('query') ?? '', searchParams.get('tag')];
    return DASHBOARDS.filter(
      ({ title, tags }) => title.toLowerCase().includes(query.toLowerCase()) && (!tag || tags.includes(tag)),
    )
      .slice(0, Number(searchParams.get('limit') ?? 1000))
      .map((hit) => ({ ...hit, type: 'dash-db', url: `/grafana/d/${hit.uid}/slug` }));
  };
}

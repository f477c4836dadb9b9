// One broken app, as Argo CD and Kubernetes hold it, with a secret planted wherever one can be.
export const hoursAgo = (hours: number) =>
  new Date(Date.now() - hours * 3_600_000).toISOString().replace(/\.\d+/, '');

const NEW = 'b'.repeat(40);
const OLD = 'a'.repeat(40);
const annotations = { 'kubectl.kubernetes.io/last-applied-configuration': '{"note":"annotation-canary"}' };

const source = {
  repoURL: 'https://deploy:repo-canary@git.invalid/shop.git',
  path: 'web',
  targetRevision: 'main',
  helm: {
    parameters: [{ name: 'db.login', value: 'parameter-canary' }],
    values: 'smtp:\n  login: "values-canary"\n',
    valuesObject: { stripe: { id: 'object-canary' } },
  },
};

export const DEGRADED = { status: 'Degraded', message: 'Deployment "web" exceeded its progress deadline' };

export function application(name: string, destination: object, status?: object, extra: any = {}) {
  return {
    apiVersion: 'argoproj.io/v1alpha1',
    kind: 'Application',
    metadata: { name, namespace: 'argocd', annotations, ...extra.metadata },
    spec: { project: 'default', source, destination: { namespace: 'shop', ...destination }, ...extra.spec },
    status,
  };
}

export const HEALTHY = { health: { status: 'Healthy' }, sync: { status: 'Synced', revision: OLD } };

export const brokenStatus = () => ({
  health: { status: 'Degraded', lastTransitionTime: hoursAgo(3) },
  sync: { status: 'OutOfSync', revision: NEW, comparedTo: { source, destination: {} } },
  reconciledAt: hoursAgo(0.1),
  history: [{ id: 1, revision: OLD, deployedAt: hoursAgo(72), source }],
  conditions: [
    {
      type: 'ComparisonError',
      message:
        '`helm template . --set db.login=parameter-canary --include-crds` failed: bad login values-canary for object-canary',
    },
  ],
  operationState: {
    operation: { sync: { revision: NEW }, initiatedBy: { automated: true } },
    phase: 'Failed',
    message: 'one or more objects failed to apply',
    startedAt: hoursAgo(3),
    finishedAt: hoursAgo(3),
    syncResult: {
      revision: NEW,
      source,
      resources: [
        {
          group: '',
          version: 'v1',
          kind: 'Secret',
          namespace: 'shop',
          name: 'db',
          status: 'SyncFailed',
          message: 'error when applying patch:\n{"stringData":{"login":"patch-canary"}}\nfield is immutable',
        },
      ],
    },
  },
  resources: [
    { version: 'v1', kind: 'Service', namespace: 'shop', name: 'web', status: 'Synced' },
    { version: 'v1', kind: 'Secret', namespace: 'shop', name: 'db', status: 'OutOfSync' },
    {
      group: 'apps',
      version: 'v1',
      kind: 'Deployment',
      namespace: 'shop',
      name: 'web',
      status: 'Synced',
      health: DEGRADED,
    },
  ],
});

const containers = (name: string) => [
  { name: 'proxy', image: 'registry.invalid/proxy:1' },
  {
    name: 'app',
    image: `registry.invalid/${name}:2.1`,
    env: [{ name: 'DB_LOGIN', value: 'env-canary' }],
    resources: { limits: { memory: '256Mi' } },
  },
];

export function deployment(name: string, ready: number) {
  const labels = { app: name };
  const stuck = {
    type: 'Progressing',
    status: 'False',
    reason: 'ProgressDeadlineExceeded',
    message: 'timed out',
  };
  const tracking = { 'argocd.argoproj.io/tracking-id': `${name}:apps/Deployment:shop/${name}` };
  return {
    metadata: { name, namespace: 'shop', labels, annotations: { ...annotations, ...tracking } },
    spec: {
      replicas: 2,
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: { containers: containers(name) } },
    },
    status: { replicas: 2, updatedReplicas: 2, readyReplicas: ready, conditions: ready < 2 ? [stuck] : [] },
  };
}

export function pod(workload: string, suffix: string, isCrashing = false) {
  const owner = { apiVersion: 'apps/v1', kind: 'ReplicaSet', name: `${workload}-7d4b9c6f5d`, uid: workload };
  const running = { ready: true, restartCount: 0, image: 'i', imageID: 'i', state: { running: {} } };
  const crashing = {
    ready: false,
    restartCount: 7,
    state: { waiting: { reason: 'CrashLoopBackOff', message: 'back-off 5m0s' } },
    lastState: {
      terminated: {
        exitCode: 137,
        reason: 'OOMKilled',
        message: 'died as env-canary',
        finishedAt: hoursAgo(0.1),
      },
    },
  };
  return {
    metadata: {
      name: `${owner.name}-${suffix}`,
      namespace: 'shop',
      labels: { app: workload },
      annotations,
      ownerReferences: [owner],
    },
    spec: { nodeName: 'node-1', containers: containers(workload) },
    status: {
      phase: 'Running',
      conditions: [{ type: 'Ready', status: isCrashing ? 'False' : 'True' }],
      containerStatuses: [
        { name: 'app', ...running, ...(isCrashing && crashing) },
        { name: 'proxy', ...running },
      ],
    },
  };
}

export const CRASHING_POD = 'web-7d4b9c6f5d-x2k4q';

export const pods = () => [pod('web', 'x2k4q', true), pod('web', 'b7n5z'), pod('web-admin', 'q9w8r', true)];

export function event(id: string, name: string, fields: object) {
  const involvedObject = { kind: 'Pod', namespace: 'shop', name };
  return { metadata: { name: id, namespace: 'shop' }, involvedObject, type: 'Warning', ...fields };
}

export const events = () => [
  event('a', CRASHING_POD, {
    reason: 'Unhealthy',
    message: 'Liveness probe failed: Get "http://10.0.0.7/health?token=event-canary": no user env-canary',
    count: 7,
    lastTimestamp: hoursAgo(0.2),
  }),
  event('b', 'web-7d4b9c6f5d-gq7tt', {
    reason: 'FailedScheduling',
    message: '0/3 nodes are available',
    eventTime: hoursAgo(0.1).replace('Z', '.000000Z'),
    action: 'Scheduling',
    reportingComponent: 'default-scheduler',
    reportingInstance: 'scheduler',
  }),
  event('c', 'web-admin-7d4b9c6f5d-q9w8r', {
    reason: 'BackOff',
    message: 'Back-off',
    lastTimestamp: hoursAgo(0.5),
  }),
];

export const stamped = (lines: string[], from = 0) =>
  lines
    .map(
      (line, n) =>
        `${new Date(Date.UTC(2027, 0, 2, 10, 0, from + n)).toISOString().replace('Z', '000000Z')} ${line}\n`,
    )
    .join('');

export const CRASH_LOG = stamped([
  'connecting to postgres://shop:log-canary@db:5432/shop',
  'signed in as env-canary',
  'retrying',
  'retrying',
  '\u001b[31mfatal: out of memory\u001b[0m',
]);

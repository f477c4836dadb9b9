import { ToolError } from 'wirewright';
import { MASKED } from '../mask.ts';
import { positionKey, type Row } from '../paging.ts';
import { cut, includes, quoteText } from '../text.ts';
import type { Cluster } from './client.ts';
import { hideEnvironment, type Pod, troubledContainers } from './pods.ts';

const MAX_BYTES = 4 * 2 ** 20;
const MAX_LINE = 400;

export interface LogOptions {
  container: string;
  previous?: boolean;
  sinceSeconds?: number;
  contains?: string;
  tailLines: number;
}

export interface Log {
  /** Their keys sort from old to new. */
  rows: Row[];
  linesRead: number;
  /** Whether the log may go further back than was read. */
  hasOlder: boolean;
  /** The day of the last line. */
  date?: string;
}

/** The one that was asked for, or else the one in trouble, or else the one that kubectl would pick. */
export function chooseContainer(pod: Pod, wanted?: string): { container: string; others: string[] } {
  const names = [...pod.spec.containers, ...pod.spec.initContainers].map(({ name }) => name);
  const container =
    wanted ??
    troubledContainers(pod)[0]?.name ??
    pod.metadata.annotations?.['kubectl.kubernetes.io/default-container'] ??
    names[0];
  if (!container || !names.includes(container)) {
    throw new ToolError(
      `Pod ${pod.metadata.name} has no container "${container}". It has: ${names.join(', ')}.`,
    );
  }
  return { container, others: names.filter((name) => name !== container) };
}

export async function readLog(cluster: Cluster, pod: Pod, options: LogOptions): Promise<Log> {
  const { contains, ...query } = options;
  const text = await cluster.text({
    path: ['api', 'v1', 'namespaces', pod.metadata.namespace, 'pods', pod.metadata.name, 'log'],
    query: { ...query, timestamps: true, limitBytes: MAX_BYTES },
  });
  // The byte limit drops the newest lines, which matter most.
  if (Buffer.byteLength(text) >= MAX_BYTES && options.tailLines > 1) {
    return readLog(cluster, pod, { ...options, tailLines: Math.ceil(options.tailLines / 10) });
  }
  const lines = parseLines(text, pod);
  return {
    // The filter sees masked text, so it can't be used to guess at what is behind a mask.
    rows: toRows(lines.filter((line) => line.text && includes(line.text, contains))),
    linesRead: lines.length,
    hasOlder: lines.length >= options.tailLines,
    date: lines.at(-1)?.time.slice(0, 10),
  };
}

interface LogLine {
  key: string;
  time: string;
  text: string;
}

function parseLines(log: string, pod: Pod): LogLine[] {
  const hide = hideEnvironment([pod]);
  let time = '';
  let twins = 0;
  let isInKey = false;
  return (log.match(/[^\n]+/g) ?? []).map((line) => {
    const [stamp = '', seconds, fraction = ''] =
      /^(\d{4}-\d\d-\d\dT[\d:]{8})(?:\.(\d+))?\S* ?/.exec(line) ?? [];
    const next = seconds ? `${seconds}.${fraction.padEnd(9, '0')}` : time;
    twins = next === time ? twins + 1 : 0;
    time = next;

    const content = line.slice(stamp.length);
    // A key's lines have no shape of their own, and the tail may start after its BEGIN line.
    const isKeyLine: boolean =
      /^[A-Za-z\d+/]+={0,2}$/.test(content.trim()) && (isInKey || content.trim().length >= 60);
    isInKey = isKeyLine || /BEGIN [A-Z ]{0,32}PRIVATE KEY/.test(content);
    const text = isKeyLine ? MASKED : quoteText(content, { hide, max: Number.POSITIVE_INFINITY });
    return { key: time + positionKey(twins), time, text };
  });
}

function toRows(lines: LogLine[]): Row[] {
  const runs: { first: LogLine; last: LogLine; count: number }[] = [];
  for (const line of lines) {
    const run = runs.at(-1);
    if (run?.last.text === line.text) Object.assign(run, { last: line, count: run.count + 1 });
    else runs.push({ first: line, last: line, count: 1 });
  }
  return runs.map(({ first, last, count }) => ({
    key: first.key,
    lines: [
      `${last.time.slice(11, 19) || '|'} ${cut(last.text, MAX_LINE)}${count > 1 ? ` (${count} times)` : ''}`,
    ],
  }));
}

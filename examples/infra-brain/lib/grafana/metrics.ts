import * as z from 'zod';
import { type Listing, positionKey } from '../paging.ts';
import { joinParts, plural, quoteLabels, quoteText } from '../text.ts';
import { labels, listOf } from '../upstream.ts';
import type { Datasource, Grafana } from './client.ts';

/** Points in each series of a range. They are summarized, so more cost no tokens. */
const POINTS = 240;

const Sample = z.tuple([z.number(), z.string()]);
const HistogramSample = z.tuple([z.number(), z.object({ count: z.string() })]);

const Series = z.object({
  metric: labels,
  value: Sample.optional(),
  values: listOf(Sample),
  histogram: HistogramSample.optional(),
  histograms: listOf(HistogramSample),
});

const Answer = z.object({
  warnings: listOf(z.string()),
  data: z.discriminatedUnion('resultType', [
    z.object({ resultType: z.enum(['vector', 'matrix']), result: listOf(Series) }),
    z
      .object({ resultType: z.enum(['scalar', 'string']), result: Sample })
      .transform(({ resultType, result }) => ({ resultType, value: result[1] })),
  ]),
});

export interface Query {
  query: string;
  /** In seconds, back from `now`. Without it, the query is for that instant. */
  range?: number;
  now: number;
}

export async function queryMetrics(
  grafana: Grafana,
  datasource: Datasource,
  { query, range, now }: Query,
  signal: AbortSignal,
): Promise<Listing> {
  const end = now / 1000;
  const step = Math.ceil((range ?? 0) / POINTS);
  const { data, warnings } = await grafana.api.json(Answer, {
    path: [
      'api',
      'datasources',
      'proxy',
      'uid',
      datasource.uid,
      'api',
      'v1',
      range ? 'query_range' : 'query',
    ],
    // The start is a whole number of steps back, so that the last point is the present.
    query: range
      ? { query, start: (now - Math.floor(range / step) * step * 1000) / 1000, end, step }
      : { query, time: end },
    signal,
  });

  const when = range ? `${clock(end - range)} to ${clock(end)}, sampled every ${step}s` : clock(end);
  const origin = `from ${quoteText(datasource.name)}, ${when}`;
  const details = warnings.slice(0, 2).map((warning) => `Warning: ${quoteText(warning)}`);
  if ('value' in data) {
    return { title: `${quoteText(data.value)} (${data.resultType} ${origin})`, details, rows: [] };
  }

  const shared = data.result.length > 1 ? sharedLabels(data.result) : {};
  const summaries = data.result
    .map((series) => summarize(series, range && end - step / 2))
    .sort((a, b) => Number(b.peak > a.peak) - Number(b.peak < a.peak));
  return {
    title: `${summaries.length || 'No'} series ${origin}${summaries.length > 1 ? ', highest first' : ''}`,
    details: [...details, Object.keys(shared).length > 0 && `All have: ${quoteLabels(shared)}`],
    rows: summaries.map(({ metric, text }, index) => ({
      key: positionKey(index),
      // Masking is the costly part, and only a page of many thousand series is shown.
      get lines() {
        const own = Object.fromEntries(
          Object.entries(metric).filter(([name]) => !Object.hasOwn(shared, name)),
        );
        return [`- ${joinParts([quoteLabels(own), text], ': ')}`];
      },
    })),
  };
}

function sharedLabels(series: z.output<typeof Series>[]): Record<string, string> {
  const first = Object.entries(series[0]?.metric ?? {});
  return Object.fromEntries(
    first.filter(([name, value]) => series.every(({ metric }) => metric[name] === value)),
  );
}

/** A series whose last point is before `dueAt` has stopped, as that of a deleted pod does. */
function summarize({ metric, value, values, histogram, histograms }: z.output<typeof Series>, dueAt = 0) {
  const native = histogram ?? histograms.at(-1);
  if (native && !value && values.length === 0) {
    const text = `a histogram of ${native[1].count} observations; use histogram_quantile()`;
    return { metric, peak: Number(native[1].count), text };
  }
  const points = (value ? [value] : values).map(([time, text]) => ({
    time,
    value: Number(text.replace('Inf', 'Infinity')),
  }));
  const numbers = points.filter((point) => !Number.isNaN(point.value));
  const [first] = numbers;
  const last = numbers.at(-1);
  if (!first || !last) return { metric, peak: Number.NEGATIVE_INFINITY, text: 'NaN' };
  if (value) return { metric, peak: last.value, text: round(last.value) };

  const max = numbers.reduce((best, point) => (point.value > best.value ? point : best));
  const min = numbers.reduce((least, point) => Math.min(least, point.value), max.value);
  const mean = numbers.reduce((sum, point) => sum + point.value, 0) / numbers.length;
  const shape =
    min === max.value
      ? `steady at ${round(min)}`
      : `first ${round(first.value)}, last ${round(last.value)}, min ${round(min)}, mean ${round(mean)}, max ${round(max.value)} at ${clock(max.time)}`;
  const gaps = points.length - numbers.length;
  const text = joinParts([
    shape,
    gaps > 0 && plural(gaps, 'NaN'),
    last.time < dueAt && `nothing after ${clock(last.time)}`,
  ]);
  return { metric, peak: max.value, text };
}

/** Whole numbers stay exact, since they may be counts or timestamps. */
function round(value: number): string {
  return String(Math.abs(value) >= 100_000 ? Math.round(value) : Number(value.toPrecision(6)));
}

function clock(seconds: number): string {
  return `${new Date(seconds * 1000).toISOString().slice(0, 16)}Z`;
}

import { type Context, defineHandle, ToolError } from 'wirewright';
import { estimateTokens, joinLines, type Line } from './text.ts';

/** Leaves room under 1,000 for the cursor, and for the estimate's error. */
const PAGE_TOKENS = 720;

export interface Row {
  /** Unique, and sorts the rows. A page resumes after a key, so rows that come or go shift nothing. */
  key: string;
  lines: Line[];
}

export interface Listing {
  title: string;
  /** Shown on the first page only. */
  details?: Line[];
  rows: Row[];
  descending?: boolean;
  /** Pages go back in time, and each reads from old to new, as a log does. */
  bottomUp?: boolean;
}

export interface Pager {
  /** When the first page was asked for. */
  startedAt: number;
  render(listing: Listing): string;
}

const cursors = defineHandle<[question: string, after: string, startedAt: number]>('cursor');

/** The cursor is a sealed handle: the server remembers nothing between pages. */
export function openPager(ctx: Context, tool: string, { cursor, ...args }: { cursor?: string }): Pager {
  const question = fingerprint([tool, args]);
  const [asked, after, startedAt] = cursor ? cursors.open(ctx, cursor) : [question, undefined, Date.now()];
  if (asked !== question) {
    throw new ToolError('This cursor belongs to another call. Repeat that call with the same arguments.');
  }
  const more = (key: string) =>
    `Repeat the call with cursor "${cursors.seal(ctx, [question, key, startedAt])}", or narrow it.`;
  return { startedAt, render: (listing) => renderPage(listing, more, after) };
}

/** `more` says how to get the rows after a key. */
export function renderPage(listing: Listing, more: (key: string) => string, after?: string): string {
  const { title, details = [], descending, bottomUp } = listing;
  const head = joinLines(after === undefined ? [title, ...details] : [title]);
  const rows = sortRows(listing.rows, descending).filter(
    ({ key }) => after === undefined || (descending ? key < after : key > after),
  );

  const shown: string[] = [];
  let size = estimateTokens(head);
  let lastKey = '';
  for (const { key, lines } of rows) {
    const text = joinLines(lines);
    size += estimateTokens(text) + 1;
    if (size > PAGE_TOKENS && shown.length > 0) break;
    shown.push(text);
    lastKey = key;
  }
  const left = rows.length - shown.length;
  const foot = left > 0 ? [`Cut: ${left} ${bottomUp ? 'older' : 'more'}. ${more(lastKey)}`] : [];
  return [head, ...(bottomUp ? shown.reverse() : shown), ...foot].join('\n');
}

export function sortRows(rows: Row[], descending = false): Row[] {
  const direction = descending ? -1 : 1;
  return rows.toSorted((a, b) => (a.key < b.key ? -direction : a.key > b.key ? direction : 0));
}

/** A key for rows that have an order and no identity. */
export function positionKey(index: number): string {
  return String(index).padStart(8, '0');
}

export function fingerprint(value: unknown): string {
  return process
    .getBuiltinModule('node:crypto')
    .hash('sha256', JSON.stringify(value), 'base64url')
    .slice(0, 8);
}

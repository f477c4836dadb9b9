import { stripVTControlCharacters } from 'node:util';
import { dropManifests, type Hider, mask } from './mask.ts';

/** A line of a reply, or nothing, so that `condition && line` can stand in a list. */
export type Line = string | false | undefined;

const MAX_LINE = 600;
const MAX_LABELS = 280;
const FEW_TOKENS = 150;

/** Each entry stays one line, so nothing that a source says can pass for a line of ours. */
export function joinLines(lines: Line[]): string {
  return lines.flatMap((line) => (line ? cut(printable(line), MAX_LINE) : [])).join('\n');
}

export function joinParts(parts: Line[], separator = ', '): string {
  return parts.filter(Boolean).join(separator);
}

/** Free text from a source. It is masked first, since half a credential would match no pattern. */
export function quoteText(text: string, { max = 240, hide }: { max?: number; hide?: Hider } = {}): string {
  return cut(mask(printable(text), hide).replace(/ {2,}/g, ' ').trim(), max);
}

/** A status message, which may have a manifest in it. */
export function quoteMessage(message: string | undefined, hide?: Hider): string | undefined {
  return message && quoteText(dropManifests(message), { hide, max: 300 });
}

/** Where they don't all fit, the longest go first: those are IDs and paths, not `pod` or `namespace`. */
export function quoteLabels(labels: Record<string, string>): string {
  const pairs = Object.entries(labels).map(([name, value]) => quoteText(`${name}=${value}`, { max: 90 }));
  let room = MAX_LABELS;
  const fitting = new Set<string>();
  for (const pair of pairs.toSorted((a, b) => a.length - b.length)) {
    room -= pair.length + 1;
    if (room >= 0) fitting.add(pair);
  }
  const rest = pairs.length - fitting.size;
  return joinParts(
    [...pairs.filter((pair) => fitting.has(pair)), rest > 0 && `(+${plural(rest, 'label')})`],
    ' ',
  );
}

export function printable(text: string): string {
  return stripVTControlCharacters(text)
    .replace(/\p{Cf}/gu, '')
    .replace(/[\p{Cc}\p{Zl}\p{Zp}]/gu, ' ');
}

/** Keeps both ends: a wrapped error has its subject first and its cause last. */
export function cut(text: string, max: number): string {
  if (text.length <= max) return text;
  const half = Math.floor(max / 2) - 4;
  // The round trip mends a surrogate pair that the cut has split.
  return Buffer.from(`${text.slice(0, half)} […] ${text.slice(-half)}`).toString();
}

/** Hashes, numbers and other scripts take several times the tokens of English, so length is no guide. */
export function estimateTokens(text: string): number {
  return text.match(/ ?[A-Z]?[a-z]{1,5}| ?[A-Z]{1,2}|\d{1,3}| ?.|\n/g)?.length ?? 0;
}

/** Up to `count` entries, fewer if they are long, and a line that counts the rest. */
export function firstFew(entries: Line[][], count: number, whereToLook: string): Line[] {
  const shown = entries.slice(0, count);
  while (shown.length > 1 && estimateTokens(joinLines(shown.flat())) > FEW_TOKENS) shown.pop();
  const rest = entries.length - shown.length;
  return [...shown.flat(), rest > 0 && `(${rest} more: ${whereToLook})`];
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

export function includes(text: string, part: string | undefined): boolean {
  return !part || text.toLowerCase().includes(part.toLowerCase());
}

export const UNIT_SECONDS = { d: 86_400, h: 3600, m: 60, s: 1 };

/** Such as `90s`, `5m` or `3d`. Go writes a time that was never set as the year 1. */
export function age(time: string | undefined): string | undefined {
  const then = Date.parse(time ?? '');
  if (!(then > 0)) return undefined;
  const seconds = Math.max(0, (Date.now() - then) / 1000);
  const [unit, size] = Object.entries(UNIT_SECONDS).find(([, size]) => seconds >= 2 * size) ?? ['s', 1];
  return `${Math.floor(seconds / size)}${unit}`;
}

export function ago(time: string | undefined): string | undefined {
  const span = age(time);
  return span && `${span} ago`;
}

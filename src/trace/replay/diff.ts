import { isObject, type JsonObject } from '../../protocol/json.ts';
import { MASK } from '../record.ts';

export interface Difference {
  path: string;
  /** Absent where that side has nothing at the path. */
  recorded?: unknown;
  live?: unknown;
}

/** Every place where two JSON values differ. A mask in the record stands for any text. */
export function diff(recorded: unknown, live: unknown, isIgnored: (path: string) => boolean): Difference[] {
  const differences: Difference[] = [];
  const pending: Difference[] = [{ path: '', recorded, live }];
  for (let next = pending.pop(); next; next = pending.pop()) {
    if (isIgnored(next.path)) continue;
    const inner = children(next);
    if (inner) for (const child of inner.reverse()) pending.push(child);
    else if (!matches(next.recorded, next.live)) differences.push(next);
  }
  return differences;
}

function children({ path, recorded, live }: Difference): Difference[] | undefined {
  const pair = (before: Map<string, unknown>, after: Map<string, unknown>, name: (key: string) => string) =>
    [...new Set([...before.keys(), ...after.keys()])].map((key) => ({
      path: name(key),
      recorded: before.get(key),
      live: after.get(key),
    }));
  const entries = (value: object) => new Map(Object.entries(value));

  if (isObject(recorded) && isObject(live))
    return pair(entries(recorded), entries(live), (key) => (path ? `${path}.${key}` : key));
  if (!Array.isArray(recorded) || !Array.isArray(live)) return undefined;
  // By name where there are names, so that one new tool is one difference.
  const [before, after] = [byName(recorded), byName(live)];
  const index = (key: string) => `${path}[${key}]`;
  if (!before || !after) return pair(entries(recorded), entries(live), index);
  const order = (own: Map<string, unknown>, other: Map<string, unknown>) =>
    [...own.keys()].filter((name) => other.has(name)).join(', ');
  return [
    ...pair(before, after, index),
    { path: `${path}.order`, recorded: order(before, after), live: order(after, before) },
  ];
}

function byName(list: unknown[]): Map<string, unknown> | undefined {
  const named = list.filter((item): item is JsonObject => isObject(item) && typeof item.name === 'string');
  const map = new Map(named.map((item) => [item.name as string, item]));
  return map.size === list.length ? map : undefined;
}

function matches(recorded: unknown, live: unknown): boolean {
  if (recorded === live) return true;
  if (typeof recorded !== 'string' || typeof live !== 'string' || !MASK.test(recorded)) return false;
  const [first = '', ...middle] = recorded.split(MASK);
  const last = middle.pop() as string;
  let position = live.startsWith(first) ? first.length : -1;
  for (const part of middle) {
    const found = position < 0 ? -1 : live.indexOf(part, position);
    position = found < 0 ? -1 : found + part.length;
  }
  return position >= 0 && live.slice(position).endsWith(last);
}

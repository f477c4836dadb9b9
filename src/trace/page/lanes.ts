import type { Item } from './model.ts';

export const MAX_LANES = 6;
export const Stroke = { None: 0, Waiting: 1, BetweenRounds: 2 } as const;

export interface Lanes {
  count: number;
  /** The lane of each item's dot, or -1. */
  dots: Int8Array;
  /** At `position * MAX_LANES + lane`: the stroke from that position down to the next. */
  strokes: Uint8Array;
}

/** Gives each call a lane for as long as it lasts, as a commit graph does for branches. */
export function layOut(items: Item[]): Lanes {
  const dots = new Int8Array(items.length).fill(-1);
  const strokes = new Uint8Array(items.length * MAX_LANES);
  const members = new Map<Item, number[]>();
  items.forEach(({ call }, position) => {
    if (call && !members.get(call)?.push(position)) members.set(call, [position]);
  });

  const busyUntil: number[] = [];
  for (const positions of members.values()) {
    const first = positions[0] as number;
    const free = busyUntil.findIndex((until) => until < first);
    const lane = free === -1 ? busyUntil.length : free;
    if (lane === MAX_LANES) continue;
    busyUntil[lane] = positions.at(-1) as number;
    positions.forEach((position, index) => {
      dots[position] = lane;
      const next = positions[index + 1] ?? position;
      const { line, parent } = items[position] as Item;
      const roundOver = parent?.reply?.retry && parent.reply.line <= line;
      const stroke = roundOver ? Stroke.BetweenRounds : Stroke.Waiting;
      for (let at = position; at < next; at++) strokes[at * MAX_LANES + lane] = stroke;
    });
  }
  return { count: Math.max(busyUntil.length, 1), dots, strokes };
}

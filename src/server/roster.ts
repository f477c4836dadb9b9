export interface Seat<Item> {
  readonly item: Item;
  index: number;
}

/**
 * A set for items that come and go many thousand times a second. In a `Set` that churns so, V8's
 * outgrown tables keep the departed items alive until a full collection.
 */
export class Roster<Item> {
  readonly #seats: Seat<Item>[] = [];

  get size(): number {
    return this.#seats.length;
  }

  add(item: Item): Seat<Item> {
    const seat = { item, index: this.#seats.length };
    this.#seats.push(seat);
    return seat;
  }

  remove({ index }: Seat<Item>): void {
    const last = this.#seats.pop() as Seat<Item>;
    if (index === this.#seats.length) return;
    last.index = index;
    this.#seats[index] = last;
  }

  /** A copy, in no order, so items may leave while it is gone through. */
  items(): Item[] {
    return this.#seats.map(({ item }) => item);
  }
}

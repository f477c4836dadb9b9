/** A map that forgets its oldest entries, so a record of any length is judged in bounded memory. */
export class BoundedMap<K, V> extends Map<K, V> {
  readonly #limit: number;

  constructor(limit: number) {
    super();
    this.#limit = limit;
  }

  override set(key: K, value: V): this {
    super.set(key, value);
    if (this.size <= this.#limit) return this;
    // A quarter at a time: finding the first live entry after many deletions is not free in V8.
    for (const oldest of this.keys()) {
      if (this.size <= this.#limit * 0.75) break;
      this.delete(oldest);
    }
    return this;
  }
}

export interface Expiring {
  expiresAt: number;
}

/** Past its capacity it drops the entries that were written first, and tells `onEvict`. */
export class ExpiringMap<Entry extends Expiring> {
  readonly #entries = new Map<string, Entry>();
  readonly #capacity: number;
  readonly #onEvict: ((entry: Entry) => void) | undefined;
  #writes = 0;

  constructor(capacity: number, onEvict?: (entry: Entry) => void) {
    this.#capacity = capacity;
    this.#onEvict = onEvict;
  }

  get(key: string): Entry | undefined {
    const entry = this.#entries.get(key);
    return entry && entry.expiresAt > Date.now() ? entry : undefined;
  }

  set(key: string, entry: Entry): void {
    this.#entries.set(key, entry);
    // Sweeping in batches keeps a write at constant cost on average.
    if (++this.#writes >= this.#capacity / 20) this.#sweep();
  }

  #sweep(): void {
    this.#writes = 0;
    const now = Date.now();
    for (const [key, entry] of this.#entries) {
      if (entry.expiresAt > now) {
        if (this.#entries.size <= this.#capacity) return;
        this.#onEvict?.(entry);
      }
      this.#entries.delete(key);
    }
  }
}

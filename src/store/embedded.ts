import type { Store } from './store.ts';

/** The store of a single process. `capacity` bounds its spent keys and its records. */
export function embeddedStore(capacity = 100_000): Store {
  const listeners: ((message: string) => void)[] = [];
  // A forgotten key could be spent again, so nothing that expires as early as one is accepted.
  let forgottenUntil = 0;
  const spent = new ExpiringMap<Expiring>(capacity, ({ expiresAt }) => {
    forgottenUntil = Math.max(forgottenUntil, expiresAt);
  });
  const records = new ExpiringMap<Expiring & { fields: Record<string, string> }>(capacity);

  return {
    async spend(key, expiresAt) {
      if (expiresAt <= forgottenUntil || spent.get(key)) return false;
      spent.set(key, { expiresAt });
      return true;
    },
    async setField(key, field, value, expiresAt) {
      const fields = records.get(key)?.fields ?? {};
      if (value === undefined) delete fields[field];
      else fields[field] = value;
      records.set(key, { fields, expiresAt });
    },
    async fields(key) {
      return { ...records.get(key)?.fields };
    },
    async publish(message) {
      for (const listener of listeners) listener(message);
    },
    subscribe(listener) {
      listeners.push(listener);
    },
    async close() {},
  };
}

interface Expiring {
  expiresAt: number;
}

class ExpiringMap<Entry extends Expiring> {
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

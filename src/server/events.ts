import { unavailable } from '../protocol/errors.ts';
import type { RequestId } from '../protocol/types.ts';
import type { Store } from '../store/store.ts';
import { logError } from './log.ts';
import type { List } from './registry.ts';
import { randomId } from './seal.ts';

/** What one replica must tell the others. */
export type Event =
  | { type: 'listChanged'; list: List }
  | { type: 'resourceUpdated'; uri: string }
  /** Without an id, every request of the session is cancelled. */
  | { type: 'cancel'; session: string; id?: RequestId }
  | { type: 'answer'; session: string; id: unknown; result: unknown; error: unknown }
  | { type: 'sessionChanged'; session: string; field: string; value?: string };

type Listener<Type> = (event: Event & { type: Type }) => void;

/** Delivers each event here at once, and to the other replicas through the store. */
export class Events {
  readonly #store: Store;
  readonly #listeners = new Map<string, Listener<never>>();
  #replica: string | undefined;

  constructor(store: Store) {
    this.#store = store;
    store.subscribe((message) => {
      const { from, event } = JSON.parse(message);
      if (from !== this.#replica) this.#deliver(event);
    });
  }

  /** Each type has one listener. */
  on<Type extends Event['type']>(type: Type, listener: Listener<Type>): void {
    this.#listeners.set(type, listener);
  }

  /** Rejects if the other replicas could not be told. */
  emit(event: Event): Promise<void> {
    this.#deliver(event);
    this.#replica ??= randomId();
    return reachStore(this.#store.publish(JSON.stringify({ from: this.#replica, event })));
  }

  /** For news that must not fail the call that caused it. A failure is in the log already. */
  announce(event: Event): Promise<void> {
    return this.emit(event).catch(() => {});
  }

  #deliver(event: Event): void {
    this.#listeners.get(event.type)?.(event as never);
  }
}

/** Fails closed: what needs the store is refused while it can't be reached. */
export function reachStore<Value>(operation: Promise<Value>): Promise<Value> {
  return operation.catch((error) => {
    logError('The store could not be reached', error);
    throw unavailable("The server's store can't be reached, and this request needs it. Try again.");
  });
}

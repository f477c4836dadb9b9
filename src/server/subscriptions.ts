import { unavailable } from '../protocol/errors.ts';
import type { JsonObject } from '../protocol/json.ts';
import type { Events } from './events.ts';
import type { Limits } from './limits.ts';

/** An open notification stream: a modern `subscriptions/listen`, or a legacy session's. */
export interface Subscriber {
  deliver(method: string, params?: JsonObject): void;
  /** The server is shutting down. */
  end(): void;
}

/** A list's topic is its name. Two spellings of one URI share a topic. */
export function resourceTopic(uri: string): string {
  return `uri:${URL.parse(uri)?.href ?? uri}`;
}

export class Subscriptions {
  readonly #followers = new Map<string, Set<Subscriber>>();
  readonly #topics = new Map<Subscriber, Set<string>>();
  readonly #limits: Limits;

  constructor(events: Events, limits: Limits) {
    this.#limits = limits;
    events.on('listChanged', ({ list }) => this.publish(list, `notifications/${list}/list_changed`));
    events.on('resourceUpdated', ({ uri }) =>
      this.publish(resourceTopic(uri), 'notifications/resources/updated', { uri }),
    );
  }

  get size(): number {
    return this.#topics.size;
  }

  add(subscriber: Subscriber, topics: Iterable<string>): void {
    const { maxSubscriptions } = this.#limits;
    if (this.#topics.size >= maxSubscriptions) {
      throw unavailable(
        `The server has ${maxSubscriptions} streams open (limits.maxSubscriptions). Try again.`,
      );
    }
    this.#topics.set(subscriber, new Set());
    for (const topic of topics) this.follow(subscriber, topic);
  }

  remove(subscriber: Subscriber): void {
    for (const topic of this.#topics.get(subscriber) ?? []) this.unfollow(subscriber, topic);
    this.#topics.delete(subscriber);
  }

  follow(subscriber: Subscriber, topic: string): void {
    if (!this.#topics.get(subscriber)?.add(topic)) return;
    this.#followers.set(topic, (this.#followers.get(topic) ?? new Set<Subscriber>()).add(subscriber));
  }

  unfollow(subscriber: Subscriber, topic: string): void {
    this.#topics.get(subscriber)?.delete(topic);
    const followers = this.#followers.get(topic);
    if (followers?.delete(subscriber) && followers.size === 0) this.#followers.delete(topic);
  }

  /** Tells this replica's subscribers alone. */
  publish(topic: string, method: string, params?: JsonObject): void {
    for (const subscriber of this.#followers.get(topic) ?? []) subscriber.deliver(method, params);
  }

  endAll(): void {
    for (const subscriber of this.#topics.keys()) {
      this.remove(subscriber);
      subscriber.end();
    }
  }
}

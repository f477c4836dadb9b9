/**
 * All that replicas share. Times are epoch milliseconds. A method rejects when the store can't be
 * reached; the engine then refuses whatever needed it.
 */
export interface Store {
  /** True the first time that a key is spent, and false until `expiresAt` after that. */
  spend(key: string, expiresAt: number): Promise<boolean>;
  /** Sets one field of a record, or removes it. The record lasts until `expiresAt`. */
  setField(key: string, field: string, value: string | undefined, expiresAt: number): Promise<void>;
  fields(key: string): Promise<Record<string, string>>;
  /** Reaches every subscriber on every replica, this one included. */
  publish(message: string): Promise<void>;
  subscribe(listener: (message: string) => void): void;
  close(): Promise<void>;
}

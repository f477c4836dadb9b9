// The record format: JSON Lines, described in docs/trace.md. Later releases must keep reading version 1.
import type { FrameEvent, HttpHeaders, Side, Transport } from '../wire/events.ts';

export const RECORD_VERSION = 1;

/** Every record starts with these bytes. */
export const RECORD_MARK = '{"wirewright":"trace"';

/** A longer frame is passed on whole, but only its start is recorded. */
export const MAX_RECORDED_BYTES = 32 * 2 ** 20;

/** What stands in a record in place of a credential. */
export const MASK = /\[masked:\w+\]/;

/** Opens a run: one life of the tracer. A file may hold several, and their lines may interleave. */
export interface RunHeader {
  wirewright: 'trace';
  version: number;
  run: string;
  started: string;
  transport: Transport;
  target: string;
  masked: boolean;
}

export interface FrameEntry {
  type: 'frame';
  from: Side;
  raw: string;
  /** HTTP: the request and response that it travelled in. */
  exchange?: number;
  eventId?: string;
  flaw?: FrameEvent['flaw'];
}

export type Entry =
  | FrameEntry
  | { type: 'stderr'; text: string }
  | { type: 'request'; exchange: number; method: string; path: string; headers: HttpHeaders }
  | { type: 'response'; exchange: number; status: number; headers: HttpHeaders }
  /** One side closed its stdio stream, or ended an HTTP exchange. */
  | { type: 'close'; from: Side; exchange?: number; error?: string }
  /** The proxy could not carry an exchange to its end, through no fault of either side. */
  | { type: 'failure'; exchange: number; error: string }
  /** An HTTP request for another path, such as OAuth metadata. Its bodies are not recorded. */
  | { type: 'aside'; method: string; path: string; status: number }
  | { type: 'signal'; signal: string }
  /** `error` is set when the command could not be started. */
  | { type: 'exit'; code: number | null; signal: string | null; error?: string };

/** `time` is in milliseconds since the run's `started`. */
export type StoredEntry = Entry & { run: string; time: number };

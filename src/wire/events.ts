export type Side = 'client' | 'server';
export type Transport = 'stdio' | 'http';

/** Names in lower case; a repeated header is joined with ", ". */
export type HttpHeaders = Record<string, string>;

/** One line on stdio, one HTTP body, or the data of one SSE event. */
export interface FrameEvent {
  type: 'frame';
  from: Side;
  text: string;
  /** The HTTP exchange that carried it; absent on stdio. */
  exchange?: number;
  /** The id of the SSE event. */
  eventId?: string;
  /** `truncated`: the observer kept only the start. `unterminated`: the stream ended before a newline. */
  flaw?: 'truncated' | 'unterminated' | 'invalid-utf8';
}

/** Something that was seen between a client and a server. `time` is in milliseconds from any origin. */
export type WireEvent = { time?: number } & (
  | FrameEvent
  | { type: 'stderr'; text: string }
  | { type: 'stdin-end' }
  /** `killed`: the observer or the host ended the process, so it did not crash. */
  | { type: 'exit'; code: number | null; signal: string | null; killed?: boolean }
  | { type: 'http-request'; exchange: number; method: string; url: string; headers: HttpHeaders }
  | { type: 'http-response'; exchange: number; status: number; headers: HttpHeaders }
  /** `by` is the side that closed; `error` is set when the connection failed. */
  | { type: 'http-end'; exchange: number; by: Side; error?: string }
  /** The client gave up on the frame whose `Call.index` this is. */
  | { type: 'timeout'; index: number }
);

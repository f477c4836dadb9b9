export type HttpHeaders = Record<string, string>;

/** One HTTP request and its response: all that the endpoint needs of node:http or of fetch. */
export interface HttpIo {
  readonly method: string;
  /** Undefined where the runtime doesn't tell. */
  readonly remoteAddress: string | undefined;
  /** `name` is in lower case. */
  header(name: string): string | undefined;
  /** Undefined if the body is larger than `maxBytes`. Rejects if the client leaves. */
  readBody(maxBytes: number): Promise<string | undefined>;
  toRequest(): Request;

  respond(status: number, headers: HttpHeaders, body?: string): void;
  startStream(headers: HttpHeaders): void;
  write(chunk: string): void;
  /** With `discard`, what the client has not read is dropped with the connection. */
  endStream(discard: boolean): void;
  /** Written, and not yet read by the client. */
  readonly bufferedBytes: number;
  /** The listener runs if the client leaves before the response has ended. */
  onDisconnect(listener: () => void): void;
}

import http, { type IncomingHttpHeaders, type OutgoingHttpHeaders } from 'node:http';
import https from 'node:https';
import { StringDecoder } from 'node:string_decoder';
import { createParser } from 'eventsource-parser';
import type { FrameEvent, HttpHeaders, WireEvent } from './events.ts';
import { mediaType } from './exchanges.ts';
import { decode, MAX_FRAME_BYTES } from './lines.ts';

export interface HttpRequest {
  exchange: number;
  method: string;
  url: string;
  headers: HttpHeaders;
  body?: string;
  agent?: http.Agent | false;
}

export function flattenHeaders(headers: IncomingHttpHeaders | OutgoingHttpHeaders): HttpHeaders {
  const present = Object.entries(headers).filter(([, value]) => value !== undefined);
  return Object.fromEntries(present.map(([name, value]) => [name.toLowerCase(), [value].flat().join(', ')]));
}

/** Turns the bytes of a body into frames: one for each SSE event, or one for the whole. */
export function splitBody(
  contentType: string | undefined,
  onFrame: (frame: Pick<FrameEvent, 'text' | 'eventId' | 'flaw'>) => void,
  maxBytes = MAX_FRAME_BYTES,
) {
  const streamed = mediaType(contentType) === 'text/event-stream';
  const chunks: Buffer[] = [];
  const decoder = new StringDecoder();
  let size = 0;
  const parser = createParser({
    onEvent({ event = 'message', data, id }) {
      size = 0;
      if (event === 'message') onFrame({ text: data, eventId: id });
    },
    onComment() {
      size = 0;
    },
  });
  return {
    write(chunk: Buffer): void {
      if (size > maxBytes) return;
      size += chunk.length;
      if (size > maxBytes) onFrame({ text: (chunks[0] ?? chunk).toString(), flaw: 'truncated' });
      else if (streamed) parser.feed(decoder.write(chunk));
      else chunks.push(chunk);
    },
    end(): void {
      if (chunks.length > 0 && size <= maxBytes) onFrame(decode(Buffer.concat(chunks)));
    },
  };
}

/** Sends one request exactly as given and reports what comes back. It returns a way to hang up. */
export function sendHttp(request: HttpRequest, emit: (event: WireEvent) => void): () => void {
  const { exchange, method, url, headers, body, agent } = request;
  let ended = false;
  const report = (event: WireEvent) => ended || emit(event);
  function end(by: 'client' | 'server', error?: Error & { code?: string }): void {
    report({ type: 'http-end', exchange, by, error: error && (error.message || error.code) });
    ended = true;
  }

  const outgoing = (url.startsWith('https:') ? https : http).request(url, { method, headers, agent });
  outgoing.on('error', (error) => end('server', error));
  outgoing.on('response', (response) => {
    const status = response.statusCode as number;
    report({ type: 'http-response', exchange, status, headers: flattenHeaders(response.headers) });
    const frames = splitBody(response.headers['content-type'], (frame) =>
      report({ type: 'frame', from: 'server', exchange, ...frame }),
    );
    response.on('data', frames.write);
    response.on('error', (error) => end('server', error));
    response.on('end', () => {
      frames.end();
      end('server');
    });
  });
  outgoing.end(body);
  return () => {
    if (ended) return;
    end('client');
    outgoing.destroy();
  };
}

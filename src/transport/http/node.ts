import type { IncomingMessage, ServerResponse } from 'node:http';
import { engineOf, type McpServer } from '../../server/server.ts';
import { Endpoint } from './endpoint.ts';
import type { HttpHeaders, HttpIo } from './io.ts';

/**
 * A node:http listener for the MCP endpoint; mount it on the path of your choice. If a framework has
 * read the body already, leave it on `request.body` or pass it as `body`.
 */
export function nodeHandler(server: McpServer) {
  const endpoint = new Endpoint(engineOf(server));
  return (request: IncomingMessage, response: ServerResponse, body?: unknown): Promise<void> => {
    // Express passes `next` in third place.
    const read = typeof body === 'function' ? undefined : body;
    return endpoint.handle(new NodeIo(request, response, read ?? (request as { body?: unknown }).body));
  };
}

export class NodeIo implements HttpIo {
  readonly method: string;
  readonly #request: IncomingMessage;
  readonly #response: ServerResponse;
  readonly #body: unknown;

  constructor(request: IncomingMessage, response: ServerResponse, body?: unknown) {
    this.method = request.method ?? '';
    this.#request = request;
    this.#response = response;
    this.#body = body;
  }

  get remoteAddress(): string | undefined {
    return this.#request.socket.remoteAddress;
  }

  header(name: string): string | undefined {
    return this.#request.headers[name] as string | undefined;
  }

  readBody(maxBytes: number): Promise<string | undefined> {
    const request = this.#request;
    return new Promise((resolve, reject) => {
      if (request.readableEnded) return resolve(this.#bodyReadEarlier(maxBytes));
      if (request.destroyed) return reject(new Error('The client left.'));
      const chunks: Buffer[] = [];
      let size = 0;
      request.on('data', (chunk: Buffer) => {
        size += chunk.length;
        if (size <= maxBytes) return void chunks.push(chunk);
        chunks.length = 0;
        resolve(undefined);
      });
      request.on('end', () => resolve((chunks.length === 1 ? chunks[0] : Buffer.concat(chunks))?.toString()));
      request.on('error', reject);
    });
  }

  #bodyReadEarlier(maxBytes: number): string | undefined {
    const body = this.#body ?? '';
    const text = typeof body === 'string' || Buffer.isBuffer(body) ? body.toString() : JSON.stringify(body);
    return Buffer.byteLength(text) > maxBytes ? undefined : text;
  }

  toRequest(): Request {
    const { method, url = '/', headers, socket } = this.#request;
    const origin = `${'encrypted' in socket ? 'https' : 'http'}://${headers.host}`;
    const entries = Object.entries(headers).filter(([name]) => !name.startsWith(':'));
    return new Request(new URL(url, origin), { method, headers: entries as [string, string][] });
  }

  respond(status: number, headers: HttpHeaders, body = ''): void {
    headers['content-length'] = String(Buffer.byteLength(body));
    this.#response.writeHead(status, headers).end(body);
  }

  startStream(headers: HttpHeaders): void {
    this.#response.writeHead(200, headers);
  }

  write(chunk: string): void {
    this.#response.write(chunk);
  }

  endStream(discard: boolean): void {
    if (discard) this.#response.destroy();
    else this.#response.end();
  }

  get bufferedBytes(): number {
    return this.#response.writableLength;
  }

  onDisconnect(listener: () => void): void {
    const response = this.#response;
    if (response.destroyed) listener();
    else response.on('close', () => response.writableEnded || listener());
  }
}

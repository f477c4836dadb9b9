import { connect } from 'node:net';

/**
 * One keep-alive connection, with one request at a time. Node's own clients cost more than the
 * fastest servers do, and would be what gets measured.
 */
export class HttpConnection {
  #socket;
  #head;
  #pending = Buffer.alloc(0);
  #exchange;
  /** Body bytes still to come in this chunk, or in the whole body if it isn't chunked. */
  #remaining = 0;

  constructor(url) {
    const { hostname, port, host, pathname } = new URL(url);
    this.#head = `POST ${pathname} HTTP/1.1\r\nhost: ${host}\r\n`;
    this.#socket = connect({ host: hostname, port, noDelay: true });
    this.#socket.on('data', (chunk) => this.#read(chunk));
    this.#socket
      .on('error', () => {})
      .on('close', () => this.#exchange?.reject(new Error('The connection closed.')));
  }

  get isOpen() {
    return !this.#socket.destroyed;
  }

  /** `onHead` gets the response's head as text, and returns the function that takes its body. */
  post(headers, body, onHead) {
    let head = this.#head;
    for (const name in headers) head += `${name}: ${headers[name]}\r\n`;
    this.#socket.write(`${head}content-length: ${Buffer.byteLength(body)}\r\n\r\n${body}`);
    return new Promise((resolve, reject) => {
      this.#exchange = { onHead, resolve, reject, onBody: undefined, isChunked: false };
    });
  }

  #read(chunk) {
    let data = this.#pending.length > 0 ? Buffer.concat([this.#pending, chunk]) : chunk;
    while (this.#exchange) {
      const used = this.#step(data, this.#exchange);
      if (used === 0) break;
      data = data.subarray(used);
    }
    this.#pending = data;
  }

  #step(data, exchange) {
    if (this.#remaining > 0) {
      const body = data.subarray(0, this.#remaining);
      this.#remaining -= body.length;
      if (body.length > 0) exchange.onBody(body);
      if (this.#remaining === 0 && !exchange.isChunked) this.#finish();
      return body.length;
    }
    if (exchange.onBody) {
      const [line, size] = /^(?:\r\n)?(?:0\r\n\r\n|([1-9a-f][\da-f]*)\r\n)/i.exec(
        data.toString('latin1', 0, 16),
      ) ?? [''];
      if (size) this.#remaining = Number.parseInt(size, 16);
      else if (line) this.#finish();
      return line.length;
    }
    const end = data.indexOf('\r\n\r\n');
    if (end === -1) return 0;
    const head = data.toString('latin1', 0, end);
    exchange.onBody = exchange.onHead(head);
    exchange.isChunked = /transfer-encoding: chunked/i.test(head);
    this.#remaining = Number(/content-length: (\d+)/i.exec(head)?.[1] ?? 0);
    if (!exchange.isChunked && this.#remaining === 0) this.#finish();
    return end + 4;
  }

  #finish() {
    this.#exchange.resolve();
    this.#exchange = undefined;
  }

  close() {
    this.#socket.destroy();
  }
}

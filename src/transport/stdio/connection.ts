import type { Readable } from 'node:stream';
import { type Frame, parseFrame } from '../../protocol/frame.ts';
import { LOCAL } from '../../server/access.ts';
import type { Engine } from '../../server/engine.ts';
import type { Channel, Peer } from '../../server/peer.ts';
import { LineReader } from './lines.ts';

/** The part of a writable stream that a connection uses. */
export interface Output {
  write(text: string, done?: () => void): boolean;
  on(event: 'drain' | 'error', listener: () => void): unknown;
  readonly writableLength: number;
}

/** Replies made in one turn share a write, up to this size. */
const BATCH_LENGTH = 64 * 1024;

/** Newline-delimited frames over a pair of streams. */
export class Connection implements Channel {
  readonly canStream = true;
  readonly #engine: Engine;
  readonly #input: Readable;
  readonly #output: Output;
  #batch = '';

  /** `onEnd` is called when the client stops writing or stops reading. */
  constructor(engine: Engine, input: Readable, output: Output, onEnd: () => void) {
    this.#engine = engine;
    this.#input = input;
    this.#output = output;

    const peer: Peer = { caller: LOCAL, open: new Set(), stream: this };
    const receive = (frame: Frame) => engine.receive(frame, peer, this);
    const reader = new LineReader(engine.limits.maxFrameBytes, {
      line: (text) => receive(parseFrame(text, engine.limits)),
      oversized: receive,
    });
    const inputEnded = () => {
      reader.end();
      engine.serverRequests.abandon(peer);
      onEnd();
    };

    input.on('data', (chunk: Buffer) => reader.push(chunk));
    input.on('end', inputEnded).on('error', inputEnded);
    output.on('drain', () => input.resume());
    output.on('error', () => {
      for (const exchange of peer.open) exchange.cancel();
      onEnd();
    });
  }

  get isStalled(): boolean {
    return this.#output.writableLength > this.#engine.limits.maxBufferedBytes;
  }

  send(frame: string): void {
    if (this.#batch === '') process.nextTick(() => this.#flush());
    this.#batch += `${frame}\n`;
    if (this.#batch.length >= BATCH_LENGTH) this.#flush();
  }

  end(reply?: string): void {
    if (reply !== undefined) this.send(reply);
  }

  #flush(): void {
    if (this.#batch === '') return;
    const hasRoom = this.#output.write(this.#batch);
    this.#batch = '';
    // Backpressure: a client that reads nothing gets to ask for nothing more.
    if (!hasRoom && this.isStalled) this.#input.pause();
  }

  /** Resolves when all that was sent has left the process, or can't. */
  flushed(): Promise<void> {
    this.#flush();
    return new Promise((resolve) => this.#output.write('', resolve));
  }
}

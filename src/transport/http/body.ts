import { invalidRequest, type Refusal, unavailable } from '../../protocol/errors.ts';
import { oversizedFrame } from '../../protocol/frame.ts';
import { type Deferred, deferred } from '../../server/deferred.ts';
import type { Exchange } from '../../server/exchange.ts';
import type { Limits } from '../../server/limits.ts';
import type { BodySink, HttpIo } from './io.ts';

/** Bodies up to this size are not counted; `limits.maxInFlight` bounds them well enough. */
const SMALL_BYTES = 1024;
/** A byte is held as text and again when parsed, and a character can take two. */
const COST_PER_BYTE = 4;
/** What each further object, array or member takes when parsed. Those inside strings count too. */
const COST_PER_CHARACTER = Object.entries({ '{': 64, '[': 32, ',': 16 });

/** For the whole process, as the heap is. */
let heldBytes = 0;
let budget: number | undefined;

/** Reads a request's body, within the limits of size, of time and of the memory that all bodies share. */
export class Body implements BodySink {
  readonly #io: HttpIo;
  readonly #limits: Limits;
  #reading: Deferred<string | undefined> | undefined;
  #timer: NodeJS.Timeout | undefined;
  #chunks: Uint8Array[] = [];
  #size = 0;
  #held = 0;
  #work: Promise<unknown> | undefined;

  constructor(io: HttpIo, limits: Limits) {
    this.#io = io;
    this.#limits = limits;
  }

  /** Undefined if the client left first. */
  read(): Promise<string | undefined> {
    const { maxFrameBytes, slowClientMs } = this.#limits;
    if (Number(this.#io.header('content-length')) > maxFrameBytes) throw oversizedFrame(maxFrameBytes).error;
    const reading = deferred<string | undefined>();
    this.#reading = reading;
    this.#io.readBody(this);
    if (!this.#reading) return reading.promise;
    this.#timer = setTimeout(() => {
      this.#refuse(
        invalidRequest(`The request did not arrive within ${slowClientMs} ms (limits.slowClientMs).`, 408),
      );
    }, slowClientMs);
    return reading.promise;
  }

  write(chunk: Uint8Array): boolean {
    if (!this.#reading) return false;
    const { maxFrameBytes } = this.#limits;
    this.#size += chunk.length;
    if (this.#size > maxFrameBytes) return this.#refuse(oversizedFrame(maxFrameBytes).error);
    this.#chunks.push(chunk);
    // Counted as it arrives, so that a Content-Length alone takes nobody's room.
    return this.#size <= SMALL_BYTES || this.#hold(this.#size * COST_PER_BYTE);
  }

  end(): void {
    if (!this.#reading) return;
    const [first] = this.#chunks;
    const text = (
      this.#chunks.length === 1 && Buffer.isBuffer(first) ? first : Buffer.concat(this.#chunks)
    ).toString();
    if (this.#held === 0 || this.#hold(this.#held + structureCost(text))) this.#finish()?.resolve(text);
  }

  abandon(): void {
    this.#finish()?.resolve(undefined);
  }

  /** A handler that goes on after its client has left still holds the arguments. */
  holdFor(exchanges: Iterable<Exchange>): void {
    if (this.#held === 0) return;
    this.#work = Promise.all(Array.from(exchanges, ({ isSubscription, work }) => isSubscription || work));
  }

  /** A body that is alone is always served, so any size that the limits allow gets through in time. */
  #hold(bytes: number): boolean {
    budget ??= process.getBuiltinModule('node:v8').getHeapStatistics().heap_size_limit / 3;
    const others = heldBytes - this.#held;
    // A smaller share for large bodies leaves room for ordinary calls.
    if (others > 0 && others + bytes > budget * (bytes > 256 * 1024 ? 0.9 : 1)) {
      this.#release();
      return this.#refuse(
        unavailable('The server has no memory to spare for another request of this size. Try again.'),
      );
    }
    const isFirst = this.#held === 0;
    heldBytes = others + bytes;
    this.#held = bytes;
    if (isFirst) this.#io.onClose(() => this.#releaseAfterWork());
    return true;
  }

  #releaseAfterWork(): void {
    this.abandon();
    // A handler that hangs must not keep the room for ever.
    const timer = setTimeout(() => this.#release(), this.#limits.slowClientMs).unref();
    void Promise.resolve(this.#work).then(() => {
      clearTimeout(timer);
      this.#release();
    });
  }

  #release(): void {
    heldBytes -= this.#held;
    this.#held = 0;
  }

  #refuse(error: Refusal): false {
    this.#finish()?.reject(error);
    return false;
  }

  #finish(): Deferred<string | undefined> | undefined {
    const reading = this.#reading;
    this.#reading = undefined;
    this.#chunks = [];
    clearTimeout(this.#timer);
    return reading;
  }
}

function structureCost(text: string): number {
  let cost = 0;
  for (const [character, each] of COST_PER_CHARACTER) {
    for (let at = text.indexOf(character); at !== -1; at = text.indexOf(character, at + 1)) cost += each;
  }
  return cost;
}

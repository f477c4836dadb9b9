import { type Refusal, unavailable } from '../protocol/errors.ts';
import { countIn } from '../protocol/frame-limits.ts';

/** Frames up to this size are not counted; `limits.maxInFlight` bounds them well enough. */
export const SMALL_FRAME_BYTES = 1024;
/** A byte is held as text and again when parsed, and a character can take two. */
const COST_PER_BYTE = 4;
/** What each further object, array or member takes when parsed. Those inside strings count too. */
const COST_PER_CHARACTER = Object.entries({ '{': 64, '[': 32, ',': 16 });

/** For the whole process, as the heap is. */
let heldByAll = 0;
let budget: number | undefined;

/** One frame's part of the third of the heap that all frames in flight share. */
export class HeapShare {
  /** A handler that goes on after its request has ended still holds the arguments. */
  work: Promise<unknown> | undefined;
  #held = 0;

  /**
   * Takes room for the `size` of the frame so far and, once its `text` is there, for what parsing makes.
   * A frame that is alone always fits, so any size that the limits allow gets through in time.
   */
  hold(size: number, text = ''): boolean {
    budget ??= process.getBuiltinModule('node:v8').getHeapStatistics().heap_size_limit / 3;
    const cost = size * COST_PER_BYTE + structureCost(text);
    this.#release();
    // A smaller share for large frames leaves room for ordinary calls.
    if (heldByAll > 0 && heldByAll + cost > budget * (cost > 256 * 1024 ? 0.9 : 1)) return false;
    heldByAll += cost;
    this.#held = cost;
    return true;
  }

  /** A handler that hangs keeps the room for `patienceMs` at most. */
  releaseAfterWork(patienceMs: number): void {
    const timer = setTimeout(() => this.#release(), patienceMs).unref();
    void Promise.resolve(this.work).then(() => {
      clearTimeout(timer);
      this.#release();
    });
  }

  #release(): void {
    heldByAll -= this.#held;
    this.#held = 0;
  }
}

export function noRoom(): Refusal {
  return unavailable('The server has no memory to spare for another request of this size. Try again.');
}

function structureCost(text: string): number {
  return COST_PER_CHARACTER.reduce((cost, [character, each]) => cost + each * countIn(text, character), 0);
}

import type { JsonObject } from '../protocol/json.ts';
import type {
  CallToolResult,
  GetPromptResult,
  InputRequiredResult,
  ReadResourceResult,
} from '../protocol/types.ts';
import type { Context } from './context.ts';

export interface Call {
  method: 'tools/call' | 'resources/read' | 'prompts/get';
  /** The tool's or prompt's name, or the resource's URI. */
  name: string;
  /** The validated arguments, or a resource template's variables. */
  arguments: JsonObject;
  ctx: Context;
}

export type CallResult = CallToolResult | ReadResourceResult | GetPromptResult | InputRequiredResult;

/** Runs once in each round of a call. It may return anything that the feature's handler could. */
export type Middleware = (call: Call, next: () => Promise<CallResult>) => unknown;

/** `complete` turns what a handler or a middleware returned into a full, checked result. */
export async function runThrough(
  middleware: readonly Middleware[],
  call: Call,
  handler: () => unknown,
  complete: (returned: unknown, inner?: CallResult) => CallResult | Promise<CallResult>,
  index = 0,
): Promise<CallResult> {
  const layer = middleware[index];
  if (!layer) return complete(await handler());

  let inner: CallResult | undefined;
  const returned = await layer(call, async () => {
    inner = await runThrough(middleware, call, handler, complete, index + 1);
    return inner;
  });
  // Forgetting the `return` in `return next()` must not lose the result.
  return complete(returned ?? inner, inner);
}

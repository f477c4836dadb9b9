import { type Context, inputRequired } from 'wirewright';
import * as z from 'zod';

export const form = (message: string, field: string, type: z.ZodType = z.string()) =>
  inputRequired.elicit({ message, requestedSchema: z.object({ [field]: type }) });

export const sample = (text: string) =>
  inputRequired.createMessage({
    messages: [{ role: 'user', content: { type: 'text', text } }],
    maxTokens: 100,
  });

/** Asks until every question has an answer, and then shows the answers. */
export function askAll(ctx: Context, inputRequests: Record<string, ReturnType<typeof sample>>) {
  const { inputResponses = {}, requestState } = ctx.mcpReq;
  if (Object.keys(inputRequests).every((key) => key in inputResponses)) {
    return `${requestState()}: ${JSON.stringify(inputResponses)}`;
  }
  return inputRequired({ inputRequests, requestState: 'state-ok' });
}

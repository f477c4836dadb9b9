import { invalidParams } from '../../protocol/errors.ts';
import type { JsonObject } from '../../protocol/json.ts';
import { reachStore } from '../events.ts';
import type { Exchange } from '../exchange.ts';
import { digest, randomId } from '../seal.ts';
import { type Memory, remember } from './memory.ts';
import { Round, type Run } from './round.ts';

/** What a `requestState` holds. Tickets outlive a deploy, so a change here needs a new version. */
interface Ticket {
  version: 1;
  id: string;
  memory: Memory;
}

/** The modern era: one round for each request, with a sealed, single-use ticket in between. */
export async function runWithTicket(
  exchange: Exchange,
  name: string,
  args: JsonObject,
  run: Run,
): Promise<JsonObject> {
  const { engine, params } = exchange;
  const retry = params.requestState === undefined ? undefined : bindingOf(exchange, name, args);
  const memory = retry && (await redeem(exchange, retry));

  const outcome = await new Round(exchange, memory).run(args, run);
  if ('result' in outcome) return outcome.result;

  const ticket: Ticket = { version: 1, id: randomId(), memory: outcome.memory };
  const binding = retry ?? bindingOf(exchange, name, exchange.originalArguments());
  return {
    resultType: 'input_required',
    inputRequests: Object.keys(outcome.requests).length > 0 ? outcome.requests : undefined,
    requestState: engine.sealer.seal(binding, ticket, Date.now() + engine.limits.questionTtlMs),
  };
}

function bindingOf({ peer, method }: Exchange, name: string, args: JsonObject): string[] {
  return ['ticket', peer.caller.principal, method, name, digest(args)];
}

async function redeem({ engine, params }: Exchange, binding: string[]): Promise<Memory> {
  const opened = engine.sealer.open<Ticket>(binding, params.requestState);
  if (opened?.value.version === 1) {
    // Malformed answers are refused first, so that they don't use the ticket up.
    const memory = remember(opened.value.memory, params.inputResponses);
    if (await reachStore(engine.store.spend(`ticket:${opened.value.id}`, opened.expiresAt))) return memory;
  }
  throw invalidParams('Invalid or expired requestState');
}

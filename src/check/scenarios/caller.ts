import { MetaKey } from '../../protocol/constants.ts';
import type { JsonObject } from '../../protocol/json.ts';
import { parameterHeaders } from '../../wire/headers.ts';
import type { Sent } from '../../wire/raw-client.ts';
import type { Peer, RequestOptions } from '../peer.ts';
import type { ToolCall } from '../types.ts';
import { answerForm, CAN_ANSWER, retryParams } from './answers.ts';

const MAX_ROUNDS = 8;

export function asks(sent: Sent): boolean {
  return sent.result?.resultType === 'input_required';
}

export function succeeded(sent: Sent): boolean {
  return sent.result !== undefined && sent.result.isError !== true && !asks(sent);
}

/** Makes the calls for one `--call`, and sees to it that it is confirmed at most once. */
export class Caller {
  readonly peer: Peer;
  readonly call: ToolCall;
  readonly schema: unknown;
  /** The server has asked a question about it. */
  questioned = false;

  constructor(peer: Peer, call: ToolCall, schema: unknown) {
    this.peer = peer;
    this.call = call;
    this.schema = schema;
    peer.onElicit = (params) => {
      this.questioned = true;
      return answerForm(params, this.#accepting);
    };
  }

  /** Fixed for a whole legacy call, as one call may ask several times. */
  #accepting = false;

  get mayConfirm(): boolean {
    const { options, confirmed } = this.peer.run;
    return options.repeatConfirmed === true || !confirmed.has(this.call);
  }

  /** The work may have been done, so later questions are declined. */
  spend(): void {
    this.peer.run.confirmed.add(this.call);
  }

  send(extra: JsonObject = {}, options: RequestOptions = {}): Sent {
    const { peer, call, schema } = this;
    const params = { name: call.name, arguments: call.arguments ?? {}, ...extra };
    const modern = peer.era === 'modern';
    const meta = modern ? { [MetaKey.clientCapabilities]: CAN_ANSWER, ...options.meta } : options.meta;
    const headers = { ...(modern && parameterHeaders(schema, params.arguments)), ...options.headers };
    return peer.send('tools/call', params, { ...options, meta, headers });
  }

  /** One round. Whatever is not plainly refused counts as the confirmed run, if it carried a yes. */
  async round(extra?: JsonObject, options?: RequestOptions, confirms = false): Promise<Sent> {
    const { peer } = this;
    const sent = await peer.wait(this.send(extra, options), 3 * peer.run.timeout);
    this.questioned ||= asks(sent);
    const refused =
      asks(sent) ||
      sent.error?.code === -32602 ||
      sent.error?.code === -32600 ||
      (sent.exchange?.status ?? 0) >= 400;
    if (confirms && !refused) this.spend();
    return options?.headers && sent.exchange?.status ? sent : peer.answered(sent);
  }

  retry(
    question: Sent,
    extra?: JsonObject,
    options?: RequestOptions,
    accept = this.mayConfirm,
  ): Promise<Sent> {
    return this.round({ ...retryParams(question.result ?? {}, accept), ...extra }, options, accept);
  }

  /** Answers questions until there is a result. */
  async finish(first: Sent): Promise<Sent> {
    const accept = this.mayConfirm;
    let sent = first;
    for (let round = 0; asks(sent) && round < MAX_ROUNDS; round++)
      sent = await this.retry(sent, {}, {}, accept);
    if (accept && asks(first)) this.spend();
    return sent;
  }

  /** The first round; in the legacy era that is the whole call, questions included. */
  async start(options: RequestOptions): Promise<Sent> {
    this.#accepting = this.mayConfirm;
    try {
      return await this.round({}, options);
    } finally {
      this.#accepting = false;
      if (this.questioned && this.peer.era === 'legacy') this.spend();
    }
  }
}

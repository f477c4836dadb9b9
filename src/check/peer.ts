import { packageVersion } from '../package.ts';
import { MetaKey } from '../protocol/constants.ts';
import type { JsonObject } from '../protocol/json.ts';
import { type Era, LEGACY_REVISIONS, MODERN_REVISION, type Revision } from '../protocol/revisions.ts';
import type { ServerRuleId } from '../wire/catalogue.ts';
import type { Observation } from '../wire/observation.ts';
import type { SendOptions, Sent } from '../wire/raw-client.ts';
import { asObject, BUSY, describeReply, TURNED_AWAY } from '../wire/values.ts';
import { Connection, type ConnectionOptions } from './connection.ts';
import { RULES, type Run, Stopped } from './run.ts';

const CLIENT_INFO = { name: 'wirewright-check', version: packageVersion() };

/** A name that no server has for a tool, a prompt or a method. */
export const NOWHERE = 'wirewright-check-nonexistent';

export interface RequestOptions extends SendOptions {
  id?: unknown;
  /** Laid over the modern `_meta`; `undefined` leaves a field out. */
  meta?: JsonObject;
  timeout?: number;
}

/** A connection that speaks one era as a client does. */
export class Peer extends Connection {
  era: Era;
  revision?: Revision;
  capabilities: JsonObject = {};
  /** A request that costs the server nothing, and that it is known to answer. */
  cheapMethod: string;
  /** A request has timed out, so the next scenario should not trust this connection. */
  stuck = false;
  #nextId = 1;

  constructor(run: Run, era: Era, options?: ConnectionOptions) {
    super(run, options);
    this.era = era;
    this.cheapMethod = era === 'modern' ? 'server/discover' : 'ping';
  }

  override expect(
    id: ServerRuleId,
    outcome: true | string,
    shownBy: Sent | Observation[],
    subject?: string,
  ): void {
    if (this.revision && !RULES.get(id)?.revisions.includes(this.revision)) return;
    super.expect(id, outcome, shownBy, subject, this.revision && this.era);
  }

  frame(method: string, params: JsonObject = {}, options: RequestOptions = {}): JsonObject {
    const modern = this.era === 'modern' && {
      [MetaKey.protocolVersion]: MODERN_REVISION,
      [MetaKey.clientCapabilities]: {},
      [MetaKey.clientInfo]: CLIENT_INFO,
    };
    const full = modern || options.meta ? { ...params, _meta: { ...modern, ...options.meta } } : params;
    const id = 'id' in options ? options.id : this.#nextId++;
    return { jsonrpc: '2.0', id, method, ...(Object.keys(full).length > 0 && { params: full }) };
  }

  send(method: string, params?: JsonObject, options?: RequestOptions): Sent {
    return this.client.send(this.frame(method, params, options), options);
  }

  /** Sends a request and waits. It gives back whatever happened, a hang or an exit too. */
  async attempt(method: string, params?: JsonObject, options?: RequestOptions): Promise<Sent> {
    return this.wait(this.send(method, params, options), options?.timeout);
  }

  /** As `attempt`, but the scenario stops when there is no answer to judge. */
  async request(method: string, params?: JsonObject, options?: RequestOptions): Promise<Sent> {
    return this.answered(await this.attempt(method, params, options));
  }

  /** For a request that takes no work: once a later one has its answer, this one has been dropped. */
  async quick(method: string, params?: JsonObject, options?: RequestOptions): Promise<Sent> {
    const sent = this.send(method, params, options);
    if (await this.client.until(() => isSettled(sent), 500)) return this.answered(await this.wait(sent));
    await this.fence();
    return this.wait(sent, Math.min(this.run.timeout, 2000));
  }

  /** Returns once the server has read everything sent so far. */
  fence(): Promise<Sent> {
    return this.request(this.cheapMethod);
  }

  async notify(method: string, params?: JsonObject): Promise<Sent> {
    const headers = this.era === 'modern' ? { 'mcp-method': method } : {};
    const sent = this.client.send({ jsonrpc: '2.0', method, params }, { headers });
    if (sent.exchange) await this.client.until(() => sent.ended, this.run.timeout);
    return sent;
  }

  async wait(sent: Sent, timeout = this.run.timeout): Promise<Sent> {
    const { client } = this;
    await client.reply(sent, timeout);
    // A legacy server may close a stream early and have the client come back for the rest.
    let from = this.era === 'legacy' && !sent.timedOut ? sent.exchange?.lastEventId : undefined;
    for (const deadline = performance.now() + timeout; from !== undefined && !sent.response; ) {
      const resumed = this.listen({ 'last-event-id': from });
      await client.until(() => sent.response !== undefined || resumed.ended, deadline - performance.now());
      resumed.hangUp();
      await client.until(() => sent.response !== undefined, 250);
      const goOn = resumed.exchange?.status === 200 && performance.now() < deadline;
      from = goOn ? (resumed.exchange?.lastEventId ?? from) : undefined;
    }
    return sent;
  }

  /** Opens the legacy GET stream. */
  listen(headers?: SendOptions['headers']): Sent {
    return this.client.send(undefined, {
      method: 'GET',
      headers: { accept: 'text/event-stream', ...headers },
    });
  }

  /** Stops the scenario if a rate limit or a gateway has answered in the server's place. */
  unlessBusy(...all: Sent[]): void {
    for (const sent of all) if (BUSY.includes(sent.exchange?.status ?? 0)) this.answered(sent);
  }

  answered(sent: Sent): Sent {
    const status = sent.exchange?.status;
    const method = sent.call?.method ?? 'a request';
    if (this.flooded) throw new Stopped('the server flooded its output', Infinity);
    if (status && TURNED_AWAY.includes(status))
      throw new Stopped(`${method} got HTTP ${status}`, status < 429 ? 0 : 1);
    if (sent.response || (status && !sent.timedOut)) return sent;
    if (!sent.call && !this.lenient)
      this.expect('crash', 'The server exited between two requests.', this.tail());
    this.stuck = true;
    if (sent.timedOut) throw new Stopped(`the server did not answer ${method}`, 2);
    throw new Stopped(sent.exchange ? 'the connection failed' : 'the server exited', 1);
  }

  initializeParams(version: string = LEGACY_REVISIONS[0], capabilities: JsonObject = {}): JsonObject {
    return { protocolVersion: version, capabilities, clientInfo: CLIENT_INFO };
  }

  /** Takes in the answer to `server/discover` or `initialize`, and ends the handshake. */
  async join({ result, response }: Sent): Promise<void> {
    this.capabilities = asObject(result?.capabilities);
    this.revision = this.era === 'modern' ? MODERN_REVISION : response?.session.revision;
    if (this.era === 'modern') {
      this.client.headers['mcp-protocol-version'] = MODERN_REVISION;
      if (!result) this.cheapMethod = 'tools/list';
      return;
    }
    if (this.capabilities.tools) this.cheapMethod = 'tools/list';
    const sent = await this.notify('notifications/initialized');
    const status = sent.exchange?.status;
    if (!sent.exchange || TURNED_AWAY.includes(status ?? 0)) return;
    const accepted = status !== undefined && status < 300;
    this.expect('http-initialized', accepted || `notifications/initialized got ${outcomeOf(sent)}.`, sent);
  }
}

export function isSettled(sent: Sent): boolean {
  return sent.response !== undefined || sent.ended;
}

/** What came of a request, to end a sentence such as "ping got …". */
export function outcomeOf({ response, exchange }: Sent): string {
  const status = exchange?.status;
  if (!response) return status ? `HTTP ${status}` : 'no answer';
  return status && status !== 200 ? `HTTP ${status} and ${describeReply(response)}` : describeReply(response);
}

/** The usual test: a request must be refused with one of these codes. */
export function refusedWith(sent: Sent, what: string, ...codes: number[]): true | string {
  return codes.includes(sent.error?.code as number) || `${what} got ${outcomeOf(sent)}.`;
}

export interface OpenOptions extends ConnectionOptions {
  version?: string;
  capabilities?: JsonObject;
}

/** Connects in an era that the server is known to speak. */
export async function open(run: Run, era: Era, options: OpenOptions = {}): Promise<Peer> {
  const peer = new Peer(run, era, options);
  // A server that went down earlier has been reported once already.
  peer.lenient = run.hasStalled;
  const sent = await (era === 'modern'
    ? peer.attempt('server/discover')
    : peer.attempt('initialize', peer.initializeParams(options.version, options.capabilities)));
  peer.lenient = false;
  if (sent.result || (era === 'modern' && sent.response)) {
    await peer.join(sent);
    return peer;
  }
  await peer.close();
  throw new Stopped(
    `a new connection's ${sent.call?.method} got ${outcomeOf(sent)}`,
    sent.response ? 0 : Infinity,
  );
}

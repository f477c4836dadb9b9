import type { JsonObject } from '../../protocol/json.ts';
import type { HttpHeaders } from '../../wire/events.ts';
import { parameterHeaders } from '../../wire/headers.ts';
import type { Call, Observation, Session } from '../../wire/observation.ts';
import { RawClient, type SendOptions, type Sent } from '../../wire/raw-client.ts';
import { ledgerOf } from '../../wire/session.ts';
import type { Target } from '../../wire/target.ts';
import { objectsIn } from '../../wire/values.ts';
import { MASK } from '../record.ts';

/** There is no server to replay to. */
export class UnreachableError extends Error {}

/** Sent exactly as recorded, or left out as recorded, so that a client's mistake is repeated too. */
const PROTOCOL_HEADERS = ['accept', 'content-type', 'mcp-method', 'mcp-name', 'mcp-protocol-version'];

/** The live counterpart of one recorded process or HTTP session. */
export class Connection {
  readonly client: RawClient;
  /** The live server's own requests, until the record answers them. */
  readonly questions: Observation[] = [];
  readonly #responses = new WeakMap<Call, Observation>();
  readonly #schemas = new Map<unknown, unknown>();
  readonly #timeout: number;
  #session?: Session;
  #heard = false;
  #failure?: string;
  #lastLog = '';

  constructor(target: Target, timeout: number) {
    this.#timeout = timeout;
    this.client = new RawClient(target, { rules: [], timeout, onObservation: (seen) => this.#observe(seen) });
  }

  #observe(seen: Observation): void {
    const { event, from, kind, call, method, payload } = seen;
    if (event.type === 'stderr') this.#lastLog = event.text.trim() || this.#lastLog;
    if (event.type === 'http-end') this.#failure ??= event.error;
    if (from !== 'server' || (event.type !== 'frame' && event.type !== 'http-response')) return;
    this.#heard = true;
    if (kind === 'batch') for (const part of seen.parts ?? []) this.#observe(part);
    if (seen.isResponse && call && !this.#responses.has(call)) this.#responses.set(call, seen);
    if (method === 'tools/list')
      for (const tool of objectsIn(payload.tools)) this.#schemas.set(tool.name, tool.inputSchema);
    if (kind === 'request' && method === 'ping') this.answer(seen, { result: {} });
    else if (kind === 'request') this.questions.push(seen);
  }

  /** Sends a frame in the likeness of a recorded one. */
  async send(text: string, recorded: Observation): Promise<Sent> {
    const sent = this.client.send(text, { headers: this.#headersFor(recorded) });
    this.#session = sent.call?.session;
    if (this.client.transport === 'stdio') return sent;
    // Separate POSTs keep their order only if each one that changes the session is awaited.
    if (recorded.kind === 'notification' || recorded.method === 'initialize') await this.client.reply(sent);
    if (recorded.method === 'notifications/initialized') {
      const stream = this.client.send(undefined, { method: 'GET' });
      await this.client.until(
        () => stream.exchange?.status !== undefined || stream.ended,
        Math.min(this.#timeout, 1000),
      );
    }
    return sent;
  }

  #headersFor({ exchange, method, payload }: Observation): SendOptions['headers'] {
    if (!exchange)
      return method === 'tools/call'
        ? parameterHeaders(this.#schemas.get(payload.name), payload.arguments)
        : {};
    const recorded: HttpHeaders = exchange.requestHeaders;
    const names = [
      ...PROTOCOL_HEADERS,
      ...Object.keys(recorded).filter((name) => name.startsWith('mcp-param-')),
    ];
    const usable = names.filter((name) => !MASK.test(recorded[name] ?? ''));
    return {
      ...Object.fromEntries(usable.map((name) => [name, recorded[name]])),
      ...(!('mcp-session-id' in recorded) && { 'mcp-session-id': undefined }),
    };
  }

  /** Whether the server sends a request. Only `roots/list` is expected while no call is open. */
  async awaitQuestion(method: string | undefined): Promise<boolean> {
    const asked = () => this.questions.length > 0;
    const idle = () => ledgerOf(this.#session as Session, 'client').open().length === 0;
    if (method === 'roots/list') await this.client.until(asked, Math.min(this.#timeout, 1000));
    await this.client.until(() => asked() || !this.#session || idle(), this.#timeout);
    return asked();
  }

  answer(question: Observation, outcome: JsonObject): void {
    this.client.send({ jsonrpc: '2.0', ...outcome, id: question.call?.id });
  }

  /** Waits for the response to one call of a frame. Without one, it says why. */
  async response(sent: Sent, call: Call | undefined, timeout = this.#timeout): Promise<Observation | string> {
    const find = () => call && this.#responses.get(call);
    const over = () => this.client.exit !== undefined || (sent.exchange !== undefined && sent.ended);
    await this.client.until(() => find() !== undefined || over(), timeout);
    const response = find();
    if (response) return response;
    if (!over()) {
      const [asked] = this.questions;
      return asked ? `the server is waiting for an answer to ${asked.method}` : `none in ${timeout / 1000} s`;
    }
    const unstarted = await this.client.process?.closed;
    const reason = sent.exchange
      ? (this.#failure ?? 'the HTTP response ended')
      : `the server exited${this.#lastLog && ` (${this.#lastLog})`}`;
    if (!this.#heard) throw new UnreachableError(unstarted?.message ?? reason);
    return reason;
  }

  /** Ends the session, as the recorded client did. */
  async end(): Promise<void> {
    if (this.client.headers['mcp-session-id'])
      await this.client.reply(this.client.send(undefined, { method: 'DELETE' }));
  }

  async close(): Promise<void> {
    this.client.endInput();
    if (this.client.process) await this.client.until(() => this.client.exit !== undefined, 1000);
    await this.client.close();
  }
}

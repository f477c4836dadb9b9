import { ErrorCode } from '../protocol/constants.ts';
import type { JsonObject } from '../protocol/json.ts';
import type { Era } from '../protocol/revisions.ts';
import { type ServerRuleId, serverCatalogue } from '../wire/catalogue.ts';
import { MAX_FRAME_BYTES } from '../wire/lines.ts';
import type { Observation, Verdict } from '../wire/observation.ts';
import { RawClient, type Sent } from '../wire/raw-client.ts';
import type { Rule } from '../wire/rule.ts';
import type { Target } from '../wire/target.ts';
import { type Detail, RULES, type Run } from './run.ts';

/** A flood is this many frames with no request answered between them. */
const MAX_UNASKED_FRAMES = 100_000;
const KEPT_EVENTS = 12;
const KEPT_STDERR = 10;

/** These would push the message of an error out of the few lines that are kept. */
const STACK_LINE = /^\s+at |^\s*$|^Node\.js v/;

/** What a server may do after input that was not valid, without that being an error. */
const EXCUSED: string[] = [
  'crash',
  'request-unanswered',
  'response-id',
  'response-duplicate',
  'notification-answered',
  'ping',
] satisfies ServerRuleId[];

export interface ConnectionOptions {
  target?: Target;
  /** Names what is special about it, such as a condition; its findings are kept apart under that name. */
  label?: string;
  /** It is to another server, whose faults are not this run's. */
  foreign?: boolean;
  /** Its era is yet to be found out, and it may refuse to start. */
  detecting?: boolean;
}

/** One process, or one HTTP client, whose every event passes through the rules and into the run. */
export class Connection {
  readonly run: Run;
  readonly client: RawClient;
  readonly label?: string;
  /** Set while the server is being sent what it need not accept. */
  lenient = false;
  flooded = false;
  /** How many frames the server has sent. */
  frames = 0;
  /** Answers a form that a legacy server sends. */
  onElicit?: (params: JsonObject) => JsonObject;
  readonly stderr: Observation[] = [];
  readonly #recent: Observation[] = [];
  readonly #foreign: boolean;
  #unasked = 0;

  constructor(run: Run, { target = run.target, label, foreign = false, detecting }: ConnectionOptions = {}) {
    this.run = run;
    this.label = label;
    this.#foreign = foreign;
    this.client = new RawClient(target, {
      rules: serverCatalogue,
      modern: run.revisions.has('modern') && !detecting,
      timeout: run.timeout,
      onObservation: (seen) => this.#observe(seen),
    });
    run.connections.add(this);
  }

  get isOpen(): boolean {
    return this.run.connections.has(this) && !this.client.exit && !this.flooded;
  }

  /** The last few events, with the end of stderr, in order. */
  tail(count = 4): Observation[] {
    return [...this.#recent.slice(-count), ...this.stderr].sort((a, b) => a.index - b.index);
  }

  async close(): Promise<void> {
    if (!this.run.connections.delete(this)) return;
    const { client } = this;
    if (client.headers['mcp-session-id'])
      await client.reply(client.send(undefined, { method: 'DELETE' }), 1000);
    await client.close(this.flooded ? 0 : undefined);
  }

  expect(
    id: ServerRuleId,
    outcome: true | string,
    shownBy: Sent | Observation[],
    subject?: string,
    era?: Era,
  ): void {
    const events = Array.isArray(shownBy) ? shownBy : shownBy.events;
    this.#record(RULES.get(id) as Rule, outcome, { subject, era, events });
  }

  #record(rule: Rule, outcome: true | string, detail: Detail = {}): void {
    const { run, label } = this;
    if (this.#foreign) return;
    if (outcome === true) run.passed.add(rule.id);
    else if (!label) run.report(rule, outcome, detail);
    else if (!run.has(rule.id, detail.subject ?? ''))
      run.report(rule, `With ${label}: ${outcome}`, { ...detail, subject: label });
  }

  #observe(seen: Observation): void {
    if (this.flooded) return;
    if (seen.event.type === 'stderr') {
      if (!STACK_LINE.test(seen.event.text)) keep(this.stderr, seen, KEPT_STDERR);
      return;
    }
    keep(this.#recent, seen, KEPT_EVENTS);
    for (const verdict of seen.verdicts) this.#judge(seen, verdict);
    const { event } = seen;
    if (event.type !== 'frame' || event.from !== 'server') return;
    this.frames++;
    this.#unasked =
      seen.isResponse && seen.call?.kind === 'request' && !seen.duplicate ? 0 : this.#unasked + 1;
    if (event.flaw === 'truncated')
      this.#flood(`A frame passed ${MAX_FRAME_BYTES / 2 ** 20} MiB without ending.`);
    else if (this.#unasked > MAX_UNASKED_FRAMES)
      this.#flood(`${MAX_UNASKED_FRAMES} frames came without an answer among them.`);
    else if (seen.kind === 'request' && seen.era !== 'modern' && this.#unasked < 100)
      queueMicrotask(() => this.#answer(seen));
  }

  #judge(seen: Observation, { rule, fault, subject, call }: Verdict): void {
    if (this.lenient && EXCUSED.includes(rule.id)) return;
    if (fault === undefined) {
      this.#record(rule, true);
      return;
    }
    const { exchange } = seen;
    const cause = seen.related ?? (call?.from === 'client' ? call : undefined);
    const ofExchange = this.#recent.filter(
      (each) => exchange && each.exchange === exchange && each.kind.startsWith('http-'),
    );
    const shown = [...ofExchange, ...(cause ? [cause] : []), seen].sort((a, b) => a.index - b.index);
    const events = seen.kind === 'exit' ? this.tail() : shown;
    const era = seen.agreed || seen.parts ? (cause?.era ?? seen.era) : undefined;
    this.#record(rule, fault, { subject, era, events });
  }

  #flood(message: string): void {
    this.expect('flood', message, this.#recent.slice(-2));
    this.flooded = true;
    this.client.process?.kill('SIGKILL');
    this.client.process?.closeOutput();
    queueMicrotask(() => void this.client.close(0));
  }

  #answer({ method, message, payload }: Observation): void {
    const form = method === 'elicitation/create' ? this.onElicit?.(payload) : undefined;
    const result = method === 'ping' ? {} : form;
    const error = { code: ErrorCode.MethodNotFound, message: 'Method not found' };
    if (this.isOpen)
      this.client.send({ jsonrpc: '2.0', id: message?.id, ...(result ? { result } : { error }) });
  }
}

function keep(list: Observation[], seen: Observation, limit: number): void {
  if (list.push(seen) > limit) list.shift();
}

import {
  type Client,
  type Progress,
  type RequestOptions,
  SdkError,
  SdkErrorCode,
} from '@modelcontextprotocol/client';
import { printable } from '../../wire/terminal.ts';
import { answerQuestion, type Script } from './questions.ts';

/** The client's own timer would run on while a person thinks, so it is set as far off as a timer goes. */
const NEVER_MS = 2 ** 31 - 1;

/** One request with a person or a script beside it: it shows progress, answers questions and keeps the time. */
export class AttendedCall {
  readonly #script: Script;
  readonly #timeoutMs: number;
  readonly #controller = new AbortController();
  #timer: NodeJS.Timeout | undefined;
  #openQuestions = 0;
  #lastQuestion: Promise<unknown> = Promise.resolve();

  constructor(script: Script, timeoutMs: number) {
    this.#script = script;
    this.#timeoutMs = timeoutMs;
  }

  attend(client: Client): void {
    client.setNotificationHandler('notifications/message', ({ params: { level, data } }) => {
      this.#report(`${level}: ${typeof data === 'string' ? data : JSON.stringify(data)}`);
    });
    client.setRequestHandler('elicitation/create', async ({ params }) => {
      this.#openQuestions++;
      this.#restartTimer();
      // Questions that come together share one terminal.
      const answer = this.#lastQuestion.then(() => answerQuestion(params, this.#script));
      this.#lastQuestion = answer;
      try {
        return await answer;
      } catch (error) {
        this.#controller.abort(error);
        return { action: 'cancel' };
      } finally {
        this.#openQuestions--;
        this.#restartTimer();
      }
    });
  }

  async run<Result>(send: (options: RequestOptions) => Promise<Result>): Promise<Result> {
    const { signal } = this.#controller;
    // Ctrl-C cancels the call on the server too.
    const interrupt = () => this.#controller.abort(new Error('The call was interrupted.'));
    process.once('SIGINT', interrupt);
    this.#restartTimer();
    try {
      return await send({
        signal,
        timeout: NEVER_MS,
        onprogress: (progress) => this.#report(describeProgress(progress)),
      });
    } catch (error) {
      throw signal.aborted ? signal.reason : error;
    } finally {
      clearTimeout(this.#timer);
      process.off('SIGINT', interrupt);
    }
  }

  #report(line: string): void {
    process.stderr.write(`${printable(line)}\n`);
    this.#restartTimer();
  }

  #restartTimer(): void {
    clearTimeout(this.#timer);
    if (this.#openQuestions > 0) return;
    const expire = () =>
      this.#controller.abort(new SdkError(SdkErrorCode.RequestTimeout, 'The request timed out.'));
    this.#timer = setTimeout(expire, this.#timeoutMs).unref();
  }
}

function describeProgress({ progress, total, message }: Progress): string {
  return `[${progress}${total === undefined ? '' : `/${total}`}] ${message ?? ''}`.trim();
}

import type {
  CallToolResult,
  Client,
  GetPromptResult,
  Progress,
  ReadResourceResult,
  RequestOptions,
  Tool,
} from '@modelcontextprotocol/client';
import type { JsonObject } from '../protocol/json.ts';
import type { McpServer } from '../server/server.ts';
import { type Answers, scriptedUser } from './answers.ts';

/** A result, and all of its text joined by line breaks. */
export type WithText<Result> = Result & { readonly text: string };

export class TestClient {
  /** The official client, for whatever has no shorthand here. */
  readonly mcp: Client;
  /** Pass it to `connect` for a second client of the same server. */
  readonly server: McpServer;
  /** The message of each question so far. */
  readonly questions: string[] = [];
  /** Each progress report so far. */
  readonly progress: Progress[] = [];
  readonly #ownsServer: boolean;
  readonly #scriptErrors: unknown[] = [];

  /** @internal Use connect(). */
  constructor(mcp: Client, server: McpServer, ownsServer: boolean, answers: Answers | undefined) {
    this.mcp = mcp;
    this.server = server;
    this.#ownsServer = ownsServer;
    if (!answers) return;
    const answer = scriptedUser(answers);
    mcp.setRequestHandler('elicitation/create', ({ params }) => {
      this.questions.push(params.message);
      return answer(params).catch((error) => {
        this.#scriptErrors.push(error);
        throw error;
      });
    });
  }

  async tools(): Promise<Tool[]> {
    return (await this.mcp.listTools()).tools;
  }

  /** A tool's own failure is a result with `isError`. A protocol error, such as a missing scope, rejects. */
  async call(
    name: string,
    args: JsonObject = {},
    options?: RequestOptions,
  ): Promise<WithText<CallToolResult>> {
    const result = await this.#run(options, (all) => this.mcp.callTool({ name, arguments: args }, all));
    return withText(result, result.content);
  }

  async read(uri: string, options?: RequestOptions): Promise<WithText<ReadResourceResult>> {
    const result = await this.#run(options, (all) =>
      this.mcp.readResource({ uri }, { ...all, cacheMode: 'bypass' }),
    );
    return withText(result, result.contents);
  }

  async prompt(
    name: string,
    args: Record<string, string> = {},
    options?: RequestOptions,
  ): Promise<WithText<GetPromptResult>> {
    const result = await this.#run(options, (all) => this.mcp.getPrompt({ name, arguments: args }, all));
    return withText(
      result,
      result.messages.map(({ content }) => content),
    );
  }

  /** Also closes the server, if `connect` started it. */
  async close(): Promise<void> {
    await this.mcp.close();
    if (this.#ownsServer) await this.server.close();
  }

  async #run<Result>(
    options: RequestOptions | undefined,
    send: (options: RequestOptions) => Promise<Result>,
  ): Promise<Result> {
    const sent = send({ onprogress: (progress) => this.progress.push(progress), ...options });
    await sent.catch(() => {});
    // A legacy server turns a failed question into a tool error, which a test might expect and pass on.
    if (this.#scriptErrors.length > 0) throw this.#scriptErrors.splice(0)[0];
    return sent;
  }
}

/** `text` is not enumerable, so that a deep comparison sees only what the server sent. */
function withText<Result extends object>(result: Result, parts: object[]): WithText<Result> {
  const value = parts.flatMap((part) => ('text' in part ? [part.text] : [])).join('\n');
  return Object.defineProperty(result, 'text', { value }) as WithText<Result>;
}

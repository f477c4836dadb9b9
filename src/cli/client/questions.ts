import { createInterface } from 'node:readline/promises';
import type { ElicitRequestParams, ElicitResult } from '@modelcontextprotocol/client';
import { quote } from '../../protocol/errors.ts';
import type { JsonObject } from '../../protocol/json.ts';
import { printable, printableLines } from '../../wire/terminal.ts';
import { describeField, type Field, fieldsOf, parseField } from './form-fields.ts';

export interface Script {
  /** Agree to each question, and take a form's defaults. */
  yes?: boolean;
  /** Values for the fields of forms, by name. */
  answers: Record<string, string>;
}

/** Shows a prompt and gives the line typed, or undefined at the end of input. */
type ReadLine = (prompt: string) => Promise<string | undefined>;

const say = (text: string) => process.stderr.write(`${printableLines(text)}\n`);

/** Answers from the script where there is one, else from the terminal. Throws if neither can. */
export async function answerQuestion(question: ElicitRequestParams, script: Script): Promise<ElicitResult> {
  const scripted = question.mode === 'url' ? undefined : fromScript(fieldsOf(question), script);
  if (scripted) {
    say(`? ${question.message} ${JSON.stringify(scripted)}`);
    return { action: 'accept', content: scripted as ElicitResult['content'] };
  }
  if (!process.stdin.isTTY || (script.yes && question.mode !== 'url')) throw unanswerable(question, script);

  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const closed = new Promise<undefined>((resolve) => terminal.once('close', () => resolve(undefined)));
  const readLine: ReadLine = (prompt) =>
    Promise.race([terminal.question(printable(prompt)).catch(() => undefined), closed]);
  try {
    return await askUser(question, script, readLine);
  } finally {
    terminal.close();
  }
}

function scriptedValue(field: Field, fields: Field[], { yes, answers }: Script): unknown {
  if (Object.hasOwn(answers, field.name)) {
    const parsed = parseField(field, answers[field.name] as string);
    if ('fault' in parsed) throw new Error(`--answer ${field.name} is not valid. ${parsed.fault}`);
    return parsed.value;
  }
  if (!yes) return undefined;
  // Beside other fields a box may mean "and delete the backups", so there its default holds.
  if (isConfirmation(fields)) return true;
  return field.default ?? (field.type === 'boolean' && field.required ? true : undefined);
}

function fromScript(fields: Field[], script: Script): JsonObject | undefined {
  const entries = fields.map((field) => [field, scriptedValue(field, fields, script)] as const);
  const given = entries.filter(([, value]) => value !== undefined);
  const isComplete = entries.every(([{ required }, value]) => !required || value !== undefined);
  if (!isComplete || (given.length === 0 && !script.yes)) return undefined;
  return Object.fromEntries(given.map(([{ name }, value]) => [name, value]));
}

function isConfirmation(fields: Field[]): boolean {
  return fields.length <= 1 && fields.every(({ type }) => type === 'boolean');
}

function unanswerable(question: ElicitRequestParams, script: Script): Error {
  const asked = `The server asked ${quote(question.message)}`;
  if (question.mode === 'url')
    return new Error(`${asked}, which needs a person at ${question.url}. Call from a terminal.`);
  const fields = fieldsOf(question);
  const missing = fields.filter(
    (field) => field.required && scriptedValue(field, fields, script) === undefined,
  );
  const flags =
    isConfirmation(fields) || missing.length === 0
      ? '--yes'
      : missing.map(({ name }) => `--answer ${name}=…`).join(' ');
  return new Error(`${asked}, and it was not answered. Pass ${flags}, or answer in a terminal.`);
}

async function askUser(
  question: ElicitRequestParams,
  script: Script,
  readLine: ReadLine,
): Promise<ElicitResult> {
  say(`? ${question.message}`);
  if (question.mode === 'url') {
    say(`  Open ${question.url}`);
    return agreement(await readLine('  Done? [y/N] '));
  }
  const fields = fieldsOf(question);
  if (isConfirmation(fields)) {
    return agreement(await readLine('  [y/N] '), Object.fromEntries(fields.map(({ name }) => [name, true])));
  }

  const entries: [string, unknown][] = [];
  for (const field of fields) {
    const scripted = scriptedValue(field, fields, script);
    const answer = scripted === undefined ? await askField(field, readLine) : { value: scripted };
    if (!answer) return { action: 'cancel' };
    if (answer.value !== undefined) entries.push([field.name, answer.value]);
  }
  return { action: 'accept', content: Object.fromEntries(entries) as ElicitResult['content'] };
}

function agreement(line: string | undefined, content?: Record<string, true>): ElicitResult {
  if (line === undefined) return { action: 'cancel' };
  return /^y(es)?$/i.test(line.trim()) ? { action: 'accept', content } : { action: 'decline' };
}

async function askField(field: Field, readLine: ReadLine): Promise<{ value: unknown } | undefined> {
  for (;;) {
    const line = await readLine(`  ${describeField(field)}: `);
    if (line === undefined) return undefined;
    if (line === '' && (field.default !== undefined || !field.required)) return { value: field.default };
    const parsed = line === '' ? { fault: 'This needs an answer. Ctrl-D cancels.' } : parseField(field, line);
    if ('value' in parsed) return parsed;
    say(`  ${parsed.fault}`);
  }
}

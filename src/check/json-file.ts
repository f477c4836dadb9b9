import { readFileSync } from 'node:fs';
import { type ParseError, parse, printParseErrorCode } from 'jsonc-parser';

export function readText(path: string): string {
  let text: string;
  try {
    text = new TextDecoder().decode(readFileSync(path));
  } catch (error) {
    throw new Error(`Could not read ${path} (${(error as NodeJS.ErrnoException).code}). Check the path.`);
  }
  if (text.includes('\0')) throw new Error(`${path} is not UTF-8. Save it as UTF-8.`);
  return text;
}

/** Reads JSON with comments and trailing commas. An error gives the place, never the text, which may be a secret. */
export function readJsonc(path: string): unknown {
  const text = readText(path);
  const errors: ParseError[] = [];
  const value = parse(text, errors, { allowTrailingComma: true });
  const [first] = errors;
  if (!first) return value;
  const lines = text.slice(0, first.offset).split(/\r\n?|\n/);
  const cause = printParseErrorCode(first.error)
    .replace(/\B[A-Z]/g, ' $&')
    .toLowerCase();
  throw new Error(`${path}:${lines.length}:${(lines.at(-1)?.length ?? 0) + 1} is not valid JSON: ${cause}.`);
}

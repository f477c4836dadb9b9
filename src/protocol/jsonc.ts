import { type ParseError, parse, printParseErrorCode } from 'jsonc-parser';

/**
 * JSON as hosts take it, with comments and trailing commas. Undefined if there is no value. An error gives
 * the place, never the text, which may be a secret.
 */
export function parseJsonc(text: string): unknown {
  const errors: ParseError[] = [];
  const value = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [first] = errors;
  if (!first) return value;
  const lines = text.slice(0, first.offset).split(/\r\n?|\n/);
  const cause = printParseErrorCode(first.error)
    .replaceAll(/\B[A-Z]/g, ' $&')
    .toLowerCase();
  throw new SyntaxError(`${cause} on line ${lines.length}, column ${(lines.at(-1)?.length ?? 0) + 1}`);
}

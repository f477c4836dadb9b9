import { applyEdits, modify, type ParseError, parse, printParseErrorCode } from 'jsonc-parser';
import type { Format } from './host-file.ts';

/** JSON, with the comments and trailing commas that people leave in it. */
export const JSON_FORMAT: Format = {
  parse(text) {
    const errors: ParseError[] = [];
    const value = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
    const [first] = errors;
    if (!first) return value === undefined ? {} : value;
    const line = text.slice(0, first.offset).split('\n').length;
    throw new Error(
      `${printParseErrorCode(first.error)
        .replaceAll(/\B[A-Z]/g, ' $&')
        .toLowerCase()} on line ${line}`,
    );
  },

  set(original, path, fields) {
    const eol = original.includes('\r\n') ? '\r\n' : '\n';
    const indent = /^[ \t]+(?=")/m.exec(original)?.[0] ?? '  ';
    const formattingOptions = {
      eol,
      insertSpaces: indent[0] === ' ',
      tabSize: indent[0] === ' ' ? indent.length : 4,
    };
    const isEmpty = parse(original) === undefined;
    let text = isEmpty ? `${original.trim() ? original.trimEnd() + eol : ''}{}${eol}` : original;

    // Added last, an entry would come between the one before it and that one's trailing comment.
    const edit = (at: string[], value: unknown) => {
      text = applyEdits(text, modify(text, at, value, { formattingOptions, getInsertionIndex: () => 0 }));
    };
    if (parse(text)[path[0]]?.[path[1]] === undefined) edit(path, fields);
    else for (const [key, value] of Object.entries(fields)) edit([...path, key], value);
    return text;
  },
};

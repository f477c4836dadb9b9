/** The words of a name however it is written: `getHTTPStatus`, `Get HTTP status` or `get-http-status`. */
export function wordsOf(name: string): string[] {
  const spaced = name
    .normalize('NFKD')
    .replaceAll(/[\p{M}'’]/gu, '')
    .replaceAll('ß', 'ss')
    .replaceAll(/([a-z\d])([A-Z])/g, '$1 $2')
    .replaceAll(/([A-Z])([A-Z](?!s\b)[a-z])/g, '$1 $2');
  return spaced.toLowerCase().match(/[a-z\d]+/g) ?? [];
}

/** Text as a string literal of JavaScript, in single quotes. */
export function literal(text: string): string {
  const escaped = JSON.stringify(text)
    .slice(1, -1)
    .replaceAll(/\\.|'/g, (found) => ({ '\\"': '"', "'": "\\'" })[found] ?? found)
    // These are legal in a string, but make an editor show something other than what runs.
    .replaceAll(
      /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu,
      (found) => `\\u{${found.charCodeAt(0).toString(16)}}`,
    );
  return `'${escaped}'`;
}

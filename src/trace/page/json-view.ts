import { printable, printableLines } from '../../wire/terminal.ts';
import { el } from './dom.ts';

const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"(\s*:)?|\{\s*\}|\[\s*\]|[{}[\],]|[^\s{}[\],]+/g;
const MAX_INDENT = 20;

/** Indents the text token by token. Parsing it would round big ids and drop repeated keys. */
export function jsonView(raw: string): HTMLElement {
  if (!isJson(raw)) return el('pre', '', printableLines(raw));
  const view = el('pre');
  let depth = 0;
  const newline = () => `\n${'  '.repeat(Math.min(depth, MAX_INDENT))}`;
  for (const [token, colon] of raw.matchAll(TOKEN)) {
    if (token === '{' || token === '[') {
      depth++;
      view.append(token + newline());
    } else if (token === '}' || token === ']') {
      depth--;
      view.append(newline() + token);
    } else if (token === ',') view.append(token + newline());
    else if (colon) view.append(el('span', 'key', printable(token)), ' ');
    else view.append(el('span', token.startsWith('"') ? 'string' : 'literal', printable(token)));
  }
  return view;
}

function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

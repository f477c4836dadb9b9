import { printable } from '../wire/terminal.ts';

/** Words as a command line that is safe to paste into a shell. */
export function commandLine(...words: string[]): string {
  const quoted = (word: string) =>
    process.platform === 'win32' ? `"${word.replaceAll('"', '""')}"` : `'${word.replaceAll("'", "'\\''")}'`;
  return printable(words.map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : quoted(word))).join(' '));
}

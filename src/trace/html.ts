import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { packagePath } from '../package.ts';
import { jsonReport, type Report } from './report.ts';

/** What a browser opens without strain. */
export const PAGE_LIMITS = { rows: 250_000, characters: 256 * 2 ** 20, rawLength: 65_536 };

export class PageTooLargeError extends Error {}

const BODY = `<header><div id="summary"></div><button id="theme" type="button">Light / dark</button></header>
<div id="notes"></div>
<main>
<form id="filter" role="search">
<input id="words" type="search" aria-label="Filter" placeholder="Filter: deploy, from:server, -ping" autocomplete="off">
<label><input id="problems-only" type="checkbox">Problems only</label>
<label><input id="frames-only" type="checkbox">Frames only</label>
<output id="count" class="muted"></output>
</form>
<div id="columns" aria-hidden="true"><span class="line">Line</span><span class="time">Seconds</span><span></span><span>From</span><span>What</span><span class="id">Id</span><span class="took">Took</span></div>
<div id="timeline" role="listbox" aria-label="Timeline" tabindex="0"><div id="rows" role="presentation"></div></div>
</main>
<aside id="detail" aria-label="The selected line" tabindex="0"></aside>
<footer><span><kbd>↑</kbd> <kbd>↓</kbd> line</span><span><kbd>←</kbd> <kbd>→</kbd> request, reply, next round</span><span><kbd>n</kbd> <kbd>p</kbd> next, previous problem</span><span><kbd>/</kbd> filter</span></footer>`;

/** Recorded text enters the page only as JSON, and without "<" it can't close the element that holds it. */
const asData = (json: string) => json.replaceAll('<', '\\u003c');

const sourceHash = (text: string) => `'sha256-${createHash('sha256').update(text).digest('base64')}'`;

/** One page that holds its data, script and styles, and may load nothing else. */
export function htmlReport(name: string): Report {
  const script = readFileSync(packagePath('dist/page.js'), 'utf8');
  const style = readFileSync(packagePath('dist/page.css'), 'utf8');
  const json = jsonReport();
  const size = { rows: 0, characters: 0 };
  return {
    start: `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src ${sourceHash(script)}; style-src ${sourceHash(style)}; base-uri 'none'; form-action 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Wirewright</title>
<style>${style}</style>
${BODY}
<script id="data" type="application/json">{"name":${asData(JSON.stringify(name))},${json.start.slice(1)}`,
    row(row) {
      const text = asData(json.row(row));
      size.characters += text.length;
      if (++size.rows > PAGE_LIMITS.rows || size.characters > PAGE_LIMITS.characters) {
        const limits = `${PAGE_LIMITS.rows.toLocaleString('en')} lines or ${PAGE_LIMITS.characters / 2 ** 20} MiB`;
        throw new PageTooLargeError(
          `A page holds up to ${limits}, and line ${row.line} is past that. Choose a part with --lines or --problems.`,
        );
      }
      return text;
    },
    end: (summary) => `${asData(json.end(summary))}</script>\n<script>${script}</script>\n</html>\n`,
  };
}

export function median(values) {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
}

/** Three significant digits; a dash where there is no figure. */
export function figure(value) {
  return Number.isFinite(value) ? value.toLocaleString('en-US', { maximumSignificantDigits: 3 }) : '-';
}

export function times(ratio) {
  return Number.isFinite(ratio) ? `${ratio.toFixed(ratio < 1 ? 2 : ratio < 20 ? 1 : 0)}x` : '-';
}

/** Prints a Markdown table, aligned for the terminal. */
export function printTable(header, rows) {
  const widths = header.map((_, column) =>
    Math.max(...[header, ...rows].map((row) => String(row[column]).length)),
  );
  const line = (row) =>
    `| ${row.map((cell, column) => String(cell)[column ? 'padStart' : 'padEnd'](widths[column])).join(' | ')} |`;
  console.log(line(header));
  console.log(`|${widths.map((width, column) => '-'.repeat(width + 1) + (column ? ':' : '-')).join('|')}|`);
  for (const row of rows) console.log(line(row));
}

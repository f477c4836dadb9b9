// npm run bench [-- all | suite…]: runs suites from bench/suites/. The default is the headline.
import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';

const folder = join(import.meta.dirname, 'suites');
const suites = readdirSync(folder).map((file) => file.replace(/\.js$/, ''));
const asked = process.argv.slice(2);
const chosen = asked.includes('all')
  ? new Set(['headline', ...suites])
  : asked.length > 0
    ? asked
    : ['headline'];

const unknown = [...chosen].find((name) => !suites.includes(name));
if (unknown) {
  console.error(`There is no suite "${unknown}". Use all, or some of: ${suites.join(', ')}.`);
  process.exit(2);
}
console.log(`Node ${process.versions.node}, ${availableParallelism()} cores`);
for (const name of chosen) {
  console.log(`\n## ${name}\n`);
  if (spawnSync(process.execPath, [join(folder, `${name}.js`)], { stdio: 'inherit' }).status !== 0)
    process.exitCode = 1;
}
if (asked.length === 0) console.log(`\nMore: npm run bench -- all, or some of ${suites.join(', ')}`);

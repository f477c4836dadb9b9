// How long `wirewright check` takes on a healthy stdio server, beside the time that the server takes to start.
import { spawnSync } from 'node:child_process';
import { CLI, ENV, inRepository } from '../lib/servers.js';
import { figure, median, printTable, times } from '../lib/table.js';

const RUNS = 5;

const SERVERS = {
  'examples/raw': ['examples/raw/server.mjs'],
  'examples/lab': [CLI, 'serve', 'examples/lab'],
  'the lab on the SDK': ['examples/sdk/stdio.js'],
};

function run(args) {
  const startedAt = performance.now();
  const { stdout } = spawnSync(process.execPath, args, {
    cwd: inRepository(''),
    env: ENV,
    input: '',
    encoding: 'utf8',
  });
  return { seconds: (performance.now() - startedAt) / 1000, stdout };
}

const rows = Object.entries(SERVERS).map(([name, args]) => {
  const rounds = Array.from({ length: RUNS }, () => [
    run(args),
    run([CLI, 'check', '--json', '--', process.execPath, ...args]),
  ]);
  const [start, check] = [0, 1].map((at) => median(rounds.map((round) => round[at].seconds)));
  const { eras, passed } = JSON.parse(rounds[0][1].stdout);
  if (eras.length < 2) throw new Error(`${name} was not checked in both eras.`);
  return [name, figure(start), figure(check), times(check / start), passed.length];
});

console.log(`The whole command, both eras; the median of ${RUNS} runs.\n`);
printTable(['Server', 'Start and exit, s', 'check, s', 'Ratio', 'Rules held'], rows);

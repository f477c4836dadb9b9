// The figures that the project's targets are set in. CHART=file.svg also draws them.
import { writeFileSync } from 'node:fs';
import { drawChart } from '../lib/chart.js';
import { race } from '../lib/race.js';
import { PEERS, SERVERS } from '../lib/servers.js';
import { measureStartUp } from '../lib/start-up.js';
import { figure, printTable, times } from '../lib/table.js';

const timing = { warmUpMs: 2000, ms: 1000, turns: 5 };
const pick = (results, name) => Object.fromEntries(SERVERS.map((server) => [server, results[server][name]]));

const http = race({ servers: SERVERS, transport: 'http' });
const httpCalls = await http.run({ ...timing, workload: 'call', concurrency: 16 });
const httpLists = await http.run({ ...timing, workload: 'list', concurrency: 16 });
await http.close();
const stdio = race({ servers: SERVERS, transport: 'stdio' });
const stdioCalls = await stdio.run({ ...timing, workload: 'call', concurrency: 64 });
await stdio.close();
const { source, built } = await measureStartUp(15);

for (const [server, { failure }] of [httpCalls, httpLists, stdioCalls].flatMap(Object.entries)) {
  if (failure) throw new Error(`${server} failed: ${failure}`);
}

const rows = [
  { name: 'HTTP tools/call a second', values: pick(httpCalls, 'rate'), atLeast: 4 },
  { name: 'stdio tools/call a second', values: pick(stdioCalls, 'rate'), atLeast: 3 },
  { name: 'HTTP tools/list a second', values: pick(httpLists, 'rate'), atLeast: 20 },
  { name: 'start-up from source, ms', values: source, atMost: 1 },
  {
    name: 'start-up, only ours built, ms',
    values: { ...source, floor: built.floor, wirewright: built.wirewright },
    atMost: 0.5,
  },
  { name: 'start-up, all bundled, ms', values: built },
  { name: 'peak memory under HTTP load, MB', values: pick(httpLists, 'memory'), atMost: 0.7 },
].map((row) => {
  const best = Math[row.atLeast ? 'max' : 'min'](...PEERS.map((peer) => row.values[peer]));
  return { ...row, ratio: row.values.wirewright / best };
});

function verdict({ ratio, atLeast, atMost }) {
  if (atLeast) return `${atLeast}x or more: ${ratio >= atLeast ? 'met' : 'missed'}`;
  return atMost ? `${atMost}x or less: ${ratio <= atMost ? 'met' : 'missed'}` : '';
}

printTable(
  ['50 tools', 'SDK', 'tmcp', 'floor', 'Wirewright', 'to the better peer', 'target'],
  rows.map((row) => [
    row.name,
    ...SERVERS.map((server) => figure(row.values[server])),
    times(row.ratio),
    verdict(row),
  ]),
);
if (process.env.CHART)
  writeFileSync(process.env.CHART, drawChart(rows.filter((row) => row.atLeast || row.atMost)));

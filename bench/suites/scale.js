// Each input at one size and at ten times that. Time and memory must grow no faster.
import { race } from '../lib/race.js';
import { figure, printTable, times } from '../lib/table.js';

const INPUTS = [
  { name: 'tools in a list', workload: 'list', size: 'tools', from: 500, variable: 'TOOLS' },
  { name: 'templates to read among', workload: 'read', size: 'templates', from: 1000, variable: 'TEMPLATES' },
  { name: 'bytes each way', workload: 'call', size: 'bytes', from: 1e6 },
  { name: 'structured rows', workload: 'structured', size: 'rows', from: 5000 },
  { name: 'progress steps', workload: 'progress', size: 'steps', from: 1000 },
  { name: 'subscribers', workload: 'fanOut', size: 'subscribers', from: 500 },
];

async function measure({ workload, size, variable }, transport, amount) {
  const env = variable ? { [variable]: amount } : { EXTRAS: 1 };
  const server = race({ servers: ['wirewright'], transport, env });
  const job = { workload, sizes: { [size]: amount }, concurrency: 1, warmUpMs: 1000, ms: 500, turns: 3 };
  const { wirewright } = await server.run(job);
  await server.close();
  return wirewright;
}

const rows = [];
for (const input of INPUTS) {
  for (const transport of ['stdio', 'http']) {
    const [small, large] = [
      await measure(input, transport, input.from),
      await measure(input, transport, input.from * 10),
    ];
    rows.push([
      `${figure(input.from)} ${input.name}, ${transport}`,
      figure(small.p50),
      times(large.p50 / small.p50),
      figure(small.memory),
      times(large.memory / small.memory),
    ]);
  }
}
printTable(['', 'ms', 'at ten times', 'peak MB', 'at ten times'], rows);

import { answer } from './answer.js';

let rest = '';
process.stdin.setEncoding('utf8').on('data', (chunk) => {
  const lines = chunk.split('\n');
  lines[0] = rest + lines[0];
  rest = lines.pop();
  if (lines.length > 0) process.stdout.write(`${lines.map(answer).join('\n')}\n`);
});

import { listen } from '../listen.js';
import { answer } from './answer.js';

await listen((request, response) => {
  const chunks = [];
  request.on('data', (chunk) => chunks.push(chunk));
  request.on('end', () => {
    response.setHeader('content-type', 'application/json');
    response.end(answer(Buffer.concat(chunks).toString()));
  });
});

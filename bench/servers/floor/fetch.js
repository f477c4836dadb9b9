import { answer } from './answer.js';

export const handler = async (request) =>
  new Response(answer(await request.text()), { headers: { 'content-type': 'application/json' } });

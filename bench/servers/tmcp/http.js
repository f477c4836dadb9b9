import { createRequestListener } from '@remix-run/node-fetch-server';
import { listen } from '../listen.js';
import { handler } from './fetch.js';

await listen(createRequestListener(handler));

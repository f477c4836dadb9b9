import { toNodeHandler } from '@modelcontextprotocol/node';
import { listen } from '../listen.js';
import { mcp } from './fetch.js';

await listen(toNodeHandler(mcp, { maxRequestBodySize: 16 * 1024 * 1024 }));

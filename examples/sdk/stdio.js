import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { createLabServer } from './server.js';

serveStdio(createLabServer);

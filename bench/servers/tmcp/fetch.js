import { HttpTransport } from '@tmcp/transport-http';
import { server } from './server.js';

const transport = new HttpTransport(server, { path: '/mcp' });

export const handler = (request) => transport.respond(request);

import * as wirewright from 'wirewright';
import { register } from '../register.js';

const server = wirewright.createServer({ name: 'bench', version: '1.0.0' });
register(server, wirewright, (uri) => server.sendResourceUpdated({ uri }));

export const handler = wirewright.fetchHandler(server);

import { acceptedContent, inputRequired, type McpServer, ResourceTemplate } from 'wirewright';
import { register as registerAll } from '../../../register.js';

export function register(server: McpServer): void {
  registerAll(server, { acceptedContent, inputRequired, ResourceTemplate }, (uri: string) =>
    server.sendResourceUpdated({ uri }),
  );
}

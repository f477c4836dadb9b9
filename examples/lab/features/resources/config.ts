import type { McpServer } from 'wirewright';

export function register(server: McpServer): void {
  server.registerResource(
    'config',
    'config://app',
    { description: "The app's settings.", mimeType: 'application/json' },
    () => JSON.stringify({ app: 'lab', environments: ['staging', 'prod'] }),
  );
}

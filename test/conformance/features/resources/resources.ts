import { type McpServer, ResourceTemplate } from 'wirewright';
import { PNG } from '../_media.ts';

export function register(server: McpServer): void {
  const plain = { description: 'Text.', mimeType: 'text/plain' };
  server.registerResource(
    'static-text',
    'test://static-text',
    plain,
    () => 'This is the content of the static text resource.',
  );
  server.registerResource('watched', 'test://watched-resource', plain, () => 'Watched.');
  server.registerResource(
    'static-binary',
    'test://static-binary',
    { description: 'An image.', mimeType: 'image/png' },
    () => Buffer.from(PNG, 'base64'),
  );
  server.registerResource(
    'template',
    new ResourceTemplate('test://template/{id}/data'),
    { description: 'Data for an id.', mimeType: 'application/json' },
    (_uri, { id }) => JSON.stringify({ id, templateTest: true, data: `Data for ID: ${id}` }),
  );
}

import { type McpServer, ToolError } from 'wirewright';
import { image, text, WAV } from '../_media.ts';

const embedded = (uri: string, mimeType: string, body: string) =>
  ({ type: 'resource', resource: { uri, mimeType, text: body } }) as const;

export function register(server: McpServer): void {
  server.registerTool(
    'test_simple_text',
    { description: 'Returns text.' },
    () => 'This is a simple text response for testing.',
  );
  server.registerTool('test_image_content', { description: 'Returns an image.' }, () => ({
    content: [image],
  }));
  server.registerTool('test_audio_content', { description: 'Returns audio.' }, () => ({
    content: [{ type: 'audio', data: WAV, mimeType: 'audio/wav' }],
  }));
  server.registerTool('test_embedded_resource', { description: 'Returns a resource.' }, () => ({
    content: [embedded('test://embedded-resource', 'text/plain', 'This is an embedded resource content.')],
  }));
  server.registerTool(
    'test_multiple_content_types',
    { description: 'Returns three kinds of content.' },
    () => ({
      content: [
        text('Multiple content types test:'),
        image,
        embedded('test://mixed-content-resource', 'application/json', '{"test":"data","value":123}'),
      ],
    }),
  );
  server.registerTool('test_error_handling', { description: 'Always fails.' }, () => {
    throw new ToolError('This tool intentionally returns an error for testing');
  });
}

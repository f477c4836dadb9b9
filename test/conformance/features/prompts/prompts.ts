import { completable, type McpServer } from 'wirewright';
import * as z from 'zod';
import { image, text } from '../_media.ts';
import { askAll, form } from '../_questions.ts';

const fromUser = <Content>(...contents: Content[]) => ({
  messages: contents.map((content) => ({ role: 'user' as const, content })),
});

export function register(server: McpServer): void {
  server.registerPrompt(
    'test_simple_prompt',
    { description: 'Plain text.' },
    () => 'This is a simple prompt for testing.',
  );

  const arg1 = completable(z.string(), (typed) =>
    ['paris', 'park', 'party'].filter((word) => word.startsWith(typed)),
  );
  server.registerPrompt(
    'test_prompt_with_arguments',
    { description: 'Takes arguments.', argsSchema: z.object({ arg1, arg2: z.string() }) },
    (args) => `Prompt with arguments: arg1='${args.arg1}', arg2='${args.arg2}'`,
  );
  server.registerPrompt(
    'test_prompt_with_embedded_resource',
    { description: 'Embeds a resource.', argsSchema: z.object({ resourceUri: z.string() }) },
    ({ resourceUri: uri }) =>
      fromUser<any>(
        {
          type: 'resource',
          resource: { uri, mimeType: 'text/plain', text: 'Embedded resource content for testing.' },
        },
        text('Please process the embedded resource above.'),
      ),
  );
  server.registerPrompt('test_prompt_with_image', { description: 'Shows an image.' }, () =>
    fromUser<any>(image, text('Please analyze the image above.')),
  );
  server.registerPrompt('test_input_required_result_prompt', { description: 'Asks first.' }, (ctx) =>
    askAll(ctx, { user_context: form('What context should the prompt use?', 'context') }),
  );
}

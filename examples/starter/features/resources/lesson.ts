import { type McpServer, ResourceNotFoundError, ResourceTemplate } from 'wirewright';

const LESSONS = new Map([
  ['tools', 'A tool is an action that the model chooses to take.'],
  ['resources', 'A resource is data that the application reads by its URI.'],
  ['prompts', 'A prompt is a message template that the user picks.'],
]);
const topics = [...LESSONS.keys()];

export function register(server: McpServer): void {
  server.registerResource(
    'lesson',
    new ResourceTemplate('starter://lesson/{topic}', {
      complete: { topic: (typed) => topics.filter((topic) => topic.startsWith(typed)) },
    }),
    {
      title: 'Lesson',
      description: `A short lesson on one of: ${topics.join(', ')}.`,
      mimeType: 'text/plain',
    },
    (uri, { topic }) => {
      const lesson = LESSONS.get(String(topic));
      if (!lesson) throw new ResourceNotFoundError(uri.href, `The lessons are ${topics.join(', ')}.`);
      return lesson;
    },
  );
}

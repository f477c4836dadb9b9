import type { McpServer } from 'wirewright';

const CHECKLIST = `# Before you ship

- [ ] Each tool's description says when to use it.
- [ ] Tools that only read have readOnlyHint, and those that destroy call ctx.confirm.
- [ ] Secrets come from the environment.
- [ ] "npm test" and "npm run check" pass.
`;

export function register(server: McpServer): void {
  server.registerResource(
    'checklist',
    'starter://checklist',
    { title: 'Checklist', description: 'What to do before you ship a server.', mimeType: 'text/markdown' },
    () => CHECKLIST,
  );
}

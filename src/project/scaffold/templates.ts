import { literal } from './names.ts';

export interface FeatureDraft {
  name: string;
  title: string;
  description: string;
  /** Only a resource uses it. */
  uri: string;
  /** Without Zod, schemas are plain JSON Schema. */
  usesZod: boolean;
}

export const TEMPLATES = {
  tool: (draft: FeatureDraft) =>
    featureFile(draft, {
      method: 'registerTool',
      settings: [
        `inputSchema: ${oneString(draft, 'input', 'What to work on.')}`,
        '// Set readOnlyHint if the tool changes nothing, and destructiveHint if it can lose data.\n' +
          '      annotations: { readOnlyHint: false, destructiveHint: false }',
      ],
      handler: `async ({ input }) => {\n      return \`${draft.name} got: \${input}\`;\n    }`,
    }),

  prompt: (draft: FeatureDraft) =>
    featureFile(draft, {
      method: 'registerPrompt',
      settings: [`argsSchema: ${oneString(draft, 'topic', 'What the prompt is about.')}`],
      handler: `({ topic }) => \`Help me with this: \${topic}\``,
    }),

  resource: (draft: FeatureDraft) =>
    featureFile(
      { ...draft, usesZod: false },
      {
        method: 'registerResource',
        settings: ["mimeType: 'text/plain'"],
        ...(draft.uri.includes('{')
          ? {
              imports: '{ type McpServer, ResourceTemplate }',
              address: `new ResourceTemplate(${literal(draft.uri)})`,
              handler: `async (uri, variables) => \`\${uri.href} has the variables \${JSON.stringify(variables)}\``,
            }
          : { address: literal(draft.uri), handler: `async (uri) => \`The content of \${uri.href}\`` }),
      },
    ),
};

export type FeatureKind = keyof typeof TEMPLATES;

interface Parts {
  method: string;
  imports?: string;
  address?: string;
  settings: string[];
  handler: string;
}

function featureFile({ name, title, description, usesZod }: FeatureDraft, parts: Parts): string {
  const { method, imports = 'type { McpServer }', address, settings, handler } = parts;
  const config = [`title: ${literal(title)}`, `description: ${literal(description)}`, ...settings];
  const args = [
    literal(name),
    address,
    `{\n${config.map((line) => `      ${line},\n`).join('')}    }`,
    handler,
  ];
  return `import ${imports} from 'wirewright';
${usesZod ? "import * as z from 'zod';\n" : ''}
export function register(server: McpServer): void {
  server.${method}(
${args.flatMap((arg) => (arg ? `    ${arg},\n` : [])).join('')}  );
}
`;
}

function oneString({ usesZod }: FeatureDraft, field: string, description: string): string {
  if (usesZod) return `z.object({ ${field}: z.string().describe('${description}') })`;
  return `{
        type: 'object',
        properties: { ${field}: { type: 'string', description: '${description}' } },
        required: ['${field}'],
      }`;
}

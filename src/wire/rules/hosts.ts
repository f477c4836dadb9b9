import type { JsonObject } from '../../protocol/json.ts';
import { subschemas } from '../json-schema.ts';
import { ALL, quote, serverRules } from '../rule.ts';
import { asObject } from '../values.ts';
import { forEachTool } from './tools.ts';

// Hosts' limits as of January 2027. Each rule links to its source; none is a rule of the spec.

function propertyNames(schema: unknown): string[] {
  return Object.keys(asObject(asObject(schema).properties));
}

function arrayWithoutItems({ inputSchema }: JsonObject): string | undefined {
  const found = subschemas(inputSchema).find(([schema]) => schema.type === 'array' && !schema.items);
  return found && `has an array without items at ${quote(found[1].join('/'))}`;
}

export const hostRules = serverRules([
  {
    id: 'host-tool-name',
    severity: 'warning',
    title: 'A tool name is at most 64 letters, digits, "_" and "-"',
    fix: 'Shorten it and drop the dots: model APIs refuse others, and hosts add a prefix of their own.',
    revisions: ALL,
    spec: 'https://github.com/openai/openai-node/blob/master/src/resources/shared.ts',
    ...forEachTool(({ name }) => {
      const text = String(name);
      if (!/^[\w.-]{1,128}$/.test(text)) return undefined;
      return text.includes('.')
        ? 'has a dot in its name'
        : text.length > 64 && `has a name of ${text.length} characters`;
    }),
  },
  {
    id: 'host-property-name',
    severity: 'warning',
    title: 'An argument name is at most 64 letters, digits, "_", "-" and "."',
    fix: "Rename the argument; Claude's API refuses the whole request otherwise.",
    revisions: ALL,
    spec: 'https://github.com/anthropics/claude-code/issues/79418',
    ...forEachTool(({ inputSchema }) => {
      const name = propertyNames(inputSchema).find((each) => !/^[\w.-]{1,64}$/.test(each));
      return name !== undefined && `has the argument ${quote(name)}`;
    }),
  },
  {
    id: 'host-root-combinator',
    severity: 'warning',
    title: "A tool's input is a plain object at the root",
    fix: "Move anyOf, oneOf and allOf below a property: Claude's API refuses them at the root, and VS Code drops them.",
    revisions: ALL,
    spec: 'https://github.com/microsoft/vscode-copilot-chat/blob/main/src/extension/tools/common/toolSchemaNormalizer.ts',
    ...forEachTool(({ inputSchema }) => {
      const keyword = ['anyOf', 'oneOf', 'allOf'].find((each) => each in asObject(inputSchema));
      return keyword && `has ${keyword} at the root of its inputSchema`;
    }),
  },
  {
    id: 'host-array-items',
    severity: 'warning',
    title: 'Every array in an input schema has items',
    fix: 'Add "items"; VS Code refuses the tool without it.',
    revisions: ALL,
    spec: 'https://github.com/microsoft/vscode-copilot-chat/blob/main/src/extension/tools/common/toolSchemaNormalizer.ts',
    ...forEachTool(arrayWithoutItems),
  },
  {
    id: 'host-schema-ref',
    severity: 'info',
    title: 'An input schema needs no $ref',
    fix: 'Inline what is not recursive; VS Code can lose the definitions.',
    revisions: ALL,
    spec: 'https://github.com/microsoft/vscode/issues/286415',
    ...forEachTool(
      ({ inputSchema }) => subschemas(inputSchema).some(([schema]) => '$ref' in schema) && 'uses $ref',
    ),
  },
  {
    id: 'host-tool-count',
    severity: 'warning',
    title: 'A server has at most 128 tools',
    fix: 'Merge or hide tools; VS Code takes 128 from all servers together.',
    revisions: ALL,
    spec: 'https://github.com/microsoft/vscode/issues/337428',
  },
  {
    id: 'host-result-size',
    severity: 'warning',
    title: 'A tool result is at most 25,000 tokens',
    fix: 'Page or trim the result; Claude Code cuts off a longer one.',
    revisions: ALL,
    spec: 'https://github.com/mui/material-ui/issues/46778',
  },
]);

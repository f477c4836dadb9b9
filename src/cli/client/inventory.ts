import type {
  Client,
  Implementation,
  Prompt,
  Resource,
  ResourceTemplateType,
  Tool,
} from '@modelcontextprotocol/client';
import { ErrorCode } from '../../protocol/constants.ts';
import { isProtocolError } from '../../protocol/errors.ts';

export interface Inventory {
  server: Implementation | undefined;
  protocolVersion: string | undefined;
  instructions: string | undefined;
  tools: Tool[];
  resources: Resource[];
  resourceTemplates: ResourceTemplateType[];
  prompts: Prompt[];
}

/** Every page of every list that the server declares. */
export async function takeInventory(client: Client, timeout: number): Promise<Inventory> {
  const declared = client.getServerCapabilities() ?? {};
  const [tools, resources, templates, prompts] = await Promise.all([
    declared.tools && client.listTools(undefined, { timeout }).catch(unlessMissing),
    declared.resources && client.listResources(undefined, { timeout }).catch(unlessMissing),
    declared.resources && client.listResourceTemplates(undefined, { timeout }).catch(unlessMissing),
    declared.prompts && client.listPrompts(undefined, { timeout }).catch(unlessMissing),
  ]);
  return {
    server: client.getServerVersion(),
    protocolVersion: client.getNegotiatedProtocolVersion(),
    instructions: client.getInstructions(),
    tools: tools?.tools ?? [],
    resources: resources?.resources ?? [],
    resourceTemplates: templates?.resourceTemplates ?? [],
    prompts: prompts?.prompts ?? [],
  };
}

/** Many servers declare resources and have no method for templates. */
function unlessMissing(error: unknown): undefined {
  if (isProtocolError(error) && error.code === ErrorCode.MethodNotFound) return undefined;
  throw error;
}

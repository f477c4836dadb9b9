export { type Config, defineConfig } from './project/config.ts';
export {
  MissingRequiredClientCapabilityError,
  ProtocolError,
  ResourceNotFoundError,
  ToolError,
  UrlElicitationRequiredError,
} from './protocol/errors.ts';
export type {
  AuthInfo,
  CallToolResult,
  GetPromptResult,
  InputRequiredResult,
  ReadResourceResult,
} from './protocol/types.ts';
export type { AuthOptions, Grant } from './server/auth-options.ts';
export type { Context } from './server/context.ts';
export { completable } from './server/features/completion.ts';
export type { RegisteredPrompt } from './server/features/prompt.ts';
export {
  type RegisteredResource,
  type RegisteredResourceTemplate,
  ResourceTemplate,
} from './server/features/resource.ts';
export type { RegisteredTool } from './server/features/tool.ts';
export { defineHandle, type Handle } from './server/handles.ts';
export type { Limits } from './server/limits.ts';
export type { Call, Middleware } from './server/middleware.ts';
export type { ServerOptions } from './server/options.ts';
export { acceptedContent, inputRequired, inputResponse } from './server/questions/input-required.ts';
export { createServer, type McpServer } from './server/server.ts';
export type { TaskOptions } from './server/tasks/options.ts';
export { redisStore } from './store/redis-store.ts';
export type { Store } from './store/store.ts';
export { fetchHandler } from './transport/http/fetch.ts';
export { nodeHandler } from './transport/http/node.ts';
export { serveStdio } from './transport/stdio/serve.ts';

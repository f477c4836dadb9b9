import { McpServer } from '@modelcontextprotocol/server';
import * as review from './features/prompts/review.js';
import * as settings from './features/resources/config.js';
import * as deploy from './features/tools/deploy.js';
import * as greet from './features/tools/greet.js';
import * as whoami from './features/tools/whoami.js';
import config from './wirewright.config.js';

/** The SDK calls this for each stdio connection, and for each HTTP request. */
export function createLabServer() {
  const server = new McpServer({ name: config.name, version: config.version });
  for (const feature of [review, settings, deploy, greet, whoami]) feature.register(server);
  return server;
}

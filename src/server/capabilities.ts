import type { Registry } from './registry.ts';
import { TASKS_EXTENSION } from './tasks/options.ts';

/** Every kind is declared, even if empty now: a legacy client can't learn of one that is registered later. */
export const CAPABILITIES = {
  tools: { listChanged: true },
  resources: { listChanged: true, subscribe: true },
  prompts: { listChanged: true },
  completions: {},
  logging: {},
};

export function modernCapabilities({ tools }: Registry): object {
  const hasTasks = tools.available().some(({ task }) => task);
  return hasTasks ? { ...CAPABILITIES, extensions: { [TASKS_EXTENSION]: {} } } : CAPABILITIES;
}

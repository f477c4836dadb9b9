import type { Rule } from './rule.ts';
import { clientRules } from './rules/client.ts';
import { frameRules } from './rules/frames.ts';

export const serverCatalogue = [...frameRules];

export const catalogue: readonly Rule[] = [...serverCatalogue, ...clientRules];

import type { Rule } from '../rule.ts';

export const clientRules: Rule[] = [];

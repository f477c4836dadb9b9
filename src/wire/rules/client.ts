import type { Rule } from '../rule.ts';
import { clientFrameRules } from './client-frames.ts';
import { clientHttpRules } from './client-http.ts';
import { clientLifecycleRules } from './client-lifecycle.ts';
import { clientRetryRules } from './client-retries.ts';

export const clientRules: Rule[] = [
  ...clientFrameRules,
  ...clientLifecycleRules,
  ...clientHttpRules,
  ...clientRetryRules,
].map((rule) => ({ ...rule, side: 'client' }));

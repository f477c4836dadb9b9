import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { root } from '../support/paths.ts';
import { serveHttp } from '../support/processes.ts';
import { runConformance, scoredScenarios } from './conformance-suite.ts';

test.for([
  // That scenario sends answers with no ticket, and we ignore those.
  { revision: '2026-07-28', count: 37, warnings: ['input-required-result-ignore-extra-params WARNING'] },
  { revision: '2025-11-25', count: 30, warnings: [] },
])('the official suite passes for $revision', async ({ revision, count, warnings }) => {
  const server = await serveHttp(join(root, 'test/conformance'));
  onTestFinished(async () => void (await server.stop()));

  const { code, stdout, checks } = await runConformance(server.url, '--requirements', revision);
  const scored = scoredScenarios(revision);
  expect(scored).toHaveLength(count);
  const unscored = Object.keys(checks).filter((name) => /^(json-schema|http-|server-session)/.test(name));
  const faults = [...scored, ...unscored].flatMap((name) =>
    checks[name]
      .filter(({ status }) => status === 'FAILURE' || status === 'WARNING')
      .map(({ status }) => `${name} ${status}`),
  );
  expect(faults, stdout).toEqual(warnings);
  expect(code).toBe(0);
});

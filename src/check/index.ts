import { describeTarget, type Target } from '../wire/target.ts';
import { applyBaseline } from './baseline.ts';
import { runScenarios } from './plan.ts';
import { Run } from './run.ts';
import type { CheckOptions, Report } from './types.ts';

export type { HttpTarget, StdioTarget, Target } from '../wire/target.ts';
export { readBaseline } from './baseline.ts';
export { formatJUnit } from './reporters/junit.ts';
export { formatSarif } from './reporters/sarif.ts';
export { formatReport } from './reporters/terminal.ts';
export type * from './types.ts';

const ORDER = ['error', 'warning', 'info'];

/** Checks a server from the outside. It resolves whatever the server does, and leaves no process behind. */
export async function check(server: Target | string, options: CheckOptions = {}): Promise<Report> {
  const startedAt = performance.now();
  const target = typeof server === 'string' ? { url: server } : server;
  const misuse = misusedOption(target, options);
  if (misuse) throw new TypeError(misuse);
  const run = new Run(target, options);
  try {
    await runScenarios(run);
  } finally {
    await run.closeConnections();
  }

  const found = [...run.findings.values()].sort(
    (a, b) => ORDER.indexOf(a.severity) - ORDER.indexOf(b.severity),
  );
  const { findings, accepted, stale } = applyBaseline(found, options.accepted ?? []);
  return {
    ok: !run.unreachable && findings.every(({ severity }) => severity !== 'error'),
    target: run.redactor.clean(describeTarget(run.target)),
    transport: 'url' in target ? 'http' : 'stdio',
    server: run.server,
    eras: [...run.revisions.keys()],
    revisions: [...run.revisions.values()].filter((revision) => revision !== undefined),
    unreachable: run.unreachable,
    findings,
    accepted,
    stale,
    passed: [...run.passed].filter((rule) => !found.some((finding) => finding.rule === rule)).sort(),
    skipped: run.skipped,
    budget: run.budget,
    durationMs: Math.round(performance.now() - startedAt),
  };
}

/** An option that could have no effect is refused, so that it is never taken for passed. */
export function misusedOption(target: Target, options: CheckOptions): string | undefined {
  const { conditions, expectRefusal, replica, otherHeaders, calls = [] } = options;
  if ('url' in target) {
    if (!URL.canParse(target.url) || !/^https?:/i.test(target.url))
      return 'The target must be an http or https URL, or { command, args }.';
    if (conditions || expectRefusal)
      return '--conditions and --expect-refusal need a command to start, not a URL.';
  } else if (replica || otherHeaders) return '--replica and --other-header need a URL as the target.';
  if ((replica || options.repeatConfirmed) && calls.length === 0) {
    return '--replica and --repeat-confirmed need a tool that asks a question. Name one with --call NAME=JSON.';
  }
  if (
    expectRefusal &&
    (calls.length > 0 || options.compare || options.expectAbsent?.length || options.maxTokens !== undefined)
  ) {
    return '--expect-refusal checks only the refusal. Check the tools in a run of their own.';
  }
  return undefined;
}

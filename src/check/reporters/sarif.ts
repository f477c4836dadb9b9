import { createHash } from 'node:crypto';
import { packageVersion } from '../../package.ts';
import { serverCatalogue } from '../../wire/catalogue.ts';
import { specUrl } from '../../wire/rule.ts';
import type { Finding, Report } from '../types.ts';

const LEVELS = { error: 'error', warning: 'warning', info: 'note' } as const;

/** Even plain SARIF text has links in brackets and placeholders in braces, and viewers render it as Markdown. */
function plain(text: string): string {
  return text.replace(/[\\[\]<>]/g, '\\$&').replace(/[{}]/g, '$&$&');
}

/** SARIF 2.1.0. Code scanning wants each result in a file, so `file` names the one that stands for the server. */
export function formatSarif(report: Report, { file = 'package.json' } = {}): string {
  const all = [...report.findings, ...report.accepted];
  const rules = serverCatalogue.filter(({ id }) => all.some(({ rule }) => rule === id));
  const uri = file.split(/[\\/]/).map(encodeURIComponent).join('/');
  const result = (finding: Finding) => ({
    ruleId: finding.rule,
    ruleIndex: rules.findIndex(({ id }) => id === finding.rule),
    level: LEVELS[finding.severity],
    message: { text: plain(finding.message) },
    locations: [{ physicalLocation: { artifactLocation: { uri }, region: { startLine: 1 } } }],
    partialFingerprints: {
      'finding/v1': createHash('sha256')
        .update(`${finding.rule} ${finding.subject ?? ''}`)
        .digest('hex'),
    },
    suppressions: report.accepted.includes(finding) ? [{ kind: 'external' }] : [],
    properties: { evidence: finding.evidence, eras: finding.eras },
  });
  const driver = {
    name: 'wirewright',
    version: packageVersion(),
    rules: rules.map((rule) => ({
      id: rule.id,
      shortDescription: { text: plain(rule.title) },
      help: { text: plain(rule.fix) },
      helpUri: specUrl(rule),
      defaultConfiguration: { level: LEVELS[rule.severity] },
    })),
  };
  const toolExecutionNotifications = [
    ...(report.unreachable ? [{ level: 'error', message: { text: plain(report.unreachable) } }] : []),
    ...report.skipped.map(({ scenario, reason }) => ({
      level: 'note',
      message: { text: plain(`Skipped ${scenario}: ${reason}.`) },
    })),
  ];
  const invocations = [{ executionSuccessful: !report.unreachable, toolExecutionNotifications }];
  const runs = [{ tool: { driver }, invocations, results: all.map(result) }];
  return `${JSON.stringify({ $schema: 'https://json.schemastore.org/sarif-2.1.0.json', version: '2.1.0', runs }, null, 2)}\n`;
}

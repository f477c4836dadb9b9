import { isObject } from '../protocol/json.ts';
import { readJsonc } from './json-file.ts';
import type { Finding, FindingKey, Report } from './types.ts';

const VERSION = 1;

function covers(key: FindingKey, { rule, subject }: Finding): boolean {
  return key.rule === rule && (key.subject === undefined || key.subject === (subject ?? ''));
}

export function applyBaseline(
  found: Finding[],
  keys: FindingKey[],
): Pick<Report, 'findings' | 'accepted' | 'stale'> {
  // Accepting these would pass a server that was never checked.
  const isAccepted = (finding: Finding) =>
    !['handshake', 'flood'].includes(finding.rule) && keys.some((key) => covers(key, finding));
  return {
    findings: found.filter((finding) => !isAccepted(finding)),
    accepted: found.filter(isAccepted),
    stale: keys.filter((key) => !found.some((finding) => covers(key, finding))),
  };
}

export function readBaseline(path: string): FindingKey[] {
  const file = readJsonc(path);
  if (isObject(file) && typeof file.version === 'number' && file.version > VERSION) {
    throw new Error(`${path} is a baseline of version ${file.version}. Update wirewright to read it.`);
  }
  const isKey = (key: unknown) =>
    isObject(key) && typeof key.rule === 'string' && typeof (key.subject ?? '') === 'string';
  if (
    !isObject(file) ||
    file.version !== VERSION ||
    !Array.isArray(file.accepted) ||
    !file.accepted.every(isKey)
  ) {
    throw new Error(
      `${path} is not a baseline. One looks like { "version": 1, "accepted": [{ "rule": "ping" }] }.`,
    );
  }
  return file.accepted;
}

/** A baseline that accepts all that a report found. Entries that still match stay as they were written. */
export function formatBaseline({ findings, stale }: Report, earlier: FindingKey[]): string {
  const added = findings.map(({ rule, subject = '' }) => ({ rule, subject }));
  const accepted = [...earlier.filter((key) => !stale.includes(key)), ...added];
  const order = ({ rule, subject }: FindingKey) => `${rule} ${subject}`;
  accepted.sort((a, b) => (order(a) < order(b) ? -1 : 1));
  return `${JSON.stringify({ version: VERSION, accepted }, null, 2)}\n`;
}

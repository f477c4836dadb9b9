// Free text can't be allow-listed, so it is masked. Every pattern takes time in proportion to its input.

export const MASKED = '[masked]';

const SECRET_WORD =
  /pass(?:word|wd|phrase)|(?<![a-z])(?:pass|pwd|auth|sig|dsn)|secret|token|credentials?|signature|(?:api|access|account|private|license|encryption|signing|master)[_.-]?key|connection_?string|session_?id/
    .source;
const SECRET_NAME = `(?:${SECRET_WORD})(?:[_.-]?(?:key|base|hash|value|data)){0,2}`;
const NAMES_A_SECRET = new RegExp(`${SECRET_WORD}|key$`, 'i');

/** A quoted string, also one in JSON that is itself in a string, or else a word. */
const VALUE = /\[?(?:\\"(?:(?!\\").)*(?:\\")?|"(?:[^"\\]|\\.)*"?|'[^']*'?)\]?|(?:[^\s"']|["'](?=\w))+/.source;
/** In "can't get token: connection refused", what follows the colon is the diagnosis. */
const PROSE =
  /(?:\d{3}|context|connection|dial|error|failed|invalid|missing|no|not|open|permission|rpc|secrets?|token|unable|unexpected) /
    .source;

/** Each keeps its first group, and masks the rest of its match. */
const PATTERNS = [
  /()-----BEGIN [A-Z ]{0,32}PRIVATE KEY.*?(?:-----END [A-Z ]{0,48}-----|$)/gs,
  /(last.applied.configuration\W{0,4}?[:=]).*/gs,
  /(--set(?:-\w{4,7})?[ =][^\s=]{1,200}=).*?(?= --|`|$)/gs,
  /(:\/\/)(?!git@)(?:[^\s/:@"]{0,128}:(?!\d+[/?])[^\s"]{1,256}|[^\s/"]{1,512})(?=@)/g,
  /(:)[^\s:]{1,128}(?=@(?:tcp|unix)\()/g,
  /((?:authorization|cookie)\\?["']? ?[:=] ?\[?\\?["']?)[^"'\n]+/gi,
  /(\b(?:Bearer|Basic) )(?![a-z]{1,15}\b(?![\d.=_-]))[\w.~+/=-]{8,}/gi,
  /(hooks\.slack\.com\/\w{1,16}\/|discord\.com\/api\/webhooks\/)[\w/-]+/g,
  /(\s(?:-u|--user) [^\s:]{1,64}:)\S+/g,
  /([?&]key=)[^\s&"]+/g,
  new RegExp(
    `(${SECRET_NAME}\\\\?["']?(?:, ?\\\\?"?value\\\\?"?)? {0,8}(?:=>?|>(?=[^<]{1,256}</)|:(?! ${PROSE})) {0,8})(?:${VALUE})`,
    'gi',
  ),
  new RegExp(`(--[\\w-]{0,32}?${SECRET_NAME} )(?!-)(?:${VALUE})`, 'gi'),
  /()(?<![\w-])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*/g,
  /()(?<![\w-])(?:sk-|[sr]k_(?:live|test)_|gh[pousr]_|github_pat_|glpat-|gl(?:sa|c)_|xox[a-z]-|npm_|hv[sb]\.|AIza|ya29\.)[\w-]{16,}/g,
  /()\b(?:AKIA|ASIA)[A-Z0-9]{16}\b/g,
];

/** JSON, a Go map or a Go struct: how kubectl and the API server print the object that they refuse. */
const DUMP = /\{\s{0,16}\\{0,8}"|\bmap\[|\b\w{1,32}\.[A-Z]\w{0,63}\{|\{[A-Z]\w{0,63}:/;
const REFUSED_VALUE = new RegExp(
  `((?:env|[dD]ata)\\[[^\\]]{1,256}\\][\\w.]{0,32}: Invalid value: )(?:${VALUE})`,
  'g',
);

const ownCredentials = new Map<string, string>();

/** A proxy's error may echo the request's headers. */
export function neverRepeat(source: string, credential: string | undefined): void {
  if (credential && credential.length >= 8) ownCredentials.set(source, credential);
}

/** Takes known values out of a text. */
export type Hider = (text: string) => string;

export function mask(text: string, hide?: Hider): string {
  let masked = text;
  for (const credential of ownCredentials.values()) masked = masked.replaceAll(credential, MASKED);
  if (hide) masked = hide(masked);
  return PATTERNS.reduce((rest, pattern) => rest.replace(pattern, `$1${MASKED}`), masked);
}

/** A failed apply quotes the whole manifest, with its environment and a Secret's data. */
export function dropManifests(message: string): string {
  const text = message.replace(REFUSED_VALUE, `$1${MASKED}`);
  const start = text.search(DUMP);
  if (start < 0) return text;
  const dump = text.slice(start);
  const isWhole = dump.split(/[{[]/).length <= dump.split(/[}\]]/).length;
  const end = isWhole ? Math.max(dump.lastIndexOf('}'), dump.lastIndexOf(']')) + 1 : dump.length;
  return `${text.slice(0, start)}[object left out]${dump.slice(end)}`;
}

export interface NamedValue {
  name: string;
  value?: string;
}

/**
 * Puts a setting's name where a text has its value: `[$DB_HOST]`. Unless the name says "secret", numbers,
 * short words and parts of `publicNames` stay, since they tell nothing and turn up everywhere.
 */
export function hideValues(settings: NamedValue[], publicNames: string[]): Hider {
  const published = publicNames.join(' ');
  const isPlain = (value: string) =>
    value.length < 6 || /^(?:[a-z]{1,10}|\d{1,10})$/i.test(value) || published.includes(value);
  const names = new Map<string, string>();
  for (const { name, value = '' } of settings) {
    // Line by line, as a log has it, and in pieces that a regular expression can hold.
    for (const line of value.match(/\S(?:.{0,2000}\S)?/g) ?? []) {
      if (NAMES_A_SECRET.test(name) ? line.length < 4 || /^(?:true|false)$/.test(line) : isPlain(line))
        continue;
      const spellings = [
        line,
        JSON.stringify(line).slice(1, -1),
        new URLSearchParams([['', line]]).toString().slice(1),
      ];
      for (const spelling of spellings) names.set(spelling, name);
    }
  }
  if (names.size === 0) return (text) => text;
  const longestFirst = [...names.keys()].sort((a, b) => b.length - a.length);
  const pattern = new RegExp(longestFirst.map((value) => value.replace(/\W/g, '\\$&')).join('|'), 'g');
  return (text) => text.replace(pattern, (value) => `[$${names.get(value)}]`);
}

import { createHmac, randomBytes } from 'node:crypto';
import type { Target } from './target.ts';

const SECRET_WORDS =
  /(?:^|[^a-z])(?:pass(?:word|wd|phrase)?|secrets?|token|(?:api|access|private|secret)?keys?|credentials?|auth|authorization|cookie|signature|sig|pat|dsn)$/;

/** In JSON, `key`, `auth` and the like are too often ordinary fields. */
const SECRET_FIELDS =
  /(?:^|_)(?:pass(?:word|wd|phrase)|secret|(?:api|access|private|secret)_?key|authorization|cookie|credentials?)$|^(?:\w*_)?(?<!(?:progress|page|continuation|next|continue)_)token$/;

const TOKEN_SHAPES = new RegExp(
  [
    /(?<![\w-])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*/,
    /(?<![\w-])(?:sk-|sk_live_|rk_live_|gh[pousr]_|github_pat_|glpat-|glsa_|xox[abprs]-|npm_|AIza)[\w-]{20,}/,
    /\b(?:AKIA|ASIA)[A-Z0-9]{16}\b/,
    /(?<=\b(?:Bearer|bearer|Basic) )(?=[\w.~+/-]*[\d=])(?![\w-]+=["\\\w])[\w.~+/-]{8,}=*/,
    /(?<=:\/\/[^\s/:@"\\]{0,64}:)[^\s/@"\\]{1,256}(?=@)/,
    /(?<=[?&](?:access_token|api_?key|apiKey|token|client_secret|password)=)[^\s&"\\#]+/,
    /(?<=PRIVATE KEY-----)(?:[\w+/=\s]|\\+[rn]){32,}/,
  ]
    .map((shape) => shape.source)
    .join('|'),
  'g',
);

/** Most frames hold no secret, and this is the quick way to know. */
const MAY_HOLD_TOKEN =
  /eyJ|sk[-_]|rk_|gh[pousr]_|_pat_|glpat|glsa_|xox|npm_|AIza|A[KS]IA|earer |Basic |:\/\/|[?&]|KEY--/;
const MAY_HOLD_FIELD = /pass|secret|key|token|authorization|cookie|credential/i;

/** A string member of an object, also inside JSON that is itself in a string. */
const FIELD = /"([\w-]{3,64})"(\s{0,8}:\s{0,8}")((?:[^"\\]|\\.){1,8192})(?=")/g;
const NESTED_FIELD = /\\"([\w-]{3,64})\\"(\s{0,8}:\s{0,8}\\")([^"\\]{1,8192})(?=\\")/g;

const MASK = /^\[masked:\w+\]$/;

function snakeCase(name: string): string {
  return name
    .replace(/([a-z\d])([A-Z])/g, '$1_$2')
    .replaceAll('-', '_')
    .toLowerCase();
}

/** Whether a header, a variable or a flag of this name usually holds a credential. */
export function isSecretName(name: string): boolean {
  return SECRET_WORDS.test(snakeCase(name));
}

/** The same for a field of JSON, where fewer names are telling. */
export function isSecretField(name: string): boolean {
  return SECRET_FIELDS.test(snakeCase(name));
}

/** Long, or a mix of letters and digits; but not a path. */
function looksRandom(value: string): boolean {
  const mixed = value.length >= 6 && /\d/.test(value) && /[a-z]/i.test(value);
  return (mixed || value.length >= 12) && !/^[/~.]|^[A-Z]:\\/.test(value);
}

/** What a user has handed us for a target that a report or a record must not repeat. */
export function secretsOf(target: Target): string[] {
  const named = (entries: Iterable<[string, string | undefined]>, anyName: boolean) =>
    [...entries].flatMap(([name, value = '']) => {
      if (isSecretName(name)) return [value, ...value.split(/^\w+ |[,;] ?/)];
      return anyName && looksRandom(value) ? [value] : [];
    });
  if ('url' in target) {
    const { username, password, pathname, searchParams } = new URL(target.url);
    const pathKeys = pathname.split('/').filter((segment) => segment.length >= 20 && /\d/.test(segment));
    const headers = Object.entries(target.headers ?? {});
    return [password || username, ...pathKeys, ...named(searchParams, true), ...named(headers, true)];
  }
  const args = (target.args ?? []).flatMap((arg) => arg.split(/(?<=^[\w-]+)(?:=|: )/));
  const flags = args.map((arg, at): [string, string] => [args[at - 1] ?? '', arg.startsWith('-') ? '' : arg]);
  const inherited = named(Object.entries(process.env), false).filter((value) => value.length >= 8);
  return [...named(Object.entries(target.env ?? {}), true), ...named(flags, false), ...inherited];
}

export interface Masker {
  /** Masks known values, well-known token shapes and fields such as "password". JSON stays JSON. */
  text(text: string): string;
  header(name: string, value: string): string;
}

/** Equal secrets get equal masks within one masker, and a mask tells nothing of its secret. */
export function createMasker(secrets: readonly string[] = []): Masker {
  const key = randomBytes(32);
  const mask = (value: string) =>
    MASK.test(value)
      ? value
      : `[masked:${createHmac('sha256', key).update(value).digest('hex').slice(0, 8)}]`;

  const escaped = (value: string) => JSON.stringify(value).slice(1, -1);
  const percentEncoded = (value: string) => encodeURIComponent(Buffer.from(value).toString());
  const spellings = secrets
    .filter((secret) => secret.length >= 4 && !/^(?:true|false|null|\d{1,7})$/.test(secret))
    .flatMap((secret) => [secret, escaped(secret), escaped(escaped(secret)), percentEncoded(secret)])
    .sort((a, b) => b.length - a.length)
    .map((spelling) => spelling.replace(/[^\w]/g, '\\$&'));
  const known = spellings.length > 0 ? new RegExp([...new Set(spellings)].join('|'), 'g') : undefined;

  const maskField = (quote: string) => (whole: string, name: string, colon: string, value: string) =>
    isSecretField(name) ? `${quote}${name}${quote}${colon}${mask(value)}` : whole;

  function text(input: string): string {
    let output = known ? input.replace(known, mask) : input;
    if (MAY_HOLD_TOKEN.test(output)) output = output.replace(TOKEN_SHAPES, mask);
    if (!MAY_HOLD_FIELD.test(output)) return output;
    return output.replace(FIELD, maskField('"')).replace(NESTED_FIELD, maskField('\\"'));
  }

  function header(name: string, value: string): string {
    if (!isSecretName(name) && name.toLowerCase() !== 'mcp-session-id') return text(value);
    const [, scheme = '', credential = ''] = /^((?:Bearer|Basic|DPoP) )?(.*)$/is.exec(value) ?? [];
    return scheme + mask(credential);
  }

  return { text, header };
}

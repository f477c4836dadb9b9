import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { splitBody } from '../../src/wire/http.ts';
import { splitLines } from '../../src/wire/lines.ts';
import { createMasker, secretsOf } from '../../src/wire/secrets.ts';
import { printable } from '../../src/wire/terminal.ts';

const seeded = { seed: 3, numRuns: 200 };
const line = fc.string({ unit: 'grapheme' });

function feed(splitter, text: string, size: number) {
  const bytes = Buffer.from(text);
  for (let at = 0; at < bytes.length; at += size) splitter.write(bytes.subarray(at, at + size));
  splitter.end();
}

test('lines and events are the same however the bytes are cut', () => {
  const property = fc.property(fc.array(line), fc.integer({ min: 1, max: 9 }), (texts, size) => {
    const [lines, events] = [[], []] as string[][];
    feed(
      splitLines(({ text }) => lines.push(text)),
      texts.map((text) => `${text}\n`).join(''),
      size,
    );
    feed(
      splitBody('text/event-stream', ({ text }) => events.push(text)),
      texts.map((text) => `:\r\ndata: ${text}\r\n\r\n`).join(''),
      size,
    );
    expect([lines, events]).toEqual([texts, texts]);
  });
  fc.assert(property, seeded);
});

test('a line past the limit is cut, and the next one is whole', () => {
  const lines: object[] = [];
  feed(
    splitLines((each) => lines.push(each), 4),
    'abcdefghij\nabcd\nxy',
    3,
  );
  expect(lines).toEqual([
    { text: 'abcd', flaw: 'truncated' },
    { text: 'abcd' },
    { text: 'xy', flaw: 'unterminated' },
  ]);
});

test('printable JSON is the same JSON, with no control in it', () => {
  const property = fc.property(fc.string({ unit: 'binary' }), (text) => {
    const shown = printable(JSON.stringify(`${text}\x9b\u202e\u{e0041}`));
    expect(shown).not.toMatch(/[\p{Cc}\p{Bidi_Control}\u{e0041}]/u);
    expect(JSON.parse(shown)).toBe(`${text}\x9b\u202e\u{e0041}`);
  });
  fc.assert(property, seeded);
});

describe('masking', () => {
  const masker = createMasker();

  test.each([
    '{"password":"sesame"}',
    '{"clientSecret": "sesame \\" too"}',
    JSON.stringify({ text: JSON.stringify({ access_token: 'sesame' }) }),
    '"postgres://user:sesame@db/main"',
    '"https://example.com/?a=1&api_key=sesame"',
    '"Authorization: Bearer sesame-12345"',
    `"ghp_sesame${'a'.repeat(30)}"`,
    '"eyJhbGciOiJub25l.eyJzdWIiOiJhIn0.sesame"',
    `"-----BEGIN PRIVATE KEY-----\\nsesame${'A'.repeat(64)}\\n-----END PRIVATE KEY-----"`,
  ])('hides the secret in %s, and JSON stays JSON', (text) => {
    expect(JSON.stringify(JSON.parse(masker.text(text)))).not.toContain('sesame');
  });

  test.each([
    '{"progressToken":"abc","nextPageToken":"abc","maxTokens":100,"key":"name"}',
    '{"properties":{"token":{"type":"string","description":"A Bearer token"}}}',
    'Bearer resource_metadata="https://example.com/a", error="invalid_token"',
  ])('leaves %s alone', (text) => {
    expect(masker.text(text)).toBe(text);
  });

  test('equal secrets get equal masks, within one masker only', () => {
    const mask = (each, value) => each.header('Mcp-Session-Id', value);
    expect(mask(masker, 'one')).toBe(mask(masker, 'one'));
    expect(new Set([mask(masker, 'one'), mask(masker, 'two'), mask(createMasker(), 'one')]).size).toBe(3);
  });

  test("a target's secrets are found in its URL, headers, flags and variables", () => {
    const url = 'https://user:one@example.com/s/twotwotwotwotwotwo222/mcp?token=three';
    const found = [
      ...secretsOf({ url, headers: { authorization: 'Bearer four', 'x-custom': 'five55' } }),
      ...secretsOf({
        command: 'a',
        args: ['--token', 'six', '--api-key=seven', 'plain'],
        env: { DB_PASS: 'eight', MODE: 'safe' },
      }),
    ];
    expect(found).toEqual(
      expect.arrayContaining([
        'one',
        'twotwotwotwotwotwo222',
        'three',
        'four',
        'five55',
        'six',
        'seven',
        'eight',
      ]),
    );
    expect(found.filter((value) => value === 'plain' || value === 'safe')).toEqual([]);
  });
});

import { createRequire } from 'node:module';
import type { Ajv, ValidateFunction } from 'ajv';
import { isObject, type JsonObject } from '../protocol/json.ts';
import { BoundedMap } from './bounded-map.ts';
import { asObject } from './values.ts';

const DIALECTS = {
  '2020-12': 'ajv/dist/2020.js',
  '2019-09': 'ajv/dist/2019.js',
  'draft-07': 'ajv/dist/ajv.js',
};
export type SchemaDialect = keyof typeof DIALECTS;

const NAMED_SCHEMAS = ['properties', 'patternProperties', 'dependentSchemas', '$defs', 'definitions'];
const NESTED_SCHEMAS = [
  ...['items', 'prefixItems', 'additionalItems', 'unevaluatedItems', 'contains'],
  ...['additionalProperties', 'unevaluatedProperties', 'propertyNames'],
  ...['allOf', 'anyOf', 'oneOf', 'not', 'if', 'then', 'else'],
];
const MAX_DEPTH = 64;

const validators = new Map<SchemaDialect, Ajv>();
const compiled = new WeakMap<JsonObject, ValidateFunction | undefined>();
const compiledByText = new BoundedMap<string, ValidateFunction | undefined>(1_000);

/** Loaded on first use, as many records hold no schema. */
function createAjv(dialect: SchemaDialect, meta: boolean): Ajv {
  const { default: Validator } = createRequire(import.meta.url)(DIALECTS[dialect]);
  // A server's patterns are not run: one could take for ever.
  const regExp = Object.assign(() => ({ test: () => true }), { code: 'anyText' });
  const code = meta ? { optimize: false } : { regExp };
  return new Validator({
    strict: false,
    logger: false,
    validateFormats: false,
    validateSchema: false,
    meta,
    code,
  });
}

/** `undefined` for a dialect that cannot be checked here. */
export function dialectOf({ $schema }: JsonObject): SchemaDialect | undefined {
  if (typeof $schema !== 'string') return $schema === undefined ? '2020-12' : undefined;
  return (Object.keys(DIALECTS) as SchemaDialect[]).find((name) => $schema.includes(`/${name}/schema`));
}

/** Why a schema is not valid in a dialect, if it is not. */
export function schemaProblem(schema: JsonObject, dialect: SchemaDialect): string | undefined {
  const ajv = validators.get(dialect) ?? createAjv(dialect, true);
  validators.set(dialect, ajv);
  const { $schema: _, ...rest } = schema;
  try {
    if (ajv.validateSchema(rest)) return undefined;
  } catch {
    // Too deep to check.
    return undefined;
  }
  const [first] = ajv.errors ?? [];
  return `${first?.instancePath} ${first?.message}`;
}

/** Why a value does not fit a schema. A schema that cannot be used faults nothing. */
export function valueProblem(schema: JsonObject, value: unknown): string | undefined {
  try {
    if (!compiled.has(schema)) compiled.set(schema, compile(schema));
    const validate = compiled.get(schema);
    if (!validate || validate(value)) return undefined;
    const [first] = validate.errors ?? [];
    return `${first?.instancePath || 'the value'} ${first?.message}`;
  } catch {
    compiled.set(schema, undefined);
    return undefined;
  }
}

function compile(schema: JsonObject): ValidateFunction | undefined {
  const text = JSON.stringify(schema);
  const dialect = dialectOf(schema);
  // Taking every pattern to match is only lenient where no branch depends on a mismatch.
  const needsPatterns =
    text.includes('"patternProperties"') || (text.includes('"pattern"') && /"(?:oneOf|not|if)"/.test(text));
  if (!dialect || needsPatterns || compiledByText.has(text)) return compiledByText.get(text);
  compiledByText.set(text, undefined);
  const ajv = createAjv(dialect, false);
  // Ajv compares binary fractions exactly, and would refuse 0.3 as a multiple of 0.1.
  ajv.opts.multipleOfPrecision = 6;
  const validate = ajv.compile({ ...schema, $async: false });
  compiledByText.set(text, validate);
  return validate;
}

/** A schema and every schema inside it, with the keys that lead there. */
export function subschemas(root: unknown): [schema: JsonObject, path: string[]][] {
  const found: [JsonObject, string[]][] = [];
  function visit(schema: unknown, path: string[]): void {
    if (!isObject(schema) || path.length > MAX_DEPTH) return;
    found.push([schema, path]);
    for (const keyword of NAMED_SCHEMAS) {
      for (const [name, inner] of Object.entries(asObject(schema[keyword])))
        visit(inner, [...path, keyword, name]);
    }
    for (const keyword of NESTED_SCHEMAS) {
      if (keyword in schema) for (const inner of [schema[keyword]].flat()) visit(inner, [...path, keyword]);
    }
  }
  visit(root, []);
  return found;
}

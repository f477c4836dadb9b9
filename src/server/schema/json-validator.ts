import type { ErrorObject, ValidateFunction } from 'ajv';
import type { JsonObject } from '../../protocol/json.ts';
import type { Schema, Validation } from './schema.ts';

let ajv: ReturnType<typeof loadAjv> | undefined;

async function loadAjv() {
  const [{ Ajv2020 }, formats] = await Promise.all([import('ajv/dist/2020.js'), import('ajv-formats')]);
  const instance = new Ajv2020({ strict: false, useDefaults: true, addUsedSchema: false, logger: false });
  return formats.default.default(instance);
}

/** Ajv loads, and the schema compiles, at the first validation. */
export function jsonSchemaValidator(json: JsonObject): Schema['validate'] {
  let check: ValidateFunction | undefined;
  const run = (ready: ValidateFunction, value: unknown): Validation =>
    ready(value) ? { value } : { issues: (ready.errors ?? []).map(toIssue) };

  return (value) => {
    if (check) return run(check, value);
    ajv ??= loadAjv();
    return ajv.then((instance) => {
      check ??= instance.compile(json);
      return run(check, value);
    });
  };
}

function toIssue({ instancePath, params, message = 'is invalid' }: ErrorObject) {
  const path = instancePath.split('/').slice(1);
  if (params.missingProperty) return { path: [...path, params.missingProperty], message: 'is required' };
  if (params.additionalProperty)
    return { path: [...path, params.additionalProperty], message: 'is not allowed' };
  if (params.allowedValues)
    return { path, message: `must be one of ${JSON.stringify(params.allowedValues)}` };
  return { path, message };
}

import type { JsonObject } from '../../protocol/json.ts';
import { asObject, objectsIn } from '../../wire/values.ts';

export const CAN_ANSWER = { elicitation: { form: {} } };

const SAMPLES = new Map<unknown, string>([
  ['email', 'check@example.com'],
  ['uri', 'https://example.com/'],
  ['date', '2026-01-01'],
  ['date-time', '2026-01-01T00:00:00Z'],
]);

function fill(field: JsonObject): unknown {
  const { type, minimum = 1, minLength, format } = field;
  if (type === 'boolean') return true;
  const choices = Array.isArray(field.enum)
    ? field.enum
    : objectsIn(field.oneOf).map((choice) => choice.const);
  const agreeing = choices.find((choice) =>
    /^(?:y|yes|ok|confirm|approve)$/i.test(typeof choice === 'string' ? choice : ''),
  );
  const given = agreeing ?? field.default ?? choices[0];
  if (given !== undefined) return given;
  if (type === 'array') return [];
  if (type === 'number' || type === 'integer') return minimum;
  return (
    SAMPLES.get(format) ?? 'check'.padEnd(typeof minLength === 'number' ? Math.min(minLength, 1000) : 0, 'x')
  );
}

/** Says yes to a form, with a plausible value in each field, or declines it. */
export function answerForm(params: unknown, accept: boolean): JsonObject {
  if (!accept) return { action: 'decline' };
  const fields = Object.entries(asObject(asObject(asObject(params).requestedSchema).properties));
  return {
    action: 'accept',
    content: Object.fromEntries(fields.map(([name, field]) => [name, fill(asObject(field))])),
  };
}

/** The params that retry an `input_required` result. */
export function retryParams({ inputRequests, requestState }: JsonObject, accept: boolean): JsonObject {
  const answers = Object.entries(asObject(inputRequests)).map(([key, request]) => [
    key,
    answerForm(asObject(request).params, accept),
  ]);
  return { inputResponses: answers.length > 0 ? Object.fromEntries(answers) : undefined, requestState };
}

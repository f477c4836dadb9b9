// The checks are refinements: unlike patterns, they add nothing to the definitions that a model reads.
import * as z from 'zod';
import { UNIT_SECONDS } from './text.ts';

function matching(pattern: RegExp, expected: string) {
  return z.string().refine((value) => value.length <= 512 && pattern.test(value), `Expected ${expected}`);
}

/** Models often fill an argument that they don't need with an empty string. */
export function optional<Schema extends z.ZodType>(schema: Schema) {
  return z
    .preprocess((value) => (value === '' || value === null ? undefined : value), schema.optional())
    .optional();
}

export const objectName = matching(/^\w[\w.:-]*$/, 'a Kubernetes name, such as web-0');
export const appName = matching(/^(?:\w[\w-]*\/)?\w[\w.-]*$/, 'an app name, such as web or team-a/web');
export const namespace = optional(matching(/^[a-z\d][a-z\d-]*$/, 'a namespace, such as shop'));
export const text = optional(matching(/^/, 'at most 512 characters'));
export const cursor = optional(z.string());

export const labelSelector = optional(
  matching(/^[\w./=!,() -]+$/, 'a label selector, such as app=web,tier!=db'),
).describe('Label selector');

/** Such as `90s`, `15m`, `6h` or `7d`; it parses to seconds. */
export const duration = optional(
  matching(/^[1-9]\d{0,3}[smhd]$/, 'a duration, such as 15m, 6h or 7d').transform(
    (value) => Number.parseInt(value, 10) * UNIT_SECONDS[value.at(-1) as keyof typeof UNIT_SECONDS],
  ),
);

export const objectFilter = z.strictObject({
  namespace: namespace.describe('Default: all'),
  contains: text.describe('Part of the name'),
  selector: labelSelector,
  cursor,
});

export const READ_ONLY = { readOnlyHint: true };

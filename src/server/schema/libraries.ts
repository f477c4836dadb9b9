import { createRequire } from 'node:module';
import type { StandardJSONSchemaV1, StandardSchemaV1 } from '@standard-schema/spec';
import type { JsonObject } from '../../protocol/json.ts';

export type Direction = 'input' | 'output';

const target = 'draft-2020-12';

export type LoadPackage = (name: string) => ReturnType<NodeJS.Require>;

/** Registration is synchronous, and few servers need the converters, so they are required where used. */
let load: LoadPackage = (name) => createRequire(import.meta.url)(name);

/** For a built file, which carries the converters within it. */
export function loadConvertersWith(loader: LoadPackage): void {
  load = loader;
}

export function convertStandard(schema: StandardSchemaV1, direction: Direction): JsonObject {
  const { vendor, jsonSchema } = schema['~standard'] as Partial<StandardJSONSchemaV1.Props>;
  if (jsonSchema) return jsonSchema[direction]({ target });

  // Valibot and Zod Mini keep their converters apart, to stay small.
  if (vendor === 'valibot') {
    // A custom check has no JSON Schema form, and still runs when arguments are validated.
    const options = { target, typeMode: direction, ignoreActions: ['check', 'check_items', 'trim'] };
    return load('@valibot/to-json-schema').toJsonSchema(schema, options);
  }
  if (vendor === 'zod' && '_zod' in schema) {
    return load('zod/v4/core').toJSONSchema(schema, { target, io: direction });
  }
  const advice = vendor === 'zod' ? 'Use Zod 4' : 'Use a release that implements Standard JSON Schema';
  throw new Error(
    `This ${vendor} schema can't be turned into JSON Schema. ${advice}, or pass plain JSON Schema.`,
  );
}

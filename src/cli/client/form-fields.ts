import type { ElicitRequestFormParams } from '@modelcontextprotocol/client';

interface Choices {
  enum?: string[];
  oneOf?: { const: string }[];
  anyOf?: { const: string }[];
}

/** One field of a server's form. */
export interface Field extends Choices {
  name: string;
  required: boolean;
  type: string;
  title?: string;
  description?: string;
  default?: unknown;
  minimum?: number;
  maximum?: number;
  items?: Choices;
}

export function fieldsOf({
  requestedSchema: { properties, required = [] },
}: ElicitRequestFormParams): Field[] {
  return Object.entries(properties).map(([name, schema]) => ({
    ...schema,
    name,
    required: required.includes(name),
  }));
}

function choicesOf(field: Field): string[] | undefined {
  const { enum: plain, oneOf, anyOf } = field.items ?? field;
  return plain ?? (oneOf ?? anyOf)?.map((choice) => choice.const);
}

export function describeField(field: Field): string {
  const notes = [
    field.description,
    field.type === 'boolean' ? 'y/n' : choicesOf(field)?.join(' | '),
    field.type === 'array' && 'separate several with commas',
    field.default === undefined ? !field.required && 'optional' : `default ${field.default}`,
  ].filter(Boolean);
  return `${field.title ?? field.name}${notes.length > 0 ? ` (${notes.join('; ')})` : ''}`;
}

/** Reads what was typed as a value of the field's type. */
export function parseField(field: Field, text: string): { value: unknown } | { fault: string } {
  const { type, minimum = -Infinity, maximum = Infinity } = field;
  const typed = text.trim();
  if (type === 'boolean') {
    if (/^(y|yes|true|n|no|false)$/i.test(typed)) return { value: /^[yt]/i.test(typed) };
    return { fault: 'Answer y or n.' };
  }
  if (type === 'number' || type === 'integer') {
    const value = typed === '' ? Number.NaN : Number(typed);
    if (type === 'integer' && !Number.isInteger(value)) return { fault: 'Give a whole number.' };
    if (!Number.isFinite(value)) return { fault: 'Give a number, such as 2.5.' };
    if (value < minimum) return { fault: `Give ${minimum} or more.` };
    return value > maximum ? { fault: `Give ${maximum} or less.` } : { value };
  }
  const choices = choicesOf(field);
  if (!choices) return { value: text };
  const picked = type === 'array' ? typed.split(/\s*,\s*/).filter(Boolean) : [typed];
  if (!picked.every((choice) => choices.includes(choice)))
    return { fault: `Choose from: ${choices.join(', ')}.` };
  return { value: type === 'array' ? picked : typed };
}

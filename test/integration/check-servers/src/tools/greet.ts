import * as z from 'zod';

export const schema = { name: z.string() };
export const metadata = { name: 'greet', description: 'Greet someone.' };

export default function greet({ name }: { name: string }) {
  return `Hello, ${name}!`;
}

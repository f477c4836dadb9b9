import { test } from 'vitest';
import { expectRecipeToServe } from './recipes.ts';

test.each(['express.js', 'fastify.js', 'hono.js'])('%s serves both eras', (file) =>
  expectRecipeToServe(file),
);

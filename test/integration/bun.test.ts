import { join } from 'node:path';
import { test } from 'vitest';
import { expectRecipeToServe } from '../authoring/recipes.ts';
import { condaBin } from './programs.ts';

test('fetchHandler serves both eras on Bun', () =>
  expectRecipeToServe('bun.js', join(condaBin('bun'), 'bun')));

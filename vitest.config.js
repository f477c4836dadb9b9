import { defineConfig } from 'vitest/config';

const project = (name, options) => ({
  test: { name, server: { deps: { external: [/\/dist\//, /\/\.cache\//] } }, ...options },
});

export default defineConfig({
  test: {
    projects: [
      project('main', {
        include: ['test/**/*.test.ts'],
        exclude: ['test/integration/**', '**/node_modules/**'],
        testTimeout: 60_000,
        hookTimeout: 60_000,
      }),
      project('integration', {
        include: ['test/integration/**/*.test.ts'],
        testTimeout: 600_000,
        hookTimeout: 600_000,
        fileParallelism: false,
      }),
    ],
  },
});

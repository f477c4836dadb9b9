import type { ServerOptions } from '../server/options.ts';

/** The default export of `wirewright.config.ts`. */
export interface Config extends Omit<ServerOptions, 'store'> {
  /** A Redis or Valkey URL, or a store. `--store` overrides it. */
  store?: string | ServerOptions['store'];
  /** Runs before any feature is imported. Throw to refuse start-up. */
  guard?(): unknown;
}

/** Only gives the config its type. */
export function defineConfig(config: Config): Config {
  return config;
}

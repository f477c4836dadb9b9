import { Command } from 'commander';
import { loadProject } from '../../project/load.ts';
import { engineOf } from '../../server/server.ts';
import { addServeFlags, type ServeFlags, startServing } from '../serving.ts';

export const command = addServeFlags(new Command())
  .description('Serve a features folder over stdio or HTTP.')
  .argument('[dir]', 'the folder that holds features/', '.')
  .option('--watch', 'reload the features when a file changes; clients stay connected')
  .addHelpText('after', '\nExample:\n  wirewright serve my-server --http --port 8080 --read-only')
  .action(async (dir: string, { watch, ...flags }: ServeFlags & { watch?: boolean }) => {
    const watcher = watch ? new (await import('../../project/watch.ts')).Watcher(dir) : undefined;
    const server = await startServing(
      flags,
      () => watcher?.load() ?? loadProject(dir, { ownsProcess: true }),
    );
    void watcher?.watch(engineOf(server));
  });

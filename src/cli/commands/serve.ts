import { Command } from 'commander';
import { loadProject } from '../../project/load.ts';
import { addServeFlags, type ServeFlags, startServing } from '../serving.ts';

export const command = addServeFlags(new Command())
  .description('Serve a features folder over stdio or HTTP.')
  .argument('[dir]', 'the folder that holds features/', '.')
  .addHelpText('after', '\nExample:\n  wirewright serve my-server --http --port 8080 --read-only')
  .action(async (dir: string, flags: ServeFlags) => {
    await startServing(flags, () => loadProject(dir));
  });

import { Argument, Command } from 'commander';
import { breakThings } from '../labs/break.ts';
import { lifecycle } from '../labs/lifecycle.ts';
import { replicas } from '../labs/replicas.ts';

const labs = { lifecycle, replicas, break: breakThings };

export const command = new Command()
  .description('Learn the protocol from live processes. A lab fails if what it shows is not what it says.')
  .addArgument(new Argument('[name]', 'the lab to run (default: all three)').choices(Object.keys(labs)))
  .addHelpText(
    'after',
    `
Labs:
  lifecycle  a modern conversation and a legacy one, frame by frame
  replicas   one confirmed call across two processes that share only a key
  break      six faults: guess what happens, then see it

Example:
  wirewright lab lifecycle`,
  )
  .action(async (name?: keyof typeof labs) => {
    for (const lab of name ? [labs[name]] : Object.values(labs)) await lab();
  });

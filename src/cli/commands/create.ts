import { join } from 'node:path';
import { Argument, Command } from 'commander';
import {
  type FeatureRequest,
  type NewFeature,
  planFeature,
  writeFeature,
} from '../../project/scaffold/create.ts';
import { type FeatureKind, TEMPLATES } from '../../project/scaffold/templates.ts';
import { messageOf } from '../../protocol/errors.ts';
import { printable } from '../../wire/terminal.ts';
import { UsageError } from '../run.ts';
import { commandLine } from '../shell.ts';

interface Flags extends FeatureRequest {
  dir: string;
  force?: boolean;
}

export const command = new Command()
  .description('Add one file with a working tool, resource or prompt.')
  .addArgument(new Argument('<kind>', 'what to add').choices(Object.keys(TEMPLATES)))
  .argument('<name...>', 'its name, in any style: "Look up order", lookUpOrder or look-up-order')
  .option('--title <text>', 'the name that people see')
  .option('--description <text>', 'what it is for; a model chooses by this')
  .option('--uri <uri>', "a resource's URI; {braces} make it a template")
  .option('--dir <dir>', 'the folder that holds features/', '.')
  .option('--force', 'replace the file if it exists')
  .addHelpText(
    'after',
    `
Examples:
  wirewright create tool "look up order" --description "Find an order by its number."
  wirewright create resource order --uri "shop://orders/{number}"`,
  )
  .action((kind: FeatureKind, words: string[], flags: Flags) => {
    const feature = plan(kind, words.join(' '), flags);
    writeFeature(flags.dir, feature, flags);
    const serve = ['wirewright', 'serve', ...(flags.dir === '.' ? [] : [flags.dir])];
    const call = commandLine('npx', 'wirewright', 'call', ...sampleCall(feature), '--', ...serve);
    console.log(
      `Created the ${kind} ${feature.name} in ${printable(join(flags.dir, feature.file))}. Try it:\n\n  ${call}`,
    );
  });

function plan(kind: FeatureKind, name: string, request: FeatureRequest): NewFeature {
  try {
    return planFeature(kind, name, request);
  } catch (error) {
    throw new UsageError(printable(messageOf(error)));
  }
}

function sampleCall({ kind, name, uri }: NewFeature): string[] {
  if (kind === 'tool') return [name, '{"input":"hello"}'];
  if (kind === 'prompt') return ['--prompt', name, '{"topic":"testing"}'];
  return [
    '--resource',
    uri.replaceAll(/\{[?&;].*?\}/g, '').replaceAll(/\{([#./]?).*?\}/g, (_, lead) => `${lead}1`),
  ];
}

import { existsSync, mkdtempSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import { quote } from '../../wire/rule.ts';
import type { StdioTarget } from '../../wire/target.ts';
import { outcomeOf, type Peer } from '../peer.ts';
import type { Run } from '../run.ts';
import { makeContact } from './detect.ts';
import { readTools } from './lists.ts';
import { startFailure, stderrOf, unclearRefusal } from './no-contact.ts';
import { closeInput } from './shutdown.ts';
import { expectAbsent, firstTools, missingFrom } from './surface.ts';

/** Below the 256 that macOS gives an app, and enough for Node to load a server's modules. */
const OPEN_FILES = 192;
const WINDOWS = process.platform === 'win32';

function unset(names: string[]): Record<string, undefined> {
  return Object.fromEntries(names.map((name) => [name, undefined]));
}

/** The ways in which hosts, containers and service managers start a server. */
function conditionsFor(target: StdioTarget, elsewhere: string): Record<string, StdioTarget | undefined> {
  const { command, args = [], env, cwd = '.' } = target;
  // Paths on the command line are the user's to make absolute; those inside the server are under test.
  const anchor = (word: string) =>
    /[./\\]/.test(word) && existsSync(resolve(cwd, word)) ? resolve(cwd, word) : word;
  const isProgram = (path: string) => statSync(path, { throwIfNoEntry: false })?.isFile();
  const folders = (env?.PATH ?? process.env.PATH ?? '').split(delimiter);
  const program = folders.map((folder) => join(folder, command)).find(isProgram) ?? resolve(cwd, command);
  const essentials = WINDOWS
    ? { PATH: process.env.PATH, SystemRoot: process.env.SystemRoot }
    : { PATH: [dirname(program), '/usr/bin', '/bin'].join(delimiter) };
  const limited = ['-c', `ulimit -n ${OPEN_FILES} && exec "$@"`, 'sh', command, ...args];
  return {
    'no HOME': { ...target, env: { ...env, ...unset(['HOME', 'USERPROFILE']) } },
    [`a limit of ${OPEN_FILES} open files`]: WINDOWS
      ? undefined
      : { ...target, command: '/bin/sh', args: limited },
    'a bare environment': { ...target, env: { ...unset(Object.keys(process.env)), ...essentials, ...env } },
    'another working directory': { command: anchor(command), args: args.map(anchor), env, cwd: elsewhere },
  };
}

export async function conditions(run: Run, target: StdioTarget): Promise<void> {
  const elsewhere = mkdtempSync(join(tmpdir(), 'wirewright-'));
  try {
    for (const [label, variant] of Object.entries(conditionsFor(target, elsewhere))) {
      const name = `starting with ${label}`;
      if (!variant) run.skip(name, 'this system has no such limit');
      else
        await run.scenario(name, () =>
          (run.options.expectRefusal ? expectRefusal : startIn)(run, variant, label),
        );
    }
  } finally {
    rmSync(elsewhere, { recursive: true, force: true });
  }
}

/** Even a well-formed frame on stdout is no way to refuse: nobody has asked for it. */
function checkSilence(peer: Peer): void {
  const said = peer
    .tail(10)
    .find(({ from, event, isResponse }) => from === 'server' && event.type === 'frame' && !isResponse);
  peer.expect(
    'stdout-noise',
    !said || 'The server wrote to stdout as it refused to start.',
    said ? [said] : [],
  );
}

async function startIn(run: Run, target: StdioTarget, label: string): Promise<void> {
  const { peer, sent, joined } = await makeContact(run, { target, label });
  if (joined) {
    peer.expect('condition-refused', true, sent);
    const usual = run.tools.get(peer.era) ?? firstTools(run) ?? [];
    const tools = usual.length > 0 || peer.capabilities.tools ? await readTools(peer) : [];
    expectAbsent(run, tools, `with ${label}`);
    const [differing] = tools ? [...missingFrom(tools, usual), ...missingFrom(usual, tools)] : [];
    peer.expect(
      'condition-tools',
      differing === undefined || `The tools differ, first in ${quote(differing)}.`,
      peer.tail(1),
    );
    if (!run.has('exit-on-eof')) await closeInput(peer);
  } else if (peer.client.exit) {
    checkSilence(peer);
    const unclear = unclearRefusal(peer);
    peer.expect('refusal-unclear', unclear ?? true, peer.tail());
    if (!unclear)
      peer.expect('condition-refused', `The server did not start. ${stderrOf(peer)}`, peer.tail(1));
  } else if (sent.error) peer.expect('condition-refused', `initialize got ${outcomeOf(sent)}.`, sent);
  else peer.expect('handshake', 'The server neither answered nor exited.', peer.tail());
  await peer.close();
}

export async function expectRefusal(run: Run, target: StdioTarget, label?: string): Promise<void> {
  const { peer, joined } = await makeContact(run, { target, label });
  const failure = await startFailure(peer, target);
  if (failure) run.unreachable = run.redactor.clean(failure);
  else if (joined) peer.expect('expect-refusal', 'The server started and answered.', peer.tail(3));
  else if (!peer.client.exit)
    peer.expect('expect-refusal', 'The server neither served nor exited.', peer.tail());
  else {
    checkSilence(peer);
    peer.expect('expect-refusal', unclearRefusal(peer) ?? true, peer.tail());
  }
  await peer.close();
}

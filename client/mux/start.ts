// The two ways into the client: one session in full screen, and the wall.
import { isatty } from 'node:tty';
import { hostDefaults, loadSettings } from '../../machine/settings';
import { asFailure, hasCode, messageOf, usageFailure } from '../../protocol/failure';
import type { Forward } from '../../protocol/forwarding';
import { stripControls } from '../../protocol/text';
import { findAgent } from '../core/agent/find';
import { type Destination, resolveDestination } from '../core/destination';
import { launchFor, passOnTerminalModes, whereAmI } from '../core/environment';
import { keymapOf } from './bindings';
import { Mux } from './mux';
import { terminalModes } from './tty';
import { wall } from './wall/grid';

export interface AttachChoices {
  destination: Destination;
  session?: string;
  command?: string[];
  cwd?: string;
  /** Undefined leaves it to the settings. */
  agent?: boolean;
  readOnly: boolean;
  forwards: Forward[];
}

/** Wrong usage is reported first, and a missing terminal only when nothing else is wrong. */
async function prepare(destinations: Destination[], readOnly: boolean) {
  const settings = await loadSettings();
  const keymap = await keymapOf(settings);
  for (const destination of destinations) resolveDestination(destination, settings);
  if (!isatty(0) || !isatty(1)) {
    throw usageFailure('standard input and output must be a terminal', 'use `ssh -t`, or `muxa` from a script');
  }
  if (!readOnly) passOnTerminalModes(terminalModes());
  return { settings, mux: new Mux(settings, keymap, await whereAmI(), readOnly) };
}

/** Resolves to the exit status. */
export async function attach(choices: AttachChoices): Promise<number> {
  const { destination, readOnly } = choices;
  const first = await prepare([destination], readOnly);
  try {
    return await runAttach(choices, first);
  } catch (error) {
    const { target, muxd } = resolveDestination(destination, first.settings);
    // An install would not put a muxd where the user has said that it is.
    if (!hasCode(error, 'no_muxd') || target.kind !== 'ssh' || muxd || readOnly || first.mux.hasOpened) throw error;
    await (await import('../hosts/install/offer')).offerInstall(target, asFailure(error));
    return runAttach(choices, await prepare([destination], readOnly));
  }
}

async function runAttach(choices: AttachChoices, { settings, mux }: Awaited<ReturnType<typeof prepare>>) {
  const { destination, session, command, readOnly, forwards } = choices;
  const { target } = destination;
  if (readOnly && (choices.agent || forwards.length > 0)) {
    mux.notice('a read-only client offers no keys and forwards no ports; -A, -L and -R are ignored');
  }
  const wantsAgent = !readOnly && (choices.agent ?? hostDefaults(settings, target).agent);
  const finding = wantsAgent ? findAgent(target).catch((error) => void mux.notice(messageOf(error))) : undefined;
  const host = mux.hosts.reach(destination, {
    start: !readOnly,
    readOnly,
    redial: 'lost',
    firstPrompts: 'terminal',
    onSshMessage: (line) => process.stderr.write(`${stripControls(line)}\n`),
  });
  for (const forward of readOnly ? [] : forwards) (await host.openPorts()).add(forward);
  const create = command && !session ? 'always' : 'missing';
  const creation = readOnly ? {} : ({ create, launch: launchFor(target, command, choices.cwd) } as const);
  mux.tiles.add(host, { name: session, ...creation, agent: await finding });
  return mux.run();
}

/** With no tiles named, the wall file's. Resolves to the exit status. */
export async function showWall(named: (Destination & { name?: string })[], readOnly: boolean): Promise<number> {
  const { mux } = await prepare(named, readOnly);
  mux.ui.layout = wall;
  if (named.length === 0) mux.tiles.restore();
  else mux.tiles.skipRestore();
  for (const { name, ...destination } of named) mux.tiles.open(destination, name);
  return mux.run();
}

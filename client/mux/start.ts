// The two ways into the client: one session in full screen, and the wall.

import { isatty } from 'node:tty';
import { loadSettings } from '../../machine/settings';
import { asFailure, usageFailure } from '../../protocol/failure';
import { launchFor, passOnTerminalModes, whereAmI } from '../core/environment';
import { settingsForwards } from '../core/ports/configured';
import { type Destination, resolveDestination } from '../core/route/destination';
import type { EarlyLogin } from '../core/route/dial';
import { type DrawnSnapshot, requestEarlySnapshot } from './early-snapshot';
import { type AttachChoices, firstDialOptions } from './first-dial';
import { takeImportHint } from './import-hint';
import { keymapOf } from './input/bindings';
import { installCures } from './install-prompt';
import type { Mux } from './mux';
import { parseTerminalModes, terminalModesReport } from './screen/tty';

/** Checks settings and arguments before it checks for a terminal, so that wrong usage is reported first. */
async function check(destinations: Destination[]) {
  const settings = await loadSettings();
  const keymap = await keymapOf(settings);
  for (const destination of destinations) resolveDestination(destination, settings);
  for (const { target } of destinations) settingsForwards(settings, target);
  if (!isatty(0) || !isatty(1)) {
    throw usageFailure('standard input and output must be a terminal', 'use `ssh -t`, or `muxa` from a script');
  }
  return { settings, keymap, place: await whereAmI() };
}

async function loadClient({ settings, keymap, place }: Awaited<ReturnType<typeof check>>, readOnly: boolean) {
  const mux = new (await import('./mux')).Mux(settings, keymap, place, readOnly);
  const hint = takeImportHint();
  if (hint) mux.notice(hint);
  return mux;
}

/** Resolves to the exit status. */
export async function attach(choices: AttachChoices, earlyLogin: EarlyLogin | undefined): Promise<number> {
  const { destination, readOnly } = choices;
  const checked = await check([destination]);
  const drawEarly = await requestEarlySnapshot(choices, checked);
  const modes = readOnly ? '' : terminalModesReport();
  const drawn = await drawEarly?.();
  passOnTerminalModes(parseTerminalModes(modes));
  const mux = await loadClient(checked, readOnly);
  try {
    return await runAttach(choices, mux, { earlyLogin, drawn });
  } catch (error) {
    const resolved = resolveDestination(destination, checked.settings);
    const { target, muxd } = resolved;
    if (!installCures(error, resolved) || target.kind !== 'ssh' || readOnly || mux.hasOpened) throw error;
    const installed = await (await import('../hosts/install/offer')).offerInstall(target, asFailure(error));
    // The muxd that was found before would start another old daemon, if none is running.
    const fresh = muxd || installed.otherMuxd ? { ...destination, muxd: installed.muxd } : destination;
    return runAttach({ ...choices, destination: fresh }, await loadClient(checked, readOnly));
  }
}

async function runAttach(
  choices: AttachChoices,
  mux: Mux,
  { earlyLogin, drawn }: { earlyLogin?: EarlyLogin; drawn?: DrawnSnapshot } = {},
) {
  const { destination, session, command, readOnly, forwards } = choices;
  const { target } = destination;
  if (readOnly && (choices.agent || forwards.length > 0)) {
    mux.notice('a read-only client offers no keys and forwards no ports; -A, -L, -R and -D are ignored');
  }
  if (choices.agent !== undefined) mux.hosts.setAgentFlag(destination, choices.agent);
  const host = mux.hosts.reach(destination, { ...firstDialOptions(choices), earlyLogin });
  for (const forward of readOnly ? [] : forwards) void (await host.openPorts()).forwards.add(forward);
  const create = choices.create ?? (command && !session ? 'always' : 'missing');
  const creation = readOnly ? {} : ({ create, launch: launchFor(target, command, choices.cwd) } as const);
  const wanted = drawn
    ? { id: drawn.id, name: drawn.name, drawnTo: drawn.offset }
    : { name: session, orWorkspace: true };
  mux.tiles.add(host, { ...wanted, ...creation });
  return mux.run(drawn);
}

/** Shows the named sessions, or else those of the wall file. Resolves to the exit status. */
export async function showWall(named: (Destination & { name?: string })[], readOnly: boolean): Promise<number> {
  const checked = await check(named);
  if (!readOnly) passOnTerminalModes(parseTerminalModes(terminalModesReport()));
  const mux = await loadClient(checked, readOnly);
  mux.ui.layout = (await import('./wall/grid')).wall;
  if (named.length === 0) mux.tiles.restore();
  else mux.tiles.skipRestore();
  for (const { name, ...destination } of named) mux.tiles.open(destination, name);
  return mux.run();
}

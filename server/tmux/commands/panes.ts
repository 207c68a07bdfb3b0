// The commands that make, end, select and move panes.
import { stripControls } from '../../../protocol/text';
import { tmuxFailure } from '../../../protocol/tmux/failure';
import { layoutCells } from '../../../protocol/tmux/layout';
import { renamed } from '../../../protocol/workspace/split-tree';
import { membersOf } from '../../../protocol/workspace/workspace';
import type { Call, Command } from '../call';
import { withoutPane } from '../model/cells';
import { turnClient } from '../model/clients';
import { lagName } from '../model/name-lag';
import { escapeControls } from '../model/quoting';
import { neighbour, stepFrom } from '../model/targets';
import type { Pane, TmuxWindow } from '../model/view';
import {
  addWindow,
  checkName,
  indexAskedFor,
  killWindows,
  layoutIn,
  leaveOldIndex,
  moveWindow,
  setLayout,
  splitAskedFor,
  splitLayout,
  takeOut,
} from './arrange';
import { callerFolder, EMPTY_PANE, folderFor, hangUp, startPane } from './launch';
import { showInput } from './terminal';

/** Stands in a tree for a moment. No session's id has this form. */
const PLACEHOLDER = '+';

/** How long a client has to turn to a respawned pane, before the old one is ended under it. */
const TURN_MS = 1000;

async function splitWindow(call: Call): Promise<void> {
  const { server, flags } = call;
  const { changes, naming, workspaces } = server.services;
  const cwd = (await folderFor(call, call.pane())) ?? callerFolder(call, call.pane());
  await call.setZoom(call.pane().window, false);
  const isEmpty = flags.operands.length === 0 ? flags.has('I') : flags.operands.join(' ') === '';
  const pane = await changes.inTurn((turn) => {
    const beside = call.pane();
    const split = splitAskedFor(call, beside);
    const planned = splitLayout(layoutIn(beside.window), beside, PLACEHOLDER, split);
    const size = planned && layoutCells(planned.tree, planned.size).get(PLACEHOLDER);
    if (!size) throw tmuxFailure('no space for new pane');
    return startPane(call, turn, {
      name: naming.nameFor({ kind: 'split', session: beside.process.id, axis: split.axis }),
      ...{ beside, size, cwd, words: isEmpty ? EMPTY_PANE : flags.operands },
      place: (set, id) => {
        const window = server.view.window(beside.window.id);
        const at = server.view.pane(beside.id) ?? window?.active;
        const layout = window && at && splitLayout(layoutIn(window), at, id, split);
        if (window && layout) workspaces.edit([window.active.process.id], () => setLayout(set, window, layout));
      },
    });
  });
  if (flags.has('I')) await showInput(call, pane);
  if (!flags.has('d')) await call.select(pane.id, { inWindowOnly: true });
  if (flags.has('Z')) await call.setZoom(pane.window, true);
  await call.report(pane.id, undefined, pane);
}

/** A new session takes the place, the name and the number of the old one. */
async function respawn(call: Call, kind: 'pane' | 'window'): Promise<void> {
  const { server, flags } = call;
  const { changes, naming, sessions } = server.services;
  const folder = await folderFor(call, call.find(kind).pane);
  const { pane, old } = await changes.inTurn(async (turn) => {
    const { pane: found } = call.find(kind);
    const { window, session } = found;
    const old = kind === 'pane' ? [found] : window.panes;
    const [first] = old as [Pane];
    if (!flags.has('k') && old.some((each) => !server.deathOf(each))) {
      const place = call.expandNow(kind === 'pane' ? '#S:#I.#P' : '#S:#I', { pane: first });
      throw tmuxFailure(`respawn ${kind} failed: ${kind} ${place} still active`);
    }
    const { process, note } = first;
    const { name, facts, activity } = process;
    const earlier = server.stateOf(first);
    const words =
      flags.operands.length > 0 ? flags.operands : (earlier.command ?? (facts.login ? [] : ['env', ...facts.command]));
    const size = kind === 'pane' ? process.model.size : window.note.size;
    const place = (set: Parameters<typeof takeOut>[0], id: string) => {
      set.remove(old.slice(1).map((each) => each.process.id));
      set.substitute(process.id, id);
    };
    const spare = naming.nameFor({ kind: 'job', session: session.current.active.process.id });
    const pane = await startPane(call, turn, {
      name: spare,
      beside: first,
      size,
      cwd: folder ?? earlier.cwd ?? activity.cwd,
      words,
      note,
      place,
    });
    return { pane, old: old.map((each) => ({ process: each.process, name })) };
  });
  const viewers = server.clients.filter((client) => old.some(({ process }) => process === client.process));
  await Promise.all(
    viewers.map((client) => turnClient(sessions, client, pane.process, pane.window.model.popups, TURN_MS)),
  );
  await hangUp(
    call,
    old.map(({ process }) => process),
  );
  const name = old[0]?.name ?? '';
  await changes.inTurn(() => {
    if (pane.process.ended || sessions.isTaken(name)) return;
    sessions.rename(pane.process, name);
    server.services.workspaces.refresh(pane.process.id);
  });
}

async function killPane(call: Call): Promise<void> {
  const pane = call.pane();
  const { window } = pane;
  const doomed = call.flags.has('a') ? window.panes.filter((each) => each !== pane) : [pane];
  if (doomed.length === window.panes.length) return killWindows(call, [window]);
  call.edit([window], (set) =>
    doomed[0] === pane ? takeOut(set, pane) : set.remove(doomed.map(({ process }) => process.id)),
  );
  await hangUp(
    call,
    doomed.map(({ process }) => process),
  );
}

async function selectPane(call: Call, from: Pane, wantsLast: boolean): Promise<void> {
  const { server, flags } = call;
  const { window } = from;
  const other = window.panes.length === 2 ? stepFrom(window.panes, window.active, 1) : undefined;
  const side = ['L', 'R', 'U', 'D'].find((flag) => flags.has(flag));
  const pane = wantsLast ? (window.last ?? other) : side ? neighbour(from, side) : from;
  if (wantsLast && !pane) throw tmuxFailure('no last pane');
  if (!pane) return;
  const title = flags.get('T');
  if (flags.has('m') || flags.has('M'))
    server.state.marked = flags.has('M') || server.state.marked === pane.id ? undefined : pane.id;
  else if (flags.has('e') || flags.has('d')) server.stateOf(pane).inputOff = !flags.has('e');
  else if (flags.has('g')) call.print(server.options.get('window-style', pane));
  else if (title !== undefined) pane.process.print(`\x1b]2;${stripControls(await call.expand(title, { pane }))}\x1b\\`);
  else {
    const style = flags.get('P');
    if (style !== undefined) Object.assign(pane.note.options, { 'window-style': style, 'window-active-style': style });
    lagName(pane);
    const select = () => call.select(pane.id, { inWindowOnly: true });
    await (pane === window.active ? select() : call.keepingZoom(window, select));
  }
}

async function swapPanes(call: Call): Promise<void> {
  const { flags } = call;
  const named = flags.has('D') || flags.has('U') ? undefined : call.source('pane');
  const target = call.pane();
  const { window } = target;
  const source = named ?? stepFrom(window.panes, target, flags.has('D') ? 1 : -1);
  if (source === target) return;
  const [a, b] = [source.process.id, target.process.id];
  const isOneWindow = source.window === window;
  await call.keepingZoom(window, async () => {
    call.edit([source.window, window], (set) => {
      for (const { note } of [source.window, window]) Object.assign(note, { sized: true, zoomed: undefined });
      if (isOneWindow) return set.changeWindow(a, ({ tree }) => ({ tree: renamed(tree, new Map([[a, b]]).set(b, a)) }));
      set.substitute(a, PLACEHOLDER);
      set.substitute(b, a);
      set.substitute(PLACEHOLDER, b);
    });
    const select = ({ id }: Pane) => call.select(id, { inWindowOnly: true });
    const { current } = call.caller;
    if (!flags.has('d')) for (const pane of isOneWindow ? [target] : [source, target]) await select(pane);
    else if (isOneWindow && window.active === target) await select(source);
    call.caller.current = current;
  });
}

async function breakPane(call: Call): Promise<void> {
  const { server, flags } = call;
  const pane = call.pane('s');
  const found = call.find('index');
  const { session } = found.pane;
  const { window, process } = pane;
  const { index, occupant, makeRoom } = indexAskedFor(call, found);
  if (occupant)
    throw tmuxFailure(`${occupant === window && window.panes.length === 1 ? 'same index' : 'index in use'}: ${index}`);
  const name = flags.has('n') ? checkName(escapeControls(flags.get('n') ?? '')) : undefined;
  const number = window.panes.length > 1 ? server.takeNumber('window') : undefined;
  call.edit([window], (set) => {
    makeRoom();
    if (number !== undefined) {
      if (server.state.marked === pane.id) server.state.marked = undefined;
      takeOut(set, pane);
      return addWindow(set, server, session.model.name, process.id, { index, size: window.note.size, name, number });
    }
    moveWindow(set, server, window, session, index);
    if (name === undefined) return;
    window.note.options['automatic-rename'] = 'off';
    set.changeWindow(process.id, () => ({ name }));
  });
  if (!flags.has('d')) await call.select(pane.id);
  else if (number === undefined && window.session === session) await leaveOldIndex(call, window);
  await call.report(pane.id);
}

async function joinPane(call: Call): Promise<void> {
  const [source, target] = [call.source('pane'), call.pane()];
  if (source === target) throw tmuxFailure('source and target panes must be different');
  const { window } = target;
  const { id } = source.process;
  const split = splitLayout(layoutIn(window), target, PLACEHOLDER, splitAskedFor(call, target));
  if (!split) throw tmuxFailure('create pane failed: pane too small');
  const { tree, size } = source.window === window ? withoutPane(split, id) : split;
  if (call.marked === source) call.server.state.marked = undefined;
  const popups = source.window.panes.length === 1 ? membersOf(source.window.model).slice(1) : [];
  call.edit([source.window, window], (set) => {
    if (source.window !== window) takeOut(set, source);
    set.remove(popups);
    setLayout(set, window, { tree: renamed(tree, new Map([[PLACEHOLDER, id]])), size });
    for (const popup of popups) set.addPopup(popup, id);
  });
  if (!call.flags.has('d')) await call.select(source.id);
}

async function rotateWindow(call: Call): Promise<void> {
  const window = call.window();
  const { panes, active } = window;
  const next = (pane: Pane) => stepFrom(panes, pane, call.flags.has('D') ? -1 : 1);
  const tree = renamed(window.model.tree, new Map(panes.map((pane) => [pane.process.id, next(pane).process.id])));
  await call.keepingZoom(window, async () => {
    call.edit([window], (set) => setLayout(set, window, { tree, size: window.note.size }));
    await call.select(next(active).id, { inWindowOnly: true });
  });
}

function listPanes(call: Call): Promise<void> {
  const { flags, server } = call;
  const [place, { panes }]: [string, Pick<TmuxWindow, 'panes'>] = flags.has('a')
    ? ['#S:#I.', server.view]
    : flags.has('s')
      ? ['#I.', call.window().session]
      : ['', call.window()];
  const state = '#{?pane_active, (active),}#{?pane_dead, (dead),}';
  return call.list(
    panes.map((pane) => ({ pane })),
    `${place}#P: [#{pane_width}x#{pane_height}] [history #{history_size}/#{history_limit}] #D${state}`,
  );
}

const JOIN = { flags: 'bdfhvp:l:s:t:', usage: '[-bdfhv] [-l size] [-s src-pane] [-t dst-pane]', run: joinPane };
const RESPAWN = { flags: 'c:e:kt:', operands: [0, Infinity], neverGuesses: true } as const;

export const PANE_COMMANDS: Command[] = [
  {
    name: 'split-window',
    flags: 'bc:de:fF:hIl:p:Pt:vZ',
    operands: [0, Infinity],
    usage: '[-bdfhIPvZ] [-c start-directory] [-e environment] [-F format] [-l size] [-t target-pane] [shell-command]',
    run: splitWindow,
  },
  {
    name: 'respawn-pane',
    ...RESPAWN,
    usage: '[-k] [-c start-directory] [-e environment] [-t target-pane] [shell-command]',
    run: (call) => respawn(call, 'pane'),
  },
  {
    name: 'respawn-window',
    ...RESPAWN,
    usage: '[-k] [-c start-directory] [-e environment] [-t target-window] [shell-command]',
    run: (call) => respawn(call, 'window'),
  },
  { name: 'kill-pane', flags: 'at:', usage: '[-a] [-t target-pane]', neverGuesses: true, run: killPane },
  {
    name: 'list-panes',
    flags: 'asF:f:t:',
    usage: '[-as] [-F format] [-f filter] [-t target-window]',
    stateless: true,
    run: listPanes,
  },
  {
    name: 'select-pane',
    flags: 'DdegLlMmP:RT:t:UZ',
    usage: '[-DdeLlMmRUZ] [-T title] [-t target-pane]',
    run: (call) => selectPane(call, call.pane(), call.flags.has('l')),
  },
  {
    name: 'last-pane',
    flags: 'det:Z',
    usage: '[-deZ] [-t target-window]',
    run: (call) => selectPane(call, call.window().active, true),
  },
  { name: 'swap-pane', flags: 'dDs:t:UZ', usage: '[-dDUZ] [-s src-pane] [-t dst-pane]', run: swapPanes },
  {
    name: 'break-pane',
    flags: 'abdPF:n:s:t:',
    usage: '[-abdP] [-F format] [-n window-name] [-s src-pane] [-t dst-window]',
    run: breakPane,
  },
  { name: 'join-pane', ...JOIN },
  { name: 'move-pane', ...JOIN },
  { name: 'rotate-window', flags: 'Dt:UZ', usage: '[-DUZ] [-t target-window]', run: rotateWindow },
];

// The commands for windows.
import { SIZE_MAX } from '../../../protocol/limits';
import { tmuxFailure } from '../../../protocol/tmux/failure';
import { membersOf } from '../../../protocol/workspace/workspace';
import type { Call, Command } from '../call';
import { withSize } from '../model/cells';
import { escapeControls } from '../model/quoting';
import { stepFrom } from '../model/targets';
import { nameOfWindow } from '../model/variables';
import type { TmuxSession, TmuxWindow } from '../model/view';
import {
  addWindow,
  checkName,
  indexAskedFor,
  killWindows,
  layoutIn,
  leaveOldIndex,
  moveWindow,
  setLayout,
  sortWindows,
} from './arrange';
import { callerFolder, folderFor, hangUp, startPane, wholeNumber, withinLimit } from './launch';

/** A session that a client shows has that client's size. */
function sizeOfNewWindow({ server }: Call, session: TmuxSession) {
  if (server.clientsOf(session).length > 0) return session.current.note.size;
  const [cols = 1, rows = 1] = server.options.get('default-size', session.current.active).split('x').map(Number);
  return withinLimit({ cols: cols || 1, rows: rows || 1 });
}

async function newWindow(call: Call): Promise<void> {
  const { server, flags } = call;
  const { changes, naming, sessions } = server.services;
  const { pane: beside, index: named } = call.find('index');
  const name = flags.has('n') ? checkName(await call.expand(flags.get('n') ?? '', { pane: beside })) : undefined;
  const namesakes =
    flags.has('S') && named === undefined
      ? beside.session.windows.filter((each) => nameOfWindow(each, server) === name)
      : [];
  if (namesakes.length > 1) throw tmuxFailure(`multiple windows named ${name}`);
  if (namesakes[0]) return flags.has('d') ? undefined : call.select(namesakes[0].active.id);
  const cwd = (await folderFor(call, beside)) ?? callerFolder(call, beside);

  const { pane, occupant } = await changes.inTurn(async (turn) => {
    const found = call.find('index');
    const { session } = found.pane;
    const { index, occupant, makeRoom } = indexAskedFor(call, found);
    if (occupant && !flags.has('k')) throw tmuxFailure(`create window failed: index ${index} in use`);
    const slot = { index, name, size: sizeOfNewWindow(call, session), number: server.takeNumber('window') };
    const pane = await startPane(call, turn, {
      name: naming.nameFor({ kind: 'workspace', name: session.model.name }),
      ...{ beside: found.pane, size: slot.size, cwd, words: flags.operands },
      place: (set, id) => {
        makeRoom();
        addWindow(set, server, session.model.name, id, slot);
        if (occupant) set.remove(membersOf(occupant.model));
        if (occupant === session.current) set.focus(id);
      },
    });
    return { pane, occupant };
  });
  if (!flags.has('d')) await call.select(pane.id);
  await call.report(pane.id, undefined, pane);
  if (occupant)
    await hangUp(
      call,
      membersOf(occupant.model).flatMap((id) => sessions.get(id) ?? []),
    );
}

async function moveWindowCommand(call: Call): Promise<void> {
  const { server, flags } = call;
  if (flags.has('r')) return server.renumber(call.session());
  const window = call.window('s');
  const found = call.find('index');
  const { session } = found.pane;
  const { index, occupant, makeRoom } = indexAskedFor(call, found);
  if (occupant === window) throw tmuxFailure(`same index: ${index}`);
  if (occupant && !flags.has('k')) throw tmuxFailure(`index in use: ${index}`);
  const doomed = occupant ? membersOf(occupant.model) : [];
  call.edit([], (set) => {
    makeRoom();
    moveWindow(set, server, window, session, index);
    set.remove(doomed);
  });
  if (!flags.has('d') || occupant === session.current) await call.select(window.active.id);
  else if (window.session === session) await leaveOldIndex(call, window);
  await hangUp(
    call,
    doomed.flatMap((id) => server.services.sessions.get(id) ?? []),
  );
}

async function swapWindows(call: Call): Promise<void> {
  const { server, flags } = call;
  const [source, target] = [call.source('window').window, call.window()];
  if (source === target) return;
  const [first, second] = [source, target].map(({ session }) => session.model.id) as [number, number];
  const numbers = new Map([[source.note.number, target.note.number]]).set(target.note.number, source.note.number);
  const lists = [source, target].map(({ session: { note } }) => ({
    note,
    earlier: note.earlier.map((each) => numbers.get(each) ?? each),
  }));
  call.edit([], (set) => {
    const [a, b] = [source, target].map(({ active }) => set.placeOf(active.process.id)?.window);
    const other = (id: number) => (id === a?.id ? b : id === b?.id ? a : undefined);
    // The current index stays current, and so shows the other window.
    const swapped = [...new Set([first, second])]
      .flatMap((id) => set.get(id) ?? [])
      .map((workspace) => ({
        ...workspace,
        windows: workspace.windows.map((window) => other(window.id) ?? window),
        current: other(workspace.current)?.id ?? workspace.current,
      }));
    for (const { id } of swapped) set.delete(id);
    for (const workspace of swapped) set.put(workspace);
    Object.assign(source.note, { index: target.index, workspace: second });
    Object.assign(target.note, { index: source.index, workspace: first });
    for (const { id } of swapped) sortWindows(set, server, id);
  });
  for (const { note, earlier } of lists) note.earlier = earlier;
  if (!flags.has('d')) return;
  await call.select(source.active.id);
  if (first !== second) await call.select(target.active.id);
}

function selectRelative(call: Call, session: TmuxSession, way: 'next' | 'previous' | 'last'): Promise<void> {
  const { windows, current, last } = session;
  const hasAlert = (window: TmuxWindow) => window.panes.some(({ process }) => process.attention.main);
  const stops = windows.filter((window) => window === current || !call.flags.has('a') || hasAlert(window));
  const window = way === 'last' ? last : stepFrom(stops, current, way === 'next' ? 1 : -1);
  if (!window || window === current) throw tmuxFailure(`no ${way} window`);
  return call.select(window.active.id);
}

function resizeWindow(call: Call): void {
  const { flags, server } = call;
  const window = call.window();
  if (server.shownSize(window)) throw tmuxFailure('a client shows this window, so it has the size of that terminal');
  const by = wholeNumber(flags.operands[0] ?? '1', 'adjustment', 1, SIZE_MAX);
  const length = (flag: string, what: string, now: number, less: string, more: string) => {
    const base = flags.has(flag) ? wholeNumber(flags.get(flag) ?? '', what, 1, SIZE_MAX) : now;
    return Math.max(base + (flags.has(less) ? -by : flags.has(more) ? by : 0), 1);
  };
  const { cols, rows } = window.note.size;
  const size = withinLimit({ cols: length('x', 'width', cols, 'L', 'R'), rows: length('y', 'height', rows, 'U', 'D') });
  window.note.options['window-size'] = 'manual';
  call.edit([window], (set) => setLayout(set, window, withSize(layoutIn(window), size)));
}

const WINDOW_LINE = '#I: #W#{window_raw_flags} (#{window_panes} panes) [#{window_width}x#{window_height}]';

export const WINDOW_COMMANDS: Command[] = [
  {
    name: 'new-window',
    flags: 'abc:de:F:kn:PSt:',
    operands: [0, Infinity],
    usage:
      '[-abdkPS] [-c start-directory] [-e environment] [-F format] [-n window-name] [-t target-window] [shell-command]',
    run: newWindow,
  },
  {
    name: 'kill-window',
    flags: 'at:',
    usage: '[-a] [-t target-window]',
    neverGuesses: true,
    run(call) {
      const window = call.window();
      return killWindows(
        call,
        call.flags.has('a') ? window.session.windows.filter((each) => each !== window) : [window],
      );
    },
  },
  {
    name: 'rename-window',
    flags: 't:',
    operands: [1, 1],
    usage: '[-t target-window] new-name',
    async run(call) {
      const { active, note } = call.window();
      const name = checkName(escapeControls(await call.expand(call.flags.operands[0] ?? '', { pane: active })));
      note.options['automatic-rename'] = 'off';
      call.edit([], (set) => set.changeWindow(active.process.id, () => ({ name })));
    },
  },
  {
    name: 'list-windows',
    flags: 'aF:f:t:',
    usage: '[-a] [-F format] [-f filter] [-t target-session]',
    stateless: true,
    run(call) {
      const all = call.flags.has('a');
      const { windows } = all ? call.server.view : call.session();
      const format = all
        ? `#S:${WINDOW_LINE} `
        : `${WINDOW_LINE} [layout #{window_layout}] #{window_id}#{?window_active, (active),}`;
      return call.list(
        windows.map(({ active }) => ({ pane: active })),
        format,
      );
    },
  },
  {
    name: 'select-window',
    flags: 'lnpTt:',
    usage: '[-lnpT] [-t target-window]',
    run(call) {
      const { flags } = call;
      const window = call.window();
      const { session } = window;
      if (flags.has('n') || flags.has('p')) return selectRelative(call, session, flags.has('n') ? 'next' : 'previous');
      if (flags.has('l') || (flags.has('T') && window === session.current))
        return selectRelative(call, session, 'last');
      return call.select(window.active.id);
    },
  },
  {
    name: 'next-window',
    flags: 'at:',
    usage: '[-a] [-t target-session]',
    run: (call) => selectRelative(call, call.session(), 'next'),
  },
  {
    name: 'previous-window',
    flags: 'at:',
    usage: '[-a] [-t target-session]',
    run: (call) => selectRelative(call, call.session(), 'previous'),
  },
  {
    name: 'last-window',
    flags: 't:',
    usage: '[-t target-session]',
    run: (call) => selectRelative(call, call.session(), 'last'),
  },
  {
    name: 'move-window',
    flags: 'abdkrs:t:',
    usage: '[-abdkr] [-s src-window] [-t dst-window]',
    run: moveWindowCommand,
  },
  { name: 'swap-window', flags: 'ds:t:', usage: '[-d] [-s src-window] [-t dst-window]', run: swapWindows },
  {
    name: 'resize-window',
    flags: 'DLRt:Ux:y:',
    operands: [0, 1],
    usage: '[-DLRU] [-x width] [-y height] [-t target-window] [adjustment]',
    run: resizeWindow,
  },
];

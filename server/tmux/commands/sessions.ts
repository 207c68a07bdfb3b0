// The commands for sessions, clients and the server.
import { isShownIn } from '../../../machine/processes/shown-in';
import { DEFAULT_SIZE, type Size } from '../../../protocol/fields';
import { SIZE_MAX } from '../../../protocol/limits';
import { toWorkspaceName } from '../../../protocol/names';
import { tmuxFailure } from '../../../protocol/tmux/failure';
import { matchesGlob } from '../../../protocol/tmux/patterns';
import { SWITCH_MS } from '../../requests/steer';
import { checkNesting } from '../../session/clients/attach';
import type { Call, Command } from '../call';
import { type TmuxClient, turnClient, untilClient } from '../model/clients';
import { escapeControls } from '../model/quoting';
import { stepFrom } from '../model/targets';
import { earlierSessions } from '../model/variables';
import { type Pane, type TmuxSession, withoutSeparators } from '../model/view';
import type { Variable } from '../state';
import { addWindow, checkName, killWindows } from './arrange';
import { assignments, callerFolder, folderFor, hangUp, startPane, wholeNumber } from './launch';

async function sessionName(call: Call, typed: string, pane?: Pane): Promise<string> {
  const name = checkName(escapeControls(withoutSeparators(await call.expand(typed, { pane }))));
  if (!name) throw tmuxFailure(`invalid session: ${name}`);
  return name;
}

/** mux's names are narrower than tmux's, so two of tmux's may come to the same one. The later gets a number. */
function workspaceNameFor(name: string, isTaken: (name: string) => unknown): string {
  const plain = toWorkspaceName(name);
  for (let number = 1; ; number++) {
    const candidate = number === 1 ? plain : `${Array.from(plain).slice(0, 56).join('')}-${number}`;
    if (!isTaken(candidate)) return candidate;
  }
}

/** The variables that `update-environment` names, as the caller has them. */
function updatedVariables({ server, caller, flags }: Call, pane?: Pane): Variable[] {
  const entries = Object.entries(caller.env ?? {});
  return (flags.has('E') || !caller.env ? [] : server.options.list('update-environment', pane)).flatMap((pattern) => {
    const found = entries.filter(([name]) => matchesGlob(pattern, name)).map(([name, value]) => ({ name, value }));
    return found.length > 0 ? found : { name: pattern };
  });
}

const withVariables = (...lists: Variable[][]) => [...new Map(lists.flat().map((each) => [each.name, each])).values()];

function checkCanAttach({ caller, server }: Call): void {
  if (!caller.terminal) throw tmuxFailure('open terminal failed: not a terminal');
  // As in tmux, a terminal that has only inherited TMUX from a pane may attach.
  const leader = caller.env?.TMUX && server.view.pane(caller.inside)?.process?.pid;
  if (leader && isShownIn(leader, caller.pid))
    throw tmuxFailure('sessions should be nested with care, unset $TMUX to force');
}

async function detach({ server }: Call, clients: TmuxClient[]): Promise<void> {
  const detachOne = async (client: TmuxClient) => {
    client.attachment.peer.link.send('do', client.attachment.id, { action: 'detach' });
    if (!(await untilClient(server.services.sessions, client, (now) => !now, SWITCH_MS)))
      throw tmuxFailure(`client ${client.name} has not detached`);
  };
  await Promise.all(clients.map(detachOne));
}

/** A target with a window or a pane in it selects that too. */
function destination(call: Call): Pane {
  const target = call.flags.get('t') ?? '';
  return call.find(/[:.%]/.test(target) ? 'pane' : 'session').pane;
}

async function attach(call: Call, pane: Pane, { detachOthers = false, readOnly = false }): Promise<void> {
  const { server, caller } = call;
  checkCanAttach(call);
  const { id } = pane.session;
  server.state.environments[id] = withVariables(server.options.environment(id), updatedVariables(call, pane));
  if (detachOthers) await detach(call, server.clientsOf(pane.session));
  await call.select(pane.id);
  caller.attach = { session: pane.process.id, readOnly };
}

function sizeOfNewSession({ flags, caller, server }: Call): Size {
  const [cols = DEFAULT_SIZE.cols, rows = DEFAULT_SIZE.rows] = server.options
    .get('default-size')
    .split('x')
    .map(Number);
  const usual = (!flags.has('d') && caller.terminal) || { cols, rows };
  const length = (flag: string, what: string, key: keyof Size) => {
    const text = flags.get(flag);
    if (text === undefined) return Math.min(Math.max(usual[key], 1), SIZE_MAX);
    return text === '-' ? (caller.terminal ?? DEFAULT_SIZE)[key] : wholeNumber(text, what, 1, SIZE_MAX);
  };
  return { cols: length('x', 'width', 'cols'), rows: length('y', 'height', 'rows') };
}

async function newSession(call: Call): Promise<void> {
  const { server, flags, caller } = call;
  const { sessions, changes, naming, workspaces } = server.services;
  if (flags.has('t'))
    throw tmuxFailure(
      'mux has no session groups; leave out -t, since two clients of one session can show different windows',
    );
  const typed = flags.get('s');
  const wanted = typed === undefined ? undefined : await sessionName(call, typed);
  const windowName = flags.has('n') ? checkName(await call.expand(flags.get('n') ?? '', {})) : undefined;
  const cwd = (await folderFor(call, call.known)) ?? callerFolder(call, call.known);
  const size = sizeOfNewSession(call);
  const named = (name: string | undefined) => server.view.sessions.find((session) => session.name === name);

  const { pane, existed } = await changes.inTurn(async (turn) => {
    const existing = wanted === undefined && flags.has('A') ? server.view.latest : named(wanted);
    if (existing && flags.has('A')) return { pane: existing.current.active, existed: true };
    if (existing) throw tmuxFailure(`duplicate session: ${wanted}`);
    if (!flags.has('d')) checkCanAttach(call);
    let number = server.takeNumber('session');
    while (wanted === undefined && named(String(number))) number = server.takeNumber('session');
    const name = wanted ?? String(number);
    // A workspace of this name that has only ended sessions is joined, as it is by any new session of mux.
    const mux = workspaceNameFor(name, (each) => workspaces.running.named(each));
    const environment = withVariables(updatedVariables(call), assignments(flags.all('e')));
    const options: Record<string, string> =
      flags.has('x') || flags.has('y') ? { 'default-size': `${size.cols}x${size.rows}` } : {};
    const slot = {
      index: Number(server.options.get('base-index')),
      size,
      name: windowName,
      number: server.takeNumber('window'),
    };
    const pane = await startPane(call, turn, {
      name: sessions.isTaken(mux) ? naming.nameFor({ kind: 'workspace', name: mux }) : mux,
      ...{ beside: undefined, session: { number, environment }, size, cwd, words: flags.operands },
      place: (set, id) => {
        addWindow(set, server, mux, id, slot);
        set.focus(id);
        const alias = mux === name ? undefined : { tmux: name, mux };
        server.notes.workspaces[set.named(mux)?.id ?? 0] = {
          number,
          options,
          name: alias,
          cwd,
          createdAt: Date.now(),
          earlier: [],
        };
        server.state.environments[`$${number}`] = environment;
      },
    });
    return { pane, existed: false };
  });
  if (existed) return attach(call, pane, { detachOthers: flags.has('D') || flags.has('X') });
  if (!flags.has('d') || !caller.inside) caller.current = pane.id;
  if (!flags.has('d')) caller.attach = { session: pane.process.id, readOnly: false };
  await call.report(pane.id, '#{session_name}:', pane);
}

async function renameSession(call: Call): Promise<void> {
  const { server, flags } = call;
  const { sessions, workspaces, naming, changes } = server.services;
  const name = await sessionName(call, flags.operands[0] ?? '', call.session().current.active);
  await changes.inTurn(() => {
    const session = call.session();
    if (name === session.name) return;
    if (server.view.sessions.some((each) => each.name === name)) throw tmuxFailure(`duplicate session: ${name}`);
    const isTaken = (each: string) =>
      each !== session.model.name && (workspaces.stored.named(each) || sessions.isTaken(each));
    const mux = workspaceNameFor(name, isTaken);
    naming.renameWorkspace(session.model, mux);
    session.note.name = mux === name ? undefined : { tmux: name, mux };
    call.settle();
  });
}

async function switchClient(call: Call): Promise<void> {
  const { server, flags } = call;
  const { sessions } = server.services;
  const relative = ['n', 'p', 'l'].find((flag) => flags.has(flag));
  const named = relative ? undefined : destination(call);
  const client = call.requireClient('c');
  const { view } = server;
  const shown = view.pane(client.process.id)?.session as TmuxSession;
  const session =
    relative === 'l'
      ? view.session(earlierSessions.get(client.attachment.peer))
      : stepFrom(view.sessions, shown, relative === 'n' ? 1 : -1);
  const pane = named ?? session?.current.active;
  if (!pane) throw tmuxFailure("can't find last session");
  checkNesting(client.attachment, pane.process, sessions);
  await call.keepingZoom(pane.window, async () => {
    const isThere = client.process === pane.process;
    if (!isThere && !(await turnClient(sessions, client, pane.process, pane.window.model.popups, SWITCH_MS))) {
      throw tmuxFailure(`client ${client.name} has not turned to ${pane.session.name}`);
    }
    if (shown !== pane.session) earlierSessions.set(client.attachment.peer, shown.id);
    await call.select(pane.id);
  });
}

export const SESSION_COMMANDS: Command[] = [
  {
    name: 'new-session',
    flags: 'Ac:dDe:EF:n:Ps:t:x:Xy:',
    operands: [0, Infinity],
    usage:
      '[-AdDEPX] [-c start-directory] [-e environment] [-F format] [-n window-name] [-s session-name] [-x width] [-y height] [shell-command]',
    startsServer: true,
    run: newSession,
  },
  {
    name: 'has-session',
    flags: 't:',
    usage: '[-t target-session]',
    stateless: true,
    run: (call) => void call.session(),
  },
  { name: 'rename-session', flags: 't:', operands: [1, 1], usage: '[-t target-session] new-name', run: renameSession },
  {
    name: 'kill-session',
    flags: 'aCt:',
    usage: '[-aC] [-t target-session]',
    neverGuesses: true,
    async run(call) {
      const { flags, server } = call;
      const session = call.session();
      const doomed = flags.has('a') ? server.view.sessions.filter((each) => each !== session) : [session];
      if (flags.has('C')) for (const { process } of session.panes) process.attention.clear();
      else
        await killWindows(
          call,
          doomed.flatMap(({ windows }) => windows),
        );
    },
  },
  {
    name: 'list-sessions',
    flags: 'F:f:',
    usage: '[-F format] [-f filter]',
    stateless: true,
    run: (call) =>
      call.list(
        call.server.view.sessions.map(({ current }) => ({ pane: current.active })),
        '#S: #{session_windows} windows (created #{t:session_created})#{?session_attached, (attached),}',
      ),
  },
  {
    name: 'attach-session',
    flags: 'c:dErt:x',
    usage: '[-dErx] [-c working-directory] [-t target-session]',
    startsServer: true,
    async run(call) {
      const { flags, server } = call;
      if (server.view.sessions.length === 0) throw tmuxFailure('no sessions');
      const pane = destination(call);
      pane.session.note.cwd = (await folderFor(call, pane)) ?? pane.session.note.cwd;
      await attach(call, pane, { detachOthers: flags.has('d') || flags.has('x'), readOnly: flags.has('r') });
    },
  },
  {
    name: 'switch-client',
    flags: 'c:Elnpt:Z',
    usage: '[-ElnpZ] [-c target-client] [-t target-session]',
    run: switchClient,
  },
  {
    name: 'detach-client',
    flags: 'as:t:',
    usage: '[-a] [-s target-session] [-t target-client]',
    stateless: true,
    run(call) {
      const { flags, server } = call;
      if (server.clients.length === 0) throw tmuxFailure('no current client');
      if (flags.has('s')) return detach(call, server.clientsOf(call.session('s')));
      const client = call.requireClient('t');
      return detach(call, flags.has('a') ? server.clients.filter(({ name }) => name !== client.name) : [client]);
    },
  },
  {
    name: 'list-clients',
    flags: 'F:t:',
    usage: '[-F format] [-t target-session]',
    stateless: true,
    run(call) {
      const { server, flags } = call;
      const clients = flags.has('t') ? server.clientsOf(call.session()) : server.clients;
      return call.list(
        clients.map((client) => ({ client, pane: server.view.pane(client.process.id) })),
        '#{client_name}: #S [#{client_width}x#{client_height} #{client_termname}] (#{client_flags})',
      );
    },
  },
  {
    // mux redraws whatever changes, so there is never anything to refresh.
    name: 'refresh-client',
    flags: 'St:',
    usage: '[-S] [-t target-client]',
    stateless: true,
    run: (call) => void call.requireClient('t'),
  },
  { name: 'start-server', flags: '', stateless: true, startsServer: true, run: () => {} },
  {
    name: 'kill-server',
    flags: '',
    stateless: true,
    async run(call) {
      const { services, daemon, state } = call.server;
      const release = services.lifecycle.hold();
      state.hooks = {};
      const all = services.sessions.all();
      call.edit([], (set) => set.remove(all.map(({ id }) => id)));
      await hangUp(call, all).finally(release);
      await daemon.stop();
    },
  },
];

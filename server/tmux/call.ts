// What a command is, and what it is given when it runs.
import type { Origin } from '../../protocol/inheritance';
import type { DraftResult, Params } from '../../protocol/requests';
import { tmuxFailure } from '../../protocol/tmux/failure';
import type { Flags, Syntax } from '../../protocol/tmux/flags';
import { isTrue } from '../../protocol/tmux/format';
import { parseCommands } from '../../protocol/tmux/parse';
import type { TMUX } from '../../protocol/tmux/request';
import type { WorkspaceSet } from '../../protocol/workspace/workspace-set';
import { refreshAll } from '../session/refresh';
import type { Session } from '../session/session';
import { type TmuxClient, turnClient, untilClient } from './model/clients';
import type { TmuxServer } from './model/server';
import { type Found, findTarget, type TargetKind } from './model/targets';
import { expand, nameOfWindow, type Subject } from './model/variables';
import type { Pane, TmuxSession, TmuxWindow } from './model/view';

export interface Command extends Syntax {
  /** It changes nothing that is saved. */
  stateless?: true;
  /** It may wait for long, so an upgrade does not wait for it. */
  waits?: true;
  /** It works in a daemon that has no session. */
  startsServer?: true;
  /** It types or kills. Outside a pane, it refuses a target that could mean several things. */
  neverGuesses?: true;
  run(call: Call): void | Promise<void>;
}

/** Whoever runs a list of commands: a `mux-tmux`, a hook or a background job. */
export interface Caller
  extends Partial<Pick<Params<typeof TMUX>, 'cwd' | 'env' | 'attributes' | 'stdin' | 'terminal' | 'pid'>> {
  origin: Origin;
  signal: AbortSignal;
  /** The id of the pane that it runs in. */
  inside?: string;
  /** The id of the pane that an earlier command of its list has made current. */
  current?: string;
  /** The variables of the hook that it is. What a hook does runs no further hook. */
  hook?: Record<string, string>;
  /**
   * The panes that it has started since it last waited. tmux reads from no program before then, so a later command of the
   * list, such as `pipe-pane` or one that sets `remain-on-exit`, misses neither their output nor their exit.
   */
  started: Session[];
  status: number;
  attach?: DraftResult<typeof TMUX>['attach'];
  write(stream: 'stdout' | 'stderr', data: string | Uint8Array): void;
  /** Sends what has been written. `resume` is for the next daemon to run, if this one goes before the next flush. */
  flush(resume?: string[]): void;
}

/** Where a command stands in what is being run. */
export interface Frame {
  /** Runs further commands as part of this one. */
  run(commands: string[][], caller?: Caller): Promise<void>;
  /** The commands with their full names and their flags in order. Throws where `run` would refuse them. */
  normalize(commands: string[][]): string[][];
  /** As `run`, for nobody, while this command's caller goes on. */
  inBackground(job: (caller: Caller) => Promise<void>): void;
  /** This command and those after it, where they are all that is left to run. */
  rest: string[] | undefined;
  /** Other commands of its list follow it. */
  hasNext: boolean;
  /** Every command. */
  table: Command[];
}

/** A client on a bad link is not waited for longer than this when a command moves the focus. */
const FOLLOW_MS = 1000;

export class Call {
  /** What the command's `after-` hook is relative to. */
  subject: Pane | undefined;

  constructor(
    readonly server: TmuxServer,
    readonly command: Command,
    readonly flags: Flags,
    readonly caller: Caller,
    readonly frame: Frame,
  ) {}

  print(line: string): void {
    this.caller.write('stdout', `${line}\n`);
  }

  /** The pane that the caller is in or has chosen. Undefined where any answer would be a guess. */
  get known(): Pane | undefined {
    const { view } = this.server;
    return view.pane(this.caller.current) ?? view.pane(this.caller.inside);
  }

  get marked(): Pane | undefined {
    return this.server.view.pane(this.server.state.marked);
  }

  find(kind: TargetKind, flag = 't', target = this.flags.get(flag) ?? ''): Found {
    const { known, server, command } = this;
    const { sessions, latest } = server.view;
    if (!latest) throw tmuxFailure('no current target');
    // Outside a pane, a session's name is not taken for the start of a window's name.
    const named = known || /^\d*$/.test(target) ? undefined : sessions.find(({ name }) => name === target);
    const hasNamesake = kind !== 'session' && named?.windows.some((window) => server.givenName(window) === target);
    const current = known ?? named?.current.active;
    const found =
      current || !command.neverGuesses
        ? this.findFrom(current ?? latest.current.active, named && !hasNamesake ? named.id : target, kind)
        : this.findSole(target, kind);
    if (flag === 't') this.subject = found.pane;
    return found;
  }

  pane(flag = 't'): Pane {
    return this.find('pane', flag).pane;
  }

  window(flag = 't'): TmuxWindow {
    return this.find('window', flag).pane.window;
  }

  session(flag = 't'): TmuxSession {
    return this.find('session', flag).pane.session;
  }

  /** The `-s` of a command that takes the marked pane by default. */
  source(kind: 'pane' | 'window'): Pane {
    return (this.flags.has('s') ? undefined : this.marked) ?? this.find(kind, 's').pane;
  }

  /** For a format that says where the caller is. With no target and outside a pane, one that needs a pane fails. */
  get whereabouts(): () => Pane | undefined {
    const pane = this.flags.get('t') ? this.pane() : this.known;
    return () => {
      if (pane || this.caller.hook) return pane;
      throw tmuxFailure('no current target: this is not in a pane, so name one with -t');
    };
  }

  /** The client that the flag names, or else the one that shows the caller's pane or session, or else the only one. */
  client(flag: string): TmuxClient | undefined {
    const { server, known, caller } = this;
    const { clients, view } = server;
    const name = this.flags.get(flag)?.replace(/:$/, '');
    if (name) {
      const client = clients.find((each) => each.name === name || each.name === `/dev/${name}`);
      if (!client) throw tmuxFailure(`can't find client: ${name}`);
      return client;
    }
    const own = view.pane(caller.inside) ?? known;
    const [shown] = own ? [...server.clientsOf(own.window), ...server.clientsOf(own.session)] : [];
    return (
      clients.find((each) => each.name === caller.hook?.hook_client) ??
      shown ??
      (clients.length === 1 ? clients[0] : undefined)
    );
  }

  requireClient(flag: string): TmuxClient {
    const client = this.client(flag);
    if (client) return client;
    throw tmuxFailure(
      this.server.clients.length > 1
        ? `no current client: there are several, so name one with -${flag}`
        : 'no current client',
    );
  }

  /** Runs something that reads folders or programs of panes, and again once those are up to date. */
  async fresh<Value>(read: () => Value): Promise<Value> {
    const { consulted } = this.server;
    consulted.clear();
    const value = read();
    const stale = [...consulted].filter(({ activity }) => !activity.settled);
    consulted.clear();
    if (stale.length === 0) return value;
    await refreshAll(stale);
    return read();
  }

  expandNow(format: string, subject: Subject, options?: { time: boolean }): string {
    const extra = { command: this.command.name, ...this.caller.hook, ...subject.extra };
    return expand(this.server, format, { ...subject, extra }, options);
  }

  expand(format: string, subject: Subject, options?: { time: boolean }): Promise<string> {
    return this.fresh(() => this.expandNow(format, subject, options));
  }

  /** Prints a line for each subject that passes the filter of `-f`, in the format of `-F`. */
  async list(subjects: Subject[], format: string): Promise<void> {
    const [filter, wanted = format] = [this.flags.get('f'), this.flags.get('F')];
    const numbered = subjects.map((subject, line) => ({ ...subject, extra: { line: String(line), ...subject.extra } }));
    const passes = (subject: Subject) => filter === undefined || isTrue(this.expandNow(filter, subject));
    const lines = await this.fresh(() => numbered.filter(passes).map((subject) => this.expandNow(wanted, subject)));
    for (const line of lines) this.print(line);
  }

  /** Prints where a pane is, if `-P` asks for that. */
  async report(id: string, format = '#{session_name}:#{window_index}.#{pane_index}', earlier?: Pane): Promise<void> {
    const pane = this.server.view.pane(id) ?? earlier;
    this.subject = pane;
    if (this.flags.has('P')) this.print(await this.expand(this.flags.get('F') ?? format, { pane }));
  }

  parse(text: string, file?: string, onError?: (message: string) => void): string[][] {
    const { options } = this.server;
    const holds = (format: string) => isTrue(this.expandNow(format, { pane: this.known }));
    const variable = (name: string) => options.variable(name);
    return parseCommands(text, { variable, holds, file, onError }).map(({ words }) => words);
  }

  /** Changes the arrangement. `reshaped` are the windows whose trees or members change. */
  edit(reshaped: TmuxWindow[], change: (set: WorkspaceSet) => void): void {
    const { server } = this;
    server.services.workspaces.edit(
      reshaped.map(({ active }) => active.process.id),
      change,
    );
    this.settle();
  }

  settle(): void {
    this.server.settle({ quiet: this.caller.hook !== undefined });
  }

  /** Makes a pane active, and unless `inWindowOnly`, makes its window current. Clients that show those follow. */
  async select(id: string, { inWindowOnly = false } = {}): Promise<void> {
    const { server } = this;
    const pane = server.view.pane(id);
    if (!pane) return;
    const { process, window, session } = pane;
    const clients = server.clientsOf(inWindowOnly ? window : session);
    if (pane !== window.active) window.note.zoomed = undefined;
    this.edit([], (set) => set.focus(process.id, { inWindowOnly }));
    this.caller.current = pane.id;
    const behind = clients.filter((client) => client.process !== process && !client.attachment.readOnly);
    await Promise.all(
      behind.map((client) => turnClient(server.services.sessions, client, process, window.model.popups, FOLLOW_MS)),
    );
  }

  async setZoom({ id }: TmuxWindow, on: boolean): Promise<void> {
    const { server } = this;
    const isDone = () => {
      const window = server.view.window(id);
      return !window || window.panes.length === 1 || server.isZoomed(window) === on;
    };
    if (isDone()) return;
    const window = server.view.window(id) as TmuxWindow;
    const client = window.note.zoomed
      ? undefined
      : server.clientsOf(window).find(({ attachment }) => !attachment.readOnly);
    if (client) {
      client.attachment.peer.link.send('do', client.attachment.id, { action: 'zoom' });
      if (!(await untilClient(server.services.sessions, client, isDone, FOLLOW_MS)))
        throw tmuxFailure('the client has not changed its zoom');
    } else {
      Object.assign(window.note, { zoomed: on || undefined, sized: true });
      this.settle();
    }
  }

  /** An action that moves panes or the focus ends a window's zoom, unless `-Z` asks to keep it. */
  async keepingZoom(window: TmuxWindow, action: () => Promise<void>): Promise<void> {
    const wasZoomed = this.server.isZoomed(window);
    await action();
    if (wasZoomed) await this.setZoom(window, this.flags.has('Z'));
  }

  private findFrom(current: Pane, target: string, kind: TargetKind): Found {
    const { server, marked } = this;
    const { view, options } = server;
    const around = {
      ...{ view, current, marked },
      nameOf: (window: TmuxWindow) => nameOfWindow(window, server),
      firstPaneIndex: ({ active }: TmuxWindow) => Number(options.get('pane-base-index', active)),
      sessionOfClient: (name: string) =>
        view.pane(server.clients.find((client) => client.name === name)?.process.id)?.session,
    };
    return findTarget(around, target, kind);
  }

  /** Tries the target from every place where the caller could be thought to be. All that find something must agree. */
  private findSole(target: string, kind: TargetKind): Found {
    const { view } = this.server;
    const places = target === '' ? view.panes : view.sessions.map(({ current }) => current.active);
    const meant = new Map<object, Found>();
    let failure: unknown;
    for (const place of places) {
      try {
        const found = this.findFrom(place, target, kind);
        meant.set(kind === 'session' ? found.pane.session : kind === 'pane' ? found.pane : found.pane.window, found);
      } catch (error) {
        failure = error;
      }
    }
    const [only] = meant.values();
    if (meant.size > 1) {
      throw tmuxFailure(
        `no current target: this is not in a pane, and ${meant.size} ${kind}s could be meant, so name one with -t`,
      );
    }
    if (!only) throw failure;
    return only;
  }
}

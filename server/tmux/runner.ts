// Runs tmux's commands: for a request, for a hook, and from the configuration file.
import { join } from 'node:path';
import pLimit from 'p-limit';
import { concat, toBytes } from '../../protocol/bytes';
import { Failure, messageOf } from '../../protocol/failure';
import type { Origin } from '../../protocol/inheritance';
import type { Request } from '../../protocol/link/responder';
import type { DraftResult, Params } from '../../protocol/requests';
import { PARENT_VARIABLE } from '../../protocol/session';
import { joinChain, splitChain } from '../../protocol/tmux/chain';
import { tmuxFailure } from '../../protocol/tmux/failure';
import { type Flags, parseFlags } from '../../protocol/tmux/flags';
import { commandName } from '../../protocol/tmux/names';
import { parseCommands } from '../../protocol/tmux/parse';
import type { TMUX } from '../../protocol/tmux/request';
import { logFaults } from '../log';
import type { Services } from '../services';
import { refreshAll } from '../session/refresh';
import { Call, type Caller, type Command } from './call';
import { COMMANDS } from './commands/table';
import type { HookEvent } from './model/changes';
import { type DaemonControl, TmuxServer } from './model/server';
import { watchClients, watchPanes } from './model/watch';
import type { TmuxState } from './state';

/** Commands within commands, as by `if-shell` and `source-file`. A file that reads itself ends here. */
export const NESTING_MAX = 50;

/** Hooks that wait their turn, and background jobs. More come only from a loop. */
export const JOBS_MAX = 1000;

/** Output is sent on once this much has gathered. */
const FLUSH_BYTES = 1024 * 1024;

/** What is taken from a `tmux.conf` that nobody named. Its plugins, hooks and sessions are meant for the real tmux. */
const SETTING_COMMANDS = /^(set-option|set-window-option|set-environment|source-file)$/;

/** These describe the first caller's own place, and not the server's. */
const NOT_GLOBAL = new Set(['TMUX', 'TMUX_PANE', 'MUX_SESSION', PARENT_VARIABLE]);

const BY_NAME = new Map(COMMANDS.map((command) => [command.name, command]));

interface Step {
  words: string[];
  command: Command;
  flags: Flags;
}

function normalWords({ command, flags: { given, operands } }: Step): string[] {
  const sorted = given.toSorted(([a], [b]) => a.charCodeAt(0) - b.charCodeAt(0));
  const takesValue = (letter: string) => command.flags.includes(`${letter}:`);
  const plain = sorted.flatMap(([letter]) => (takesValue(letter) ? [] : letter)).join('');
  const valued = sorted.flatMap(([letter, value]) => (takesValue(letter) ? [`-${letter}`, value] : []));
  const end = operands[0]?.startsWith('-') ? ['--'] : [];
  return [command.name, ...(plain ? [`-${plain}`] : []), ...valued, ...end, ...operands];
}

export class Runner {
  readonly server: TmuxServer;
  private configured: Promise<void> | undefined;
  private readonly hooks = pLimit(1);
  private jobs = 0;
  private origin: Origin = { env: {} };

  constructor(services: Services, daemon: DaemonControl, saved: TmuxState | undefined) {
    this.server = new TmuxServer(services, daemon, saved);
    if (saved?.environments.global) this.configured = Promise.resolve();
    const { server } = this;
    // Sessions that were there before get their numbers here, and no hook is run for them.
    logFaults(services.log, 'numbering the sessions for tmux', () => {
      server.settle({ quiet: true });
      watchClients(server);
    });
    watchPanes(server);
    server.events.on('hook', (event) => this.queueHook(event));
  }

  async answer(
    params: Params<typeof TMUX>,
    origin: Origin,
    request: Request<typeof TMUX>,
  ): Promise<DraftResult<typeof TMUX>> {
    const { server } = this;
    const { changes, lifecycle } = server.services;
    const pending = { stdout: [] as Uint8Array[], stderr: [] as Uint8Array[], length: 0 };
    const take = () => {
      pending.length = 0;
      return { stdout: concat(pending.stdout.splice(0)), stderr: concat(pending.stderr.splice(0)) };
    };
    const caller: Caller = {
      ...{ ...params, origin, signal: request.signal, status: 0, started: [] },
      flush: (resume) => request.signal.aborted || request.emit({ ...take(), resume }),
      write: (stream, data) => {
        if (request.signal.aborted) return;
        pending[stream].push(typeof data === 'string' ? toBytes(data) : data);
        pending.length += data.length;
        if (pending.length > FLUSH_BYTES) caller.flush();
      },
    };
    // This waits out an upgrade, so that no command changes what the next daemon has already been given.
    if (lifecycle.phase !== 'serving') await changes.inTurn(() => {}, request.signal);
    if (lifecycle.phase === 'retired') throw lifecycle.rules.refusesSessions;
    this.origin = origin;
    await this.reporting(caller, async () => {
      this.configured ??= this.configure(params, caller);
      await this.configured;
      caller.inside = this.paneOf(params.env);
      const steps = this.prepare(splitChain(params.args));
      const isEmpty = server.view.sessions.length === 0 && server.options.isOn('exit-empty');
      if (lifecycle.rules.refusesSessions || (isEmpty && !steps.some(({ command }) => command.startsServer))) {
        throw tmuxFailure(`no server running on ${server.daemon.socket}`);
      }
      const run = () => this.runSteps(steps, caller, 0);
      await (steps.some(({ command }) => command.waits) ? run() : changes.inSeries(run, request.signal));
    });
    this.resumeExits(caller);
    return { ...take(), status: caller.status, attach: caller.attach };
  }

  /** As a tmux server does when it starts, this takes the first caller's environment and reads the configuration. */
  private async configure({ env, configFiles }: Params<typeof TMUX>, caller: Caller): Promise<void> {
    const { state } = this.server;
    state.environments.global = Object.entries(env).flatMap(([name, value]) =>
      NOT_GLOBAL.has(name) ? [] : { name, value },
    );
    const { HOME = '/nonexistent', XDG_CONFIG_HOME = join(HOME, '.config') } = env;
    const usual = [join(HOME, '.tmux.conf'), join(XDG_CONFIG_HOME, 'tmux', 'tmux.conf')];
    const isNamed = configFiles.length > 0;
    // A command of the file may run `tmux` itself, which must not wait for the file.
    if (isNamed) queueMicrotask(() => (this.configured = Promise.resolve()));
    const quiet = { ...caller, write: () => {} };
    const read = () =>
      this.runSteps(
        this.prepare([['source-file', '-q', '--', ...(isNamed ? configFiles : usual)]]),
        quiet,
        1,
        isNamed ? undefined : SETTING_COMMANDS,
      );
    await this.reporting(quiet, read);
  }

  /** The pane that a caller is in. A `TMUX_PANE` counts only if it is of this daemon. */
  private paneOf({
    TMUX = '',
    TMUX_PANE,
    MUX_SESSION,
    [PARENT_VARIABLE]: parent,
  }: Record<string, string>): string | undefined {
    const { view, daemon } = this.server;
    const claimed = TMUX.startsWith(`${daemon.socket},`) ? view.pane(TMUX_PANE) : undefined;
    return (claimed ?? view.pane(parent) ?? view.pane(MUX_SESSION))?.id;
  }

  /** As in tmux, a mistake anywhere in a list keeps all of it from running. */
  private prepare(commands: string[][], only?: RegExp): Step[] {
    const aliases = this.server.options.list('command-alias');
    const unalias = ([first = '', ...args]: string[]) => {
      const meaning = aliases.find((alias) => alias.startsWith(`${first}=`))?.slice(first.length + 1);
      const list = meaning === undefined ? [[first]] : this.parse(meaning);
      return list.map((words, at) => (at === list.length - 1 ? [...words, ...args] : words));
    };
    return commands.flatMap(unalias).flatMap((words) => {
      const name = commandName(words[0] ?? '');
      if (only && !only.test(name)) return [];
      const command = BY_NAME.get(name);
      if (!command) throw tmuxFailure(`unknown command: ${name} is not in mux-tmux; \`list-commands\` lists what is`);
      return { words, command, flags: parseFlags(command, words.slice(1)) };
    });
  }

  private parse(text: string): string[][] {
    return parseCommands(text, { variable: (name) => this.server.options.variable(name) }).map(({ words }) => words);
  }

  private async runSteps(steps: Step[], caller: Caller, depth: number, only?: RegExp): Promise<void> {
    const { server } = this;
    if (depth > NESTING_MAX) throw tmuxFailure(`commands are nested more than ${NESTING_MAX} deep`);
    for (const [at, { command, flags }] of steps.entries()) {
      const call = new Call(server, command, flags, caller, {
        run: (commands, other = caller) => this.runSteps(this.prepare(commands, only), other, depth + 1, only),
        normalize: (commands) => this.prepare(commands).map(normalWords),
        inBackground: (job) => this.inBackground({ ...caller, current: call.known?.id }, job),
        rest: depth === 0 ? joinChain(steps.slice(at).map(({ words }) => words)) : undefined,
        hasNext: at < steps.length - 1,
        table: COMMANDS,
      });
      if (command.waits) this.resumeExits(caller);
      await this.refreshNames(flags);
      try {
        await command.run(call);
      } finally {
        if (!command.stateless) server.touch();
        if (!command.stateless) call.settle();
      }
      const name = `after-${command.name.replace('-window-option', '-option')}`;
      const pane = server.view.pane(call.subject?.id) ?? call.known;
      const hooks = caller.hook || only ? [] : server.options.hook(name, pane);
      const hooked = { ...caller, current: pane?.id, hook: { hook: name } };
      for (const text of hooks)
        await this.reporting(hooked, () => this.runSteps(this.prepare(this.parse(text)), hooked, depth + 1));
    }
  }

  private resumeExits({ started }: Caller): void {
    for (const session of started.splice(0)) this.server.services.endings.resumeExit(session);
  }

  /** A target may name a window by the program that runs in it. */
  private async refreshNames(flags: Flags): Promise<void> {
    const targets = [...flags.all('t'), ...flags.all('s')];
    const { view } = this.server;
    const isPlain = (target: string) =>
      !/[a-z]/i.test(target.replace(/^.*:/, '')) || view.sessions.some(({ name }) => name === target);
    if (targets.every(isPlain)) return;
    const unnamed = view.windows.filter(({ model }) => model.name === undefined).map(({ active }) => active.process);
    await refreshAll(unnamed.filter(({ activity }) => activity.due));
  }

  private async reporting(caller: Caller, action: () => Promise<void>): Promise<void> {
    try {
      await action();
    } catch (error) {
      if (!(error instanceof Failure) && !caller.signal.aborted)
        this.server.services.log.fault('a tmux command', error);
      caller.write('stderr', `${messageOf(error)}\n`);
      caller.status = 1;
    }
  }

  /** The job has nobody to print to, so its errors go to the daemon's log. It keeps the daemon alive. */
  private inBackground(from: Partial<Caller>, job: (caller: Caller) => Promise<void>): void {
    const { log, lifecycle } = this.server.services;
    if (this.jobs >= JOBS_MAX)
      throw tmuxFailure(`${JOBS_MAX} hooks and background jobs are running; wait for some to end`);
    const caller: Caller = {
      ...{ origin: this.origin, ...from, stdin: undefined, terminal: undefined, status: 0, started: [] },
      signal: new AbortController().signal,
      write: (stream, data) => stream === 'stderr' && log.note(`tmux: ${String(data).trim()}`),
      flush: () => {},
    };
    const release = lifecycle.hold();
    this.jobs++;
    void this.reporting(caller, () => job(caller)).finally(() => {
      this.resumeExits(caller);
      this.jobs--;
      release();
    });
  }

  /** Hooks run one at a time, in the order of their events. */
  private queueHook({ name, pane, variables }: HookEvent): void {
    const { server } = this;
    const { lifecycle, log } = server.services;
    const hooks = server.options.hook(name, pane);
    if (hooks.length === 0 || lifecycle.rules.refusesSessions) return;
    if (this.jobs >= JOBS_MAX) {
      log.note(`tmux: the hook ${name} was not run, since ${JOBS_MAX} are waiting`);
      return;
    }
    const run = async (caller: Caller) => {
      const { view } = server;
      caller.current = (
        view.pane(pane?.id) ?? (view.window(pane?.window.id) ?? view.session(pane?.session.id)?.current)?.active
      )?.id;
      for (const text of hooks)
        await this.reporting(caller, () => this.runSteps(this.prepare(this.parse(text)), caller, 1));
    };
    this.inBackground({ hook: { hook: name, ...variables } }, (caller) => this.hooks(() => run(caller)));
  }
}

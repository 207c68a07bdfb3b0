// A session: a program on a pty, with its output, its agent socket and its clients.
import { EventEmitter } from 'node:events';

import { DEFLATE } from '../../machine/packer';
import { shortHash } from '../../machine/registry';
import type { Attention } from '../../protocol/attention';
import { concat, NO_BYTES, toBytes } from '../../protocol/bytes';
import type { Reader } from '../../protocol/echo';
import { Failure } from '../../protocol/failure';
import { type Size, sameSize } from '../../protocol/fields';
import { AGENT_CHANNELS_MAX } from '../../protocol/limits';
import type { SessionEnd, SessionInfo } from '../../protocol/session';
import { leavesOf, type SavedSplit, type SplitTree } from '../../protocol/split-tree';
import { FOCUS_IN, FOCUS_OUT } from '../../terminal/codes';
import { TerminalModel } from '../../terminal/model';
import { saveState } from '../../terminal/saved';
import { differInColour, schemeReport } from '../../terminal/scan/colour-queries';
import { MODE } from '../../terminal/state/state';
import type { AgentSocket } from '../agent/socket';
import type { Lifecycle } from '../lifecycle';
import { type Log, logFaults } from '../log';
import { Shell } from '../shell/shell';
import { Activity } from './activity';
import { SessionAttention } from './attention';
import { type ClientTarget, SessionClients } from './clients';
import { EmulatorAccess } from './emulator-access';
import type { Emulated, EmulatorScheduler } from './emulator-scheduler';
import { OutputBatcher } from './output-batcher';
import { OutputLog } from './output-log';
import { ProgramWatch } from './program-watch';
import { Pty } from './pty';
import { readerOf } from './reader';
import { ReportWait } from './report-wait';
import type { FixedState, LiveState, SavedSession, SessionInit } from './saved';

/** Input that waits for a program that is not reading. Clients keep to a window, so only scripts get near it. */
export const INPUT_BACKLOG_MAX = 16 * 1024 * 1024;

/** Clients have room beyond that, for 128 full windows, so that a script's text never gets a keystroke refused. */
const CLIENT_BACKLOG_MAX = 2 * INPUT_BACKLOG_MAX;

/** Answers to queries are dropped past this much unread input: that program is not listening for them. */
export const ANSWER_BACKLOG_MAX = 1024 * 1024;

/** What an idle session keeps of its log, so that a short redial still resumes without a snapshot. */
export const IDLE_LOG_BYTES = 64 * 1024;

/** Clients that a listing describes. A demo may have hundreds of watchers, and each of them is sent the listing. */
export const LISTED_CLIENTS_MAX = 64;

/** A daemon that takes over after a crash skips at least this many output offsets: seconds of the fastest flood. */
const OFFSETS_SKIPPED = 2 ** 28;

export interface SessionDeps {
  lifecycle: Lifecycle;
  scheduler: EmulatorScheduler;
  log: Log;
  /** Something that a listing shows has changed. */
  changed(): void;
}

export interface SessionEvents {
  /** The bytes are valid during the event only. */
  output: [bytes: Uint8Array, offset: number];
  /** An attachment's input is about to be written, up to this offset. */
  input: [token: string, offset: number];
  /** Its clients, their order or its split may have changed. */
  change: [];
  /** Attention was raised, whether or not it is then kept. */
  raised: [Attention];
  /** What it keeps of that has changed. */
  attention: [];
  rename: [];
  bell: [];
  resize: [Size];
  exit: [status: number | null];
}

export class Session implements ClientTarget, Emulated {
  readonly facts: SavedSession['facts'];
  readonly warning: string | undefined;
  readonly shell: Shell;
  readonly model: TerminalModel;
  readonly access: EmulatorAccess;
  readonly log: OutputLog;
  readonly clients: SessionClients;
  readonly pty: Pty;
  readonly activity: Activity;
  readonly attention: SessionAttention;
  readonly events = new EventEmitter<SessionEvents>().setMaxListeners(0);
  ended = false;
  status: number | null = null;
  /** Set where it has ended, and is kept on disk. */
  kept: SessionEnd | undefined;
  /** Its copy of its split, and the sessions of that which run. Only `Splits` changes them. */
  split: SavedSplit | undefined;
  shownSplit: SplitTree | undefined;
  /** When anything was last typed into it, by a client or a script. */
  inputAt = -Infinity;
  resizedAt: number;
  outputAt = performance.now();
  private readonly programWatch: ProgramWatch;
  private readonly reportWait = new ReportWait((chunk) => this.receive(chunk));
  private readonly batcher = new OutputBatcher(() => {
    // A painted view waits for the emulator, unless the output only changed modes, which need none.
    for (const feed of this.clients.feeds()) if (!feed.painted || this.model.backlog.length === 0) feed.update();
    for (const attachment of this.clients.attachments) attachment.checkPrompt();
  });

  /** Its pty is not read or written before the first `applyLifecycle`. */
  constructor(
    init: SessionInit,
    private readonly agent: AgentSocket | undefined,
    private readonly deps: SessionDeps,
  ) {
    const { facts, size, seats = [], usedAt = facts.createdAt } = init;
    this.facts = facts;
    this.warning = init.warning;
    this.activity = new Activity(this, init.cwd ?? '', facts.command[0] ?? '');
    this.attention = new SessionAttention(init.attention ?? [], {
      lookers: () => this.clients.lookers,
      raised: (attention) => this.events.emit('raised', attention),
      changed: () => this.events.emit('attention'),
    });
    this.shell = new Shell(init.shell);
    this.shell.events.on('finished', ({ status, tookMs }) => this.attention.finished(status, tookMs));
    this.clients = new SessionClients(this, { seats, usedAt }, { afterCrash: init.recovery !== undefined });
    this.split = init.split;
    this.programWatch = new ProgramWatch(this.activity, this.clients.attachments);
    this.events.on('output', this.programWatch.check).on('change', this.programWatch.check);
    this.model = new TerminalModel(
      { size: init.model?.size ?? size, history: facts.history, saved: init.model, packer: DEFLATE },
      {
        answer: (bytes) => this.pty.queued < ANSWER_BACKLOG_MAX && this.pty.write(bytes),
        clipboard: (sequence) => this.clients.driver?.copy(sequence),
        bell: () => this.ring(),
        notification: (text) => this.notify(text, { inOutput: true }),
        mark: (payload, offset) => this.shell.onMark(payload, offset),
        fault: (error) => deps.log.fault(`the emulator of session ${facts.name}`, error),
      },
    );
    if (init.recovery) this.model.recover(init.recovery, size);
    this.model.resize(size);
    this.log = OutputLog.restore(init.log ?? { start: this.model.offset, bytes: NO_BYTES });
    this.resizedAt = init.resizedAt ?? this.log.end;
    this.access = new EmulatorAccess(this.model.backlog, () => {
      this.updatePtyPause();
      this.markUsed();
    });
    this.pty = new Pty(init.handle, {
      data: (bytes) => this.receive(bytes),
      drained: () => this.clients.confirmInput(),
    });
    if (init.input) this.pty.write(init.input);
    if (agent) this.serveAgent(agent);
  }

  /** The daemon must be frozen. */
  save(): Omit<SavedSession, 'onDisk'> {
    // Saving the model may answer a last query, so the input is read after it.
    const model = this.model.save();
    const inFlight = { log: this.log.save(), resizedAt: this.resizedAt, input: concat(this.pty.unwritten) };
    return { ...this.fixedState(), ...this.changingState(), model, ...inFlight };
  }

  fixedState(): FixedState {
    return { facts: this.facts, handle: this.pty.handle, hasAgent: this.agent !== undefined, warning: this.warning };
  }

  /** It needs no emulator, and does not change with ordinary output. */
  liveState(): LiveState {
    const nextOffset = (Math.floor(this.log.end / OFFSETS_SKIPPED) + 2) * OFFSETS_SKIPPED;
    return { ...this.changingState(), terminal: saveState(this.model.state), nextOffset };
  }

  get id(): string {
    return this.facts.id;
  }

  get name(): string {
    return this.facts.name;
  }

  get pid(): number {
    return this.pty.handle.pid;
  }

  get tty(): string {
    return this.pty.handle.tty;
  }

  get frozen(): boolean {
    return this.deps.lifecycle.rules.frozen === true;
  }

  get painted(): boolean {
    for (const feed of this.clients.feeds()) if (feed.painted) return true;
    return false;
  }

  get wantsScreen(): boolean {
    for (const feed of this.clients.feeds()) if (feed.wantsScreen) return true;
    return false;
  }

  info(): SessionInfo {
    const { id, name, command, tags, createdAt } = this.facts;
    const { attachments, usedAt } = this.clients;
    const { cols, rows } = this.model.size;
    const { cwd, foreground, state } = this.activity;
    return {
      id,
      name,
      pid: this.pid,
      command,
      tags,
      title: this.model.title,
      ...{ cwd, foreground, state, lastExitCode: this.shell.commands.state.lastExitCode ?? null },
      attention: this.attention.main,
      split: this.shownSplit ? shortHash(leavesOf(this.shownSplit).sort().join()) : null,
      cols,
      rows,
      createdAt,
      usedAt,
      agentSocket: this.agent?.path ?? '',
      clients: attachments.size,
      attached: [...attachments]
        .sort((a, b) => Number(a.readOnly) - Number(b.readOnly))
        .slice(0, LISTED_CLIENTS_MAX)
        .map((attachment) => attachment.info()),
      signer: this.clients.pickSigner().signer?.info() ?? null,
    };
  }

  get atNewPrompt(): boolean {
    return this.shell.atNewPrompt;
  }

  reader(options?: { mayBePrompt: boolean }): Reader {
    return this.ended || this.frozen ? 'none' : readerOf(this, options);
  }

  /** Types into the program. It is not activity by itself. */
  write(bytes: Uint8Array, from: 'client' | 'script' = 'client'): void {
    if (this.pty.queued + bytes.length > (from === 'script' ? INPUT_BACKLOG_MAX : CLIENT_BACKLOG_MAX)) {
      throw new Failure('busy', `the program in session ${this.name} is not reading its input`, 'wait until it does');
    }
    this.pty.write(bytes);
    this.inputAt = performance.now();
    this.shell.onInput(bytes);
  }

  /** Adds to its output, as if the program had printed it. */
  print(text: string): void {
    this.receive(toBytes(text));
  }

  /** Raises attention, and passes the text on to the desktops of those who are looking, and so get none. */
  notify(text: string, { inOutput = false, withNotice = false } = {}): void {
    const kept = this.attention.notify(text);
    for (const looker of this.clients.lookers) {
      looker.feed?.notify(kept, { inOutput });
      if (withNotice) looker.notify(kept);
    }
  }

  /** Only its `Sessions` may call this, since a name is a key there. */
  setName(name: string): void {
    this.facts.name = name;
    for (const { peer, id } of this.clients.attachments) peer.link.send('renamed', id, { name });
    this.events.emit('rename');
    this.clientsChanged();
  }

  setSplit(saved: SavedSplit, shown: SplitTree | undefined): void {
    this.split = saved;
    this.shownSplit = shown;
    for (const attachment of this.clients.attachments) attachment.tellOfSplit(shown);
    this.events.emit('change');
    this.deps.changed();
  }

  reportFocus(focused: boolean): void {
    this.sendReport(MODE.focus, focused ? FOCUS_IN : FOCUS_OUT);
  }

  /** A client is probing its terminal. If no terminal has been reported yet, queries wait a moment for this one. */
  expectReport(): void {
    if (!this.model.report.attributes) this.reportWait.begin();
  }

  clientsChanged(): void {
    if (!this.ended && !this.frozen) this.applySizeAndDriver();
    this.agent?.admit();
    this.events.emit('change');
    this.deps.changed();
  }

  applyLifecycle(): void {
    if (this.frozen) this.reportWait.end();
    this.pty.setFrozen(this.frozen);
    this.updatePtyPause();
    this.markUsed();
    this.clients.applyLifecycle(this.deps.lifecycle);
  }

  /** Has the emulator catch up if anything waits for it, and restarts the idle timer that frees it. */
  markUsed(): void {
    this.deps.scheduler.markUsed(this);
  }

  emulatorAdvanced(): void {
    this.access.advanced();
    this.updatePtyPause();
    for (const feed of this.clients.feeds()) if (feed.painted) feed.update();
  }

  compact(): boolean {
    if (this.model.expanded) this.model.compact();
    if (this.model.expanded) return true;
    const readers = [...this.clients.attachments].filter(({ view }) => view.kind === 'stream');
    this.log.trim(Math.min(this.log.end - IDLE_LOG_BYTES, ...readers.map(({ feed }) => feed?.offset ?? this.log.end)));
    return false;
  }

  /** The program has ended, `asked` to by a kill or a stop or not. Attachments get its last output, then its status. */
  end(status: number | null, { asked }: { asked: boolean }, keep: () => SessionEnd | undefined): void {
    if (this.ended) return;
    this.reportWait.end();
    this.pty.drain();
    this.pty.close();
    this.ended = true;
    this.status = status;
    this.guard(() => {
      // A shell's own end is a command's only if one was running.
      const isShell = this.facts.login || this.shell.marks;
      const startedAt = isShell ? this.shell.commands.state.startedAt : this.facts.createdAt;
      if (startedAt && !asked) this.attention.finished(status, Date.now() - startedAt);
      this.kept = keep();
    });
    this.agent?.close();
    this.markUsed();
    this.guard(() => this.events.emit('exit', status));
    this.clients.finishSplitTiles();
    this.clients.update();
  }

  /** Frees its memory and its pty. If another daemon has the master too, the program is not hung up on. */
  dispose(): void {
    this.pty.close();
    this.model.dispose();
    this.access.advanced();
    this.deps.scheduler.forget(this);
    this.log.trim(this.log.end);
  }

  /** For a program that has set this mode. A report is not input, so it leaves a shell's prompt as it is. */
  private sendReport(mode: number, report: string): void {
    if (this.model.state.isOn(mode) && this.pty.queued < ANSWER_BACKLOG_MAX) this.pty.write(toBytes(report));
  }

  private changingState() {
    const { model, shell, activity, clients, attention, split } = this;
    return { size: model.size, shell: shell.save(), cwd: activity.cwd, split, ...clients.save(), ...attention.save() };
  }

  private serveAgent(agent: AgentSocket): void {
    const { lifecycle, log } = this.deps;
    agent.pickSigner = () => ({ ...this.clients.pickSigner(), ...(lifecycle.rules.holdsAgents && { wait: true }) });
    agent.events
      .on('refused', (reason) => this.clients.notifyOfRefusal(reason))
      .on('refused', () => this.ended || this.attention.refused())
      .on('fault', (error) => log.fault(`the agent socket of session ${this.name}`, error))
      .on('full', () => {
        const limit = `further dials wait for one of its ${AGENT_CHANNELS_MAX} channels`;
        log.note(`the agent table of session ${this.name} is full; ${limit}`);
      });
  }

  private readonly updateClients = () => this.clients.update();

  private applySizeAndDriver(): void {
    const { model, clients } = this;
    const report = clients.terminal;
    const reported = report !== undefined && report !== model.report;
    if (reported) {
      const recoloured = differInColour(report, model.report);
      model.report = report;
      if (recoloured) this.sendReport(MODE.schemeReports, schemeReport(model));
      this.reportWait.end();
    }
    const size = clients.size ?? model.size;
    const resized = !sameSize(size, model.size) && this.access.ready(this.updateClients);
    if (resized || reported) this.pty.resize(resized ? size : model.size, model.report.cell);
    if (!resized) return;
    this.access.timeResize(() => model.resize(size));
    this.resizedAt = this.log.end;
    this.markUsed();
    this.events.emit('resize', size);
  }

  private receive(chunk: Uint8Array): void {
    this.guard(() => {
      if (!this.reportWait.hold(chunk)) this.append(chunk);
      this.updatePtyPause();
    });
  }

  private append(chunk: Uint8Array): void {
    const { title } = this.model;
    const offset = this.log.end;
    const bytes = this.model.write(chunk);
    this.log.append(bytes);
    this.outputAt = performance.now();
    this.batcher.add(bytes.length, this.outputAt);
    this.deps.scheduler.hurry(this);
    this.deps.scheduler.markUsed(this, this.outputAt);
    if (title !== this.model.title) this.deps.changed();
    if (bytes.length > 0) this.events.emit('output', bytes, offset);
  }

  private ring(): void {
    for (const feed of this.clients.feeds()) feed.ring();
    this.events.emit('bell');
    this.attention.rang();
  }

  private updatePtyPause(): void {
    this.pty.setPaused(this.frozen || this.model.backlog.full || this.access.wanted || this.reportWait.holding);
  }

  private guard(action: () => void): void {
    logFaults(this.deps.log, `session ${this.name}`, action);
  }
}

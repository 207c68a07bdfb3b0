// A session: a program on a pty, with its output, its agent socket and its clients.

import { EventEmitter } from 'node:events';
import { DEFLATE } from '../../machine/packer';
import type { Attention } from '../../protocol/attention';
import { NO_BYTES, toBytes } from '../../protocol/bytes';
import type { Reader } from '../../protocol/echo';
import { Failure } from '../../protocol/failure';
import { sameSize } from '../../protocol/fields';
import { AGENT_BUSY_MAX } from '../../protocol/limits';
import type { SessionEvent } from '../../protocol/script';
import type { SessionInfo, SessionPlace } from '../../protocol/session';
import { FOCUS_IN, FOCUS_OUT } from '../../terminal/codes';
import { TerminalModel } from '../../terminal/model';
import { type SavedModel, saveState } from '../../terminal/saved';
import { differInColour, schemeReport } from '../../terminal/scan/colour-queries';
import { MODE } from '../../terminal/state/state';
import type { UnixListener } from '../../transport/unix';
import type { AgentSocket } from '../agent/socket';
import type { Lifecycle } from '../lifecycle';
import { type Log, logFaults } from '../log';
import type { Mark } from '../shell/marks';
import { Shell } from '../shell/shell';
import { runSteps } from '../time-slicer';
import { Activity } from './activity';
import { SessionAttention } from './attention';
import { type ClientTarget, SessionClients } from './clients/clients';
import { ReportWait } from './clients/report-wait';
import type { Ending } from './ending-rules';
import { EmulatorAccess } from './output/emulator-access';
import type { Emulated, EmulatorScheduler } from './output/emulator-scheduler';
import type { Feed } from './output/feed';
import { OutputBatcher } from './output/output-batcher';
import { OutputLog } from './output/output-log';
import { type LastKeystroke, ReadPacer } from './output/read-pacer';
import { Pty } from './pty';
import { RecentEvents } from './recent-events';
import { ResumeCommand } from './resume-command';
import type { DiskState, FixedState, LiveState, SavedSession, SessionInit } from './saved';
import type { SavedRun } from './saved-run';
import type { SavedOutput } from './saving/output-file';
import { replayedModel } from './saving/replay';
import { JobWatch } from './status/job-watch';
import { SessionStatus } from './status/session-status';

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

/** Without the recent output, a daemon that takes over after a crash skips at least this many output offsets: seconds of the fastest flood. */
const OFFSETS_SKIPPED = 2 ** 28;

export interface SessionDeps {
  lifecycle: Lifecycle;
  scheduler: EmulatorScheduler;
  lastKeystroke: LastKeystroke;
  log: Log;
}

export interface SessionEvents {
  /** Output is in the log, and no client has been sent it yet. The bytes are valid during the event only. */
  logged: [bytes: Uint8Array, offset: number];
  /** The same, once clients have been told. */
  output: [bytes: Uint8Array, offset: number];
  /** An attachment's input of this length is about to be written, up to this offset. */
  input: [token: string, offset: number, length: number];
  /** See `PtyEvents`. */
  writing: [];
  written: [];
  /** An event has been added to `recentEvents`. */
  recorded: [];
  /** Its `disk` has been brought up to date. */
  saved: [];
  /** The `muxa run` in it has got further. Undefined once there is none. */
  run: [SavedRun | undefined];
  /** Its clients, their order or its place may have changed. */
  change: [];
  /** Attention was raised, whether or not it is then kept. */
  raised: [Attention];
  /** What it keeps of that has changed. */
  attention: [];
  /** A look at its foreground job has found another folder, program, state, last exit status or port. */
  activity: [];
  /** Its program's reports have been published. `changed`: its `status.current` is not what it was. */
  status: [changed: boolean];
  rename: [];
  /** A person who is shown its whole window has turned to it, or typed in it. */
  focus: [];
  title: [];
  resize: [];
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
  readonly status: SessionStatus;
  readonly jobWatch: JobWatch;
  readonly resumeCommand: ResumeCommand;
  readonly events = new EventEmitter<SessionEvents>().setMaxListeners(0);
  readonly recentEvents: RecentEvents;
  readonly disk: DiskState;
  ending: Ending | undefined;
  /** `Workspaces` sets it as the session is added. */
  place: SessionPlace = { workspace: '', window: 0, split: null };
  /** The TCP ports that its processes listen on. `PortWatcher` sets it. */
  ports: number[] = [];
  /** When anything was last typed into it, by a client or a script. */
  inputAt: number;
  resizedAt: number;
  outputAt = performance.now();
  private readonly reportWait = new ReportWait((chunk) => this.receive(chunk));
  private readonly readPacer: ReadPacer;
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
    const { facts, size, seats = [], usedAt = facts.createdAt, openPaste } = init;
    this.facts = facts;
    this.warning = init.warning;
    this.readPacer = new ReadPacer(deps.lastKeystroke, () => {
      this.updatePtyPause();
      if (this.painted) this.markUsed();
    });
    this.disk = init.disk ?? { savedTo: 0, cleared: false, unread: false };
    this.recentEvents = new RecentEvents(init.recentEvents);
    this.inputAt = performance.now() - (init.sinceInputMs ?? Infinity);
    this.activity = new Activity(this, init.cwd ?? '', facts.command[0] ?? '');
    this.attention = new SessionAttention(init, {
      lookers: () => this.clients.lookers,
      raised: (attention) => this.events.emit('raised', attention),
      changed: () => this.events.emit('attention'),
      hasEnded: () => this.ended,
    });
    this.status = new SessionStatus(init.status, {
      wantsAttention: (record) => this.attention.reported(record),
      published: (changed) => this.onStatus(changed),
    });
    this.jobWatch = new JobWatch(this, init.jobPhase);
    this.resumeCommand = new ResumeCommand(init.resumeCommand);
    this.shell = new Shell(init.shell);
    this.shell.events.on('finished', ({ status, tookMs }) => this.attention.finished(status, tookMs));
    this.clients = new SessionClients(this, { seats, usedAt, openPaste }, { afterCrash: init.replay !== undefined });
    this.shell.events.on('mark', (mark) => this.onMark(mark));
    this.events.on('output', this.activity.followProgram).on('change', this.activity.followProgram);
    this.model = new TerminalModel(
      { size: init.model?.size ?? size, history: facts.history, saved: init.model, packer: DEFLATE },
      {
        answer: (bytes) => this.pty.queued < ANSWER_BACKLOG_MAX && this.pty.write(bytes),
        clipboard: (sequence) => this.clients.driver?.copy(sequence),
        bell: () => this.ring(),
        erasedHistory: () => {
          this.disk.cleared = true;
        },
        notification: (text) => this.notify(text, { inOutput: true }),
        status: (change) => this.status.apply(change),
        mark: (payload, offset) => this.shell.onMark(payload, offset),
        fault: (error) => deps.log.fault(`the emulator of session ${facts.name}`, error),
      },
    );
    if (init.replay) this.model.replay(init.replay, size);
    this.model.resize(size);
    this.log = OutputLog.restore(init.log ?? init.replay?.recent ?? { start: this.model.offset, bytes: NO_BYTES });
    this.resizedAt = init.resizedAt ?? this.log.end;
    if (init.replay) this.recentEvents.add({ type: 'crash' }, this.log.end);
    this.access = new EmulatorAccess(this.model.backlog, () => {
      this.updatePtyPause();
      this.markUsed();
    });
    this.pty = new Pty(init.handle, {
      data: (bytes) => this.receive(bytes),
      drained: () => this.clients.confirmInput(),
      writing: () => this.events.emit('writing'),
      written: () => this.events.emit('written'),
    });
    if (init.input) this.pty.write(init.input);
    if (agent) this.serveAgent(agent);
    this.jobWatch.lookSoon();
  }

  /** The daemon must be frozen. */
  save(): Omit<SavedSession, 'onDisk'> {
    // Saving the model may answer a last query, so the input is read after it.
    const model = this.model.save();
    const inFlight = { log: this.log.save(), input: this.pty.newestQueued() };
    const sinceInputMs = performance.now() - this.inputAt;
    return { ...this.fixedState(), ...this.changingState(), model, ...inFlight, sinceInputMs };
  }

  fixedState(): FixedState {
    return { facts: this.facts, handle: this.pty.handle, hasAgent: this.agent !== undefined, warning: this.warning };
  }

  /** It needs no emulator, and does not change with ordinary output. */
  liveState(): LiveState {
    const nextOffset = (Math.floor(this.log.end / OFFSETS_SKIPPED) + 2) * OFFSETS_SKIPPED;
    return { ...this.changingState(), terminal: saveState(this.model.state), nextOffset };
  }

  /** The parts of its record on disk that change. */
  recordedState() {
    const { model, clients, activity, attention, status, resumeCommand } = this;
    const privateFacts = {
      running: activity.running,
      title: model.title,
      attention: attention.list,
      status: status.current ?? undefined,
      resume: resumeCommand.state.restored?.pipeline ?? activity.pipeline,
    };
    const resumeWith = resumeCommand.state.chosen?.words;
    return { privateFacts, resumeWith, cwd: activity.cwd, size: model.size, usedAt: clients.usedAt };
  }

  /** Its model as it is now, saved in steps. */
  async checkpoint(): Promise<SavedModel> {
    await this.access.whenReady();
    this.markUsed();
    return runSteps(this.model.saveSteps());
  }

  /** Puts the history that could not be read after a crash in front of what has been printed since. */
  mergeSavedOutput(saved: SavedOutput | undefined): void {
    const { model, log, facts, resizedAt } = this;
    if (saved) model.takeScreensOf(replayedModel({ ...facts, size: model.size }, saved, log.save(), resizedAt));
    this.disk.unread = false;
    this.markUsed();
  }

  get ended(): boolean {
    return this.ending !== undefined;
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

  get agentListener(): UnixListener | undefined {
    return this.agent?.listener;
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
    if (this.readPacer.givingWay) return false;
    for (const feed of this.clients.feeds()) if (feed.wantsScreen) return true;
    return false;
  }

  get besideTyping(): boolean {
    return this.readPacer.isBesideTyping(performance.now());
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
      status: this.status.current,
      shownStatus: this.status.shown(this.model.title),
      ports: this.ports,
      ...this.place,
      cols,
      rows,
      createdAt,
      usedAt,
      agentSocket: this.agent?.path ?? '',
      clients: [...attachments].filter(({ standing }) => !standing || standing === 'unattended').length,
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
    return this.ended || this.frozen ? 'none' : this.activity.keyReader(options);
  }

  /** Reading builds the emulator, so this also restarts the idle timer that frees it. */
  cursorRow(): string {
    const screen = this.model.readLines({ ansi: false }).next().value;
    this.markUsed();
    return screen?.lines[screen.cursor.y]?.trimEnd() ?? '';
  }

  /** Types into the program. It is not activity by itself. */
  write(bytes: Uint8Array, from: 'client' | 'script' = 'client'): void {
    if (this.pty.queued + bytes.length > (from === 'script' ? INPUT_BACKLOG_MAX : CLIENT_BACKLOG_MAX)) {
      throw new Failure('busy', `the program in session ${this.name} is not reading its input`, 'wait until it does');
    }
    this.pty.write(bytes);
    this.inputAt = performance.now();
    const { prompt } = this.shell;
    const { typedAt, enteredAt } = prompt;
    this.shell.onInput(bytes);
    // The rest is not for a terminal's own reports, such as those of the mouse.
    if (prompt.typedAt === typedAt) return;
    if (from === 'client') this.readPacer.noteTyping(this.inputAt);
    this.resumeCommand.onInput();
    this.status.onInput(prompt.enteredAt !== enteredAt);
    this.jobWatch.onInput(bytes.length);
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

  setPlace(place: SessionPlace): void {
    const { workspace, window, split } = this.place;
    if (place.workspace === workspace && place.window === window && place.split === split) return;
    this.place = place;
    this.events.emit('change');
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
  }

  applyLifecycle(): void {
    // Freezing the pty passes on any output that it still holds, so that comes first.
    this.pty.setFrozen(this.frozen);
    if (this.frozen) this.reportWait.end();
    if (this.frozen) this.status.flush();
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
    // `mergeSavedOutput` will replay the log.
    if (this.disk.unread) return false;
    const readers = [...this.clients.attachments].filter(({ view }) => view.kind === 'stream');
    this.log.trim(Math.min(this.log.end - IDLE_LOG_BYTES, ...readers.map(({ feed }) => feed?.offset ?? this.log.end)));
    return false;
  }

  /** The program has ended. This reads the output that it has left, which may still change the state of its shell. */
  closePty(): void {
    this.reportWait.end();
    this.pty.drain();
    this.pty.close();
    this.jobWatch.dispose();
    this.status.end();
    this.attention.end();
  }

  /** Raises attention if its program has failed, or if what ended with it had run for long. A shell may have run nothing. */
  noteFinished(status: number | null): void {
    const isShell = this.facts.login || this.shell.marks;
    const startedAt = isShell ? this.shell.commands.state.startedAt : this.facts.createdAt;
    if (status) this.attention.failed(status);
    else if (startedAt) this.attention.finished(status, Date.now() - startedAt);
  }

  /** Attachments get its last output, and then its status. */
  end(ending: Ending): void {
    this.ending = ending;
    this.agent?.close();
    this.markUsed();
    this.guard(() => this.events.emit('exit', ending.status));
    this.clients.finishSplitTiles();
    this.clients.update();
  }

  /** Frees its memory and its pty. If another daemon has the master too, the program is not hung up on. */
  dispose(): void {
    this.pty.close();
    this.jobWatch.dispose();
    this.status.dispose();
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
    const { model, shell, activity, clients, attention, disk, resizedAt } = this;
    const parts = {
      shell: shell.save(),
      recentEvents: this.recentEvents.save(),
      status: this.status.save(),
      jobPhase: this.jobWatch.phase,
      resumeCommand: this.resumeCommand.state,
      ...clients.save(),
      ...attention.save(),
    };
    return { size: model.size, resizedAt, cwd: activity.cwd, disk, ...parts };
  }

  private serveAgent(agent: AgentSocket): void {
    const { lifecycle, log } = this.deps;
    agent.pickSigner = () => ({ ...this.clients.pickSigner(), ...(lifecycle.rules.holdsAgents && { wait: true }) });
    agent.events
      .on('refused', (reason) => this.clients.notifyOfRefusal(reason))
      .on('refused', () => this.ended || this.attention.refused())
      .on('fault', (error) => log.fault(`the agent socket of session ${this.name}`, error))
      .on('full', () => {
        const limit = `further dials wait for one of its ${AGENT_BUSY_MAX} channels`;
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
    this.access.timeResize(() => model.resize(size, clients.scrollbackPosition(size)));
    this.record({ type: 'resize', ...size });
    this.noteRowsMoved();
  }

  /** Moves rows from the screen into history, as the terminal of `follower` has done by itself at a resize. */
  scrollUp(rows: number, follower: Feed): void {
    this.model.scrollUp(rows);
    this.noteRowsMoved();
    for (const feed of this.clients.feeds()) if (feed !== follower) feed.redraw();
  }

  private noteRowsMoved(): void {
    this.resizedAt = this.log.end;
    this.markUsed();
    this.events.emit('resize');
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
    if (bytes.length > 0) this.events.emit('logged', bytes, offset);
    this.outputAt = performance.now();
    this.readPacer.afterChunk(this.model.reports, this.outputAt);
    this.pty.batchesReads = this.readPacer.batches;
    this.batcher.add(bytes.length, this.outputAt);
    this.deps.scheduler.hurry(this);
    this.deps.scheduler.markUsed(this, this.outputAt);
    if (title !== this.model.title) this.events.emit('title');
    this.jobWatch.lookSoon();
    if (bytes.length === 0) return;
    for (const { echoDetector } of this.clients.attachments) echoDetector?.output(bytes);
    this.events.emit('output', bytes, offset);
  }

  private record(event: SessionEvent): void {
    this.recentEvents.add(event, this.model.offset);
    this.events.emit('recorded');
  }

  private onStatus(changed: boolean): void {
    const status = this.status.current;
    if (status?.state !== 'blocked') this.attention.withdraw('blocked');
    if (changed) this.record({ type: 'status', status });
    this.events.emit('status', changed);
  }

  private onMark({ kind, status }: Mark): void {
    if (kind === 'prompt' || kind === 'out') this.jobWatch.onPrompt();
    if (kind === 'start' || kind === 'in') this.status.beginCommand();
    if (kind === 'start') this.record({ type: 'command' });
    if (kind === 'prompt') this.record({ type: 'prompt', exitCode: status });
    const atEmptyPrompt = this.shell.atNewPrompt && this.shell.prompt.waiting;
    for (const { echoDetector } of this.clients.attachments) echoDetector?.marked(atEmptyPrompt);
  }

  private ring(): void {
    for (const feed of this.clients.feeds()) feed.ring();
    this.record({ type: 'bell' });
    this.attention.rang();
  }

  private updatePtyPause(): void {
    const { model, access, reportWait, readPacer } = this;
    this.pty.setPaused(this.frozen || model.backlog.full || access.wanted || reportWait.holding || readPacer.resting);
  }

  private guard(action: () => void): void {
    logFaults(this.deps.log, `session ${this.name}`, action);
  }
}

// A session: a program on a pty, its output, its agent socket, and the attachments that show it.
import { EventEmitter } from 'node:events';
import { deflateRawSync, inflateRawSync } from 'node:zlib';
import { Failure } from '../../protocol/failure';
import { type Size, sameSize } from '../../protocol/fields';
import type { SessionInfo } from '../../protocol/session';
import { TerminalModel } from '../../terminal/model';
import { chooseSigner } from '../agent/signer';
import type { AgentSocket } from '../agent/socket';
import type { Log } from '../log';
import type { Shell } from '../shell/shell';
import type { Attachment } from './attachment';
import { chooseDriver, chooseSizer } from './driver';
import type { Emulated, EmulatorScheduler } from './emulator-scheduler';
import type { Subject } from './feed';
import { OutputBatcher } from './output-batcher';
import { OutputLog } from './output-log';
import type { SessionFacts, SessionParts } from './parts';
import { Pty } from './pty';
import { ReportWait } from './report-wait';
import { ResumeStates } from './resume';

/** Input that waits for a program that is not reading. Clients keep to a window, so only scripts get near it. */
const INPUT_BACKLOG_MAX = 16 * 1024 * 1024;

/** Answers to queries are dropped past this much unread input: that program is not listening for them. */
const ANSWER_BACKLOG_MAX = 1024 * 1024;

/** What a resting session keeps of its log, so that a short redial still resumes without a snapshot. */
const RESTING_LOG = 64 * 1024;

const packer = { pack: (bytes: Uint8Array) => deflateRawSync(bytes, { level: 1 }), unpack: inflateRawSync };

export interface Surroundings {
  emulation: EmulatorScheduler;
  log: Log;
  /** Something that a listing shows has changed. */
  changed(): void;
}

export interface SessionEvents {
  /** The bytes are valid during the event only. */
  output: [bytes: Uint8Array, offset: number];
  bell: [];
  resize: [Size];
  exit: [status: number | null];
}

export class Session implements Subject, Emulated {
  readonly facts: SessionFacts;
  readonly shell: Shell;
  readonly agent: AgentSocket | undefined;
  readonly warning: string | undefined;
  readonly model: TerminalModel;
  readonly log: OutputLog;
  readonly seats: ResumeStates;
  readonly pty: Pty;
  readonly attachments = new Set<Attachment>();
  readonly events = new EventEmitter<SessionEvents>().setMaxListeners(0);
  readonly reportWait = new ReportWait((chunk) => this.guard(() => this.receive(chunk)));
  /** Changed only through `setFrozen`. */
  frozen = true;
  ended = false;
  status: number | null = null;
  usedAt: number;
  resizedAt: number;
  outputAt = performance.now();
  private readonly batcher = new OutputBatcher(() => {
    // A painted view waits for the emulator, unless the output only changed modes, which need none.
    for (const { feed } of this.attachments) if (!feed?.painted || this.model.backlog === 0) feed?.update();
  });

  /** Its pty is not read until `setFrozen(false)`. */
  constructor(
    { facts, handle, size, shell, agent, warning, saved }: SessionParts,
    private readonly around: Surroundings,
  ) {
    this.facts = facts;
    this.shell = shell;
    this.agent = agent;
    this.warning = warning;
    this.log = saved?.log ?? new OutputLog();
    this.seats = saved?.seats ?? new ResumeStates();
    this.usedAt = saved?.usedAt ?? facts.createdAt;
    this.resizedAt = saved?.resizedAt ?? 0;
    this.model = new TerminalModel(
      { size, history: facts.history, saved: saved?.model, packer },
      {
        answer: (bytes) => this.pty.queued < ANSWER_BACKLOG_MAX && this.pty.write(bytes),
        clipboard: (sequence) => chooseDriver(this.attachments)?.feed?.copy(sequence),
        bell: () => this.ring(),
        mark: (payload, offset) => shell.onMark(payload, offset),
        fault: (error) => around.log.fault(`the emulator of session ${facts.name}`, error),
      },
    );
    this.pty = new Pty(handle, {
      data: (bytes) => this.guard(() => this.receive(bytes)),
      took: () => {
        for (const attachment of this.attachments) attachment.confirmInput();
      },
    });
    agent?.serve(facts.name, this.attachments, this.seats);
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

  get inputQueued(): number {
    return this.pty.queued;
  }

  get watched(): boolean {
    for (const { feed } of this.attachments) if (feed?.painted) return true;
    return false;
  }

  info(): SessionInfo {
    const { id, name, command, tags, createdAt } = this.facts;
    return {
      ...{ id, name, pid: this.pid, command, tags, title: this.model.title, ...this.model.size },
      createdAt,
      usedAt: this.usedAt,
      agentSocket: this.agent?.path ?? '',
      clients: this.attachments.size,
      attached: [...this.attachments].map((attachment) => attachment.info()),
      signer: chooseSigner(this.attachments)?.info() ?? null,
    };
  }

  /** Types into the program. It is not activity by itself. */
  write(bytes: Uint8Array): void {
    if (this.pty.queued + bytes.length > INPUT_BACKLOG_MAX) {
      throw new Failure('busy', `the program in session ${this.name} is not reading its input`, 'wait until it does');
    }
    this.pty.write(bytes);
    this.shell.onInput(bytes);
  }

  add(attachment: Attachment): void {
    this.attachments.add(attachment);
    const { view, request, readOnly } = attachment;
    if (view.active && !readOnly) this.usedAt = Date.now();
    if (request.probing && !readOnly && !this.model.report.attributes) this.reportWait.begin();
    this.follow();
    this.offersChanged();
  }

  remove(attachment: Attachment): void {
    this.attachments.delete(attachment);
    if (attachment.view.kind === 'stream' && !attachment.readOnly) this.usedAt = Date.now();
    this.follow();
    this.offersChanged();
    this.stir();
  }

  offersChanged(): void {
    this.agent?.admit();
    this.around.changed();
  }

  /** Takes the size and the terminal of the clients that now lead. */
  follow(): void {
    this.around.changed();
    if (this.ended || this.frozen) return;
    const report = chooseDriver(this.attachments)?.terminal;
    const reported = report !== undefined && report !== this.model.report;
    if (reported) {
      this.model.report = report;
      this.reportWait.end();
    }
    const sizer = chooseSizer(this.attachments);
    const wanted = sizer && this.seats.expectedAbove(sizer.rank).length === 0 ? sizer.view : this.model.size;
    const size = { cols: wanted.cols, rows: wanted.rows };
    const resized = !sameSize(size, this.model.size);
    if (resized || reported) this.pty.resize(size, this.model.report.cell);
    if (!resized) return;
    this.model.resize(size);
    this.resizedAt = this.log.end;
    for (const { feed } of [...this.attachments]) feed?.refresh();
    this.stir();
    this.events.emit('resize', size);
  }

  /** A frozen session's pty is neither read nor written, so its state holds still. */
  setFrozen(frozen: boolean): void {
    if (frozen) this.reportWait.end();
    this.frozen = frozen;
    this.pty.setFrozen(frozen);
    this.regulate();
    if (!frozen) this.stir();
  }

  stir(): void {
    this.around.emulation.touch(this);
  }

  worked(): void {
    this.regulate();
    for (const { feed } of this.attachments) if (feed?.painted) feed.update();
  }

  compact(): void {
    if (this.model.expanded) this.model.compact();
    const readers = [...this.attachments].filter(({ view }) => view.kind === 'stream');
    this.log.trim(Math.min(this.log.end - RESTING_LOG, ...readers.map(({ feed }) => feed?.offset ?? this.log.end)));
  }

  /** The program has ended. Attachments are sent the rest of its output, and then its status. */
  end(status: number | null): void {
    if (this.ended) return;
    this.reportWait.end();
    this.pty.drain();
    this.pty.close();
    this.ended = true;
    this.status = status;
    this.agent?.close();
    this.stir();
    this.guard(() => this.events.emit('exit', status));
    for (const { feed } of [...this.attachments]) feed?.refresh();
  }

  /** Nobody will look at it again. */
  dispose(): void {
    this.around.emulation.forget(this);
    this.model.dispose();
    this.log.trim(this.log.end);
  }

  private receive(chunk: Uint8Array): void {
    if (this.reportWait.hold(chunk)) {
      this.regulate();
      return;
    }
    const { title } = this.model;
    const offset = this.log.end;
    const bytes = this.model.write(chunk);
    this.log.append(bytes);
    this.outputAt = performance.now();
    this.batcher.add(bytes.length, this.outputAt);
    this.around.emulation.touch(this, this.outputAt);
    this.regulate();
    if (title !== this.model.title) this.around.changed();
    if (bytes.length > 0) this.events.emit('output', bytes, offset);
  }

  private ring(): void {
    for (const { feed } of this.attachments) feed?.ring();
    this.events.emit('bell');
  }

  private regulate(): void {
    this.pty.setPaused(this.frozen || this.model.full || this.reportWait.holding);
  }

  private guard(action: () => void): void {
    try {
      action();
    } catch (error) {
      this.around.log.fault(`session ${this.name}`, error);
    }
  }
}

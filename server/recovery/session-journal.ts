// Keeps one session's entries in the journal up to date. live-state.ts lists them.

import { pack } from '../../protocol/link/msgpack';
import type { Session } from '../session/session';
import type { Journal } from './journal';
import { encodeDouble, KEYS, WRITING } from './live-state';
import { OutputRing } from './output-ring';

/** With more clients than this, each change of the session is batched instead of being written at once. */
const FEW_CLIENTS = 8;

export class SessionJournal {
  private readonly ring: OutputRing;
  /** The tokens of the attachments that have an input offset in the journal. */
  private readonly tokens = new Set<string>();
  /** Where each piece of queued input that is in the journal begins, counted in bytes given to the pty. */
  private readonly pieces: number[] = [];
  private journaledTo = 0;
  /** Where the output of a run in progress begins. */
  private runFrom = Infinity;
  private closed = false;

  /** `later` schedules a call of `writeState`. */
  constructor(
    private readonly journal: Journal,
    private readonly session: Session,
    later: () => void,
  ) {
    const { id, events, shell, clients, log, disk, pty } = session;
    const writeFixed = () => this.put(KEYS.session(id), pack(session.fixedState()));
    writeFixed();
    this.writeState();
    this.writeQueue();
    this.ring = new OutputRing(journal, KEYS.output(id), log, () => Math.min(disk.savedTo, this.runFrom));

    const now = () => (clients.attachments.size > FEW_CLIENTS ? later() : this.writeState());
    shell.events.on('mark', now);
    events.on('status', now);
    events.on('change', now).on('output', later).on('resize', later).on('attention', later).on('rename', writeFixed);
    events.on('logged', (bytes, offset) => this.closed || this.ring.append(bytes, offset));
    events.on('saved', () => this.closed || this.ring.shrink()).on('saved', later);
    events.on('writing', () => this.markWriting()).on('written', () => this.writeQueue());
    // This comes before the pty is written, so that no byte is ever typed twice.
    events.on('input', (token, offset, length) => {
      if (!pty.takesAtOnce(length)) this.markWriting();
      this.put(KEYS.input(id, token), encodeDouble(offset));
      this.tokens.add(token);
      later();
    });
    events.on('run', (run) => {
      this.runFrom = run?.progress?.from ?? Infinity;
      if (run) this.put(KEYS.run(id), pack(run));
      else journal.delete(KEYS.run(id));
    });
  }

  writeState(): void {
    const { journal, session, tokens } = this;
    if (this.closed) return;
    journal.put(KEYS.state(session.id), pack(session.liveState()));
    for (const token of tokens) {
      if (!session.clients.knows(token) && tokens.delete(token)) journal.delete(KEYS.input(session.id, token));
    }
  }

  /** The session has ended. This leaves its recent output, which the caller deletes once that is on disk. */
  close(): void {
    const { id } = this.session;
    this.closed = true;
    const inputs = Array.from(this.tokens, (token) => KEYS.input(id, token));
    const pieces = this.pieces.map((position) => KEYS.queued(id, position));
    for (const key of [KEYS.state(id), KEYS.session(id), KEYS.taken(id), KEYS.run(id), ...inputs, ...pieces]) {
      this.journal.delete(key);
    }
  }

  private put(key: string, value: Uint8Array): void {
    if (!this.closed) this.journal.put(key, value);
  }

  private markWriting(): void {
    this.put(KEYS.taken(this.session.id), encodeDouble(WRITING));
  }

  /** Adds the input that has been queued since the last call, and notes how much the program has taken. */
  private writeQueue(): void {
    const { id, pty } = this.session;
    const { pieces } = this;
    const [from, end] = [Math.max(this.journaledTo, pty.taken), pty.taken + pty.queued];
    if (end > from) {
      this.put(KEYS.queued(id, from), pty.newestQueued(end - from));
      pieces.push(from);
    }
    this.journaledTo = end;
    this.put(KEYS.taken(id), encodeDouble(pty.taken));
    while (pieces.length > 0 && (pieces[1] ?? end) <= pty.taken)
      this.journal.delete(KEYS.queued(id, pieces.shift() as number));
  }
}

// What the journal holds: the state that a new daemon needs after a crash and cannot read from disk, including output
// that is not saved yet and input that a program has not read.
// A later version must read this, so keys and fields are only ever added.
//
//     daemon               the daemon's own state
//     launches             the tokens of the attachments that have started a command
//     session ID           the session's name, and the facts about it that never change
//     state ID             the session's changing state
//     output ID            the end of its output; see output-ring.ts
//     input ID TOKEN       how far an attachment's input has been given to the pty
//     queued ID POSITION   a piece of input that the program had not taken when it came
//     taken ID             the position up to which the program has taken its input, or WRITING
//     run ID               a `muxa run` in progress
//     ended ID             the record of a session that has ended, until that is on disk
//
// Numbers are little-endian doubles, and the rest is msgpack.
import * as v from 'valibot';
import { type EndedRecord, SessionRecord } from '../../machine/saved/records';
import { concat, NO_BYTES } from '../../protocol/bytes';
import { count, flag } from '../../protocol/fields';
import { check } from '../../protocol/link/check';
import { unpack } from '../../protocol/link/msgpack';
import { PASTE_END } from '../../terminal/input/paste';
import { MODE } from '../../terminal/state/state';
import { SavedDaemon } from '../handover/state';
import type { SavedLog } from '../session/output/output-log';
import { FixedState, LiveState } from '../session/saved';
import { SavedRun } from '../session/saved-run';
import { decodeRing } from './output-ring';

export const LiveDaemon = v.object({
  ...SavedDaemon.entries,
  /** How many daemons in a row have died within a moment of taking over. */
  crashes: count,
  /** The daemon had been told to stop. */
  stopping: flag,
});
export type LiveDaemon = v.InferOutput<typeof LiveDaemon>;

export interface LiveSession extends FixedState, LiveState {
  /** Undefined in the journal of a release that did not keep it. */
  recent: SavedLog | undefined;
  input: Uint8Array;
  run: SavedRun | undefined;
}

/** The daemon was in the middle of a write, so nobody knows how much of it the program has. */
export const WRITING = -1;

export const KEYS = {
  daemon: 'daemon',
  launches: 'launches',
  session: (id: string) => `session ${id}`,
  state: (id: string) => `state ${id}`,
  output: (id: string) => `output ${id}`,
  input: (id: string, token: string) => `input ${id} ${token}`,
  queued: (id: string, position: number) => `queued ${id} ${position}`,
  taken: (id: string) => `taken ${id}`,
  run: (id: string) => `run ${id}`,
  ended: (id: string) => `ended ${id}`,
};

export function encodeDouble(value: number): Uint8Array {
  const bytes = Buffer.allocUnsafe(8);
  bytes.writeDoubleLE(value);
  return bytes;
}

export class JournalContents {
  /** The entries whose keys have three parts: by the first two, and then by the third. */
  private readonly groups = new Map<string, Map<string, Buffer>>();

  constructor(private readonly values: Map<string, Buffer>) {
    for (const [key, value] of values) {
      const [, group, last = ''] = /^(\w+ \S+) (.*)$/s.exec(key) ?? [];
      if (group) this.groups.set(group, (this.groups.get(group) ?? new Map()).set(last, value));
    }
  }

  daemon(): LiveDaemon {
    return this.read(KEYS.daemon, LiveDaemon);
  }

  launchTokens(): string[] {
    return this.values.has(KEYS.launches) ? this.read(KEYS.launches, v.array(v.string())) : [];
  }

  /** The sessions that had ended, and whose end was not on disk yet. */
  endings(): { record: EndedRecord; recent: SavedLog | undefined }[] {
    const records = [...this.values.keys()].flatMap((key) =>
      key.startsWith(KEYS.ended('')) ? this.read(key, SessionRecord) : [],
    );
    return records.flatMap(({ end, ...record }) =>
      end ? { record: { ...record, end }, recent: this.recent(record.id) } : [],
    );
  }

  /** Undefined for a session that has ended. Its clients are marked as having just lost their links. */
  session(id: string): LiveSession | undefined {
    if (!this.values.has(KEYS.state(id)) || this.values.has(KEYS.ended(id))) return undefined;
    const state = this.read(KEYS.state(id), LiveState);
    const seats = new Map(state.seats.map((seat) => [seat.token, seat]));
    for (const [token, offset] of this.groups.get(`input ${id}`) ?? []) {
      seats.set(token, { token, rank: 0, remote: false, ...seats.get(token), input: offset.readDoubleLE() });
    }
    const queued = this.queuedInput(id);
    const vacated = Array.from(seats.values(), (seat) => ({
      ...seat,
      vacatedAt: seat.vacatedAt ?? Date.now(),
      inputCut: seat.inputCut || !queued,
    }));
    // A program that is left inside a paste would take every later keystroke for pasted text.
    const closesPaste = !queued && new Map(state.terminal.modes).get(MODE.paste);
    const recent = this.recent(id);
    return {
      ...this.read(KEYS.session(id), FixedState),
      ...state,
      ...{ seats: vacated, openPaste: queued && state.openPaste, recent, run: this.run(id, recent) },
      input: queued ?? (closesPaste ? PASTE_END : NO_BYTES),
    };
  }

  private recent(id: string): SavedLog | undefined {
    const value = this.values.get(KEYS.output(id));
    return value && decodeRing(value);
  }

  /** The input that the program has not read yet. Undefined if the daemon died in the middle of a write. */
  private queuedInput(id: string): Uint8Array | undefined {
    const taken = this.values.get(KEYS.taken(id))?.readDoubleLE() ?? 0;
    if (taken === WRITING) return undefined;
    const pieces = [...(this.groups.get(`queued ${id}`) ?? [])].sort(([a], [b]) => Number(a) - Number(b));
    return concat(pieces.map(([position, bytes]) => bytes.subarray(Math.max(taken - Number(position), 0))));
  }

  /** The session's run in progress, with as much of its transcript as the recent output still has. */
  private run(id: string, recent: SavedLog | undefined): SavedRun | undefined {
    const run = this.values.has(KEYS.run(id)) ? this.read(KEYS.run(id), SavedRun) : undefined;
    if (!run?.progress || !recent) return run;
    const { from = 0, to = Infinity } = run.progress;
    const printed = recent.bytes.subarray(Math.max(from - recent.start, 0), Math.max(to - recent.start, 0));
    return { ...run, progress: { ...run.progress, printed, cutBytes: Math.max(Math.min(recent.start, to) - from, 0) } };
  }

  private read<Schema extends v.GenericSchema>(key: string, schema: Schema): v.InferOutput<Schema> {
    const what = `a journal entry "${key}"`;
    return check(schema, unpack(this.values.get(key) ?? Buffer.alloc(0), what), what);
  }
}

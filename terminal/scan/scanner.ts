// Turns a program's output into the log. It takes out what only the daemon may see, notes what the program has set,
// and tells the backlog how each stretch of the log can be emulated.
import { concat, toBytes, toText } from '../../protocol/bytes';
import { BEL, ENQ, ERASE_SCROLLBACK, LINK, SI } from '../codes';
import type { Answer, Backlog, Piece } from '../emulator/backlog';
import { isPromptMark } from '../emulator/prompt-marks';
import { COUNT_MAX } from '../limits';
import { type ControlString, Sequence } from '../sequence';
import { isColourCommand } from '../state/colours';
import { MODE, type QueryContext } from '../state/state';
import { FRAME_STRINGS, type ProgramFrame } from '../state/synchronized';
import { costOf, isPlain, rowCost, takesCounts } from './effects';
import { ImageCommands, isImageCommand } from './images';
import { NotificationReader } from './notifications';
import { answerSequence, NO_REPLY, needsReport } from './queries';
import { Ranges } from './ranges';
import { OutputReader, type OutputSink } from './reader';
import type { StatusChange } from './status';
import { filterString, type Removal } from './strings';
import type { TextRun } from './text';

const CLEAR_SCREEN = '\x1b[H\x1b[2J';

/** `OSC 133 ; A` begins a shell's prompt. */
const SHELL_INTEGRATION = 133;

export interface ScanEvents {
  /** A whole clipboard write, which is never in the log. Reads are refused, and reach nobody. */
  clipboard(sequence: Uint8Array): void;
  /** BEL stays in the log too. */
  bell(): void;
  /** The program has erased the scrollback, as `clear` does. */
  erasedHistory(): void;
  /** A desktop notification, whose sequence stays in the log too. */
  notification(text: string): void;
  /** Reports and progress bars are never in the log. A client writes its own, for the session that it shows. */
  status(change: StatusChange): void;
  /** One of mux's own prompt marks, OSC 7770, which was taken out of the log at this offset. */
  mark(payload: string, offset: number): void;
}

export class Scanner implements OutputSink {
  readonly reader = new OutputReader(this);
  /** The number of queries that have been answered or await an answer. */
  queries = 0;
  /** The number of status reports and progress bars, those that were dropped included. */
  reports = 0;
  /** The synchronized frame that the program is drawing. */
  frame: ProgramFrame | undefined;
  /** The log from this offset on is text only; see protocol/output.ts. */
  textFrom: number;
  /** The offset after the last sequence that erased the scrollback. */
  private erasedAt = -Infinity;
  private readonly log = new Ranges();
  /** The piece that is being put together for the backlog, and its bytes. */
  private piece = newPiece();
  private readonly pieceBytes = new Ranges();
  private readonly images = new ImageCommands();
  private readonly notifications = new NotificationReader();
  /** `tput sgr0` also resets the character set. Repeating that changes nothing, so it leaves a piece plain. */
  private alreadyReset = { ascii: false, shiftedIn: false };

  constructor(
    private readonly context: QueryContext,
    private readonly backlog: Pick<Backlog, 'add' | 'ask'>,
    private readonly events: ScanEvents,
    /** The number of bytes written to the log so far. */
    public offset: number,
  ) {
    this.textFrom = offset;
  }

  /** Returns the bytes for the log: a view of `chunk`, unless something was held back or taken out. */
  scan(chunk: Uint8Array): Uint8Array {
    this.reader.read(chunk);
    this.endPiece();
    return concat(this.log.take());
  }

  text(run: TextRun): void {
    this.keepText(run.bytes, run.start, run.end);
    this.piece.newlines += run.newlines;
    this.piece.cost += run.lineFeeds * rowCost(this.context.size);
    this.piece.styled ||= run.lastStyle >= 0;
  }

  control(bytes: Uint8Array, at: number): void {
    const byte = bytes[at];
    if (byte === ENQ) return;
    this.keep(bytes, at, at + 1);
    if (byte === BEL) this.events.bell();
    else if (byte === SI) this.noteReset('shiftedIn');
    else this.markNotPlain();
  }

  sequence(sequence: Sequence): void {
    const answer = answerSequence(sequence, this.context);
    if (answer !== undefined) {
      this.ask(answer);
    } else if (hasHugeParam(sequence) && takesCounts(sequence)) {
      this.sequence(clamped(sequence));
    } else {
      this.context.state.apply(sequence);
      if (this.frame || sequence.name === '[?h') this.noteFrame();
      if (sequence.name === '[K') this.keepText(sequence.bytes, sequence.start, sequence.end);
      else this.keep(sequence.bytes, sequence.start, sequence.end);
      this.piece.cost += costOf(sequence, this.context.size);
      this.piece.styled ||= sequence.name === '[m';
      if (sequence.name === '(B') this.noteReset('ascii');
      else if (!isPlain(sequence)) this.markNotPlain();
      if (sequence.name === '[J') this.noteErase(sequence.param(0));
      else if (sequence.name === 'c') this.events.status({ type: 'reset' });
    }
  }

  string(string: ControlString): void {
    const removal = filterString(string, this.context);
    if (removal) {
      this.remove(removal);
      return;
    }
    const begins = string.kind === 'P' ? FRAME_STRINGS.get(string.head) : undefined;
    if (begins !== undefined) {
      this.context.state.setMode(MODE.synchronized, begins);
      this.noteFrame();
    }
    const command = string.command();
    if (command) this.context.state.applyCommand(command.code, command.data);
    const notification = command && this.notifications.read(command.code, command.data);
    if (notification) this.events.notification(notification);
    if (command?.code === SHELL_INTEGRATION && /^A(;|$)/.test(command.data)) this.events.status({ type: 'prompt' });
    if (command && (command.code === LINK || (!string.long && isPromptMark(command.code, command.data)))) {
      this.keep(string.bytes, string.start, string.end);
      this.piece.plain = false;
    } else {
      this.keepFromEmulator(string.bytes, string.start, string.end);
      this.ask(this.images.acknowledge(string, this.context));
    }
  }

  private remove({ answers, replacement, clipboard, mark, report }: Removal): void {
    if (replacement) {
      const bytes = toBytes(replacement);
      this.keep(bytes, 0, bytes.length);
      this.piece.plain = false;
    }
    for (const answer of answers ?? []) this.ask(answer);
    if (clipboard) this.events.clipboard(clipboard);
    if (report) this.reports++;
    if (report?.change) this.events.status(report.change);
    if (mark !== undefined) this.events.mark(mark, this.offset);
  }

  private ask(answer: Answer): void {
    if (typeof answer !== 'string') this.endPiece();
    if (answer === NO_REPLY) return;
    this.queries++;
    this.backlog.ask(answer);
  }

  /** Some versions of `clear` erase the scrollback first and the screen second, which would put the screen into history. */
  private noteErase(kind: number): void {
    const followsErasure = this.offset - this.erasedAt === CLEAR_SCREEN.length;
    if (kind === 2 && followsErasure) this.keep(ERASE_SCROLLBACK, 0, ERASE_SCROLLBACK.length);
    if (kind !== 3) return;
    this.erasedAt = this.offset;
    this.events.erasedHistory();
  }

  private noteFrame(): void {
    const { state } = this.context;
    if (state.isOn(MODE.synchronized) === (this.frame !== undefined)) return;
    if (this.frame) {
      this.frame.ended = true;
      this.frame = undefined;
      return;
    }
    this.endPiece();
    this.frame = { offset: this.offset, beganAt: performance.now(), ended: false, cursor: state.cursorLook() };
    this.piece.frame = this.frame;
  }

  private noteReset(what: keyof Scanner['alreadyReset']): void {
    this.piece.plain &&= this.alreadyReset[what];
    this.alreadyReset[what] = true;
  }

  private markNotPlain(): void {
    this.piece.plain = this.alreadyReset.ascii = this.alreadyReset.shiftedIn = false;
  }

  private keep(bytes: Uint8Array, start: number, end: number): void {
    this.keepText(bytes, start, end);
    this.textFrom = this.offset;
  }

  private keepText(bytes: Uint8Array, start: number, end: number): void {
    this.log.add(bytes, start, end);
    this.offset += end - start;
    this.pieceBytes.add(bytes, start, end);
    this.piece.length += end - start;
  }

  /** Images, titles and the like go into the log but not the backlog, since they mean nothing to the emulator. */
  private keepFromEmulator(bytes: Uint8Array, start: number, end: number): void {
    this.endPiece();
    this.log.add(bytes, start, end);
    this.offset += end - start;
    this.textFrom = this.offset;
  }

  private endPiece(): void {
    const { piece } = this;
    if (piece.length === 0) return;
    piece.end = this.offset;
    piece.cost = Math.ceil(piece.cost + piece.length);
    piece.plain &&= !this.context.state.region;
    this.backlog.add(piece, this.pieceBytes.take());
    this.piece = newPiece(this.frame);
  }
}

/** Whether this output contains a whole query that is answered from a client terminal's report. */
export function asksAboutTerminal(output: Uint8Array): boolean {
  let asks = false;
  new OutputReader({
    sequence(sequence) {
      asks ||= needsReport(sequence);
    },
    string(string) {
      const { code = -1, data = '' } = string.command() ?? {};
      asks ||= (isColourCommand(code) && data.includes('?')) || isImageCommand(string);
    },
  }).read(output);
  return asks;
}

function newPiece(frame?: ProgramFrame): Piece {
  return { length: 0, end: 0, cost: 0, newlines: 0, plain: true, styled: false, frame };
}

function hasHugeParam(sequence: Sequence): boolean {
  for (let index = 0; index < sequence.count; index++) if (sequence.param(index) > COUNT_MAX) return true;
  return false;
}

function clamped({ bytes, start, end }: Sequence): Sequence {
  const text = toText(bytes.subarray(start, end)).replace(/\d+/g, (digits) => `${Math.min(Number(digits), COUNT_MAX)}`);
  const sequence = new Sequence();
  sequence.parse(toBytes(text), 0, text.length);
  return sequence;
}

// Tracks the modes that output has set in a client's terminal, so that the client can reset them.
import { toBytes } from '../protocol/bytes';
import { SIZE_MAX } from '../protocol/limits';
import type { InputModes } from '../protocol/screen';
import {
  CLOSE_LINK,
  CSI,
  LINK,
  opensLink,
  privateMode,
  RESET_PEN,
  RESTORE_CURSOR,
  SAVE_CURSOR,
  SI,
  SO,
  ST,
  TAB_WIDTH,
} from './codes';
import { COUNT_MAX } from './limits';
import { OutputReader, type OutputSink } from './scan/reader';
import type { ControlString, Sequence } from './scan/sequence';
import type { TextRun } from './scan/text';
import { resetColours } from './state/colours';
import { undoFlags } from './state/keyboard';
import { isOnByDefault, MODE, TerminalState, visitAlternate } from './state/state';

export const NO_INPUT_MODES: InputModes = new TerminalState().inputModes();

/** The sequences that take a terminal from one set of input modes to another. */
export function inputModeChanges(from: InputModes, to: InputModes): string {
  const flag = (key: 'cursorKeys' | 'paste' | 'focus') =>
    from[key] === to[key] ? '' : privateMode(MODE[key], to[key]);
  const choice = (key: 'mouse' | 'mouseEncoding') =>
    from[key] === to[key]
      ? ''
      : (from[key] ? privateMode(from[key], false) : '') + (to[key] ? privateMode(to[key], true) : '');
  // Flags are pushed rather than set, which leaves alone those of the program that started the client.
  const kittyFlags = (from.kittyFlags ? `${CSI}<u` : '') + (to.kittyFlags ? `${CSI}>${to.kittyFlags}u` : '');
  return [
    flag('cursorKeys'),
    flag('paste'),
    flag('focus'),
    choice('mouse'),
    choice('mouseEncoding'),
    from.keypad === to.keypad ? '' : to.keypad ? '\x1b=' : '\x1b>',
    from.kittyFlags === to.kittyFlags ? '' : kittyFlags,
    from.modifyOtherKeys === to.modifyOtherKeys ? '' : `${CSI}>4${to.modifyOtherKeys ? `;${to.modifyOtherKeys}` : ''}m`,
  ].join('');
}

type SchemeReportsEnd = 'mode' | 'reset' | undefined;

export class ModeTracker {
  private changes = new TrackedChanges();
  private reader = new OutputReader(this.changes);

  /** What was fed stops inside a sequence, a string or a character. */
  get unfinished(): boolean {
    return this.reader.unfinished;
  }

  get pasteMode(): boolean {
    return this.changes.state.isOn(MODE.paste);
  }

  changedColours(): Iterable<string> {
    return this.changes.state.colours.keys();
  }

  /** What has turned reports of the colour scheme off since the last call, if anything has. */
  takeSchemeReportsEnd(): SchemeReportsEnd {
    const { schemeReportsEnd } = this.changes;
    this.changes.schemeReportsEnd = undefined;
    return schemeReportsEnd;
  }

  /** Whether the scrollback has been erased since the last call. */
  takeErasure(): boolean {
    const { erasedScrollback } = this.changes;
    this.changes.erasedScrollback = false;
    return erasedScrollback;
  }

  feed(bytes: Uint8Array): void {
    this.reader.read(bytes);
  }

  /** The bytes that undo all that was fed. The tracker then starts afresh. */
  undo(): Uint8Array {
    // CAN cancels a sequence or a string; ST is for terminals that end a string on nothing else.
    const sequences = (this.reader.unfinished ? `\x18${ST}` : '') + this.changes.undo();
    this.changes = new TrackedChanges();
    this.reader = new OutputReader(this.changes);
    return toBytes(sequences);
  }
}

const RESET_ORIGIN = privateMode(MODE.origin, false);
/** The one is among `resets`, and the client wants the other for itself. */
const UNDONE_ELSEWHERE: number[] = [MODE.origin, MODE.schemeReports];
const UNPROTECT = `${CSI}0"q`;
const SHIFT_IN = String.fromCharCode(SI);

class TrackedChanges implements OutputSink {
  readonly state = new TerminalState();
  schemeReportsEnd: SchemeReportsEnd;
  erasedScrollback = false;
  private styled = false;
  private linked = false;
  private tabsChanged = false;
  /** What it takes to reset the rest of what is saved with the cursor. */
  private readonly resets = new Set<string>();
  /** The same for saved cursors. Terminals differ on what restoring one brings back, so it may be any of these. */
  private readonly savedResets = new Set<string>();

  text({ bytes, lastStyle }: TextRun): void {
    if (lastStyle < 0) return;
    let at = lastStyle + CSI.length;
    while (bytes[at] === 0x30) at++;
    this.styled = bytes[at] !== 0x6d;
  }

  control(bytes: Uint8Array, at: number): void {
    if (bytes[at] === SO || bytes[at] === SI) this.need(SHIFT_IN, bytes[at] === SO);
  }

  sequence(sequence: Sequence): void {
    const { name } = sequence;
    this.state.apply(sequence);
    if (name === '[?h' || name === '[?l') this.privateModes(sequence.params(), name === '[?h');
    else if (name === '7' || name === '[s') this.saveCursor();
    else if (name === '8' || name === '[u') this.restoreCursor();
    else if (name === 'H' || name === '[g') this.tabsChanged = true;
    else if (name === 'n' || name === 'o') this.need(SHIFT_IN, true);
    else if (name === '[m') this.styled = true;
    else if (name === '["q') this.need(UNPROTECT, sequence.param(0) === 1);
    else if (name === '[J') this.erasedScrollback ||= sequence.param(0) === 3;
    else if (name === 'c') this.fullReset();
    else if ('()*+'.includes(name.charAt(0))) this.need(`\x1b${name.charAt(0)}B`, name.slice(1) !== 'B');
  }

  string(string: ControlString): void {
    const command = string.command();
    if (command?.code === LINK) this.linked = opensLink(command.data);
    else if (command) this.state.applyCommand(command.code, command.data);
  }

  undo(): string {
    const { state } = this;
    const modes = [...state.modes].filter(
      ([mode, on]) => on !== isOnByDefault(mode) && !UNDONE_ELSEWHERE.includes(mode),
    );
    return [
      this.leaveAlternate(),
      undoFlags(state.keyboard.normal),
      ...modes.reverse().map(([mode, on]) => privateMode(mode, !on)),
      ...Array.from(state.ansiModes, (mode) => `${CSI}${mode}l`),
      keepingCursor((state.region ? `${CSI}r` : '') + (this.tabsChanged ? defaultTabs() : '')),
      ...this.resets,
      // Leaving origin mode sends the cursor home, where the next prompt would overwrite the screen.
      this.resets.has(RESET_ORIGIN) ? `${CSI}${COUNT_MAX}H` : '',
      this.styled ? RESET_PEN : '',
      this.linked ? CLOSE_LINK : '',
      state.keypad ? '\x1b>' : '',
      state.cursorShape ? `${CSI}0 q` : '',
      state.modifyOtherKeys ? `${CSI}>4m` : '',
      resetColours(state.colours),
      `${CSI}23;0t`.repeat(state.pushedTitles.length),
    ].join('');
  }

  private leaveAlternate(): string {
    const { alternate, keyboard } = this.state;
    if (!alternate) return visitAlternate(undoFlags(keyboard.alternate));
    const restoresCursor = alternate === MODE.alternate;
    const origin = restoresCursor && this.resets.delete(RESET_ORIGIN) ? RESET_ORIGIN : '';
    if (restoresCursor) this.restoreCursor();
    return undoFlags(keyboard.alternate) + origin + privateMode(alternate, false);
  }

  private privateModes(modes: number[], on: boolean): void {
    for (const mode of modes) {
      if (mode === MODE.schemeReports && !on) this.schemeReportsEnd = 'mode';
      if (mode === MODE.origin) this.need(RESET_ORIGIN, on);
      if (mode !== MODE.alternate && mode !== MODE.saveCursor) continue;
      if (on) this.saveCursor();
      else this.restoreCursor();
    }
  }

  private need(reset: string, needed: boolean): void {
    if (needed) this.resets.add(reset);
    else this.resets.delete(reset);
  }

  private saveCursor(): void {
    for (const reset of this.resets) this.savedResets.add(reset);
    if (this.styled) this.savedResets.add(RESET_PEN);
  }

  private restoreCursor(): void {
    for (const reset of this.savedResets) {
      if (reset === RESET_PEN) this.styled = true;
      else this.resets.add(reset);
    }
  }

  private fullReset(): void {
    this.styled = this.linked = this.tabsChanged = false;
    this.schemeReportsEnd ??= 'reset';
    this.resets.clear();
    this.savedResets.clear();
  }
}

function keepingCursor(sequences: string): string {
  return sequences && SAVE_CURSOR + sequences + RESTORE_CURSOR;
}

/** The width is not known here. Stops beyond it land on the last column, so that one is cleared again. */
function defaultTabs(): string {
  return `${CSI}3g\r${`${CSI}${TAB_WIDTH}C\x1bH`.repeat(SIZE_MAX / TAB_WIDTH)}${CSI}g`;
}

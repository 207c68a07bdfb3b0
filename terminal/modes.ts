// Tracks the modes that output has set in a client's terminal, so that the client can reset them.
import { SIZE_MAX } from '../protocol/limits';
import type { InputModes } from '../protocol/screen';
import {
  CLOSE_LINK,
  CSI,
  LINK,
  OSC,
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
import type { TextRun } from './scan/text';
import type { ControlString, Sequence } from './sequence';
import { resetColours } from './state/colours';
import { undoFlags } from './state/keyboard';
import { undoPointer } from './state/pointer';
import { undoSettings } from './state/settings';
import { DIRECTORY, isOnByDefault, MODE, TerminalState, visitAlternate } from './state/state';

export const NO_INPUT_MODES: InputModes = new TerminalState().inputModes();

/** The sequences that take a terminal from one set of input modes to another. */
export function inputModeChanges(from: InputModes, to: InputModes): string {
  if (from === to) return '';
  const flag = (key: 'cursorKeys' | 'paste' | 'focus') =>
    from[key] === to[key] ? '' : privateMode(MODE[key], to[key]);
  const choice = (key: 'mouse' | 'mouseEncoding') =>
    from[key] === to[key]
      ? ''
      : (from[key] ? privateMode(from[key], false) : '') + (to[key] ? privateMode(to[key], true) : '');
  // Push the flags instead of setting them, which preserves those of the program that started the client.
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

const POP_TITLE = 23;
const POP_COLOURS = `${CSI}#Q`;
const RESET_ORIGIN = privateMode(MODE.origin, false);
/** Origin mode is undone through `resets`, and scheme reports stay on because the client itself needs them. */
const UNDONE_ELSEWHERE: number[] = [MODE.origin, MODE.schemeReports];
const UNPROTECT = `${CSI}0"q`;
const SHIFT_IN = String.fromCharCode(SI);

/** One tracker follows the output from a terminal in its default modes up to `undo`. */
export class ModeTracker implements OutputSink {
  readonly state = new TerminalState();
  readonly reader = new OutputReader(this);
  private schemeReportsEnd: SchemeReportsEnd;
  private retitled = false;
  private styled = false;
  private linked = false;
  private tabsChanged = false;
  /** The sequences that would reset origin mode, character sets and protection, which are saved with the cursor. */
  private readonly resets = new Set<string>();
  /** The resets needed after a saved cursor is restored. Terminals differ on what it restores, so all are kept. */
  private readonly savedResets = new Set<string>();

  /** What has turned reports of the colour scheme off since the last call, if anything has. */
  takeSchemeReportsEnd(): SchemeReportsEnd {
    const { schemeReportsEnd } = this;
    this.schemeReportsEnd = undefined;
    return schemeReportsEnd;
  }

  /** Whether the title has been set or restored since the last call, even to the text that it had. */
  takeTitleChange(): boolean {
    const { retitled } = this;
    this.retitled = false;
    return retitled;
  }

  /** Text that was not read may have set the pen. */
  assumeStyled(): void {
    this.styled = true;
  }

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
    else if (name === '[t') this.retitled ||= sequence.param(0) === POP_TITLE;
    else if (name === 'c') this.fullReset();
    else if ('()*+'.includes(name.charAt(0))) this.need(`\x1b${name.charAt(0)}B`, name.slice(1) !== 'B');
  }

  string(string: ControlString): void {
    const command = string.command();
    this.retitled ||= command?.code === 0 || command?.code === 2;
    if (command?.code === LINK) this.linked = opensLink(command.data);
    else if (command) this.state.applyCommand(command.code, command.data);
  }

  /** The sequences that undo all that was read. */
  undo(): string {
    const { state } = this;
    const modes = [...state.modes].filter(
      ([mode, on]) => on !== isOnByDefault(mode) && !UNDONE_ELSEWHERE.includes(mode),
    );
    return [
      // CAN cancels a sequence or a string; ST is for terminals that end a string on nothing else.
      this.reader.unfinished ? `\x18${ST}` : '',
      this.leaveAlternate(),
      undoFlags(state.keyboard.normal),
      undoPointer(state.pointer.normal),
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
      POP_COLOURS.repeat(state.pushedColours.length),
      resetColours(new Map([...state.pushedColours.flat(), ...state.colours])),
      undoSettings(state.settings),
      state.labels.get(DIRECTORY) ? `${OSC}${DIRECTORY};${ST}` : '',
      `${CSI}23;0t`.repeat(state.pushedTitles.length),
    ].join('');
  }

  private leaveAlternate(): string {
    const { alternate, keyboard, pointer } = this.state;
    const stacks = undoFlags(keyboard.alternate) + undoPointer(pointer.alternate);
    if (!alternate) return visitAlternate(stacks);
    const restoresCursor = alternate === MODE.alternate;
    const origin = restoresCursor && this.resets.delete(RESET_ORIGIN) ? RESET_ORIGIN : '';
    if (restoresCursor) this.restoreCursor();
    return stacks + origin + privateMode(alternate, false);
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

// All that a program has set in its terminal, apart from the screens' contents. It needs no emulator.

import type { Size } from '../../protocol/fields';
import type { InputModes, TerminalReport } from '../../protocol/screen';
import { stripControls } from '../../protocol/text';
import { CSI, OSC, privateMode, ST } from '../codes';
import { PRIVATE_MODES_MAX, TITLE_MAX, TITLE_STACK_MAX } from '../limits';
import type { Sequence } from '../sequence';
import { changeColours, replayColours } from './colours';
import { changeFlags, currentFlags, replayFlags } from './keyboard';
import { changePointer, POINTER, type PointerStack, replayPointer } from './pointer';
import {
  applySettingCommand,
  applySettingSequence,
  replaySettings,
  SETTING_SEQUENCES,
  type Settings,
} from './settings';

export const MODE = {
  cursorKeys: 1,
  reverseVideo: 5,
  origin: 6,
  wrap: 7,
  cursorVisible: 25,
  reverseWrap: 45,
  keypad: 66,
  margins: 69,
  focus: 1004,
  saveCursor: 1048,
  alternate: 1049,
  paste: 2004,
  synchronized: 2026,
  schemeReports: 2031,
} as const;

export const ANSI_MODE = { insert: 4, newline: 20 } as const;
export const ALTERNATE_MODES = [47, 1047, MODE.alternate];
export const MOUSE_MODES = [9, 1000, 1001, 1002, 1003];
export const MOUSE_ENCODINGS = [1005, 1006, 1015, 1016];

/** Modes that the emulator obeys, so a snapshot sets them at the right point among its drawing. */
export const DRAWING_MODES: number[] = [MODE.origin, MODE.wrap, MODE.reverseWrap];

const ON_BY_DEFAULT = [MODE.wrap, 8, MODE.cursorVisible];

/** VT52, 132 columns, Tektronix and saving the cursor. These have side effects, so a snapshot never replays them. */
const ACTIONS = [2, 3, 38, MODE.saveCursor];

const SOFTLY_RESET = [MODE.cursorKeys, MODE.cursorVisible, MODE.margins, ...DRAWING_MODES];

/** OSC 1 is the icon's name, OSC 2 the title, and OSC 7 the working directory. */
const [ICON, TITLE] = [1, 2];
export const DIRECTORY = 7;

/** kitty's OSCs for xterm's XTPUSHCOLORS and XTPOPCOLORS. */
const [PUSH_COLOURS, POP_COLOURS] = [30001, 30101];

/** The depth of the stack of colours in xterm and in kitty. */
export const COLOUR_STACK_MAX = 10;

export type ScreenName = 'normal' | 'alternate';

export function isOnByDefault(mode: number): boolean {
  return ON_BY_DEFAULT.includes(mode);
}

export class TerminalState {
  /** Private modes, in the order in which they last changed. */
  modes = new Map<number, boolean>();
  /** What XTSAVE has put aside. */
  savedModes = new Map<number, boolean>();
  ansiModes = new Set<number>();
  /** The mode that switched to the alternate screen, or 0 on the normal one. */
  alternate = 0;
  keypad = false;
  cursorShape = 0;
  modifyOtherKeys = 0;
  keyboard = { normal: [0], alternate: [0] };
  /** The scroll region's first and last row, if it is not the whole screen. */
  region: [number, number] | undefined;
  colours = new Map<string, string>();
  pushedColours: [name: string, value: string][][] = [];
  pointer: Record<ScreenName, PointerStack> = { normal: [''], alternate: [''] };
  settings: Settings = new Map();
  /** Texts by the number of the OSC that sets them. */
  labels = new Map<number, string>();
  /** Null stands for the terminal's own title, from before the program set one. */
  pushedTitles: (string | null)[] = [];

  constructor(public rows = Infinity) {}

  get title(): string {
    return this.labels.get(TITLE) ?? '';
  }

  get screen(): ScreenName {
    return this.alternate ? 'alternate' : 'normal';
  }

  isOn(mode: number): boolean {
    if (ALTERNATE_MODES.includes(mode)) return this.alternate !== 0;
    return mode === MODE.keypad ? this.keypad : (this.modes.get(mode) ?? isOnByDefault(mode));
  }

  cursorLook(): { visible: boolean; shape: number } {
    return { visible: this.isOn(MODE.cursorVisible), shape: this.cursorShape };
  }

  inputModes(): InputModes {
    const latest = (group: number[]) => [...this.modes].findLast(([mode, on]) => on && group.includes(mode))?.[0] ?? 0;
    return {
      cursorKeys: this.isOn(MODE.cursorKeys),
      keypad: this.keypad,
      paste: this.isOn(MODE.paste),
      focus: this.isOn(MODE.focus),
      mouse: latest(MOUSE_MODES),
      mouseEncoding: latest(MOUSE_ENCODINGS),
      kittyFlags: currentFlags(this.keyboard[this.screen]),
      modifyOtherKeys: this.modifyOtherKeys,
    };
  }

  apply(sequence: Sequence): void {
    APPLY.get(sequence.name)?.(this, sequence);
    if (SETTING_SEQUENCES.has(sequence.name)) applySettingSequence(this.settings, sequence);
  }

  applyCommand(code: number, data: string): void {
    applySettingCommand(this.settings, code, data);
    if (code === DIRECTORY) this.labels.set(code, stripControls(data));
    else if (code === POINTER) this.pointer[this.screen] = changePointer(this.pointer[this.screen], data);
    else if (code === PUSH_COLOURS) pushColours(this);
    else if (code === POP_COLOURS) popColours(this);
    else if (code > TITLE) changeColours(this.colours, code, data);
    else for (const label of code ? [code] : [ICON, TITLE]) this.labels.set(label, cleanTitle(data));
  }

  setMode(mode: number, on: boolean): void {
    if (ALTERNATE_MODES.includes(mode)) {
      this.alternate = on ? this.alternate || mode : 0;
    } else if (mode === MODE.keypad) {
      this.keypad = on;
    } else if (!on && MOUSE_MODES.includes(mode)) {
      for (const other of MOUSE_MODES) this.modes.delete(other);
    } else if (!ACTIONS.includes(mode)) {
      remember(this.modes, mode, on);
    }
  }

  /** The sequences that recreate this state on a terminal's normal screen. `replayOnAlternate` gives the rest. */
  replay(): string {
    const modes = [...this.modes].filter(([mode]) => !DRAWING_MODES.includes(mode) && mode !== MODE.synchronized);
    const label = (code: number, text: string | null) => (text === null ? '' : `${OSC}${code};${text}${ST}`);
    return [
      ...modes.map(([mode, on]) => privateMode(mode, on)),
      this.keypad ? '\x1b=' : '',
      this.cursorShape ? `${CSI}${this.cursorShape} q` : '',
      this.modifyOtherKeys ? `${CSI}>4;${this.modifyOtherKeys}m` : '',
      replayFlags(this.keyboard.normal),
      replayPointer(this.pointer.normal),
      this.alternate ? '' : visitAlternate(this.replayAlternateStacks()),
      // A profile replaces the colours, so settings come first.
      replaySettings(this.settings),
      ...this.pushedColours.map((colours) => `${replayColours(colours)}${CSI}#P`),
      replayColours(this.colours),
      ...this.pushedTitles.map((title) => `${label(TITLE, title)}${CSI}22;2t`),
      ...[ICON, TITLE, DIRECTORY].map((code) => label(code, this.labels.get(code) ?? null)),
    ].join('');
  }

  replayOnAlternate(): string {
    return this.alternate ? this.replayAlternateStacks() : '';
  }

  private replayAlternateStacks(): string {
    return replayFlags(this.keyboard.alternate) + replayPointer(this.pointer.alternate);
  }
}

/** What is needed to answer a program's queries. */
export interface QueryContext {
  readonly state: TerminalState;
  readonly size: Size;
  readonly report: TerminalReport;
}

/** Runs `sequences` on the alternate screen and comes back. */
export function visitAlternate(sequences: string): string {
  return sequences && privateMode(1047, true) + sequences + privateMode(1047, false);
}

function cleanTitle(text: string): string {
  return Array.from(stripControls(text)).slice(0, TITLE_MAX).join('');
}

function remember(modes: Map<number, boolean>, mode: number, on: boolean): void {
  modes.delete(mode);
  modes.set(mode, on);
  if (modes.size > PRIVATE_MODES_MAX) modes.delete(modes.keys().next().value as number);
}

type Change = (state: TerminalState, sequence: Sequence) => unknown;

function eachParam(change: (state: TerminalState, param: number) => unknown): Change {
  return (state, sequence) => {
    for (let index = 0; index < sequence.count; index++) change(state, sequence.param(index));
  };
}

function restoreMode(state: TerminalState, mode: number): void {
  const on = state.savedModes.get(mode);
  if (on !== undefined && !DRAWING_MODES.includes(mode) && !ALTERNATE_MODES.includes(mode)) state.setMode(mode, on);
}

function setAnsiMode(state: TerminalState, mode: number): void {
  if (mode === ANSI_MODE.insert || mode === ANSI_MODE.newline) state.ansiModes.add(mode);
}

function setRegion(state: TerminalState, sequence: Sequence): void {
  const top = sequence.param(0) || 1;
  const bottom = Math.min(sequence.param(1) || state.rows, state.rows);
  if (bottom > top) state.region = top === 1 && bottom === state.rows ? undefined : [top, bottom];
}

function setKeyModifiers(state: TerminalState, sequence: Sequence): void {
  const all = sequence.end - sequence.start === `${CSI}>m`.length;
  if (all || sequence.param(0) === 4) state.modifyOtherKeys = sequence.name === '[>m' ? sequence.param(1) : 0;
}

function setKeyboardFlags(state: TerminalState, sequence: Sequence): void {
  state.keyboard[state.screen] = changeFlags(state.keyboard[state.screen], sequence);
}

function stackTitle(state: TerminalState, sequence: Sequence): void {
  if (sequence.param(1) === ICON) return;
  if (sequence.param(0) === 22) {
    state.pushedTitles = [...state.pushedTitles, state.labels.get(TITLE) ?? null].slice(-TITLE_STACK_MAX);
  } else if (sequence.param(0) === 23) {
    const title = state.pushedTitles.pop();
    if (title === null) state.labels.delete(TITLE);
    else if (title !== undefined) state.labels.set(TITLE, title);
  }
}

function pushColours(state: TerminalState): void {
  state.pushedColours = [...state.pushedColours, [...state.colours]].slice(-COLOUR_STACK_MAX);
}

function popColours(state: TerminalState): void {
  state.colours = new Map(state.pushedColours.at(-1) ?? state.colours);
  state.pushedColours = state.pushedColours.slice(0, -1);
}

function softReset(state: TerminalState): void {
  for (const mode of SOFTLY_RESET) state.modes.delete(mode);
  state.ansiModes.delete(ANSI_MODE.insert);
  state.keypad = false;
  state.region = undefined;
}

/** Terminals keep their title, and most keep their colours, their pointer and their settings. */
function fullReset(state: TerminalState): void {
  const { labels, pushedTitles, colours, pointer, settings } = state;
  Object.assign(state, new TerminalState(state.rows), { labels, pushedTitles, colours, pointer, settings });
}

const APPLY = new Map<string, Change>([
  ['[?h', eachParam((state, mode) => state.setMode(mode, true))],
  ['[?l', eachParam((state, mode) => state.setMode(mode, false))],
  ['[?s', eachParam((state, mode) => remember(state.savedModes, mode, state.isOn(mode)))],
  ['[?r', eachParam(restoreMode)],
  ['[h', eachParam(setAnsiMode)],
  ['[l', eachParam((state, mode) => state.ansiModes.delete(mode))],
  ['=', (state) => state.setMode(MODE.keypad, true)],
  ['>', (state) => state.setMode(MODE.keypad, false)],
  ['[ q', (state, sequence) => Object.assign(state, { cursorShape: sequence.param(0) })],
  ['[r', setRegion],
  ['[>m', setKeyModifiers],
  ['[>n', setKeyModifiers],
  ['[>u', setKeyboardFlags],
  ['[<u', setKeyboardFlags],
  ['[=u', setKeyboardFlags],
  ['[t', stackTitle],
  ['[#P', pushColours],
  ['[#Q', popColours],
  ['[!p', softReset],
  ['c', fullReset],
]);

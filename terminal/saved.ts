// A terminal model as plain data, which a later version of the daemon must be able to read.
import * as v from 'valibot';
import { bytes, count, Size } from '../protocol/fields';
import { CSI, privateMode } from './codes';
import { SavedEmulator } from './emulator/emulator';
import { ANSI_MODE, DRAWING_MODES, isOnByDefault, type TerminalState } from './state/state';

const Modes = v.array(v.tuple([count, v.boolean()]));
const Colours = v.array(v.tuple([v.string(), v.string()]));
const Shapes = v.array(v.string());

export const SavedState = v.object({
  modes: Modes,
  savedModes: Modes,
  ansiModes: v.array(count),
  alternate: count,
  keypad: v.boolean(),
  cursorShape: count,
  modifyOtherKeys: count,
  keyboard: v.object({ normal: v.array(count), alternate: v.array(count) }),
  region: v.nullable(v.tuple([count, count])),
  colours: Colours,
  pushedColours: v.optional(v.array(Colours), []),
  pointer: v.optional(v.object({ normal: Shapes, alternate: Shapes }), { normal: [''], alternate: [''] }),
  settings: v.optional(v.array(v.tuple([v.string(), v.object({ set: v.string(), reset: v.string() })])), []),
  labels: v.array(v.tuple([count, v.string()])),
  pushedTitles: v.array(v.nullable(v.string())),
});
export type SavedState = v.InferOutput<typeof SavedState>;

export const SavedModel = v.object({
  size: Size,
  offset: count,
  reader: v.object({
    inside: v.picklist(['text', 'string', 'long string', 'long sequence']),
    string: bytes,
    held: bytes,
  }),
  state: SavedState,
  resizeStamp: v.optional(v.number()),
  ...SavedEmulator.entries,
});
export type SavedModel = v.InferOutput<typeof SavedModel>;

export function saveState(state: TerminalState): SavedState {
  const { rows: _, ...fields } = state;
  return {
    ...fields,
    modes: [...state.modes],
    savedModes: [...state.savedModes],
    ansiModes: [...state.ansiModes],
    keyboard: { ...state.keyboard },
    region: state.region ?? null,
    colours: [...state.colours],
    pointer: { ...state.pointer },
    settings: [...state.settings],
    labels: [...state.labels],
    pushedTitles: [...state.pushedTitles],
  };
}

/** The sequences that take an emulator from one state to the other, in all that affects how it draws. */
export function drawingChanges(from: TerminalState, to: SavedState): string {
  const isOn = (mode: number) => new Map(to.modes).get(mode) ?? isOnByDefault(mode);
  const [top = '', bottom = ''] = to.region ?? [];
  return [
    from.alternate && !to.alternate ? privateMode(from.alternate, false) : '',
    to.alternate && !from.alternate ? privateMode(to.alternate, true) : '',
    ...DRAWING_MODES.filter((mode) => from.isOn(mode) !== isOn(mode)).map((mode) => privateMode(mode, isOn(mode))),
    ...Object.values(ANSI_MODE).map((mode) => `${CSI}${mode}${to.ansiModes.includes(mode) ? 'h' : 'l'}`),
    // Setting a region moves the cursor.
    `${from.region ?? ''}` === `${to.region ?? ''}` ? '' : `\x1b7${CSI}${top};${bottom}r\x1b8`,
  ].join('');
}

export function restoreState(state: TerminalState, saved: SavedState): void {
  Object.assign(state, {
    ...saved,
    modes: new Map(saved.modes),
    savedModes: new Map(saved.savedModes),
    ansiModes: new Set(saved.ansiModes),
    keyboard: { ...saved.keyboard },
    region: saved.region ?? undefined,
    colours: new Map(saved.colours),
    pointer: { ...saved.pointer },
    settings: new Map(saved.settings),
    labels: new Map(saved.labels),
    pushedTitles: [...saved.pushedTitles],
  });
}

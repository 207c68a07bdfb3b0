// Which sequences make a terminal reply, and the reply that the daemon gives in its place.

import { DEFAULT_CELL } from '../../protocol/fields';
import { CSI, DCS, OSC, ST } from '../codes';
import type { Answer } from '../emulator/backlog';
import type { Grid } from '../emulator/grid';
import type { Sequence } from '../sequence';
import { currentFlags } from '../state/keyboard';
import { ALTERNATE_MODES, ANSI_MODE, MODE, MOUSE_ENCODINGS, MOUSE_MODES, type QueryContext } from '../state/state';
import { schemeReport } from './colour-queries';

/** The answer to a query that is taken out of the log and gets no reply, as from a terminal that lacks it. */
export const NO_REPLY = '';

/** A VT220 with colour. */
const DEFAULT_ATTRIBUTES = '62;22';
const DEFAULT_SECONDARY_ATTRIBUTES = '1;10;0';

const SIXEL_ATTRIBUTE = '4';

// The statuses of DECRPM.
const [UNKNOWN, SET, RESET] = [0, 1, 2];

/** The modes whose status is reported. A session does not support margins, even if the terminal does. */
const KNOWN_MODES = [...Object.values(MODE), ...ALTERNATE_MODES, ...MOUSE_MODES, ...MOUSE_ENCODINGS, 5, 8, 12].filter(
  (mode) => mode !== MODE.margins,
);

/** Replies to the private forms of DSR about hardware: printer, keys, keyboard, locator, macros and so on. */
const DEVICE_STATUS: Record<number, string> = {
  15: '?13n',
  25: '?20n',
  26: '?27;1;0;0n',
  53: '?53n',
  55: '?53n',
  56: '?57;0n',
  62: '0*{',
  75: '?70n',
  85: '?83n',
};

/** The answer to a sequence, or nothing if it is not a query. */
export function answerSequence(sequence: Sequence, context: QueryContext): Answer | undefined {
  return QUERIES.get(sequence.name)?.(sequence, context);
}

/** Whether the query is answered from the terminal's report: device attributes, name, pixel sizes, or colour scheme. */
export function needsReport(sequence: Sequence): boolean {
  const query = `${sequence.name} ${sequence.param(0)}`;
  return ['[c 0', '[>c 0', '[=c 0', '[>q 0', '[t 14', '[t 16', '[?n 996'].includes(query);
}

type Query = (sequence: Sequence, context: QueryContext) => Answer | undefined;

/** For queries whose only parameter must be 0. With others, these sequences are replies that a tty has echoed. */
function unparameterised(answer: (context: QueryContext) => string): Query {
  return (sequence, context) => (sequence.count <= 1 && sequence.param(0) === 0 ? answer(context) : NO_REPLY);
}

const deviceAttributes = unparameterised(({ report }) => `${CSI}?${report.attributes ?? DEFAULT_ATTRIBUTES}c`);

function cursorPosition(grid: Grid): string {
  const { x, y, origin } = grid.cursor;
  return `${y + 1 - (origin ? grid.buffer().scrollTop : 0)};${Math.min(x + 1, grid.terminal.cols)}`;
}

const status: Query = (sequence) => {
  if (sequence.param(0) === 6) return (grid) => `${CSI}${cursorPosition(grid)}R`;
  return sequence.param(0) === 5 ? `${CSI}0n` : NO_REPLY;
};

const privateStatus: Query = (sequence, context) => {
  const code = sequence.param(0);
  if (code === 6) return (grid) => `${CSI}?${cursorPosition(grid)};1R`;
  if (code === 996) return schemeReport(context);
  return code in DEVICE_STATUS ? CSI + DEVICE_STATUS[code] : NO_REPLY;
};

const ansiModeStatus: Query = (sequence, { state }) => {
  const mode = sequence.param(0);
  const known = mode === ANSI_MODE.insert || mode === ANSI_MODE.newline;
  return `${CSI}${mode};${known ? (state.ansiModes.has(mode) ? SET : RESET) : UNKNOWN}$y`;
};

const privateModeStatus: Query = (sequence, { state }) => {
  const mode = sequence.param(0);
  const reply = (value: number) => `${CSI}?${mode};${value}$y`;
  if (!KNOWN_MODES.includes(mode)) return reply(UNKNOWN);
  // Restoring the cursor changes origin mode too, so only the grid knows it.
  return mode === MODE.origin
    ? (grid) => reply(grid.cursor.origin ? SET : RESET)
    : reply(state.isOn(mode) ? SET : RESET);
};

function pixels({ size, report }: QueryContext): { width: number; height: number } {
  const { width, height } = report.cell ?? DEFAULT_CELL;
  return { width: width * size.cols, height: height * size.rows };
}

/** Titles are reported as empty: a program could otherwise have text of its choice typed into the shell. */
const windowReport: Query = (sequence, context) => {
  const { cols, rows } = context.size;
  const { width, height } = pixels(context);
  const reports: Record<number, string> = {
    11: `${CSI}1t`,
    13: `${CSI}3;0;0t`,
    14: `${CSI}4;${height};${width}t`,
    15: `${CSI}5;${height};${width}t`,
    16: `${CSI}6;${height / rows};${width / cols}t`,
    18: `${CSI}8;${rows};${cols}t`,
    19: `${CSI}9;${rows};${cols}t`,
    20: `${OSC}L${ST}`,
    21: `${OSC}l${ST}`,
  };
  return reports[sequence.param(0)];
};

const graphicsLimits: Query = (sequence, context) => {
  const item = sequence.param(0);
  if (!context.report.attributes?.split(';').slice(1).includes(SIXEL_ATTRIBUTE)) return `${CSI}?${item};3;0S`;
  const { width, height } = pixels(context);
  return `${CSI}?${item};${item === 1 ? '0;256' : item === 2 ? `0;${width};${height}` : '1;0'}S`;
};

const terminalParameters: Query = (sequence) =>
  sequence.param(0) <= 1 ? `${CSI}${sequence.param(0) + 2};1;1;128;128;1;0x` : NO_REPLY;

/** Reports of checksums, presentation and terminal state, character sets, extent, locator, attributes and palettes. */
const UNANSWERED = ['[*y', '[$w', '[$u', '[&u', '["v', "['|", '[#|', '[#R', '[?g', '[+x', '[,x'];

const QUERIES = new Map<string, Query>([
  ['Z', deviceAttributes],
  ['[c', deviceAttributes],
  ['[>c', unparameterised(({ report }) => `${CSI}>${report.secondaryAttributes ?? DEFAULT_SECONDARY_ATTRIBUTES}c`)],
  ['[=c', unparameterised(() => `${DCS}!|00000000${ST}`)],
  ['[>q', unparameterised(({ report }) => `${DCS}>|${report.name ?? 'mux'}${ST}`)],
  ['[?u', unparameterised(({ state }) => `${CSI}?${currentFlags(state.keyboard[state.screen])}u`)],
  ['[n', status],
  ['[?n', privateStatus],
  ['[$p', ansiModeStatus],
  ['[?$p', privateModeStatus],
  ['[t', windowReport],
  ['[?S', graphicsLimits],
  // Leave modifyOtherKeys unanswered. If told that it is on, vim ignores its mappings for keys from a terminal that
  // lacks it.
  ['[?m', () => NO_REPLY],
  ['[x', terminalParameters],
  ...UNANSWERED.map((name): [string, Query] => [name, () => NO_REPLY]),
]);

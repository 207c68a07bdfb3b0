// Filters control strings: most pass into the log, but queries, clipboard access, status reports and mux's own marks
// do not.

import { REPORT_BYTES_MAX } from '../../protocol/status';
import { clipboardWrite } from '../clipboard';
import { CLOSE_LINK, DCS, LINK, OSC, ST } from '../codes';
import type { Answer } from '../emulator/backlog';
import { PROTECTED, sgrOf } from '../pen';
import type { ControlString } from '../sequence';
import { colourList, isColourCommand, replayColours, setColour } from '../state/colours';
import type { QueryContext } from '../state/state';
import { colourOf } from './colour-queries';
import { imageSupport, isImageQuery } from './images';
import { isProgress, PROGRAM_STATUS, parseProgress, parseReport, type StatusChange } from './status';

/** What to do with a string that does not go into the log unchanged. With no field set, it is just dropped. */
export interface Removal {
  answers?: Answer[];
  /** What goes into the log in its place. */
  replacement?: string;
  clipboard?: Uint8Array;
  mark?: string;
  /** A status report or a progress bar. One that is dropped has no change. */
  report?: { change: StatusChange | undefined };
}

const [CLIPBOARD, KITTY_CLIPBOARD, ITERM, MARK] = [52, 5522, 1337, 7770];

/** Queries that get no answer: kitty's colours and notifications, pointer, font, features and application id. */
const UNANSWERED: Record<number, RegExp> = {
  21: /=\?/,
  22: /^\?/,
  50: /^\?/,
  60: /^/,
  61: /^/,
  62: /^/,
  99: /^[^;]*\bp=(\?|alive)/,
  176: /^\?/,
};

const CAPABILITIES = new Map([
  ['Co', '256'],
  ['colors', '256'],
  ['RGB', '8/8/8'],
  // How to write the clipboard. Neovim uses OSC 52 only where it is told of it.
  ['Ms', '\x1b]52;%p1%s;%p2%s\x07'],
]);

/** Returns undefined if the string passes unchanged. */
export function filterString(string: ControlString, context: QueryContext): Removal | undefined {
  const { kind, head } = string;
  if (kind === ']') return filterCommand(string, context);
  const query = kind === 'P' ? /^[\d;]*([$+]q|\+Q)/.exec(head) : null;
  if (query) {
    const data = head.slice(query[0].length);
    if (query[1] === '+Q') return {};
    return { answers: query[1] === '$q' ? [settingStatus(data, context)] : data.split(';').map(capability) };
  }
  return isImageQuery(string) ? { answers: [imageSupport(string, context)] } : undefined;
}

function filterCommand(string: ControlString, context: QueryContext): Removal | undefined {
  const command = string.command();
  // A number that is spelled oddly, such as "+52" or 2^32 + 52, may be read as 52 by some terminal.
  if (!command) return /^[A-Za-z;]/.test(string.head) && !string.long ? undefined : {};
  const { code, data } = command;
  if (code === CLIPBOARD || (code === ITERM && data.startsWith('Copy='))) {
    return { clipboard: clipboardWrite(string)?.sequence };
  }
  if (code === MARK) return { mark: string.text().replace(/^\d+;?/, '') };
  if (code === PROGRAM_STATUS) return filterStatus(string, data);
  if (isProgress(code, data)) return { report: { change: parseProgress(data) } };
  if (code === KITTY_CLIPBOARD || UNANSWERED[code]?.test(data)) return {};
  if (code === ITERM) return filterItermCommand(data, context);
  if (string.long && code === LINK) return { replacement: CLOSE_LINK };
  if (string.long && isColourCommand(code)) return {};
  return isColourCommand(code) && data.includes('?') ? colourQueries(string, code, data, context) : undefined;
}

function filterStatus({ start, end, terminator }: ControlString, data: string): Removal {
  if (data === '?') return { answers: [`${OSC}${PROGRAM_STATUS};?${terminator}`] };
  return { report: { change: end - start > REPORT_BYTES_MAX ? undefined : parseReport(data) } };
}

function filterItermCommand(data: string, { report }: QueryContext): Removal | undefined {
  if (data === 'ReportCellSize' && report.cell && report.name?.startsWith('iTerm2')) {
    return { answers: [`${OSC}${ITERM};ReportCellSize=${report.cell.height};${report.cell.width}${ST}`] };
  }
  return /^(Report|Capabilities|RequestUpload|CopyToClipboard|EndCopy)/.test(data) ? {} : undefined;
}

function colourQueries({ terminator }: ControlString, code: number, data: string, context: QueryContext): Removal {
  const list = colourList(code, data);
  const changes = list.filter(([, value]) => value !== '' && !value.includes('?'));
  const answers: string[] = [];
  for (const [name, value] of list) {
    setColour(context.state.colours, name, value);
    const colour = value === '?' && colourOf(name, context);
    if (colour) answers.push(`${OSC}${name};${colour}${terminator}`);
  }
  return { answers, replacement: replayColours(changes) };
}

/** DECRQSS. */
function settingStatus(name: string, { state, size }: QueryContext): Answer {
  const valid = (setting: string | number) => `${DCS}1$r${setting}${name}${ST}`;
  if (name === 'm') return (grid) => valid(sgrOf(grid.pen).slice(2, -1) || 0);
  if (name === '"q') return (grid) => valid(grid.pen.bg & PROTECTED ? 1 : 0);
  if (name === 'r') return (grid) => valid(`${grid.buffer().scrollTop + 1};${grid.buffer().scrollBottom + 1}`);
  if (name === ' q') return valid(state.cursorShape);
  if (name === '"p') return valid('62;1');
  if (name === '$|') return valid(size.cols);
  return name === 't' || name === '*|' ? valid(size.rows) : `${DCS}0$r${ST}`;
}

/** XTGETTCAP. The reply repeats the name, so a name that is not plain hexadecimal is left out. */
function capability(hexName: string): string {
  if (!/^([\da-f]{2}){1,64}$/i.test(hexName)) return `${DCS}0+r${ST}`;
  const value = CAPABILITIES.get(hexName.replace(/../g, (hex) => String.fromCharCode(Number.parseInt(hex, 16))));
  const hexValue = value?.replace(/./g, (character) =>
    character.charCodeAt(0).toString(16).padStart(2, '0').toUpperCase(),
  );
  return hexValue ? `${DCS}1+r${hexName}=${hexValue}${ST}` : `${DCS}0+r${hexName}${ST}`;
}

// The rows that mux lays over a session: notices, a prompt, a link's trouble, and help.

import { controlLabel } from '../../../terminal/input/keys';
import { pad, wrap } from '../../../terminal/paint/line';
import { textWidth } from '../../../terminal/width';
import type { Host } from '../host';
import { linkProblemOf } from '../link-status';
import type { Tile } from '../tile';
import type { UiState } from '../ui-state';
import { helpLines } from './help';
import { noticeBar, plainBar, type Style } from './styles';

/** Of a notice or a prompt. A daemon's text has no bound of its own, and more would not fit on a screen. */
const TEXT_MAX = 4096;

export interface Cover {
  lines: string[];
  /** The cursor's column in the last line, where the user is typing there. */
  caret?: number;
}

export const NO_COVER: Cover = { lines: [] };

function bars(texts: string[], width: number, style: Style, typing = false): Cover {
  const rows = texts.flatMap((text) => wrap(text.slice(0, TEXT_MAX), width - 1));
  return {
    lines: rows.map((row) => style(pad(` ${row}`, width))),
    caret: typing ? Math.min(1 + textWidth(rows.at(-1) ?? ''), width - 1) : undefined,
  };
}

export function stack(...covers: Cover[]): Cover {
  return { lines: covers.flatMap(({ lines }) => lines), caret: covers.findLast(({ lines }) => lines.length)?.caret };
}

/** The last `rows` of a cover that is being typed into, and the first of any other. */
export function limit({ lines, caret }: Cover, rows: number): Cover {
  return { lines: caret === undefined ? lines.slice(0, rows) : lines.slice(Math.max(lines.length - rows, 0)), caret };
}

/** What a host has to say under `headline`: why its link is down, what ssh remarked, and what ssh asks. */
export function hostCover(host: Host, headline: string[], width: number, now: number): Cover {
  const problem = linkProblemOf(host.client.state, now);
  if (host.question) return bars([...headline, ...host.remarks, host.question.shown], width, noticeBar, true);
  if (!problem) return NO_COVER;
  return bars([...headline, ...(problem.reason ? [problem.reason] : []), ...host.remarks], width, noticeBar);
}

/** The trouble of the host whose session fills the screen. */
export function linkCover(ui: UiState, { host }: Tile, now: number): Cover {
  const problem = linkProblemOf(host.client.state, now);
  const prefix = controlLabel(ui.prefix);
  const wayOut = ui.stranded(now) ? `${prefix} gives up` : `${prefix} d detaches`;
  return hostCover(host, problem ? [`mux: ${problem.summary} (${host.label}); ${wayOut}`] : [], ui.size.cols, now);
}

/** What belongs to no one tile. */
export function deskCover(ui: UiState, now: number): Cover {
  const { cols } = ui.size;
  const notices = ui.notices.showing(now).map((text) => `mux: ${text}`);
  return stack(
    ui.help ? { lines: helpLines(ui) } : NO_COVER,
    bars(notices, cols, noticeBar),
    ui.prompt ? bars([ui.prompt.shown], cols, plainBar, true) : NO_COVER,
  );
}

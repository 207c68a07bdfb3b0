// The rows that mux lays over a session: notices, a prompt, a link's trouble, and help.

import { controlLabel } from '../../../terminal/input/keys';
import { textWidth } from '../../../terminal/width';
import type { Desk } from '../desk';
import type { Host } from '../host';
import type { Tile } from '../tile';
import { troubleOf } from '../trouble';
import { helpLines } from './help';
import { pad, wrap } from './line';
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
  const trouble = troubleOf(host.client.state, now);
  if (host.question) return bars([...headline, ...host.remarks, host.question.shown], width, noticeBar, true);
  if (!trouble) return NO_COVER;
  return bars([...headline, ...(trouble.reason ? [trouble.reason] : []), ...host.remarks], width, noticeBar);
}

/** The trouble of the host whose session fills the screen. */
export function linkCover(desk: Desk, { host }: Tile, now: number): Cover {
  const trouble = troubleOf(host.client.state, now);
  const prefix = controlLabel(desk.prefix);
  const wayOut = desk.stranded(now) ? `${prefix} gives up` : `${prefix} d detaches`;
  return hostCover(host, trouble ? [`mux: ${trouble.summary} (${host.label}); ${wayOut}`] : [], desk.size.cols, now);
}

/** What belongs to no one tile. */
export function deskCover(desk: Desk, now: number): Cover {
  const { cols } = desk.size;
  const notices = desk.notices.showing(now).map((text) => `mux: ${text}`);
  return stack(
    desk.help ? { lines: helpLines(desk) } : NO_COVER,
    bars(notices, cols, noticeBar),
    desk.prompt ? bars([desk.prompt.shown], cols, plainBar, true) : NO_COVER,
  );
}

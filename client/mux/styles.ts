// The colours of what mux itself draws. They are from the terminal's own palette, so they follow its theme.
import type { Attention } from '../../protocol/attention';
import type { ProgramStatus } from '../../protocol/status';
import { CSI, RESET_PEN } from '../../terminal/codes';

const style = (parameters: string) => (text: string) => `${CSI}${parameters}m${text}${RESET_PEN}`;

export type Style = (text: string) => string;

export const plain: Style = (text) => text;
export const strong = style('1');
export const faint = style('2');
export const good = style('32');
export const caution = style('33');
export const urgent = style('1;33');
export const bad = style('31');
export const accent = style('1;36');
export const focusBar = style('30;46');
/** The characters that a query matched, and the same in the selected row. */
export const match = style('1;36');
export const focusMatch = style('1;4;30;46');
export const noticeBar = style('30;43');
export const alarmBar = style('1;37;41');
export const plainBar = style('7');

export function statusStyle({ state }: ProgramStatus): Style {
  return { blocked: urgent, error: bad, working: good, done: good, idle: faint }[state];
}

export function attentionStyle({ kind, status }: Attention): Style {
  if (kind === 'blocked') return urgent;
  if (status === undefined) return caution;
  return status === 0 ? good : bad;
}

// How many cells a character takes, by the same table as the emulator.
import { Unicode11Addon } from '@xterm/addon-unicode11';
import type { IUnicodeVersionProvider } from '@xterm/headless';

/** The addon gives its table only to a terminal, so it is shown one that does nothing but take it. */
function loadTable(): IUnicodeVersionProvider {
  const tables: IUnicodeVersionProvider[] = [];
  const terminal = { unicode: { register: (table: IUnicodeVersionProvider) => tables.push(table) } };
  new Unicode11Addon().activate(terminal as never);
  return tables[0] as IUnicodeVersionProvider;
}

/** The ranges to which emoji have been added since Unicode 11, and will be. */
const NEWER_EMOJI = [
  [0x1f6d5, 0x1f6df],
  [0x1f6fa, 0x1f6fc],
  [0x1f7e0, 0x1f7f0],
  [0x1f90c, 0x1f93a],
  [0x1f93c, 0x1f945],
  [0x1f947, 0x1f9ff],
  [0x1fa70, 0x1faff],
] as const;

function withNewerEmoji(table: IUnicodeVersionProvider): IUnicodeVersionProvider {
  const widthIn11 = table.wcwidth.bind(table);
  const isNewer = (codePoint: number) => NEWER_EMOJI.some(([from, to]) => codePoint >= from && codePoint <= to);
  table.wcwidth = (codePoint) => (codePoint > 0xffff && isNewer(codePoint) ? 2 : widthIn11(codePoint));
  return table;
}

export const WIDTH_TABLE = withNewerEmoji(loadTable());

/** 0 for controls and combining marks, 2 for wide characters, else 1. */
export function cellWidth(codePoint: number): number {
  return WIDTH_TABLE.wcwidth(codePoint);
}

export function textWidth(text: string): number {
  let width = 0;
  for (const character of text) width += cellWidth(character.codePointAt(0) as number);
  return width;
}

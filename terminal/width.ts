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

export const WIDTH_TABLE = loadTable();

/** 0 for controls and combining marks, 2 for wide characters, else 1. */
export function cellWidth(codePoint: number): number {
  return WIDTH_TABLE.wcwidth(codePoint);
}

export function textWidth(text: string): number {
  let width = 0;
  for (const character of text) width += cellWidth(character.codePointAt(0) as number);
  return width;
}

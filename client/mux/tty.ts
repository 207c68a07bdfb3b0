// The user's terminal device: its size, its settings and its raw mode.
import { DEFAULT_SIZE, type Size } from '../../protocol/fields';
import { TERMINAL_KEYS, TERMINAL_SWITCHES } from '../../protocol/inheritance';
import { SIZE_MAX } from '../../protocol/limits';

export function terminalSize(): Size {
  const { columns, rows } = process.stdout;
  return {
    cols: Math.min(columns || DEFAULT_SIZE.cols, SIZE_MAX),
    rows: Math.min(rows || DEFAULT_SIZE.rows, SIZE_MAX),
  };
}

/** Returns what it printed. It is handed stdout, because a child makes its standard input blocking, for us too. */
function stty(argument: string): string {
  const { spawnSync }: typeof import('node:child_process') = require('node:child_process');
  const env = { PATH: `/bin:${process.env.PATH}` };
  return spawnSync('stty', [argument], { stdio: [1, 'pipe', 'ignore'], env, encoding: 'latin1' }).stdout ?? '';
}

/** From what `stty -a` prints. BSD has another name for one key. */
export function parseTerminalModes(report: string): Record<string, string> {
  const keys = Array.from(report.matchAll(/(\w+) = (\S+);/g), ([, name = '', value = '']) => [
    name.replace('reprint', 'rprnt'),
    value.replace('<undef>', 'undef'),
  ]);
  const switches = Array.from(report.matchAll(/(-?)(\w+)/g), ([, off, name]) => [name, off ? 'off' : 'on']);
  return Object.fromEntries([
    ...keys.filter(([name = '']) => TERMINAL_KEYS.includes(name)),
    ...switches.filter(([name = '']) => TERMINAL_SWITCHES.includes(name)),
  ]);
}

/** Call it before `enterRawMode`. */
export function terminalModes(): Record<string, string> {
  return parseTerminalModes(stty('-a'));
}

export function enterRawMode(): void {
  process.stdin.setRawMode(true);
  // Node's raw mode still turns LF into CR LF, which moves the cursor of a program that sends a bare LF.
  stty('-opost');
}

/** Puts back every setting as it was before `enterRawMode`. */
export function leaveRawMode(): void {
  process.stdin.setRawMode(false);
}

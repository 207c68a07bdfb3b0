// The user's terminal device: its size and its raw mode.
import { DEFAULT_SIZE, type Size } from '../../protocol/fields';
import { SIZE_MAX } from '../../protocol/limits';

export function terminalSize(): Size {
  const { columns, rows } = process.stdout;
  return {
    cols: Math.min(columns || DEFAULT_SIZE.cols, SIZE_MAX),
    rows: Math.min(rows || DEFAULT_SIZE.rows, SIZE_MAX),
  };
}

export function enterRawMode(): void {
  process.stdin.setRawMode(true);
  // Node's raw mode still turns LF into CR LF, which moves the cursor of a program that sends a bare LF.
  // stty is handed stdout, because a child makes its standard input blocking, for us too.
  const { spawnSync }: typeof import('node:child_process') = require('node:child_process');
  for (const stty of ['/bin/stty', 'stty']) {
    if (!spawnSync(stty, ['-opost'], { stdio: [1, 'ignore', 'ignore'] }).error) return;
  }
}

/** Puts back every setting as it was before `enterRawMode`. */
export function leaveRawMode(): void {
  process.stdin.setRawMode(false);
}

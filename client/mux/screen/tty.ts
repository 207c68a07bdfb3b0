// The user's terminal device: its size, its settings and its raw mode.
import { DEFAULT_SIZE, type Size } from '../../../protocol/fields';
import { TERMINAL_KEYS, TERMINAL_SWITCHES } from '../../../protocol/inheritance';
import { SIZE_MAX } from '../../../protocol/limits';
import type { TerminalReport } from '../../../protocol/screen';
import { cellIn } from '../../../terminal/input/probe';

export function terminalSize(): Size {
  const { columns, rows } = process.stdout;
  return {
    cols: Math.min(columns || DEFAULT_SIZE.cols, SIZE_MAX),
    rows: Math.min(rows || DEFAULT_SIZE.rows, SIZE_MAX),
  };
}

/** Prints the rows, columns, width and height of `TIOCGWINSZ`, whose number is one on Linux and another on the BSDs. */
const PRINT_WINSIZE = `open T, '<', '/dev/tty'; $_ = "\\0" x 8; ioctl T, $^O eq 'linux' ? 0x5413 : 0x40087468, $_;
  print join ' ', unpack 'S4'`;

/** Perl starts in a few milliseconds, and programs that ask about the terminal wait for it. */
const WINSIZE_MS = 500;

/** A cell's size in pixels, as the terminal has set it on its device. Node and `stty` cannot read that, but Perl can. */
export function deviceCell(): Promise<TerminalReport['cell']> {
  const { execFile }: typeof import('node:child_process') = require('node:child_process');
  const options = { env: { PATH: `/usr/bin:${process.env.PATH}` }, timeout: WINSIZE_MS };
  return new Promise((resolve) =>
    execFile('perl', ['-e', PRINT_WINSIZE], options, (_, printed) => {
      const [rows = 0, cols = 0, width = 0, height = 0] = printed.split(' ').map(Number);
      resolve(rows && cols ? cellIn({ width, height }, { cols, rows }) : undefined);
    }),
  );
}

/** Runs `stty`. The child gets stdout as its input, because it makes that descriptor blocking for mux too. */
function stty(argument: string): string {
  const { spawnSync }: typeof import('node:child_process') = require('node:child_process');
  const env = { PATH: `/bin:${process.env.PATH}` };
  return spawnSync('stty', [argument], { stdio: [1, 'pipe', 'ignore'], env, encoding: 'latin1' }).stdout ?? '';
}

/** Parses the output of `stty -a`. BSD spells `rprnt` as `reprint`. */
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

/** For `parseTerminalModes`. Call it before `enterRawMode`. */
export function terminalModesReport(): string {
  return stty('-a');
}

export function enterRawMode(): void {
  process.stdin.setRawMode(true);
  // Node's raw mode still turns LF into CR LF, which moves the cursor of a program that sends a bare LF.
  stty('-opost');
  stopBlocking();
}

/**
 * `stty` has made the terminal blocking again. libuv has reopened the terminal, so the flag affects only this process. If
 * reopening failed, as it does after `su`, writes stay blocking.
 */
function stopBlocking(): void {
  const { _handle: handle } = process.stdout as unknown as { _handle: { fd: number; setBlocking(on: boolean): void } };
  if (handle.fd !== 1) handle.setBlocking(false);
}

/** Puts back every setting as it was before `enterRawMode`. */
export function leaveRawMode(): void {
  process.stdin.setRawMode(false);
}

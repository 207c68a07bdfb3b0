// This installation of mux: its version, and where its programs are.
import { dirname, join } from 'node:path';
import { version } from '../package.json';

export const VERSION: string = version;

/** The folder of the built programs. Their launchers lie directly in it. */
export function programFolder(): string {
  return __dirname;
}

export function packageFolder(): string {
  return dirname(programFolder());
}

/** A program of this same installation, never whichever one is on PATH. */
export function programPath(name: string): string {
  return join(programFolder(), `${name}.js`);
}

/** How to run this installation's daemon. */
export function thisDaemon(): { node: string; program: string } {
  return { node: process.execPath, program: programPath('muxd') };
}

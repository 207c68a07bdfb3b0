// The daemon's log file. It is bounded, and a failure to write it stops nothing.
import { appendFileSync, mkdirSync, renameSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { readText } from '../machine/files';
import { daemonFile } from '../machine/registry';
import { stripControls } from '../protocol/text';

/** The file is set aside at this size, and one such file is kept. Months of ordinary use. */
export const LOG_FILE_MAX = 512 * 1024;

/** Holds a stack trace. */
const LINE_MAX = 2000;

export interface Log {
  note(text: string): void;
  /** Something that should not happen did, in the named place. */
  fault(where: string, error: unknown): void;
}

export function fileLog(path: string): Log {
  const note = (text: string) => {
    try {
      const size = statSync(path, { throwIfNoEntry: false })?.size;
      if (size === undefined) mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
      else if (size >= LOG_FILE_MAX) renameSync(path, `${path}.old`);
      const line = `${new Date().toISOString()} [${process.pid}] ${stripControls(text.slice(0, LINE_MAX))}\n`;
      appendFileSync(path, line, { mode: 0o600 });
    } catch {
      // A full disk is no reason to lose a shell.
    }
  };
  return { note, fault: (where, error) => note(`fault in ${where}: ${error instanceof Error ? error.stack : error}`) };
}

export function logFile(socket: string): string {
  return daemonFile(socket, 'log');
}

/** All that is kept, oldest first. */
export function readLog(socket: string): string {
  return (readText(`${logFile(socket)}.old`) ?? '') + (readText(logFile(socket)) ?? '');
}

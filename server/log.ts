// The daemon's log file. Its size is limited, and a failure to write it is ignored.
import { daemonFile } from '../machine/registry';
import { appendRotating, readRotating } from '../machine/rotating-file';
import { ignoringErrors } from '../protocol/failure';
import { stripControls } from '../protocol/text';

/** The file is rotated at this size, and one old file is kept. Months of ordinary use. */
export const LOG_FILE_MAX = 512 * 1024;

/** Long enough for a stack trace. */
const LINE_MAX = 2000;

export interface Log {
  note(text: string): void;
  /** Logs an unexpected error, with its stack. */
  fault(where: string, error: unknown): void;
}

export function fileLog(path: string): Log {
  // A full disk must not cost a shell, so errors are ignored.
  const note = (text: string) =>
    ignoringErrors(() => {
      const line = `${new Date().toISOString()} [${process.pid}] ${stripControls(text.slice(0, LINE_MAX))}\n`;
      appendRotating(path, line, LOG_FILE_MAX);
    });
  return { note, fault: (where, error) => note(`fault in ${where}: ${error instanceof Error ? error.stack : error}`) };
}

/** Runs the action, and logs what it throws. */
export function logFaults(log: Log, where: string, action: () => void): void {
  try {
    action();
  } catch (error) {
    log.fault(where, error);
  }
}

export function logFile(socket: string): string {
  return daemonFile(socket, 'log');
}

/** The text of the old file and the current one, oldest first. */
export function readLog(socket: string): string {
  return readRotating(logFile(socket));
}

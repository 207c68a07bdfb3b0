// Runs a program: picks its command, and turns any error into one line and an exit status.
import { writeSync } from 'node:fs';
import { VERSION } from '../../machine/installation';
import { codeOf, Failure, ignoringErrors, messageOf, usageFailure } from '../../protocol/failure';
import { stripControls } from '../../protocol/text';
import { asksFor, findCommand, parseInvocation } from './arguments';
import type { Program } from './command';

/** Whether `print` has had to use `process.stdout`. Later text must then follow it there. */
let streaming = false;

/** Writes to stdout, and resolves once the text has been written, so that an exit cannot cut it short. */
export async function print(text: string): Promise<undefined> {
  const bytes = Buffer.from(text);
  // Setting up the stream takes a twentieth of a short command, so it is left for what one write does not take.
  const written = streaming ? 0 : (ignoringErrors(() => writeSync(1, bytes)) ?? 0);
  if (written === bytes.length) return;
  // A reader such as `head` that has seen enough is no failure.
  if (!streaming) process.stdout.on('error', (error) => process.exit(codeOf(error) === 'EPIPE' ? 0 : 1));
  streaming = true;
  await new Promise((resolve) => process.stdout.write(bytes.subarray(written), resolve));
}

function fail(program: Program, error: unknown): never {
  const reported = program.report?.(error);
  if (reported !== undefined) process.exit(reported);
  // If the terminal is gone, the exit status still reports the failure.
  ignoringErrors(() => writeSync(2, `${program.name}: ${stripControls(messageOf(error))}\n`));
  process.exit((error instanceof Failure ? error.status : undefined) ?? program.failureStatus);
}

async function dispatch(program: Program, argv: string[]) {
  if (/^--complet(e|ion)(=|$)/.test(argv[0] ?? '')) {
    return print(await (await import('./completion')).completionText(program, argv));
  }
  const { command, args } = findCommand(program, argv[0] === 'help' ? [...argv.slice(1), '--help'] : argv);
  if (asksFor('help', command, args)) return print((await import('./help')).helpText(program, command));
  if (asksFor('version', command, args)) return print(`${program.name} ${VERSION}\n`);
  if (!command) throw usageFailure('no command was given', `see \`${program.name} --help\``);
  return command.run(parseInvocation(program, command, args));
}

/** The process exits when the command's function resolves. */
export function main(program: Program): void {
  process.on('uncaughtException', (error) => fail(program, error));
  dispatch(program, process.argv.slice(2)).then(
    (status) => process.exit(status ?? 0),
    (error) => fail(program, error),
  );
}

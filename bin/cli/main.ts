// Runs a program: picks its command, and turns any error into one line and an exit status.
import { writeSync } from 'node:fs';
import { VERSION } from '../../machine/installation';
import { codeOf, Failure, ignoringErrors, messageOf, usageFailure } from '../../protocol/failure';
import { stripControls } from '../../protocol/text';
import { asksFor, findCommand, parseInvocation } from './arguments';
import type { Program } from './command';
import { helpText } from './help';

/** Writes to stdout, and resolves once the text has left, so that an exit cannot cut it short. */
export function print(text: string): Promise<undefined> {
  if (process.stdout.listenerCount('error') === 0) {
    // A reader such as `head` that has seen enough is no failure.
    process.stdout.on('error', (error) => process.exit(codeOf(error) === 'EPIPE' ? 0 : 1));
  }
  return new Promise((resolve) => process.stdout.write(text, () => resolve(undefined)));
}

function fail(program: Program, error: unknown): never {
  const reported = program.report?.(error);
  if (reported !== undefined) process.exit(reported);
  // If the terminal is gone, the exit status still tells.
  ignoringErrors(() => writeSync(2, `${program.name}: ${stripControls(messageOf(error))}\n`));
  process.exit((error instanceof Failure ? error.status : undefined) ?? program.failureStatus);
}

async function dispatch(program: Program, argv: string[]) {
  if (/^--complet(e|ion)(=|$)/.test(argv[0] ?? '')) {
    return print(await (await import('./completion')).completionText(program, argv));
  }
  const { command, args } = findCommand(program, argv);
  if (asksFor('help', command, args)) return print(helpText(program, command));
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

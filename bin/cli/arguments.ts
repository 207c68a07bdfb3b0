// Reads a command line against a program's commands.
import { usageFailure } from '../../protocol/failure';
import type { Command, Flag, Flags, Invocation, Program } from './command';
import { adviceOnSshFlag } from './ssh-flags';
import { tokenizeArguments } from './tokens';

const EVERYWHERE: Flags = { help: { short: 'h', help: '' }, version: { short: 'V', help: '' } };

export function allFlags({ commands }: Program): Flags {
  return Object.assign({}, ...commands.map(({ flags }) => flags));
}

/** The command is the first word that is not a flag or a flag's value, so flags may come before it. */
export function findCommand(program: Program, args: string[]): { command: Command | undefined; args: string[] } {
  const leading = args[0] && program.commands.find(({ name }) => name === args[0]);
  if (leading) return { command: leading, args: args.slice(1) };
  const first = tokenizeArguments(args, allFlags(program)).find(({ kind }) => kind !== 'option');
  const word = first?.kind === 'positional' ? first.value : undefined;
  const named = word ? program.commands.find(({ name }) => name === word) : undefined;
  if (named) return { command: named, args: args.filter((_, index) => index !== first?.index) };
  const unnamed = program.commands.find(({ name }) => name === '');
  if (word !== undefined && !unnamed?.operands) {
    throw usageFailure(`"${word}" is not a command`, `see \`${program.name} --help\``);
  }
  return { command: unnamed, args };
}

/** Whether the flag is a word of its own, so that an "h" in a mistyped flag does not print help and succeed. */
export function asksFor(flag: 'help' | 'version', command: Command | undefined, args: string[]): boolean {
  if (!args.includes(`--${flag}`) && !args.includes(`-${EVERYWHERE[flag]?.short}`)) return false;
  return tokenizeArguments(args, { ...EVERYWHERE, ...command?.flags }).some(
    (token) => token.kind === 'option' && token.name === flag && args[token.index] === token.rawName,
  );
}

function defaultOf({ value, multiple }: Flag): string[] | boolean | undefined {
  if (!value) return false;
  return multiple ? [] : undefined;
}

export function parseInvocation(program: Program, command: Command, args: string[]): Invocation<Flags> {
  const title = `${program.name} ${command.name}`.trim();
  const wrong = (what: string) => usageFailure(what, `see \`${title} --help\``);
  const flags: Record<string, unknown> = {};
  for (const [name, flag] of Object.entries(command.flags)) flags[name] = defaultOf(flag);
  const operands: string[] = [];
  let after: string[] | undefined;

  const tokens = tokenizeArguments(args, command.flags);
  const takesTargets = command.completes === 'target';
  const namesHost = tokens.some((token) => token.kind === 'option' && token.name === 'host');
  const unknown = (flag: string) => {
    const what = `${flag} is not a flag of \`${title}\``;
    const advice = 'ssh-option' in command.flags && (takesTargets || namesHost) && adviceOnSshFlag(flag);
    return advice ? usageFailure(what, advice) : wrong(what);
  };

  for (const token of tokens) {
    if (token.kind === 'option-terminator') {
      if (command.takesCommand) after = [];
    } else if (token.kind === 'positional') {
      if (takesTargets && !after && /^-[46]/.test(token.value)) throw unknown(token.value.slice(0, 2));
      (after ?? operands).push(token.value);
    } else {
      const flag = Object.hasOwn(command.flags, token.name) ? command.flags[token.name] : undefined;
      if (!flag) throw unknown(token.rawName);
      if (flag.value && (token.value === undefined || token.value === '--' || (flag.nonEmpty && !token.value))) {
        throw wrong(`${token.rawName} needs its ${flag.value}`);
      }
      if (!flag.value && token.value !== undefined) throw wrong(`${token.rawName} takes no value`);
      const before = flags[token.name];
      if (typeof before === 'string') throw wrong(`${token.rawName} is given twice, and takes one ${flag.value}`);
      flags[token.name] = Array.isArray(before) ? [...before, token.value] : (token.value ?? true);
    }
  }

  const [least, most] = command.operands ?? [0, 0];
  if (operands.length < least) throw usageFailure('something is missing', `write \`${title} ${command.usage}\``);
  if (operands.length > most) {
    throw wrong(`"${operands[most]}" is one word too many${command.takesCommand ? ' (a command goes after --)' : ''}`);
  }
  if (after?.length === 0) throw wrong('no command follows --');
  return { flags, operands, command: after } as Invocation<Flags>;
}

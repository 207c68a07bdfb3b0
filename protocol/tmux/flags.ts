// Parses the flags of one tmux command, as arguments.c of tmux 3.3 does and with its error texts.
import { tmuxFailure } from './failure';

export interface Syntax {
  name: string;
  /** As for getopt: "dF:t:". */
  flags: string;
  /** The least and the most arguments after the flags. The default is none. */
  operands?: readonly [least: number, most: number];
  /** What follows the name in the usage line. */
  usage?: string;
}

export class Flags {
  constructor(
    /** In the order given. A flag that takes no value has an empty one. */
    readonly given: readonly (readonly [letter: string, value: string])[],
    readonly operands: string[],
  ) {}

  has(letter: string): boolean {
    return this.given.some(([each]) => each === letter);
  }

  /** The last value. */
  get(letter: string): string | undefined {
    return this.all(letter).at(-1);
  }

  all(letter: string): string[] {
    return this.given.filter(([each]) => each === letter).map(([, value]) => value);
  }
}

/** `args` are the words after the command's name. Flags end at `--`, or at the first word that is not one. */
export function parseFlags({ name, flags, operands = [0, 0], usage = '' }: Syntax, args: readonly string[]): Flags {
  const wrong = (text: string) => tmuxFailure(`command ${name}: ${text}`);
  const given: [string, string][] = [];
  const rest = [...args];
  while (/^-./s.test(rest[0] ?? '')) {
    const word = rest.shift() as string;
    if (word === '--') break;
    for (let at = 1; at < word.length; at++) {
      const letter = word.charAt(at);
      if (letter === '?') throw tmuxFailure(`usage: ${name} ${usage}`);
      if (!/[a-z\d]/i.test(letter)) throw wrong(`invalid flag -${letter}`);
      if (!flags.includes(letter)) throw wrong(`unknown flag -${letter}`);
      const takesValue = flags.includes(`${letter}:`);
      const value = takesValue ? word.slice(at + 1) || rest.shift() : '';
      if (value === undefined) throw wrong(`-${letter} expects an argument`);
      given.push([letter, value]);
      if (takesValue) break;
    }
  }
  const [least, most] = operands;
  if (rest.length < least) throw wrong(`too few arguments (need at least ${least})`);
  if (rest.length > most) throw wrong(`too many arguments (need at most ${most})`);
  return new Flags(given, rest);
}

// Cuts a command line into flags and other words, by the rules of Node's `util.parseArgs`. Node compiles that function at
// its first use, which takes a twentieth of a short command.
import type { Flags } from './command';

/** `index` is that of the argument in which the token begins. */
export type Token = { index: number } & (
  | { kind: 'option-terminator' }
  | { kind: 'positional'; value: string }
  | { kind: 'option'; name: string; rawName: string; value: string | undefined }
);

/** Text such as "- done" or "-1" begins with a dash too, but cannot be a flag. */
const FLAG = /^-(-*[a-zA-Z]|--+$)/;

/** A flag that is not among `flags` is read as a switch. */
export function tokenizeArguments(args: string[], flags: Flags): Token[] {
  const tokens: Token[] = [];
  const takesValue = (name: string) => Object.hasOwn(flags, name) && Boolean(flags[name]?.value);
  let terminated = false;
  for (let at = 0; at < args.length; at++) {
    const index = at;
    const arg = args[index] as string;
    const addOption = (name: string, rawName: string, joined: string | undefined) => {
      const value = joined ?? (takesValue(name) ? args[++at] : undefined);
      tokens.push({ kind: 'option', index, name, rawName, value });
    };
    if (arg === '--' && !terminated) {
      terminated = true;
      tokens.push({ kind: 'option-terminator', index });
    } else if (terminated || !FLAG.test(arg)) {
      tokens.push({ kind: 'positional', index, value: arg });
    } else if (arg.startsWith('--')) {
      const end = arg.includes('=') ? arg.indexOf('=') : undefined;
      addOption(arg.slice(2, end), arg.slice(0, end), end === undefined ? undefined : arg.slice(end + 1));
    } else {
      for (let next = 2; next <= arg.length; next++) {
        const letter = arg.charAt(next - 1);
        const name = Object.keys(flags).find((each) => flags[each]?.short === letter) ?? letter;
        addOption(name, `-${letter}`, (takesValue(name) && arg.slice(next)) || undefined);
        if (takesValue(name)) break;
      }
    }
  }
  return tokens;
}

// Turns any command into one line of printable ASCII that its shell will take whole.
// Inside `eval`, an unclosed quote is an error and not a prompt for more, and `!` and tabs mean nothing to the editor.
import { toBytes } from '../../protocol/bytes';
import { shellQuote } from '../../protocol/text';
import type { Dialect } from '../shell/startup';

/** A terminal that is not in raw mode cuts a line at 1024 bytes on some systems, and editors are slow on long ones. */
const LINE_MAX = 900;

const NAMED: Record<string, string> = { '\n': '\\n', '\t': '\\t' };

function escaped(text: string, lead: string): string {
  const hex = (byte: number) => `${lead}${byte.toString(16).padStart(2, '0')}`;
  return NAMED[text] ?? Array.from(toBytes(text), hex).join('');
}

function quote(text: string, dialect: Dialect): string | undefined {
  if (/^[ -~]*$/.test(text)) return shellQuote(text);
  if (dialect === 'sh') return undefined;
  if (dialect !== 'fish') return `$'${text.replace(/[^ -~]|['\\!]/gu, (each) => escaped(each, '\\x'))}'`;
  return text.replace(/([ -~]+)|[^ -~]/gu, (each, plain) => (plain ? shellQuote(plain) : escaped(each, '\\X')));
}

/** Undefined if the command is too long or cannot be quoted, and so has to be read from a file. */
export function evalLine(command: string, dialect: Dialect): string | undefined {
  // The space keeps `eval` from reading a leading dash as its own option.
  const quoted = command.length <= LINE_MAX ? quote(command.replace(/^-/, ' -'), dialect) : undefined;
  return quoted !== undefined && quoted.length <= LINE_MAX ? `eval ${quoted}` : undefined;
}

export function fileLine(path: string, dialect: Dialect): string {
  const quoted = quote(path, dialect) ?? shellQuote(path);
  if (dialect === 'sh') return `. ${quoted}`;
  return dialect === 'fish' ? `eval (string collect <${quoted})` : `eval "$(<${quoted})"`;
}

/** A word for a shell that has no `$'...'`. Control characters would act as keys, so `printf` makes them. */
function quoteForSh(word: string): string {
  const octal = (character: string) =>
    Array.from(toBytes(character), (byte) => `\\${byte.toString(8).padStart(3, '0')}`).join('');
  // A command substitution drops its last newlines, so a newline is taken from the end of IFS, which every sh sets.
  const quotePart = (part: string) =>
    part === '\n' ? `"\${IFS#??}"` : /\p{Cc}/u.test(part) ? `"$(printf '${octal(part)}')"` : shellQuote(part);
  return word
    .split(/(\p{Cc})/u)
    .filter(Boolean)
    .map(quotePart)
    .join('');
}

/** The line that runs exactly these words. It has no control character, so typing it does nothing until Enter. */
export function pipelineLine(pipeline: string[][], dialect: Dialect): string {
  return pipeline.map((words) => words.map((word) => quote(word, dialect) ?? quoteForSh(word)).join(' ')).join(' | ');
}

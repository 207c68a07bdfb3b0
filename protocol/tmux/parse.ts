// Parses a string of tmux commands, or a configuration file, into the words of each command.
//
// A block in braces becomes one word: its commands as a string, which parses to the same words again. A command that
// takes commands as an argument therefore handles both spellings alike.
import { messageOf } from '../failure';
import { tmuxFailure } from './failure';
import { type Expansions, Lexer, type Token } from './lexer';

/** Braces and `%if` within each other. People nest three or four. */
export const BLOCK_DEPTH_MAX = 100;

export interface ParsedCommand {
  /** `NAME=value` becomes the `set-environment` that it amounts to. */
  words: string[];
  /** Where it begins, from 1. */
  line: number;
}

export interface ParseOptions extends Expansions {
  /** Whether the format of an `%if` holds. */
  holds?(format: string, line: number): boolean;
  /** An error begins with this name and its line. */
  file?: string;
  /** With this, an error skips the rest of its line instead of being thrown. */
  onError?(message: string, line: number): void;
}

export function quoteWord(word: string): string {
  if (/^(%\d+|[\w@+=:,./^|!*?<>()[\]&-][\w%@+=:,./^|!*?<>()[\]&-]*)$/.test(word)) return word;
  const named: Record<string, string> = { '\n': '\\n', '\r': '\\r', '\t': '\\t' };
  return `"${word.replace(/["\\$\n\r\t]|^~/g, (char) => named[char] ?? `\\${char}`)}"`;
}

/** The inverse of `parseCommands`. */
export function printCommands(commands: readonly (readonly string[])[]): string {
  return commands.map((words) => words.map(quoteWord).join(' ')).join(' ; ');
}

class CommandParser {
  private readonly lexer: Lexer;
  private readonly assigned = new Map<string, string>();
  private ahead: Token | undefined;

  constructor(
    text: string,
    private readonly options: ParseOptions,
  ) {
    const variable = (name: string) => this.assigned.get(name) ?? options.variable(name);
    this.lexer = new Lexer(text, { variable, homeOf: options.homeOf });
  }

  all(): ParsedCommand[] {
    const { file, onError } = this.options;
    const commands: ParsedCommand[] = [];
    for (;;) {
      try {
        this.statements(commands, 0, true);
        if (this.next().kind === 'end') return commands;
        throw tmuxFailure('syntax error');
      } catch (error) {
        const { line } = this.lexer;
        if (!onError) throw file ? tmuxFailure(`${file}:${line}: ${messageOf(error)}`) : error;
        onError(messageOf(error), line);
        this.ahead = undefined;
        this.lexer.skipLine();
      }
    }
  }

  private peek(): Token {
    this.ahead ??= this.lexer.next();
    return this.ahead;
  }

  private next(): Token {
    const token = this.peek();
    this.ahead = undefined;
    return token;
  }

  private expect(kind: Token['kind']): Token {
    if (this.peek().kind !== kind) throw tmuxFailure('syntax error');
    return this.next();
  }

  /** Stops before a token that no statement begins with. `active` is false in a branch that is not taken. */
  private statements(into: ParsedCommand[], depth: number, active: boolean): void {
    if (depth > BLOCK_DEPTH_MAX) throw tmuxFailure(`blocks are nested more than ${BLOCK_DEPTH_MAX} deep`);
    for (;;) {
      const { kind, text, line } = this.peek();
      const hidden = kind === 'directive' && text === '%hidden';
      if (hidden) this.next();
      if (kind === '\n' || kind === ';') this.next();
      else if (kind === 'directive' && text === '%if') this.condition(into, depth, active);
      else if (kind === 'word' || hidden) {
        const words = this.command(depth, active, hidden);
        if (active) into.push({ words, line });
      } else return;
    }
  }

  private command(depth: number, active: boolean, hidden: boolean): string[] {
    const words = [this.expect('word').text];
    const [, name, value = ''] = /^([a-z_]\w*)=(.*)$/is.exec(words[0] as string) ?? [];
    if (name) {
      if (active) this.assigned.set(name, value);
      return ['set-environment', hidden ? '-gh' : '-g', name, value];
    }
    if (hidden) throw tmuxFailure('syntax error');
    while (this.peek().kind === 'word' || this.peek().kind === '{') {
      const { kind, text } = this.next();
      const block: ParsedCommand[] = [];
      if (kind === '{') {
        this.statements(block, depth + 1, active);
        this.expect('}');
      }
      words.push(kind === '{' ? printCommands(block.map((each) => each.words)) : text);
    }
    return words;
  }

  private condition(into: ParsedCommand[], depth: number, active: boolean): void {
    let taken = false;
    for (let { text, line } = this.next(); text !== '%endif'; { text, line } = this.expect('directive')) {
      if (!['%if', '%elif', '%else'].includes(text)) throw tmuxFailure('syntax error');
      const format = text === '%else' ? undefined : this.expect('word').text;
      const takes: boolean = active && !taken && (format === undefined || !!this.options.holds?.(format, line));
      taken ||= takes;
      this.statements(into, depth + 1, takes);
    }
  }
}

export function parseCommands(text: string, options: ParseOptions): ParsedCommand[] {
  return new CommandParser(text, options).all();
}

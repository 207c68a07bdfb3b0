// Cuts tmux's command language into tokens, as cmd-parse.y of tmux 3.3 does. Unlike tmux, it skips a BOM and takes CRLF.
import { tmuxFailure } from './failure';

export interface Expansions {
  /** For `$NAME`, and `HOME` for `~`. */
  variable(name: string): string | undefined;
  /** For `~user`. */
  homeOf?(user: string): string | undefined;
}

export interface Token {
  /** A `directive` is a word such as `%if`. */
  kind: 'word' | 'directive' | '\n' | ';' | '{' | '}' | 'end';
  text: string;
  /** From 1. */
  line: number;
}

const ESCAPES = new Map(Object.entries({ a: 7, b: 8, e: 27, f: 12, n: 10, r: 13, s: 32, t: 9, v: 11 }));

export class Lexer {
  private readonly text: string;
  /** The offsets at which a line of the source begins, including lines that were joined to the one before. */
  private readonly lineStarts = [0];
  private at = 0;
  private linesPassed = 0;
  private afterDirective = false;

  constructor(
    source: string,
    private readonly expansions: Expansions,
  ) {
    let text = '';
    const lines = source.replace(/^\ufeff/, '').split(/\r?\n/);
    for (const [index, line] of lines.entries()) {
      let backslashes = 0;
      while (line[line.length - 1 - backslashes] === '\\') backslashes++;
      if (index === lines.length - 1) text += line;
      else text += backslashes % 2 ? line.slice(0, -1) : `${line}\n`;
      if (index < lines.length - 1) this.lineStarts.push(text.length);
    }
    this.text = text;
  }

  get line(): number {
    while ((this.lineStarts[this.linesPassed] ?? Infinity) <= this.at) this.linesPassed++;
    return this.linesPassed;
  }

  next(): Token {
    this.take(/[ \t]*/y);
    const { line, afterDirective } = this;
    this.afterDirective = false;
    if (afterDirective && this.text.startsWith('#{', this.at)) return { kind: 'word', text: this.format(), line };
    this.take(/#[^\n]*/y);
    if (this.at >= this.text.length) return { kind: 'end', text: '', line };
    const mark = this.take(/[\n;{}]/y);
    if (mark) return { kind: mark as Token['kind'], text: mark, line };
    const percent = this.take(/%[^ \t\n]*/y);
    if (!percent) return { kind: 'word', text: this.word(), line };
    this.afterDirective = /[^%\d]/.test(percent);
    return { kind: this.afterDirective ? 'directive' : 'word', text: percent, line };
  }

  /** After an error, goes on to the end of the line. */
  skipLine(): void {
    if (this.text[this.at - 1] !== '\n') this.take(/[^\n]*/y);
  }

  private take(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.at;
    const found = pattern.exec(this.text)?.[0];
    this.at += found?.length ?? 0;
    return found;
  }

  private format(): string {
    let text = '';
    let depth = 0;
    do {
      const part = this.take(/#?[^\n]/y);
      if (!part) throw tmuxFailure('syntax error');
      depth += part === '#{' ? 1 : part === '}' ? -1 : 0;
      text += part;
    } while (depth > 0);
    return text;
  }

  private word(): string {
    let word = '';
    let quote = '';
    /** The quoting of the character before. A tilde is expanded only where that has just changed. */
    let lastQuote: string | undefined;
    while (this.at < this.text.length) {
      const char = this.text.charAt(this.at);
      if (!quote && ' \t\n;}'.includes(char)) break;
      this.at++;
      if (quote ? char === quote : char === '"' || char === "'") {
        quote = quote ? '' : char;
        continue;
      }
      // Within quotes, a new line loses its indentation, and a comment that it begins with.
      if (char === '\n') this.take(/[ \t]*(#(?![,#{}:])[^\n]*)?/y);
      if (quote === "'") word += char;
      else if (char === '\\') word += this.escape();
      else if (char === '$') word += this.variable();
      else word += char === '~' && lastQuote !== quote ? this.home() : char;
      lastQuote = quote;
    }
    return word;
  }

  private escape(): string {
    const octal = this.take(/[0-3][0-7]{2}(\\[23][0-7]{2})*/y);
    if (octal) return new TextDecoder().decode(Uint8Array.from(octal.split('\\'), (each) => Number.parseInt(each, 8)));
    const unicode = this.take(/u[\da-fA-F]{4}|U00(0[\da-fA-F]|10)[\da-fA-F]{4}/y);
    if (unicode) return String.fromCodePoint(Number.parseInt(unicode.slice(1), 16));
    const char = this.take(/./sy);
    if (char === undefined) throw tmuxFailure('syntax error');
    if (/[0-7]/.test(char)) throw tmuxFailure('invalid octal escape');
    if (/u/i.test(char)) throw tmuxFailure(`invalid \\${char} argument`);
    return String.fromCharCode(ESCAPES.get(char) ?? char.charCodeAt(0));
  }

  private variable(): string {
    const name = this.take(/\{\w*\}|[a-z_]\w*/iy);
    if (name) return this.expansions.variable(name.replace(/[{}]/g, '')) ?? '';
    if (this.text[this.at] === '{') throw tmuxFailure('invalid environment variable');
    return '$';
  }

  private home(): string {
    const user = this.take(/[^/ \t\n"']*/y);
    const home = user ? this.expansions.homeOf?.(user) : this.expansions.variable('HOME');
    if (home === undefined) throw tmuxFailure('syntax error');
    return home;
  }
}

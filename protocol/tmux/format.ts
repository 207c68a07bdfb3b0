// Expands tmux's formats, as format.c of tmux 3.3 does. As there, a malformed `#{...}` ends the text without an error.
import { tmuxFailure } from './failure';
import {
  calculated,
  colourDigits,
  type Measure,
  padded,
  styledWidth,
  substituted,
  trimmed,
  wholeNumber,
} from './format-modifiers';
import { type Modifier, skipTo, splitModifiers, splitPair } from './format-syntax';
import { shortTime, strftime } from './format-time';
import { extendedRegExp, matchesGlob } from './patterns';

/** Formats within formats, as in tmux. Deeper ones are empty. */
export const FORMAT_DEPTH_MAX = 100;
/** Expansions for one format. A loop over every pane of a full daemon takes fewer; an option that names itself, more. */
export const FORMAT_STEPS_MAX = 200_000;
/** Characters that one format expands to. */
export const FORMAT_LENGTH_MAX = 16 * 1024 * 1024;

/** What a format is about: a session, a window or a pane, or none of them. */
export interface FormatScope {
  /** An option, a variable or an environment variable. A time is in seconds since 1970. */
  lookup(name: string): string | undefined;
  /** What `#{S:}`, `#{W:}` and `#{P:}` loop over. */
  each?(kind: 'S' | 'W' | 'P'): { scope: FormatScope; active: boolean }[];
  /** The rows of the pane's screen, for `#{C:}`. */
  rows?(): string[];
  /** What `#(command)` gives. */
  job?(command: string): string;
}

export interface FormatOptions {
  /** The format goes through strftime first, as that of `display-message` does. */
  time?: boolean;
  now?: Date;
  /** The default counts code points. */
  measure?: Measure;
}

const ALIASES: Record<string, string> = {
  D: 'pane_id',
  F: 'window_flags',
  H: 'host',
  I: 'window_index',
  P: 'pane_index',
  S: 'session_name',
  T: 'pane_title',
  W: 'window_name',
  h: 'host_short',
};

export function isTrue(value: string | undefined): boolean {
  return !!value && value !== '0';
}

function matches(pattern: string, text: string, flags = ''): boolean {
  const ignoreCase = flags.includes('i');
  if (!flags.includes('r')) return matchesGlob(pattern, text, { ignoreCase });
  return extendedRegExp(pattern, ignoreCase ? 'i' : '')?.test(text) ?? false;
}

const COMPARISONS: Record<string, (a: string, b: string, flags?: string) => boolean> = {
  '||': (a, b) => isTrue(a) || isTrue(b),
  '&&': (a, b) => isTrue(a) && isTrue(b),
  '==': (a, b) => a === b,
  '!=': (a, b) => a !== b,
  '<': (a, b) => a < b,
  '>': (a, b) => a > b,
  '<=': (a, b) => a <= b,
  '>=': (a, b) => a >= b,
  m: matches,
};

const bit = (value: boolean) => (value ? '1' : '0');
const basename = (path: string) => /([^/]+)\/*$/.exec(path)?.[1] ?? (path ? '/' : '.');
const dirname = (path: string) => /^(.*[^/])\/+[^/]/s.exec(path)?.[1] ?? (path.startsWith('/') ? '/' : '.');

type Find = (name: string) => Modifier | undefined;

class Expansion {
  private depth = 0;
  private steps = 0;

  constructor(
    private readonly now: Date,
    private readonly measure: Measure,
    private time: boolean,
  ) {}

  expand(format: string, scope: FormatScope, time = this.time): string {
    if (++this.steps > FORMAT_STEPS_MAX) throw tmuxFailure(`format needs more than ${FORMAT_STEPS_MAX} expansions`);
    if (this.depth >= FORMAT_DEPTH_MAX) return '';
    const outer = this.time;
    this.time = time;
    this.depth++;
    const text = this.scan(time ? strftime(format, this.now) : format, scope);
    this.depth--;
    this.time = outer;
    return text;
  }

  private scan(format: string, scope: FormatScope): string {
    let text = '';
    for (let at = 0; ; ) {
      const hash = format.indexOf('#', at);
      if (hash < 0) return text + format.slice(at);
      text += format.slice(at, hash);
      const [value, end] = this.sequence(format, hash, scope);
      if (value === undefined) return text;
      text += value;
      if (text.length > FORMAT_LENGTH_MAX) throw tmuxFailure(`format is longer than ${FORMAT_LENGTH_MAX} characters`);
      at = end;
    }
  }

  /** What the `#` at this offset begins, and where that ends. */
  private sequence(format: string, hash: number, scope: FormatScope): [value: string | undefined, end: number] {
    const char = format.charAt(hash + 1);
    if (char === '{') {
      const end = skipTo(format, '}', hash);
      return [end < 0 ? undefined : this.replace(format.slice(hash + 2, end), scope), end + 1];
    }
    if (char === '(') {
      let end = hash + 1;
      for (let depth = 1; depth > 0 && ++end < format.length; ) depth += { '(': 1, ')': -1 }[format.charAt(end)] ?? 0;
      if (end >= format.length) return [undefined, end];
      return [scope.job?.(this.expand(format.slice(hash + 2, end), scope, false)) ?? '', end + 1];
    }
    // A style keeps all of its hashes, for whatever draws it.
    const style = char === '#' ? /^#+\[/.exec(format.slice(hash))?.[0] : undefined;
    if (style) return [style, hash + style.length];
    if (char && '#,}'.includes(char)) return [char, hash + 2];
    const alias = ALIASES[char];
    return [alias ? (scope.lookup(alias) ?? '') : `#${char}`, hash + 2];
  }

  private replace(inside: string, scope: FormatScope): string | undefined {
    const expand = (format: string) => this.expand(format, scope);
    const split = splitModifiers(inside);
    const modifiers = split.modifiers.map(({ name, args }) => ({ name, args: args.map(expand) }));
    const find: Find = (name) => modifiers.findLast((each) => each.name === name);
    let value = this.valueOf(split.body, modifiers, find, scope);
    if (value === undefined) return undefined;
    if (find('E') || find('T')) value = this.expand(value, scope, find('E') ? this.time : true);
    for (const { name, args } of modifiers) {
      const [pattern = '', replacement, flags] = args;
      if (name === 's' && replacement !== undefined) {
        value = substituted(value, expand(pattern), expand(replacement), flags);
      }
    }
    const [limit, marker = ''] = find('=')?.args ?? [];
    value = trimmed(value, wholeNumber(limit), marker, this.measure);
    if (find('p')) value = padded(value, wholeNumber(find('p')?.args[0]), this.measure);
    if (find('n')) value = String(new TextEncoder().encode(value).length);
    return find('w') ? String(styledWidth(value, this.measure)) : value;
  }

  private valueOf(body: string, modifiers: Modifier[], find: Find, scope: FormatScope): string | undefined {
    const expand = (format: string) => this.expand(format, scope);
    if (find('l')) return body;
    if (find('a'))
      return String.fromCharCode(Math.min(Math.max(wholeNumber(expand(body)), 0), 127)).replace(/[^ -~]/, '');
    if (find('c')) return colourDigits(expand(body));
    const loop = (['S', 'W', 'P'] as const).find(find);
    if (loop) {
      const [other, active = other] = (loop !== 'S' && splitPair(body)) || [body];
      const members = scope.each?.(loop);
      return members?.map((each) => this.expand(each.active ? active : other, each.scope)).join('');
    }
    if (find('N')) {
      const [kind, variable] =
        find('N')?.args[0] === 's' ? (['S', 'session_name'] as const) : (['W', 'window_name'] as const);
      const name = expand(body);
      return bit(scope.each?.(kind).some((each) => each.scope.lookup(variable) === name) ?? false);
    }
    if (find('C')) {
      const flags = find('C')?.args[0];
      const pattern = flags?.includes('r') ? expand(body) : `*${expand(body)}*`;
      return String((scope.rows?.() ?? []).findIndex((row) => matches(pattern, row.trimEnd(), flags)) + 1);
    }
    const comparison = modifiers.findLast(({ name }) => name in COMPARISONS);
    if (comparison) {
      const [a, b = ''] = splitPair(body)?.map(expand) ?? [];
      return a === undefined ? undefined : bit(!!COMPARISONS[comparison.name]?.(a, b, comparison.args[0]));
    }
    if (body.startsWith('?')) return this.choose(body.slice(1), find, scope);
    const arithmetic = find('e')?.args;
    if (arithmetic?.length) return calculated(arithmetic, splitPair(body)?.map(expand) ?? []);
    return body.includes('#{') ? expand(body) : (this.variable(body, find, scope) ?? '');
  }

  private choose(body: string, find: Find, scope: FormatScope): string | undefined {
    const [condition = '', rest = ''] = splitPair(body) ?? [];
    const branches = splitPair(rest);
    if (!branches) return undefined;
    const value = this.variable(condition, find, scope);
    const expanded = value ?? this.expand(condition, scope);
    // A condition that is no variable, and has nothing to expand, is false.
    const holds = isTrue(expanded) && (value !== undefined || expanded !== condition);
    return this.expand(branches[holds ? 0 : 1], scope);
  }

  private variable(name: string, find: Find, scope: FormatScope): string | undefined {
    let value = scope.lookup(name);
    if (value === undefined) return undefined;
    const time = find('t');
    if (time) {
      const [flags = '', format] = time.args;
      const date = new Date(wholeNumber(value) * 1000);
      if (!(date.getTime() > 0)) return undefined;
      if (flags.includes('p')) return shortTime(date, this.now);
      return strftime(flags.includes('f') && format !== undefined ? format.replace(/#([,#{}:])/g, '$1') : '%c', date);
    }
    if (find('b')) value = basename(value);
    if (find('d')) value = dirname(value);
    const quoting = find('q')?.args;
    if (quoting?.length === 0) return value.replace(/[|&;<>()$`\\"'*?[# =%]/g, '\\$&');
    return /[eh]/.test(quoting?.[0] ?? '') ? value.replaceAll('#', '##') : value;
  }
}

export function expandFormat(format: string, scope: FormatScope, options: FormatOptions = {}): string {
  const { now = new Date(), measure = (text) => [...text].length, time = false } = options;
  return new Expansion(now, measure, time).expand(format, scope);
}

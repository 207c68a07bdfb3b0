// The patterns that tmux takes from the C library, fnmatch(3) and extended regular expressions, as JavaScript's.
import { ignoringErrors } from '../failure';

const CLASSES = new Map(
  Object.entries({
    alnum: '\\p{L}\\d',
    alpha: '\\p{L}',
    blank: ' \\t',
    cntrl: '\\p{Cc}',
    digit: '\\d',
    graph: '\\p{L}\\p{N}\\p{P}\\p{S}',
    lower: '\\p{Ll}',
    print: '\\P{Cc}',
    punct: '\\p{P}\\p{S}',
    space: '\\s',
    upper: '\\p{Lu}',
    xdigit: '\\da-fA-F',
  }),
);

const literal = (char: string) => char.replace(/[\\^$.*+?()[\]{}|/]/, '\\$&');

/** `members` is what stands between the brackets. A backslash in it is an ordinary character. */
function bracket(negated: boolean, members: string): string {
  const inside = members.replace(/\[:(\w+):\]|[\\[\]^]/g, (char, name) => CLASSES.get(name) ?? `\\${char}`);
  return `[${negated ? '^' : ''}${inside}]`;
}

/** Matches the parts between stars from the left, each at its first place, so that no pattern takes exponential time. */
export function matchesGlob(pattern: string, text: string, { ignoreCase = false } = {}): boolean {
  const parts = [''];
  for (const [token, negated, members] of pattern.matchAll(/\[([!^]?)(\]?(?:\[:\w+:\]|[^\]])+|\])\]|\\?./gsu)) {
    if (token === '*') parts.push('');
    else if (members) parts[parts.length - 1] += bracket(!!negated, members);
    else parts[parts.length - 1] += token === '?' ? '.' : literal(token.replace(/^\\(?=.)/s, ''));
  }
  let at = 0;
  return parts.every((part, index) => {
    const flags = `su${index === 0 ? 'y' : 'g'}${ignoreCase ? 'i' : ''}`;
    const expression = ignoringErrors(() => new RegExp(index === parts.length - 1 ? `${part}$` : part, flags));
    if (!expression) return false;
    expression.lastIndex = at;
    const found = expression.test(text);
    at = expression.lastIndex;
    return found;
  });
}

/** Undefined for a pattern that is not valid. */
export function extendedRegExp(pattern: string, flags = ''): RegExp | undefined {
  const tokens = /\[(\^?)(\]?(?:\[:\w+:\]|[^\]])+|\])\]|\\(.)|\{\d+(?:,\d*)?\}|[\]}]/gsu;
  const source = pattern.replace(tokens, (token, negated, members, escaped) => {
    if (members) return bracket(!!negated, members);
    if (escaped === '<' || escaped === '>') return '\\b';
    if (escaped) return /[1-9bBsSwW]/.test(escaped) ? token : literal(escaped);
    return token.length > 1 ? token : literal(token);
  });
  return ignoringErrors(() => new RegExp(source, `su${flags}`));
}

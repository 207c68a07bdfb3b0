// Takes apart what stands between `#{` and `}`: modifiers before a colon, and arguments between commas.

export interface Modifier {
  name: string;
  args: string[];
}

/** The offset of the first of `ends` that is neither within a `#{...}` nor escaped by `#`, or else -1. */
export function skipTo(text: string, ends: string, from = 0): number {
  let depth = 0;
  for (let at = from; at < text.length; at++) {
    const char = text.charAt(at);
    if (char === '#' && at + 1 < text.length && ',#{}:'.includes(text.charAt(at + 1))) {
      if (text[++at] === '{') depth++;
      continue;
    }
    if (char === '}') depth--;
    if (depth === 0 && ends.includes(char)) return at;
  }
  return -1;
}

/** The text on each side of the first comma. */
export function splitPair(text: string): [string, string] | undefined {
  const comma = skipTo(text, ',');
  return comma < 0 ? undefined : [text.slice(0, comma), text.slice(comma + 1)];
}

const isEnd = (char: string | undefined) => char === ';' || char === ':';

/** Text that does not begin with well-formed modifiers has none. The arguments are not expanded. */
export function splitModifiers(text: string): { modifiers: Modifier[]; body: string } {
  const modifiers: Modifier[] = [];
  let at = 0;
  while (at < text.length && text[at] !== ':') {
    if (text[at] === ';') at++;
    const bare = /^([labcdnwETSWP<>mCNst=peq]|\|\||&&|[!=<>]=)(?=[;:])/.exec(text.slice(at, at + 3))?.[0];
    if (!bare && !/[mCNst=peq]/.test(text.charAt(at))) break;
    const modifier: Modifier = { name: bare ?? text.charAt(at), args: [] };
    modifiers.push(modifier);
    at += modifier.name.length;
    if (bare) continue;
    // Punctuation separates several arguments, as in `s/a/b/`. Anything else begins a single one, as in `=-3`.
    const separator = /[!-,./:-@[-`{-~]/.test(text.charAt(at)) ? text.charAt(at) : '';
    while (!isEnd(text[at])) {
      at += separator.length;
      const end = skipTo(text, `${separator};:`, at);
      if (end < 0) return { modifiers: [], body: text };
      if (end > at || !isEnd(text[end])) modifier.args.push(text.slice(at, end));
      at = end;
    }
  }
  return text[at] === ':' ? { modifiers, body: text.slice(at + 1) } : { modifiers: [], body: text };
}

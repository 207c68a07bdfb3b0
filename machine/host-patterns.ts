// The keys under `hosts` in the settings: lists of patterns, as after `Host` in ssh_config(5).
import { formatTarget, hostOf, parseTarget, type Target } from '../protocol/target';

/** `*` stands for any run of characters, and `?` for one. */
export function matchesWildcards(pattern: string, text: string): boolean {
  const source = pattern
    .replace(/[^\w*?]/g, '\\$&')
    .replace(/\*+/g, '.*')
    .replaceAll('?', '.');
  return new RegExp(`^${source}$`).test(text);
}

/** Returns the list with one space between its patterns, each as `formatTarget` writes it. Throws if one is no target. */
export function normalizePatterns(list: string): string {
  const normalize = (word: string) =>
    word.replace(/^(!?)(.*)$/s, (_, not, rest) => not + formatTarget(parseTarget(rest)));
  return list
    .split(/[\s,]+/)
    .filter(Boolean)
    .map(normalize)
    .join(' ');
}

/** The targets that these lists name in full, with no wildcard. */
export function namedTargets(lists: Iterable<string>): string[] {
  return [...lists].flatMap((list) => list.split(' ')).filter((word) => !/^!|[*?]/.test(word));
}

/** Compared from the left. A higher number is more specific. */
type Specificity = number[];

const compare = (a: Specificity, b: Specificity) => a.map((each, at) => each - (b[at] ?? 0)).find(Boolean) ?? 0;

function userOf(destination: string): string | undefined {
  return destination.includes('@') ? destination.slice(0, destination.lastIndexOf('@')) : undefined;
}

/** A name in full outranks every pattern. Among patterns, each fixed character counts, and a `?` counts half. */
function weightOf(pattern: string): number {
  if (!/[*?]/.test(pattern)) return Number.MAX_SAFE_INTEGER;
  return pattern.replaceAll('*', '').length + pattern.replace(/[*?]/g, '').length;
}

/** Undefined if the pattern does not match. `local` and a listener's URL are no ssh hosts, so only their names match. */
function specificityOf(word: string, target: Target): Specificity | undefined {
  const pattern = parseTarget(word);
  if (pattern.kind !== 'ssh' || target.kind !== 'ssh') return word === formatTarget(target) ? [0] : undefined;
  const [host, user] = [hostOf(pattern.destination), userOf(pattern.destination)];
  const matches =
    matchesWildcards(host, hostOf(target.destination)) &&
    (user === undefined || matchesWildcards(user, userOf(target.destination) ?? '')) &&
    (pattern.port === undefined || pattern.port === target.port);
  return matches ? [weightOf(host), user === undefined ? -1 : weightOf(user), pattern.port ? 1 : 0] : undefined;
}

/** The values whose lists match the target, the least specific first. Of two equals the earlier wins, as in ssh. */
export function matchingEntries<Value>(entries: ReadonlyMap<string, Value>, target: Target): Value[] {
  const matches = [...entries].flatMap(([list, value]) => {
    const words = list.split(' ');
    if (words.some((word) => word.startsWith('!') && specificityOf(word.slice(1), target))) return [];
    const found = words.map((word) => (word.startsWith('!') ? undefined : specificityOf(word, target)));
    return found.flatMap((specificity) => (specificity ? [{ specificity, value }] : []));
  });
  return matches
    .reverse()
    .sort((a, b) => compare(a.specificity, b.specificity))
    .map(({ value }) => value);
}

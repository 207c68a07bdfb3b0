// Reads the paths in a line that the user has typed, or that a terminal has typed for dropped files.
//
// Terminals write such a path with backslashes, in quotes, as a file:// URL or as it is, often with a space after it.
// Nothing is expanded but a leading `~`, and no shell sees the line.
import { hostname } from 'node:os';
import { fileURLToPath } from 'node:url';
import { expandHome } from '../../../../machine/folders';
import { ignoringErrors } from '../../../../protocol/failure';

/** Text in single quotes, text in double quotes, an escaped character, or a plain one. */
const PART = /'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.?)|([^ '"\\])/gsu;
const WORD = new RegExp(`(?:${PART.source})+`, 'gsu');

/** Undefined if a quote is not closed. A backslash at the end stood before a space that has been trimmed. */
function shellWords(line: string): string[] | undefined {
  if (/[^ ]/.test(line.replace(WORD, ''))) return undefined;
  const unquote = (_: string, single?: string, double?: string, escaped?: string, plain?: string) =>
    single ?? double?.replace(/\\([$`"\\!])/g, '$1') ?? plain ?? (escaped || ' ');
  return line.match(WORD)?.map((word) => word.replace(PART, unquote));
}

/** A URL that names another machine, or is malformed, stays as it is, and so is reported as a missing file. */
function pathOf(word: string): string {
  if (!word.startsWith('file://')) return expandHome(word);
  const local = word.replace(`file://${hostname()}/`, 'file:///').replace(/[#?]/g, encodeURIComponent);
  return ignoringErrors(() => fileURLToPath(local)) ?? word;
}

/** Takes the first reading of the line in which every path exists. If there is none, it takes the likeliest. */
export function droppedPaths(line: string, exists: (path: string) => boolean): string[] {
  // The prompt drops the line breaks between the URLs of several files.
  const urls = line.startsWith('file://') ? line.split(/(?=file:\/\/)/).map((url) => url.trim()) : undefined;
  const words = shellWords(line);
  const readings = [urls, [line], words].flatMap((reading) => (reading ? [reading.map(pathOf)] : []));
  const found = readings.find((paths) => paths.every(exists));
  if (found) return found;
  const isList = words && (words.length === 1 || words.map(pathOf).some(exists));
  return (urls ?? (isList ? words : [line])).map(pathOf);
}

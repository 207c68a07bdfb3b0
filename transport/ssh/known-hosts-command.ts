// Runs the KnownHostsCommand of the user's ssh configuration, as ssh does to check a host's key.
import { execFile } from 'node:child_process';
import { expandToken } from './agent-choice';
import type { SshSettings } from './config';
import { keyFingerprint, SshReader } from './keys';

/** The command may ask a server. The first agent request of a session waits for it. */
const RUN_MS = 10_000;
const OUTPUT_MAX = 16 * 1024 * 1024;

/** Splits a line as ssh's `argv_split` does: at blanks, but for quotes and for a backslash before a special character. */
function splitWords(line: string): string[] {
  const words = line.match(/(?:\\.|"(?:\\.|[^"])*"|'(?:\\.|[^'])*'|[^\s"'])+/g) ?? [];
  const unquote = (_: string, escaped?: string, double?: string, single?: string) =>
    escaped ?? (double ?? single ?? '').replace(/\\(["'\\])/g, '$1');
  return words.map((word) => word.replace(/\\(["'\\ ])|"((?:\\.|[^"])*)"|'((?:\\.|[^'])*)'/g, unquote));
}

/** The program and its arguments for a look-up of `name` with this key. Empty if there is no such command. */
export function knownHostsCommand(destination: string, settings: SshSettings, name: string, key: Buffer): string[] {
  const [program, ...args] = splitWords(settings.get('knownhostscommand') ?? '');
  if (!program || program === 'none') return [];
  const tokens: Record<string, string> = {
    H: name,
    I: 'HOSTNAME',
    f: keyFingerprint(key),
    K: key.toString('base64'),
    t: new SshReader(key).text(),
  };
  const expand = (whole: string, variable?: string, letter = '') =>
    variable ? (process.env[variable] ?? '') : (tokens[letter] ?? expandToken(letter, destination, settings) ?? whole);
  return [program, ...args.map((arg) => arg.replace(/\$\{(\w+)\}|%(.)/g, expand))];
}

/** Resolves with the known_hosts lines that the command prints, or with none if it fails. */
export function runKnownHostsCommand([program = '', ...args]: string[]): Promise<string> {
  return new Promise((resolve) => {
    const limits = { timeout: RUN_MS, maxBuffer: OUTPUT_MAX };
    execFile(program, args, limits, (error, lines) => resolve(error ? '' : lines)).stdin?.end();
  });
}

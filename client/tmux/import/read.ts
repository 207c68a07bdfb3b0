// Reads a tmux.conf, and the files that it sources, into a flat list of commands. It never runs a shell command.
import { realpathSync } from 'node:fs';
import { homedir, hostname } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { listFolder, readText } from '../../../machine/files';
import { expandHome } from '../../../machine/folders';
import { FILE_MAX } from '../../../machine/yaml';
import { failingWith, ignoringErrors, messageOf, usageFailure } from '../../../protocol/failure';
import { parseFlags } from '../../../protocol/tmux/flags';
import { expandFormat, isTrue } from '../../../protocol/tmux/format';
import { commandName } from '../../../protocol/tmux/names';
import { parseCommands } from '../../../protocol/tmux/parse';
import { matchesGlob } from '../../../protocol/tmux/patterns';
import { TMUX_VERSION } from '../../../protocol/tmux/version';

export interface ConfigLine {
  file: string;
  line: number;
  /** The line as it is written. */
  text: string;
}

/** A command, under its full name, or the reason that a line has none. */
export type ConfigEntry = ConfigLine & ({ words: string[] } | { problem: string });

export const IF_SHELL = { name: 'if-shell', flags: 'bFt:', operands: [2, 3] } as const;
const SOURCE_FILE = { name: 'source-file', flags: 'Fnqt:v', operands: [1, Infinity] } as const;

/** A shell condition that only asks whether a file is there. */
const FILE_TEST = /^\s*(?:test|\[\[?) +-[efrs] +(["']?)([^\s"']+)\1(?: +\]\]?)?\s*$/;

const variable = (name: string) => (name === 'HOME' ? homedir() : process.env[name]);

/** Commands in a string, each under its full name. */
export function commandsIn(text: string): string[][] {
  return parseCommands(text, { variable }).map(({ words: [name = '', ...args] }) => [commandName(name), ...args]);
}

function expand(format: string, file: string): string {
  const known = { version: TMUX_VERSION, host: hostname(), host_short: hostname().split('.')[0], current_file: file };
  return expandFormat(format, { lookup: (name) => new Map(Object.entries(known)).get(name) ?? variable(name) });
}

function filesMatching(pattern: string, from: string): string[] {
  const path = resolve(dirname(from), expandHome(pattern.replace(/^\$\{?HOME\}?/, '~')));
  const names = listFolder(dirname(path)).filter((name) => matchesGlob(basename(path), name));
  return names.sort().map((name) => join(dirname(path), name));
}

export class ConfigReader {
  readonly entries: ConfigEntry[] = [];
  private readonly seen = new Set<string>();

  /** Each file is read once, so one that sources itself ends. */
  read(file: string): void {
    const real = ignoringErrors(() => realpathSync(file)) ?? file;
    if (this.seen.has(real)) return;
    this.seen.add(real);
    const source = failingWith('usage', `cannot read ${file}`, 'name a tmux.conf', () => readText(file));
    if (source === undefined) throw usageFailure(`there is no ${file}`, 'name a tmux.conf');
    if (source.includes('\0')) throw usageFailure(`${file} is not UTF-8 text`, 'save it as UTF-8');
    if (source.length > FILE_MAX) throw usageFailure(`${file} is over ${FILE_MAX >> 20} MB`, 'name a tmux.conf');
    const lines = source.split('\n');
    const at = (line: number) => ({ file, line, text: lines[line - 1]?.trim() ?? '' });
    const wrong = new Map<number, string>();
    const commands = parseCommands(source, {
      variable,
      holds: (format) => isTrue(expand(format, resolve(file))),
      onError: (problem, line) => wrong.set(line, problem),
    });
    for (const [line, problem] of wrong) this.entries.push({ ...at(line), problem });
    for (const { words, line } of commands) if (!wrong.has(line)) this.add(words, at(line));
  }

  private add([first = '', ...args]: string[], at: ConfigLine): void {
    try {
      const name = commandName(first);
      if (name === 'source-file') this.source(args, at);
      else if (name === 'if-shell') this.branch(args, at);
      else this.entries.push({ ...at, words: [name, ...args] });
    } catch (error) {
      this.entries.push({ ...at, problem: messageOf(error) });
    }
  }

  private source(args: string[], { file }: ConfigLine): void {
    const flags = parseFlags(SOURCE_FILE, args);
    for (const pattern of flags.has('n') ? [] : flags.operands) {
      const found = filesMatching(flags.has('F') ? expand(pattern, resolve(file)) : pattern, file);
      if (found.length === 0 && !flags.has('q')) throw usageFailure(`there is no ${pattern}`);
      for (const path of found) this.read(path);
    }
  }

  private branch(args: string[], at: ConfigLine): void {
    const flags = parseFlags(IF_SHELL, args);
    const [condition = '', yes = '', no = ''] = flags.operands;
    const tested = FILE_TEST.exec(condition)?.[2];
    if (!flags.has('F') && !tested) throw usageFailure('it depends on a shell command, which an import never runs');
    const holds = tested ? filesMatching(tested, at.file).length > 0 : isTrue(expand(condition, resolve(at.file)));
    for (const words of commandsIn(holds ? yes : no)) this.add(words, at);
  }
}

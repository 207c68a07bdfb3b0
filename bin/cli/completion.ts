// Shell completion, made from a program's commands.
import { homedir } from 'node:os';
import { join } from 'node:path';
import { withDaemon } from '../../client/muxa/daemon';
import { withTimeout } from '../../client/muxa/timeout';
import { namedTargets } from '../../machine/host-patterns';
import { loadSettings } from '../../machine/settings';
import { ignoringErrors, usageFailure } from '../../protocol/failure';
import { LOCAL } from '../../protocol/target';
import { configuredValues } from '../../transport/ssh/config-files';
import { allFlags, findCommand } from './arguments';
import type { Command, Flag, Program } from './command';
import { SCRIPTS } from './completion-scripts';
import { tokenizeArguments } from './tokens';

/** Short, because the user is waiting at a Tab key. */
const ANSWER_SECONDS = 1;

type Candidate = [word: string, help?: string];

/** What the words before the cursor say. */
interface Context {
  command: Command | undefined;
  operands: string[];
  values: Map<string, string>;
  /** The flag whose value comes next. */
  pending?: Flag;
  afterDashes: boolean;
}

function contextOf(program: Program, words: string[]): Context {
  const { command, args = words } = ignoringErrors(() => findCommand(program, words)) ?? {};
  const flags = command?.name ? command.flags : allFlags(program);
  const context: Context = { command, operands: [], values: new Map(), afterDashes: false };
  for (const token of tokenizeArguments(args, flags)) {
    if (token.kind === 'option-terminator') context.afterDashes = true;
    else if (token.kind === 'positional') context.operands.push(token.value);
    else if (token.value !== undefined) context.values.set(token.name, token.value);
    else if (flags[token.name]?.value) context.pending = flags[token.name];
  }
  return context;
}

/** Asks only a local daemon that already runs: Tab never starts a daemon, and never logs in anywhere. */
async function sessionNames({ command, operands, values }: Context): Promise<Candidate[]> {
  const target = values.get('host') ?? (command?.completes === 'target' ? operands[0] : undefined) ?? 'local';
  if (target !== 'local') return [];
  const rows = await withTimeout({ timeout: ANSWER_SECONDS }, ['no answer'], (signal) =>
    withDaemon({ target: LOCAL, sock: values.get('sock') }, (daemon) => daemon.rows({ signal })),
  ).catch(() => []);
  return rows.map(({ name }) => [name]);
}

async function targets(): Promise<Candidate[]> {
  const aliases = await configuredValues([join(homedir(), '.ssh/config')], ['Host']);
  const hosts = new Set(['local', ...namedTargets((await loadSettings()).hosts.keys()), ...aliases]);
  return [...hosts].filter((host) => /^\w[\w.@:/-]*$/.test(host)).map((host) => [host]);
}

async function offer(completes: Flag['completes'], context: Context): Promise<Candidate[] | 'file' | 'folder'> {
  if (completes === 'session') return sessionNames(context);
  if (completes === 'target') return targets().catch(() => []);
  return typeof completes === 'string' ? completes : (completes ?? []).map((word) => [word]);
}

function flagWords({ command }: Context): Candidate[] {
  const own = Object.entries(command?.flags ?? {}).flatMap(([name, { short, help }]): Candidate[] =>
    [`--${name}`, ...(short ? [`-${short}`] : [])].map((word) => [word, help]),
  );
  return [...own, ['--help'], ...(command?.name ? [] : ([['--version'], ['--completion']] satisfies Candidate[]))];
}

async function candidatesFor(program: Program, before: string[], current: string) {
  if (before[0] === '--completion') return [...SCRIPTS.keys()].map((shell): Candidate => [shell]);
  const context = contextOf(program, before);
  const { command, operands, pending, afterDashes } = context;
  if (afterDashes) return 'file';
  if (pending) return offer(pending.completes, context);
  if (current.startsWith('-')) return flagWords(context);
  const offered = operands.length < (command?.operands?.[1] ?? 0) ? await offer(command?.completes, context) : [];
  if (command?.name || operands.length > 0 || typeof offered === 'string') return offered;
  const commands = program.commands.filter(({ name }) => name).map(({ name, summary }): Candidate => [name, summary]);
  return [...commands, ...offered];
}

/** The last word is the one under the cursor. */
async function complete(program: Program, words: string[]): Promise<string> {
  const [, lead = '', current = ''] = /^(--[\w-]+=)?(.*)$/s.exec(words.at(-1) ?? '') ?? [];
  const found = await candidatesFor(program, [...words.slice(0, -1), ...(lead ? [lead.slice(0, -1)] : [])], current);
  if (typeof found === 'string') return `${found}\n`;
  const matching = found.filter(([word]) => word.startsWith(current));
  return `words\n${matching.map(([word, help]) => `${lead}${word}${help ? `\t${help}` : ''}\n`).join('')}`;
}

/** For `--completion SHELL`, that shell's script. For `--complete WORD...`, the answer that the script asks for. */
export async function completionText(program: Program, [flag = '', ...words]: string[]): Promise<string> {
  if (flag === '--complete') return complete(program, words);
  const script = SCRIPTS.get(flag.split('=')[1] ?? words[0] ?? '');
  if (!script) throw usageFailure('--completion needs a shell', `name one of ${[...SCRIPTS.keys()].join(', ')}`);
  return script(program.name);
}

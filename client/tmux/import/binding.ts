// Turns the commands that a tmux.conf binds to a key into a binding of the settings.
//
// An action is chosen only where it does what the commands do. Other commands are run by `mux-tmux`, if it has them.
import { usageFailure } from '../../../protocol/failure';
import { shellQuote } from '../../../protocol/text';
import { joinChain, splitChain } from '../../../protocol/tmux/chain';
import { parseFlags } from '../../../protocol/tmux/flags';
import { commandName } from '../../../protocol/tmux/names';
import { parseKeySpelling } from '../../../terminal/input/key-spelling';
import { actionForTmux } from '../../tmux-commands';
import { commandsIn, IF_SHELL } from './read';

/** As it is written in the settings. */
export type BindingValue = string | { popup: string } | { run: string } | { action: string; except: string[] };

export const VIM_PROGRAMS = ['vi', 'vim', 'view', 'vimdiff', 'nvim'];

/** A new session starts in the folder of the current one anyway. */
const CURRENT_PATH = /^(#\{pane_current_path\}|\$PWD)\/?$/;

/** Commands, as words with spaces between them, that `actionForTmux` gets exactly right. Sizes and steps are ignored. */
const EXACT = [
  /^split-window( -[hv]| -[lp] ?\d+%?)*$/,
  /^resize-pane( -[LDURZ])( \d+)?$/,
  /^select-pane( -Z)? (-Z?[LDURl]Z?|-t ?:\.\+)( -Z)?$/,
  /^select-window (-[npl]|-t ?:?[-+]1?)$/,
  /^swap-pane -[UD]$/,
  /^switch-client -[npl]$/,
  /^select-layout( even-\w+| main-\w+al| tiled| -n)?$/,
  /^set(-window)?-option( -w)? synchronize-panes$/,
  /^(choose-tree|copy-mode|list-keys|send-prefix)\b/,
  /^paste-buffer( -p)?$/,
  /^(new-window|break-pane|kill-pane|kill-session|detach-client|next-layout|last-pane|(next|previous|last)-window)$/,
  // As with mux's own `&`, the action asks first.
  /^kill-window$/,
];

/** The commands that `mux-tmux` has and that work from a key. */
const RUNNABLE =
  /^((new|split|kill|select|rename|move|swap|respawn|rotate|next|previous|last)-window|(kill|select|last|swap|break|join|move|resize|respawn|capture|pipe)-pane|(select|next|previous)-layout|(set|load|save|paste|delete)-buffer|(kill|rename)-session|send-keys|switch-client|clear-history|run-shell|if-shell|display-popup|kill-server)$/;

const RUN_SHELL = { name: 'run-shell', flags: 'bc:d:Ct:', operands: [0, 1] } as const;
const POPUP = { name: 'display-popup', flags: 'Bb:Cc:d:e:Eh:kNs:S:t:T:w:x:y:', operands: [0, Infinity] } as const;
const CONFIRM = { name: 'confirm-before', flags: 'bc:p:t:y', operands: [1, Infinity] } as const;

/** The words after the key. One word is a string of commands, and several are a chain. */
export function boundCommands(words: string[]): string[][] {
  if (words.length === 1) return commandsIn(words[0] as string);
  return splitChain(words).map(([name = '', ...args]) => [commandName(name), ...args]);
}

function withoutCurrentPath(words: string[]): string[] {
  const isFolder = (at: number) => /^-\w*c$/.test(words[at - 1] ?? '') && CURRENT_PATH.test(words[at] ?? '');
  const kept = words.map((word, at) => (isFolder(at + 1) ? word.slice(0, -1) : isFolder(at) ? '-' : word));
  return kept.filter((word) => word !== '-' || !words.some((_, at) => isFolder(at)));
}

function exactAction(words: string[], key: string): string | undefined {
  const line = withoutCurrentPath(words).join(' ');
  const number = /^select-window -t ?:?=?([1-9])$/.exec(line)?.[1];
  if (number) return new RegExp(`(^|\\D)${number}$`).test(key) ? 'select-tile' : undefined;
  return EXACT.some((pattern) => pattern.test(line)) ? actionForTmux(line) : undefined;
}

/** A key that goes to vim if that runs, and otherwise moves the focus. */
function navigator(args: string[], key: string): BindingValue | undefined {
  const [condition = '', yes = '', no = ''] = parseFlags(IF_SHELL, args).operands;
  const [[name, sent = ''] = []] = commandsIn(yes);
  const [otherwise, more] = commandsIn(no);
  const action = otherwise && !more && exactAction(otherwise, key);
  if (!action || !/vim/i.test(condition) || name !== 'send-keys' || parseKeySpelling(sent) !== key) return undefined;
  return { action, except: [...VIM_PROGRAMS, ...['fzf', 'emacs'].filter((each) => condition.includes(each))] };
}

function popup(args: string[]): BindingValue | undefined {
  const flags = parseFlags(POPUP, args);
  const [folder = '$PWD', line = flags.operands.map(shellQuote).join(' ')] = [
    flags.get('d'),
    flags.operands.length === 1 ? flags.operands[0] : undefined,
  ];
  // Without -E, a popup stays until it is closed, which only the real command does.
  if (!CURRENT_PATH.test(folder) || line.includes('#') || flags.has('e') || flags.has('C')) return undefined;
  return line ? (flags.has('E') ? { popup: line } : undefined) : 'popup';
}

function single([name, ...args]: string[], key: string): BindingValue | undefined {
  if (name === 'if-shell') return navigator(args, key);
  if (name === 'display-popup') return popup(args);
  if (name === 'run-shell') {
    const flags = parseFlags(RUN_SHELL, args);
    const [line = ''] = flags.operands;
    return line && !line.includes('#') && flags.given.every(([flag]) => flag === 'b') ? { run: line } : undefined;
  }
  if (name === 'confirm-before') {
    const [command = [], more] = boundCommands(parseFlags(CONFIRM, args).operands);
    const action = more ? undefined : exactAction(command, key);
    return action?.startsWith('kill') ? action : undefined;
  }
  if (name === 'command-prompt') {
    const action = actionForTmux(args.at(-1) ?? '');
    return /^(rename|move|pick)/.test(action ?? '') ? action : undefined;
  }
  return exactAction([name ?? '', ...args], key);
}

/** For `if-shell`, the commands of both branches must be. */
function isRunnable([name = '', ...args]: string[]): boolean {
  if (name === 'send-keys' && args.some((word) => /^-[XM]/.test(word))) return false;
  if (name !== 'if-shell') return RUNNABLE.test(name) || name === 'display-message';
  return parseFlags(IF_SHELL, args).operands.slice(1).flatMap(commandsIn).every(isRunnable);
}

/** Throws the reason where the commands do not carry over. */
export function bindingFor(all: string[][], key: string): BindingValue {
  const commands = all.filter(([name]) => name !== 'display-message' && name !== 'refresh-client');
  const direct = commands.length === 1 && single(commands[0] as string[], key);
  if (direct) return direct;
  const [name] = commands.find((command) => !isRunnable(command)) ?? (commands.length > 0 ? [] : (all[0] ?? ['']));
  if (name === 'source-file') throw usageFailure('mux reads its settings each time that it starts');
  if (name !== undefined) throw usageFailure(`mux has no action for ${name || 'that'}`);
  return { run: ['mux-tmux', ...joinChain(commands)].map(shellQuote).join(' ') };
}

// The programs that mux knows. Any other program may be a shell, or may pass its input on to a second terminal as ssh and
// tmux do, and is treated as if it did.
import { basename } from 'node:path';
import { dialectOf } from '../shell/startup';

/** Longer than the name of any program that people run. */
const NAME_MAX = 64;

const INTERPRETER = /^(node|bun|deno|python[\d.]*|ruby|perl|lua[\d.]*)$/i;

const CODING_AGENTS = 'aider amp claude codex copilot gemini goose opencode qwen'.split(' ');

/** Each draws its own screen or edits its own line. One that opens a terminal window has a child on that terminal. */
const EDITORS = [
  ...'vi vim view vimdiff nvim nvi nano pico emacs hx helix kak micro joe mg ed'.split(' '),
  ...'less more most fzf tig lazygit htop top'.split(' '),
  ...'ipython irb ghci psql mysql mariadb sqlite3 redis-cli gdb lldb bc R julia'.split(' '),
];

/** Shells whose language mux cannot quote for. */
const FOREIGN_SHELLS = 'csh tcsh nu xonsh elvish pwsh rc ion osh ysh busybox'.split(' ');

/** Each passes its input on to a terminal or a program that is not among the session's processes. */
const RELAYS = [
  ...'ssh autossh mosh mosh-client et telnet rlogin nc ncat socat tmux screen zellij mux dtach abduco shpool'.split(
    ' ',
  ),
  ...'docker podman nerdctl kubectl oc lxc incus machinectl adb sudo doas su cu minicom picocom'.split(' '),
];

/** Each reads lines as text, and runs none of them. */
const TEXT_READERS = ['cat', 'tee', ...CODING_AGENTS];

/** A login shell's name begins with a dash, and npm puts a whole command line in place of its own name. */
export function programName(first: string): string {
  return basename(first.startsWith('/') ? first : (first.split(' ')[0] ?? ''))
    .replace(/^-/, '')
    .slice(0, NAME_MAX);
}

/** Systems install builds and versions side by side, as `vim.basic` and `emacs-29.1`. */
function withoutVariant(name: string): string {
  return name.replace(/^(n?vim|emacs)[.-].*/, '$1');
}

/** An interpreter that runs a script goes by the script's name, and one that runs none by its own. */
function scriptName([first = '', ...args]: string[]): string {
  const name = programName(first);
  const script = INTERPRETER.test(name) ? args.find((arg) => arg === '-' || !arg.startsWith('-')) : undefined;
  return script === undefined ? withoutVariant(name) : basename(script).replace(/\.[cm]?js$/, '');
}

/** The file that an interpreter or a shell runs, if that is its first argument, as it is for a script with a `#!` line. */
export function scriptOf([first = '', script]: string[]): string | undefined {
  const name = programName(first);
  return (INTERPRETER.test(name) || dialectOf(name)) && script && !/^[-+]/.test(script) ? script : undefined;
}

/** A process, by its command line and by the name of the file that it runs. */
interface Program {
  words: string[];
  file?: string;
}

/** Every name that a person may know a process by: as it was typed, its script's, and its file's behind a link. */
export function namesOf({ words, file = '' }: Program): string[] {
  const script = scriptOf(words);
  const names = [programName(words[0] ?? ''), scriptName(words), basename(script ?? ''), file, withoutVariant(file)];
  return names.filter(Boolean).map((name) => name.slice(0, NAME_MAX));
}

/** An editor also counts under another name, such as `editor` or `pager`. */
export function isEditor({ words, file = '' }: Program): boolean {
  return EDITORS.includes(scriptName(words)) || EDITORS.includes(withoutVariant(file));
}

export function isForeignShell(words: string[]): boolean {
  return FOREIGN_SHELLS.includes(scriptName(words));
}

/** Whether the program is known to take what it reads as commands, or to pass it on to one that may. */
export function isKnownToTakeCommands(program: Program): boolean {
  const name = scriptName(program.words);
  return (
    !!dialectOf(name) ||
    INTERPRETER.test(name) ||
    isEditor(program) ||
    [FOREIGN_SHELLS, RELAYS].some((names) => names.includes(name))
  );
}

/** Whether the program takes the keystrokes that it reads, and does not pass them on to a second terminal. */
export function isKnownNotToRelay(program: Program): boolean {
  const name = scriptName(program.words);
  return !!dialectOf(name) || INTERPRETER.test(name) || isEditor(program) || TEXT_READERS.includes(name);
}

/** Whether the program takes a line that it reads as text, and never as a command for a shell. */
export function isKnownToReadText(words: string[]): boolean {
  return TEXT_READERS.includes(scriptName(words));
}

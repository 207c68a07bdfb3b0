// Starts zsh with marks. Only .zshenv is ours: it puts ZDOTDIR back, and zsh reads the other files by itself.
import { join } from 'node:path';
import { readText } from '../../machine/files';
import { MARK_IN, MARK_OUT } from '../../protocol/script';
import { shellQuote } from '../../protocol/text';
import { markFormat } from './marks';
import { type StartupFor, splitFlags } from './startup';

const FLAGS = ['-i', '-l', '--login', '--interactive'];
const NO_FILES = ['-f', '--no-rcs'];

/** `sched` runs just before the first prompt, so the hooks go in after any file that assigns the hook arrays. */
const functions = (secret: string) => `
_mux_mark() { builtin printf ${markFormat(secret)} "$1" >/dev/tty || builtin true } 2>/dev/null
_mux_status() { [[ -o err_exit || -o print_exit_value ]] || return $1 } 2>/dev/null
_mux_prompt() { _mux_mark "prompt;$?" } 2>/dev/null
_mux_start() { _mux_mark start } 2>/dev/null
_mux_history() { [[ $1 != ${MARK_IN}\\;* ]] } 2>/dev/null
_mux_hook() {
  builtin emulate -L zsh
  builtin typeset -ga precmd_functions preexec_functions zshaddhistory_functions
  (( \${precmd_functions[(I)_mux_prompt]} )) || precmd_functions+=(_mux_prompt)
  (( \${preexec_functions[(I)_mux_start]} )) || preexec_functions+=(_mux_start)
  (( \${zshaddhistory_functions[(I)_mux_history]} )) || zshaddhistory_functions+=(_mux_history)
} 2>/dev/null
${MARK_IN}() { builtin set -- $?; _mux_mark in; _mux_status $1 } 2>/dev/null
${MARK_OUT}() { builtin set -- $?; _mux_mark "out;$1"; _mux_hook; _mux_status $1 } 2>/dev/null
_mux_first() { _mux_hook; _mux_mark prompt }
_mux_mark loaded
builtin zmodload zsh/sched 2>/dev/null && builtin sched +0 _mux_first || _mux_hook
`;

const USER_FILE = 'if [[ -r ${ZDOTDIR-$HOME}/.zshenv ]]; then builtin source "${ZDOTDIR-$HOME}/.zshenv" && :; fi\n';

/** The system's zshenv is read before ours, and would see our ZDOTDIR in place of the user's. */
function systemUsesZdotdir(): boolean {
  return ['/etc/zshenv', '/etc/zsh/zshenv'].some((path) => /^[^#\n]*ZDOTDIR/m.test(readText(path) ?? ''));
}

export const zsh: StartupFor = ({ args, env, secret, folder }) => {
  const all = splitFlags(args);
  const flags = all.filter((flag) => !NO_FILES.includes(flag));
  if (!flags.every((flag) => FLAGS.includes(flag)) || systemUsesZdotdir()) return undefined;
  const restore = env.ZDOTDIR === undefined ? 'builtin unset ZDOTDIR' : `ZDOTDIR=${shellQuote(env.ZDOTDIR)}`;
  const rest = flags.length < all.length ? 'builtin unsetopt rcs\n' : USER_FILE;
  return {
    args: flags,
    env: { ...env, ZDOTDIR: folder },
    script: { path: join(folder, '.zshenv'), text: `${restore}${functions(secret)}${rest}` },
  };
};

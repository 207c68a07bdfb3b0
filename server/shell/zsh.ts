// Starts zsh so that it prints prompt marks. ZDOTDIR leads to our .zshenv, which restores it for the user's files.

import { join } from 'node:path';
import { readText } from '../../machine/files';
import { MARK_IN, MARK_OUT } from '../../protocol/script';
import { shellQuote } from '../../protocol/text';
import { agentFunction } from './agent-link';
import { markFormat } from './marks';
import { pathFunction } from './stand-in-path';
import { type StartupFor, splitFlags } from './startup';

const FLAGS = ['-i', '-l', '--login', '--interactive'];
const NO_FILES = ['-f', '--no-rcs'];

/** Sets the user's options and DEBUG trap aside until the function returns. The trap hears this one line. */
const WITHOUT_TRAP = 'builtin emulate -L zsh && builtin trap - DEBUG';

/**
 * `sched` runs just before the first prompt, so the hooks are added after any start-up file that assigns the hook
 * arrays. The prompt hook is `firm` if no file does that, which shows in a placeholder that is still in the array.
 */
const functions = (secret: string) => `
_mux_mark() { builtin printf ${markFormat(secret)} "$1" >/dev/tty || builtin true } 2>/dev/null
_mux_status() { [[ -o err_exit || -o print_exit_value ]] || return $1 } 2>/dev/null
_mux_prompted() {
  builtin setopt extended_glob no_multibyte
  builtin local MATCH MBEGIN MEND
  [[ $(builtin trap) == *( ERR| ZERR|TRAPERR|TRAPZERR)* ]] && builtin set -- "$1;err"
  _mux_agent; _mux_path
  _mux_mark "prompt;$1\${_mux_firm-};space;\${PWD//(#m)[^a-zA-Z0-9\\/._-]/%\${(l:2::0:)$(( [##16] #MATCH & 255 ))}}"
}
_mux_prompt() { builtin set -- $? && ${WITHOUT_TRAP}; _mux_prompted $1 } 2>/dev/null
_mux_start() { ${WITHOUT_TRAP}; _mux_mark start } 2>/dev/null
_mux_history() { [[ \${1# } != ${MARK_IN}[\\;\\ ]* ]] && builtin true } 2>/dev/null
_mux_hook() {
  builtin emulate -L zsh
  builtin typeset -ga precmd_functions preexec_functions zshaddhistory_functions
  (( \${precmd_functions[(I)_mux_prompt]} )) || precmd_functions+=(_mux_prompt)
  (( \${preexec_functions[(I)_mux_start]} )) || preexec_functions+=(_mux_start)
  (( \${zshaddhistory_functions[(I)_mux_history]} )) || zshaddhistory_functions+=(_mux_history)
} 2>/dev/null
${MARK_IN}() { builtin set -- $?; _mux_mark in; _mux_status $1 } 2>/dev/null
${MARK_OUT}() { builtin set -- $?; _mux_mark "out;$1"; _mux_hook; _mux_status $1 } 2>/dev/null
_mux_first() {
  ${WITHOUT_TRAP}
  (( \${precmd_functions[(I)_mux_placeholder]} )) && builtin typeset -g +x _mux_firm=';firm'
  precmd_functions=(\${precmd_functions:#_mux_placeholder})
  _mux_hook; _mux_prompted ''
}
precmd_functions+=(_mux_placeholder)
_mux_mark loaded
builtin zmodload zsh/sched 2>/dev/null && builtin sched +0 _mux_first || _mux_hook
`;

const USER_FILE = 'if [[ -r ${ZDOTDIR-$HOME}/.zshenv ]]; then builtin source "${ZDOTDIR-$HOME}/.zshenv" && :; fi\n';

/** The system's zshenv is read before ours, and would see our ZDOTDIR in place of the user's. */
function systemUsesZdotdir(): boolean {
  return ['/etc/zshenv', '/etc/zsh/zshenv'].some((path) => /^[^#\n]*ZDOTDIR/m.test(readText(path) ?? ''));
}

export const zsh: StartupFor = ({ args, env, standIn, secret, folder }) => {
  const all = splitFlags(args);
  const flags = all.filter((flag) => !NO_FILES.includes(flag));
  if (!flags.every((flag) => FLAGS.includes(flag)) || systemUsesZdotdir()) return undefined;
  const restore = env.ZDOTDIR === undefined ? 'builtin unset ZDOTDIR' : `ZDOTDIR=${shellQuote(env.ZDOTDIR)}`;
  const ours = functions(secret) + agentFunction(env) + pathFunction(standIn);
  const rest = flags.length < all.length ? 'builtin unsetopt rcs\n' : USER_FILE;
  return {
    args: flags,
    env: { ...env, ZDOTDIR: folder },
    script: { path: join(folder, '.zshenv'), text: `${restore}${ours}${rest}` },
  };
};

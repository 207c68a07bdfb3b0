// The hooks that make bash print prompt marks. They use only what bash 3.2 has.
//
// A DEBUG trap hears every simple command, those of PROMPT_COMMAND too. bash-preexec, and many a prompt, take the first
// command after their own last hook for the user's. So the hook runs no command in the shell itself:
//
//     for _mux in; do :; done <"$(_mux_prompt)/dev/null" || _mux_repair
//
// The empty loop runs nothing, but its redirection is expanded. That prints the mark from a subshell, which inherits no
// trap unless `set -T` is on. A subshell cannot set the shell's variables. Where one has to change, the subshell prints
// a word, which makes the redirection fail, and only then does the shell run a command.
//
// The hook is added as an element of the array PROMPT_COMMAND where possible, because that survives a later
// `PROMPT_COMMAND=...`. It is `firm` if the user's files also assign no array of their own. An array cannot be
// exported, so an exported PROMPT_COMMAND, or one before bash 5.1, is extended as a string that is harmless in a nested
// shell.

import { MARK_IN, MARK_OUT } from '../../protocol/script';
import { shellQuote } from '../../protocol/text';
import { markFormat } from './marks';

export const NO_COMMAND = 'for _mux in; do :; done';

/** Runs `command` in a subshell, and fails if that writes to descriptor 3. What a trap prints there is dropped. */
const unheard = (command: string) => `${NO_COMMAND} <"$({ ${command}; } 3>&1 >/dev/null)/dev/null"`;

const promptHook = (command: string) => shellQuote(`{ ${unheard(command)} || _mux_repair; } 2>/dev/null`);

/** A redirection that only saves `$?`. It is saved in an array, which `set -a` does not export. */
const KEEP_STATUS = '2>&$((_mux_kept[0]=$?,2))';

/** Follows a command of `run` inside its `eval`, so that an ERR trap does not hear `eval` fail as well. */
export const KEEP_RUN_STATUS = '_mux_kept[1]=$?';

/** Prints PWD with every unusual byte as `%XX`. */
const FOLDER_FUNCTION = `
_mux_folder() {
  LC_ALL=C _mux_rest=\${PWD-} _mux_at=
  while _mux_plain=\${_mux_rest%%[!a-zA-Z0-9/._-]*}; [[ $_mux_plain != "$_mux_rest" ]]; do
    builtin printf -v _mux_byte %d "'\${_mux_rest:\${#_mux_plain}:1}"
    builtin printf -v _mux_at %s%s%%%02X "$_mux_at" "$_mux_plain" $((_mux_byte & 255))
    _mux_rest=\${_mux_rest:\${#_mux_plain}+1}
  done
  _mux_at=$_mux_at$_mux_rest
}`;

/**
 * These run in the subshell. Where a DEBUG trap would hear a repair, none is asked for unless the agent or `tmux` would
 * be the wrong one. A PS0 that has lost the `start` mark is then left so, and the prompt's mark says `mute`.
 */
const SUBSHELL_FUNCTIONS = `${FOLDER_FUNCTION}
_mux_look() {
  case $- in *T*) builtin trap - DEBUG RETURN ERR; _mux_traps=" DEBUG\n ERR\n" ;; *) _mux_traps= ;; esac
  builtin set +euv
  _mux_seen=$(builtin trap -p DEBUG ERR; builtin echo _mux_stty; PATH=/bin:/usr/bin:$PATH; builtin exec stty -a </dev/tty)
  _mux_traps=$_mux_traps\${_mux_seen%_mux_stty*}
  builtin trap - ERR
}
_mux_is_sound() {
  builtin set -- "$SSH_AUTH_SOCK" "$PATH"
  _mux_agent; _mux_path
  [[ $1 == "$SSH_AUTH_SOCK" ]] || return 1
  [[ $2 == "$PATH" ]] || [[ $_mux_traps == *" DEBUG\n"* && $(PATH=$2; builtin type -P tmux) == "\${PATH%%:*}/tmux" ]]
}
_mux_prompt() {
  builtin set -- "prompt;\${2-$?};$1"
  _mux_look
  _mux_is_sound || builtin echo repair >&3
  [[ \${_mux_seen##*_mux_stty} == *[[:space:]]echo\\ * ]] && builtin set -- "$1;echo"
  [[ $_mux_traps == *" ERR\n"* ]] && builtin set -- "$1;err"
  [[ $HISTCONTROL == *ignorespace* || $HISTCONTROL == *ignoreboth* ]] || builtin set -- "$1;space"
  if [[ $PS0 != *_mux_start* ]]; then
    if [[ $_mux_traps == *" DEBUG\n"* ]]; then builtin set -- "$1;mute"; else builtin echo repair >&3; fi
  fi
  _mux_folder
  _mux_mark "$1;$_mux_at"
}
_mux_must_hook_unheard() {
  _mux_look
  [[ $_mux_traps == *" DEBUG\n"* && -z $PS0 && \${PROMPT_COMMAND[*]} != *_mux_repair* ]] &&
    builtin shopt -q promptvars && _mux_takes_array && _mux_is_sound
}
_mux_slot() { builtin set -- "\${!PROMPT_COMMAND[@]}"; builtin echo $((\${!#} + 1)) >&3; }
_mux_print_element() { _mux_element; builtin printf %s "$_mux_new" >&3; }`;

/** These run in the shell itself. The line that `run` types stays in the history until preexec hooks have read it. */
const SHELL_FUNCTIONS = `
_mux_status() { case $- in *e*) return 0 ;; esac; return "$1"; } 2>/dev/null
_mux_has() { [[ \${PROMPT_COMMAND[*]+set} ]] && [[ \${PROMPT_COMMAND[*]@a} == *[$1]* ]]; }
_mux_takes_array() { (( BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 501 )) && ! _mux_has xr; }
_mux_element() {
  if _mux_has a; then _mux_new=${promptHook('_mux_prompt ""')}
  else _mux_new=${promptHook('_mux_prompt firm')}; fi
}
_mux_repair() {
  _mux_agent; _mux_path
  case \${PS0-} in *_mux_start*) return 0 ;; esac
  if builtin shopt -q promptvars; then PS0=\${PS0-}$_mux_ps0; fi
}
_mux_hook() {
  _mux_repair
  case \${PROMPT_COMMAND[*]-} in *_mux_repair*) return 0 ;; esac
  if _mux_takes_array; then
    builtin local _mux_new; _mux_element
    PROMPT_COMMAND[0]=\${PROMPT_COMMAND-}
    PROMPT_COMMAND+=("$_mux_new")
  else
    builtin printf -v PROMPT_COMMAND '{\\n%s\\n%s\\n} %s' "\${PROMPT_COMMAND-}" \\
      ${promptHook('${_mux_start+_mux_prompt "" "$_mux_kept"}')} '${KEEP_STATUS}' || _mux_mark unhooked
  fi
} 2>/dev/null
_mux_forget() {
  builtin set -- "$(HISTTIMEFORMAT= builtin history 1)"
  builtin set -- "\${1#"\${1%%[0-9]*}"}"
  case \${1#"\${1%%[!0-9 ]*}"} in ${MARK_IN}[\\;\\ ]*) builtin history -d "\${1%%[!0-9]*}" ;; esac
}
${MARK_IN}() {
  builtin set -- "$?"; builtin unset '_mux_kept[1]'; _mux_forget || builtin true; _mux_mark in; _mux_status "$1"
} 2>/dev/null
${MARK_OUT}() {
  builtin set -- "\${_mux_kept[1]-$?}"; _mux_mark "out;$1"; _mux_hook; _mux_status "$1"
} 2>/dev/null`;

/** These come before the user's start-up files, so that no alias changes them and `set -a` does not export them. */
export const definitions = (secret: string) => `
_mux_mark() { builtin printf ${markFormat(secret)} "$1" >/dev/tty || builtin true; } 2>/dev/null
${SUBSHELL_FUNCTIONS}${SHELL_FUNCTIONS}
builtin printf -v _mux_start ${markFormat(secret)} start
_mux_ps0='\${_mux_start-}' _mux_kept=(0)
builtin export -n _mux_start _mux_ps0
builtin export -fn _mux_mark
_mux_mark loaded
`;

/**
 * This comes after the user's start-up files, and leaves `$?` as they left it. If they have set a DEBUG trap, the hooks
 * are added by `:=` expansions where those can do it, since an assignment is a command too.
 */
export const INSTALLATION = `${NO_COMMAND} ${KEEP_STATUS}
{
  ${unheard('_mux_must_hook_unheard || builtin echo no >&3')} &&
    ${NO_COMMAND} <<<"\${PS0:=$_mux_ps0}\${PROMPT_COMMAND=}\${PROMPT_COMMAND[$({ _mux_slot; } 3>&1 >/dev/null)]:=$({ _mux_print_element; } 3>&1 >/dev/null)}" ||
    _mux_hook
  ${NO_COMMAND} <"\${_mux_kept#0}/dev/null" || (builtin exit "$_mux_kept") && ${NO_COMMAND}
} 2>/dev/null
`;

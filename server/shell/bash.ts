// Starts bash with marks. The script keeps to what bash 3.2 has.
import { join } from 'node:path';
import { MARK_IN, MARK_OUT } from '../../protocol/script';
import { shellQuote } from '../../protocol/text';
import { markFormat } from './marks';
import { type StartupFor, splitFlags } from './startup';

const FLAGS = ['-i', '-l', '--login', '--norc', '--noprofile', '--noediting'];

/**
 * These come before the user's files, so that no alias changes them and `set -a` does not export them.
 * An element of an array outlives a later `PROMPT_COMMAND=...`, but an array cannot be exported. The form for a string
 * is harmless in a nested shell that inherits it. Only a shell that has run stty pays for asking it about the echo.
 */
const functions = (secret: string) => `
_mux_mark() { builtin printf ${markFormat(secret)} "$1" >/dev/tty || builtin true; } 2>/dev/null
_mux_status() { case $- in *e*) return 0 ;; esac; return "$1"; } 2>/dev/null
_mux_keep() { _mux_kept=$?; _mux_status "$_mux_kept"; } 2>/dev/null
_mux_prompt() {
  builtin set -- "prompt;\${1-$?}"
  if builtin hash -t stty >/dev/null && [[ $(builtin command stty -a </dev/tty) == *-echo\\ * ]]; then _mux_mark "$1"
  else _mux_mark "$1;echo"; fi
  _mux_hook_start
} 2>/dev/null
_mux_hook_start() {
  case \${PS0-} in *_mux_start*) return 0 ;; esac
  if builtin shopt -q promptvars; then PS0=\${PS0-}'\${_mux_start-}'; fi
}
_mux_hook_history() {
  case \${HISTIGNORE-} in *${MARK_IN}*) return 0 ;; esac
  builtin printf -v HISTIGNORE %s "\${HISTIGNORE:+$HISTIGNORE:}${MARK_IN};*" || builtin true
}
_mux_hook() {
  _mux_hook_history
  case \${PROMPT_COMMAND[*]-} in *_mux_prompt*) return 0 ;; esac
  if (( BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 501 )) && [[ -z \${PROMPT_COMMAND+set} || \${PROMPT_COMMAND@a} != *x* ]]; then
    PROMPT_COMMAND[0]=\${PROMPT_COMMAND-}
    PROMPT_COMMAND+=(_mux_prompt)
  else
    PROMPT_COMMAND='eval "\${_mux_first-(exit $?)}"'$'\\n'\${PROMPT_COMMAND-}$'\\n''\${_mux_first+_mux_prompt "$_mux_kept"}'
  fi
} 2>/dev/null
${MARK_IN}() { builtin set -- "$?"; _mux_mark in; _mux_status "$1"; } 2>/dev/null
${MARK_OUT}() { builtin set -- "$?"; _mux_mark "out;$1"; _mux_hook; _mux_status "$1"; } 2>/dev/null
_mux_first=_mux_keep
builtin printf -v _mux_start ${markFormat(secret)} start
builtin export -n _mux_start
builtin export -fn _mux_mark
_mux_mark loaded
`;

/** At the top level, where `declare` is global. `&& :` keeps a last status that is not 0 from tripping `set -e`. */
function sourceFirst(...files: string[]): string {
  return `if ${files.map((file) => `[[ -r ${file} ]]; then builtin . ${file} && :`).join('; elif ')}; fi\n`;
}

const PROFILES = sourceFirst('/etc/profile') + sourceFirst('~/.bash_profile', '~/.bash_login', '~/.profile');

/** Undoes all that `--posix` and our ENV changed. */
function leavePosix(env: Record<string, string>): string {
  return [
    'builtin set +o posix',
    env.BASHOPTS?.includes('inherit_errexit') ? '' : 'builtin shopt -u inherit_errexit 2>/dev/null',
    env.ENV === undefined ? 'builtin unset ENV' : `ENV=${shellQuote(env.ENV)}`,
    env.HISTFILE === undefined ? 'HISTFILE=~/.bash_history' : '',
    env.MAILCHECK === undefined ? 'MAILCHECK=60' : '',
  ].join('\n');
}

/** A login shell ignores `--rcfile`. In POSIX mode it reads the file that ENV names, and nothing else. */
export const bash: StartupFor = ({ file, args, env, secret, folder }) => {
  const flags = splitFlags(args);
  if (!flags.every((flag) => FLAGS.includes(flag))) return undefined;
  if ('POSIXLY_CORRECT' in env || 'POSIX_PEDANTIC' in env || env.SHELLOPTS?.includes('posix')) return undefined;
  const path = join(folder, 'bashrc');
  const login = flags.includes('-l') || flags.includes('--login');
  if (!login && !flags.includes('--norc')) {
    const text = `${functions(secret)}${sourceFirst('~/.bashrc')}_mux_hook\n`;
    return { args: ['--rcfile', path, ...args], env, script: { path, text } };
  }
  // Apple's bash does not read ENV.
  if (process.platform === 'darwin' && file === '/bin/bash') return undefined;
  const profiles = login && !flags.includes('--noprofile') ? PROFILES : '';
  return {
    args: ['--posix', ...args],
    env: { ...env, ENV: path.replace(/[$`"\\]/g, '\\$&') },
    script: { path, text: `${leavePosix(env)}${functions(secret)}${profiles}_mux_hook\n` },
  };
};

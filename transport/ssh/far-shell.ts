// The shell scripts that run on a host. They use only sh's built-ins, so they need no PATH.
import { shellQuote } from '../../protocol/text';
import { WRITABLE_LINE } from './magic-line';

/** Where `mux install` puts mux, under the home folder. Not XDG_DATA_HOME, which differs between logins. */
export const INSTALL_FOLDER = '.local/share/mux';

/** The oldest Node that mux runs on. */
export const NODE_MAJOR_MIN = 20;

/**
 * Makes `muxd proxy --no-start` start a daemon after all, if it has sessions on disk. This is a variable because an
 * older muxd refuses a flag that it does not know, and the client must reach that muxd's daemon to offer an upgrade.
 */
export const START_IF_SAVED = 'MUX_START_IF_SAVED';

/** Tells `muxd proxy` the login's soft limit on open files, because Node raises its own limit as it starts. */
export const OPEN_FILES = 'MUX_OPEN_FILES';

/** Tells `muxd proxy` what `SetEnv` says about the terminal, in the form of a URL's query. */
export const SET_ENV = 'MUX_SET_ENV';

/** A script that gives up prints this, then the name of what is missing. */
export const MISSING_MARKER = 'mux-host-lacks:';

/**
 * `login_path FLAGS` prints the PATH of the user's login shell. The shell's start-up scripts get neither the stdin nor
 * the stdout of the link. The function stops reading at the answer, since a script may leave behind a program that
 * holds the pipe open. csh accepts -l only as its sole argument, so it gets the command on stdin.
 *
 * `good_node [PROGRAM]` succeeds if that Node, or the one on PATH, is new enough. It leaves the version in `seen`.
 */
export const SHELL_FUNCTIONS = `
  login_path() {
    MUX_ASK='echo; echo "mux-path=$PATH"'; export MUX_ASK; ask='/bin/sh -c "$MUX_ASK"';
    case $SHELL in
      *csh) echo "$ask" | "$SHELL" -l;;
      *) "\${SHELL:-/bin/sh}" "$@" -c "$ask" </dev/null;;
    esac 2>/dev/null | while IFS= read -r line; do
      case $line in mux-path=*) printf %s "\${line#*=}"; break;; esac;
    done;
  };
  good_node() {
    version=$("\${1:-node}" -v 2>/dev/null </dev/null) || return; seen=$version; version=\${version#v};
    [ "\${version%%.*}" -ge ${NODE_MAJOR_MIN} ] 2>/dev/null;
  };`;

/**
 * Runs the first muxd that has a usable Node. It tries the name `$1` on the PATH that ssh gave, then on the login
 * shell's PATH, and then the file `$2` under the home folder. An interactive login shell is asked last because it is
 * slow, but version managers often set PATH only there. A launcher that `mux install` wrote names its Node on its
 * second line.
 */
const RUN_MUXD = `${SHELL_FUNCTIONS}
  name=$1; installed=$2; shift 2; lacks=muxd; seen=; given=$PATH;
  case $name in "~/"*) name=$HOME/\${name#??};; esac;
  try() {
    file=$(command -v "$1") && [ -f "$file" ] && [ -x "$file" ] || return; shift;
    { read -r first; read -r second; } <"$file";
    case "$first $second" in
      "#!/bin/sh mux_node="*) eval "$second"; [ -x "$mux_node" ] || good_node;;
      "#!/usr/bin/env node"*) good_node;;
    esac && exec "$file" "$@";
    lacks=node;
  };
  try "$name" "$@";
  PATH=$(login_path -l):$given; PATH=\${PATH#:}; try "$name" "$@";
  [ -z "$installed" ] || try "$HOME/$installed" "$@";
  PATH=$(login_path -l -i):$given; PATH=\${PATH#:}; try "$name" "$@";
  [ -z "$installed" ] || try "$HOME/$installed" "$@";
  echo "${MISSING_MARKER}$lacks $seen" >&2; exit 127`;

/** csh expands `!` even between single quotes. */
function quoteForAnyShell(word: string): string {
  return shellQuote(word).replaceAll('!', "'\\!'");
}

/** A command that any login shell hands to sh unchanged. It is one line, because csh cannot quote a line break. */
export function farCommand(script: string, args: string[]): string {
  const words = ['/bin/sh', '-c', script.trim().replace(/\s*\n\s*/g, ' '), 'mux', ...args];
  return `exec ${words.map(quoteForAnyShell).join(' ')}`;
}

/** The command that runs muxd on a host. If the user has `named` a muxd, no other is tried. */
export function muxdCommand(
  named: string | undefined,
  args: string[],
  { startIfSaved = false, setEnv = {} } = {},
): string {
  const query = new URLSearchParams(setEnv).toString();
  const preamble = [
    startIfSaved ? `export ${START_IF_SAVED}=1; ` : '',
    // The quotes keep the line out of the command's own text, which a login might print.
    args[0] === 'proxy' ? `echo ${WRITABLE_LINE.trim().replace(' ', '" "')}; ` : '',
    query ? `export ${SET_ENV}=${shellQuote(query)}; ` : '',
    args[0] === 'proxy' ? `export ${OPEN_FILES}="$(ulimit -S -n)"; ` : '',
  ];
  return farCommand(preamble.join('') + RUN_MUXD, [
    named || 'muxd',
    named ? '' : `${INSTALL_FOLDER}/bin/muxd`,
    ...args,
  ]);
}

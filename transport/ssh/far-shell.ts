// The shell scripts that run on a host. They use only sh's built-ins, so they need no PATH.
import { shellQuote } from '../../protocol/text';

/** Where `mux install` puts mux, under the home folder. Not XDG_DATA_HOME, which differs between logins. */
export const INSTALL_FOLDER = '.local/share/mux';

/** The oldest Node that mux runs on. */
export const NODE_MAJOR_MIN = 20;

/** Has `muxd proxy --no-start` start a daemon that has sessions on disk. A flag would be wrong usage to a muxd up to 0.3.0. */
export const START_IF_SAVED = 'MUX_START_IF_SAVED';

/** Tells `muxd proxy` the login's soft limit on open files, which Node raises before it can be read. */
export const OPEN_FILES = 'MUX_OPEN_FILES';

/** A script that gives up prints this, then the name of what is missing. */
export const MISSING_MARKER = 'mux-host-lacks:';

/**
 * `login_path FLAGS` prints the PATH of the user's login shell, whose scripts get neither our stdin nor our stdout.
 * It reads only up to the answer, since a script may leave a program behind that holds the pipe. csh takes -l only
 * as its sole argument. `good_node` tells whether the `node` on PATH, or `$1`, will do, and leaves its version in `seen`.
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
 * Runs the first muxd that can run: `$1` with the PATH that ssh gave, then with the login shell's, then `$2` under
 * the home folder. An interactive login comes last because it is slow, but version managers often set PATH only there.
 * A launcher of `mux install` names its Node on its second line.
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

/** A muxd that the user named is the only one tried. */
export function muxdCommand(named: string | undefined, args: string[], { startIfSaved = false } = {}): string {
  const variables = [
    startIfSaved ? `export ${START_IF_SAVED}=1; ` : '',
    args[0] === 'proxy' ? `export ${OPEN_FILES}="$(ulimit -S -n)"; ` : '',
  ];
  return farCommand(variables.join('') + RUN_MUXD, [
    named || 'muxd',
    named ? '' : `${INSTALL_FOLDER}/bin/muxd`,
    ...args,
  ]);
}

// The shell script that starts the installer on a host: with the host's own Node, or else with one that mux sends.
import { farCommand, INSTALL_FOLDER, SHELL_FUNCTIONS } from '../../../transport/ssh/far-shell';
import { PROXY_MAGIC } from '../../../transport/ssh/magic-line';

/** Where the Node that mux sent to a host is kept, under the home folder. */
export const BROUGHT_NODE = `${INSTALL_FOLDER}/node`;

/**
 * Looks for Node on each PATH that is searched for muxd, and then for one that an earlier install sent. If there is
 * none, the script reports `no_node`, and reads a line with a size and then a gzipped Node of that size. It repeats
 * this until it has a Node that runs. The Node is unpacked into the home folder, since /tmp may be small or mounted
 * noexec, and that file is removed however the script ends.
 *
 * `$1` is the magic line, as a format for printf. `$2` is the JavaScript to run. It gets two arguments: the muxd that
 * is on PATH, and the file of the Node that was sent.
 */
const SCRIPT = `${SHELL_FUNCTIONS}
  seen=; given=$PATH; login=$(login_path -l); muxd=$(PATH=$given\${login:+:$login}; command -v muxd); printf "$1";
  if good_node || { PATH=\${login:+$login:}$given; good_node; } ||
    { login=$(login_path -l -i); PATH=\${login:+$login:}$given; good_node; }; then exec node -e "$2" "$muxd"; fi;
  if good_node "$HOME/${BROUGHT_NODE}"; then exec "$HOME/${BROUGHT_NODE}" -e "$2" "$muxd"; fi;
  PATH=$given:/usr/bin:/bin; case $(ldd --version 2>&1) in *musl*) libc=musl;; *) libc=;; esac;
  file=$HOME/.mux-node.$$; trap 'rm -f "$file"' EXIT; trap exit HUP INT PIPE TERM;
  while printf '{"kind":"no_node","system":"%s"}\\n' "$(uname -s) $(uname -m) $libc"; read -r size; do
    head -c "$size" | gzip -dc >"$file" && chmod 755 "$file" || exit;
    if good_node "$file"; then "$file" -e "$2" "$muxd" "$file"; exit; fi;
    said=$("$file" -v 2>&1 </dev/null | head -n 1 | tr -cd " -[]-~" | tr -d '"'); rm -f "$file";
    printf '{"kind":"bad_node","said":"%s"}\\n' "\${said##*"$file"}";
  done`;

/** The installer is too long for a command line, so this small program reads it from stdin and runs it. */
function bootstrap(size: number): string {
  return `let code = Buffer.alloc(0);
    process.stdin.on("data", function take(part) {
      code = Buffer.concat([code, part]);
      if (code.length < ${size}) return;
      process.stdin.off("data", take);
      (0, eval)(code.toString());
    });
    console.log(JSON.stringify({ kind: "ready" }));`.replace(/\n\s*/g, ' ');
}

export function installerCommand(installerSize: number): string {
  const magic = PROXY_MAGIC.replaceAll('\n', '\\n').replaceAll('\0', '\\000');
  return farCommand(SCRIPT, [magic, bootstrap(installerSize)]);
}

const ARCHITECTURES: Record<string, string> = { x86_64: 'x64', amd64: 'x64', aarch64: 'arm64' };

/** Turns the output of `uname`, such as "Linux x86_64", into Node's name for the platform, such as "linux-x64". */
export function platformOf(system: string): string {
  const [kernel, machine = '', libc] = system.toLowerCase().split(' ');
  return [kernel, ARCHITECTURES[machine] ?? machine, libc].filter(Boolean).join('-');
}

// The shell script that starts the installer on a host: in a Node that is there, or else in one that it is sent.
import { farCommand, INSTALL_FOLDER, SHELL_FUNCTIONS } from '../../../transport/ssh/far-shell';
import { PROXY_MAGIC } from '../../../transport/ssh/magic-line';

/** Where a Node that was brought is kept, under the home folder. */
export const BROUGHT_NODE = `${INSTALL_FOLDER}/node`;

/**
 * Looks for Node where muxd is looked for, and then for one that an earlier install brought. Without one it reports
 * `no_node`, and takes a line with a size and that many bytes of a gzipped program, until it has one that runs. That
 * lies in the home folder, since /tmp may be small or forbid programs, and is removed however the script ends.
 *
 * `$1` is the magic line, as a format. `$2` is the program, whose arguments are the muxd on PATH and that file.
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

/** The installer is too long for a command line, so this reads it from stdin and runs it. */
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

/** From the `system` of a report, such as "Linux x86_64", to Node's name for it. */
export function platformOf(system: string): string {
  const [kernel, machine = '', libc] = system.toLowerCase().split(' ');
  return [kernel, ARCHITECTURES[machine] ?? machine, libc].filter(Boolean).join('-');
}

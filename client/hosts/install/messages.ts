// What the host reports during `mux install`, each a line of JSON. Both halves come from one build, so they agree.

/** For a host that the prebuilt pty module does not suit. Without the variable, node-pty takes its glibc build on musl. */
export const BUILD_WITH_NPM =
  'install python3, make and g++ there, and then mux with npm: ' +
  '`npm_config_build_from_source=true npm install -g --allow-scripts=node-pty TARBALL`';

/** How `muxd upgrade` went for one daemon, and the line that it printed. */
export interface Upgrade {
  socket: string;
  done: boolean;
  said: string;
}

export interface Installed {
  /** The path of the muxd launcher. */
  muxd: string;
  /** Another muxd, which the host's PATH finds before this one. */
  otherMuxd?: string;
  upgrades: Upgrade[];
}

export type Report =
  /** From the shell script. `system` is what `uname` prints. */
  | { kind: 'no_node'; system: string }
  /** From the shell script: the Node that was sent is unusable, and `node -v` printed `said`. */
  | { kind: 'bad_node'; said: string }
  /** Node has started, and waits for the installer's code on its stdin. */
  | { kind: 'ready' }
  /** The installer runs, and waits for the archive. `platform` is as Node names it, such as "linux-x64". */
  | { kind: 'host'; platform: string; node: string; nodePath: string }
  | { kind: 'received'; bytes: number }
  | ({ kind: 'installed' } & Installed)
  | { kind: 'failed'; message: string };

// The messages between the two halves of `mux install`, each a line of JSON. Both come from one build, so they agree.

export interface PackedFile {
  /** From the top of the installation. */
  path: string;
  size: number;
  executable: boolean;
}

/** It is followed by `packedSize` bytes: the files' contents, joined and gzipped. */
export interface Manifest {
  files: PackedFile[];
  packedSize: number;
}

export interface Installed {
  /** The muxd launcher. */
  muxd: string;
  /** A muxd that comes first on the host's PATH. */
  otherMuxd?: string;
  daemonRuns: boolean;
}

export type Report =
  /** From the shell script. `system` is what `uname` says, and `said` is what a Node that will not do printed. */
  | { kind: 'no_node'; system: string }
  | { kind: 'bad_node'; said: string }
  /** A Node runs, and waits for the installer. */
  | { kind: 'ready' }
  /** The platform is as Node names it, such as "linux-x64". */
  | { kind: 'host'; platform: string; node: string; nodePath: string }
  | { kind: 'received'; bytes: number }
  | ({ kind: 'installed' } & Installed)
  | { kind: 'failed'; message: string };

// The library's types. The build publishes this file as its declarations, so it imports nothing and has no code.

export type ErrorCode =
  | 'no_such_session'
  | 'no_daemon'
  | 'unreachable'
  | 'exists'
  | 'ambiguous'
  | 'busy'
  | 'timeout'
  | 'spawn_failed'
  | 'tag_mismatch'
  | 'unknown_sender'
  | 'bad_roster'
  | 'too_large'
  | 'usage';

/** What every method rejects with, except that an aborted call rejects with its signal's reason. */
export interface MuxError extends Error {
  readonly code: ErrorCode;
}

export type Tags = Record<string, string>;

/** Sessions by name or id, or all that have these tags. With both, see each method for what `tags` means. */
export interface Several {
  sessions?: string[];
  tags?: Tags;
}

export type Selection = string | Several;

export interface Attention {
  kind: 'bell' | 'notify' | 'finished' | 'refused' | 'asking' | 'blocked';
  text: string;
  /** Milliseconds since 1970. */
  at: number;
  /** The exit status of a `finished` command, where that is known. */
  status?: number;
}

export type State = 'idle' | 'working' | 'blocked' | 'done' | 'error';

/** What a program has reported of itself, by OSC 7501 or OSC 9;4. Null stands for what it has left out. */
export interface ProgramStatus {
  state: State;
  /** What a blocked program waits for. */
  kind: 'permission' | 'question' | 'auth' | null;
  message: string | null;
  app: string | null;
  /** From 0 to 100. */
  progress: number | null;
}

export interface ConnectOptions {
  /** `[user@]host`, an ssh URL, or a listener's URL. Without it, this machine. */
  host?: string;
  /** A socket's name, or a path with a slash. Without it, MUX_SOCK, else "default". */
  sock?: string;
  /** The path of `muxd` on an ssh host. */
  muxd?: string;
  /** For an ssh host: any of ssh's `-p`, `-l`, `-i`, `-J`, `-F` and `-o`, each followed by its value. */
  ssh?: string[];
}

export interface Row {
  /** Never reused, by any daemon. */
  id: string;
  /** A later session may have the same name. */
  name: string;
  socket: string;
  /** The name of the daemon's machine. */
  host: string;
  pid: number;
  tags: Tags;
  /** How many clients are attached. Scripts do not count. */
  clients: number;
  command: string[];
  title: string;
  cwd: string;
  /** The name of the program that has the terminal. */
  foreground: string;
  /** `idle`: a shell has the terminal, and is at its prompt. */
  state: 'idle' | 'running' | 'unknown';
  /** The exit code of the last command, in a shell with prompt marks. */
  lastExitCode: number | null;
  /** What has happened in the session that nobody has looked at yet. Reading this does not clear it. */
  attention: Attention | null;
  status: ProgramStatus | null;
  /** The TCP ports that its processes listen on, in rising order. */
  ports: number[];
  /** The name of its workspace. */
  workspace: string;
  /** Its window's place in that workspace, from 1. */
  window: number;
  /** A word that is the same for the sessions of one split. */
  split: string | null;
  cols: number;
  rows: number;
  /** Milliseconds since 1970. */
  createdAt: number;
  usedAt: number;
  /** Empty if the session has no agent socket. */
  agentSocket: string;
  /** The file of the roster that started it. */
  roster: string | null;
}

/** Its `pid`, `clients` and `window` are 0, and its `agentSocket` and `foreground` are empty. */
export interface EndedRow extends Row {
  /** `lost`: in a reboot, or a stop of its daemon. */
  reason: 'exited' | 'lost';
  exitCode: number | null;
  endedAt: number;
  /** The command line of the job that had the terminal, if that was not the session's own program. */
  running: string | null;
}

export interface NewOptions {
  /** `api/tests` joins the workspace `api`. Without a name, the session gets the next free number. */
  name?: string;
  /** The workspace to join, whatever the name says. It is created if it is missing. */
  workspace?: string;
  /** Without a command, the session runs the login shell. */
  command?: string[];
  cwd?: string;
  /** Added to this process's environment, or for a remote daemon to the environment on that host. */
  env?: Record<string, string>;
  tags?: Tags;
  size?: { cols: number; rows: number };
}

export interface Listing {
  sessions: Row[];
  unreachable: { socket: string; reason: string }[];
  /** Present only with the option `ended`. The latest to end comes first. */
  ended?: EndedRow[];
  /** With `ended`: the paths of saved sessions that cannot be read. */
  damaged?: string[];
}

export interface Restored {
  restored: Row[];
}

export interface Patience {
  /** Seconds. Without it, there is no limit. */
  timeout?: number;
  signal?: AbortSignal;
}

export interface RunResult {
  output: string;
  /** Null unless the mechanism is `marks`, or `exit` for a command that ended the session. */
  exitCode: number | null;
  mechanism: 'marks' | 'pgid' | 'settle' | 'exit';
  /** The output was past the limit, and its first `cutBytes` bytes are left out. */
  truncated: boolean;
  cutBytes: number;
}

export interface Capture {
  text: string;
  /** Counted from 0, on the rows of `text`. */
  cursor: { x: number; y: number };
}

export interface Match {
  mechanism: 'pattern';
  match: string;
  groups: (string | null)[];
}

export interface Idle {
  mechanism: RunResult['mechanism'];
}

export interface Exit {
  mechanism: 'exit';
  /** 128 + n for a signal, and null where it could not be learnt. */
  exitCode: number | null;
}

/** The outcome of the first session that failed, or else of the first session. `sessions` has every outcome. */
export type Waited<Outcome> = Outcome & { sessions: (Outcome & { session: string })[] };

export interface Sent {
  /** Ids. */
  sent: string[];
}

export type TailEvent =
  /** The first event. All that happens from here on is reported. */
  | { type: 'attached'; id: string }
  | { type: 'output'; text: string }
  /**
   * The reader fell too far behind, and lost these bytes and the events among them. `bytes` is null after a crash of
   * the daemon, when it is not known whether any were lost.
   */
  | { type: 'skipped'; bytes: number | null }
  /** A shell with marks has started a command, or is back at its prompt. */
  | { type: 'command' }
  | { type: 'prompt'; exitCode: number | null }
  | { type: 'bell' }
  /** The program status has changed. */
  | { type: 'status'; status: ProgramStatus | null }
  | { type: 'resize'; cols: number; rows: number }
  /** The last event. */
  | { type: 'exit'; exitCode: number | null };

export interface Told {
  /** `from` and `to` are both `host:name`. */
  from: string;
  to: string;
  /** `session`: the sender was verified with its daemon. `label`: it is only what the caller said. */
  mechanism: 'session' | 'label';
  /** `shown`: typing the line was not safe, so it was put on the screen instead, and raised attention. */
  delivery: 'typed' | 'shown';
}

export interface Up {
  /** Ids. */
  started: string[];
  kept: string[];
  /** The started and the kept sessions, in the roster's order. */
  sessions: Row[];
}

export interface Killed {
  /** Ids. */
  killed: string[];
}

/** One daemon. Wherever a method takes a `session`, that is an id or a name. */
export interface Mux {
  /** Starts the daemon if need be. Resolves once the program is running. */
  create(options?: NewOptions): Promise<Row>;
  /** With `all`, the sessions of every daemon of this user. */
  ls(options?: { all?: boolean; ended?: boolean; tags?: Tags }): Promise<Listing>;
  /** Starts a login shell for an ended session, or for every lost one whose name is free. It runs no old command. */
  restore(session?: string): Promise<Restored>;
  /** The same for each lost session of one workspace. */
  restore(options: { workspace: string }): Promise<Restored>;
  /** Rejects with `busy` unless the shell is idle. After a timeout, the command goes on. */
  run(session: string, command: string, options?: Patience & { ansi?: boolean }): Promise<RunResult>;
  /** Types the text exactly as it is, and clears the session's attention, as `keys` does. */
  send(session: string, text: string, options?: { enter?: boolean }): Promise<void>;
  /** Types the text in each session. If one is missing, or is named and lacks a tag, it types in none. */
  send(sessions: Several, text: string, options?: { enter?: boolean }): Promise<Sent>;
  /** Keys are spelled as in tmux: `C-c`, `Enter`, `Up`. */
  keys(session: string, ...keys: string[]): Promise<void>;
  /** `lines`: only that many lines, from the end of the history and the screen. A reply over 32 MiB is `too_large`. */
  capture(
    session: string,
    options?: { history?: boolean; lines?: number; ansi?: boolean; ended?: boolean },
  ): Promise<Capture>;
  /** Matches the screen and all later output. In a string, `^` and `$` match at each line. */
  wait(session: string, options: Patience & { for: string | RegExp }): Promise<Match>;
  wait(session: string, options: Patience & { idle: true }): Promise<Idle>;
  wait(session: string, options: Patience & { exit: true }): Promise<Exit>;
  /** These wait for every selected session: those that are named, and those that have the tags now. */
  wait(sessions: Several, options: Patience & { for: string | RegExp }): Promise<Waited<Match>>;
  wait(sessions: Several, options: Patience & { idle: true }): Promise<Waited<Idle>>;
  wait(sessions: Several, options: Patience & { exit: true }): Promise<Waited<Exit>>;
  /**
   * Resolves with the session that has had attention longest, or else the first to get it. Tags also select sessions
   * that start later. For a session that has exited, the row may be an `EndedRow`.
   */
  wait(sessions: Selection, options: Patience & { attention: true }): Promise<Row>;
  /** The same for a state of the program status. */
  wait(sessions: Selection, options: Patience & { status: State }): Promise<Row>;
  /** Clears the attention of a session, live or ended. */
  ack(session: string): Promise<void>;
  /** Begins when the first event is asked for, and ends with the session or the loop. */
  tail(session: string, options?: { ansi?: boolean; signal?: AbortSignal }): AsyncGenerator<TailEvent, void>;
  /** Resolves once the processes are gone. A named session must have all `tags`. `ended` erases ended sessions. */
  kill(sessions: Selection, options?: { tags?: Tags; ended?: boolean }): Promise<Killed>;
  /** The session's id stays the same. */
  rename(session: string, name: string): Promise<Row>;
  /** Raises attention on the session that this process runs in. */
  notify(text: string): Promise<void>;
  /** Sets what a restore of this process's session leaves typed at the prompt, for as long as this job runs. */
  resumeWith(command: string[]): Promise<void>;
  /** The session that this process runs in, whichever daemon has it. */
  whoami(): Promise<Row>;
  /** Types `[host:sender -> host:session] text` as one line, and Enter, in such a way that no shell runs it. A blocked program is `busy`. */
  tell(session: string, text: string, options?: { from?: string }): Promise<Told>;
  /** With `start: false`, waits for a daemon that something else is starting. */
  up(roster: string, options?: { start?: boolean }): Promise<Up>;
  down(roster: string): Promise<Killed>;
  /** Aborts the calls in progress. The process can exit without calling this. */
  close(): Promise<void>;
}

/** Dials only when a method is called, and holds the link only while it is in use. */
export type Connect = (options?: ConnectOptions) => Promise<Mux>;

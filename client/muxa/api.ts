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

/** What every method rejects with, but for the reason of a signal that aborts. */
export interface MuxError extends Error {
  readonly code: ErrorCode;
}

export type Tags = Record<string, string>;

/** Sessions by their names or ids, or all that have these tags. Beside `sessions`, see each method for what `tags` do. */
export interface Several {
  sessions?: string[];
  tags?: Tags;
}

export type Selection = string | Several;

export interface Attention {
  kind: 'bell' | 'notify' | 'finished' | 'refused';
  text: string;
  /** Milliseconds since 1970. */
  at: number;
}

export interface ConnectOptions {
  /** `[user@]host`, an ssh URL, or a listener's URL. Without it, this machine. */
  host?: string;
  /** A socket's name, or a path with a slash. Without it, MUX_SOCK, else "default". */
  sock?: string;
  /** The far program, for an ssh host. */
  muxd?: string;
  /** For an ssh host: any of ssh's `-p`, `-l`, `-i`, `-J`, `-F` and `-o`, each followed by its value. */
  ssh?: string[];
}

export interface Row {
  /** Never reused, by any daemon. */
  id: string;
  /** A handle, which a later session may have too. */
  name: string;
  socket: string;
  /** The name of the daemon's machine. */
  host: string;
  pid: number;
  tags: Tags;
  /** How many are attached. Scripts never are. */
  clients: number;
  command: string[];
  title: string;
  /** Empty from a daemon up to 0.3.0, and so is `foreground`. */
  cwd: string;
  /** The name of the program that has the terminal. */
  foreground: string;
  /** `idle`: a shell has the terminal, and is at its prompt. */
  state: 'idle' | 'running' | 'unknown';
  /** Of the last command of a shell with marks. */
  lastExitCode: number | null;
  /** What has happened that nobody has looked at. Reading it clears nothing. */
  attention: Attention | null;
  /** A word that is the same for the sessions of one split. */
  split: string | null;
  cols: number;
  rows: number;
  /** Milliseconds since 1970. */
  createdAt: number;
  usedAt: number;
  /** Empty where the session has none. */
  agentSocket: string;
  /** The file of the roster that started it. */
  roster: string | null;
}

/** Its `pid` and `clients` are 0, and its `agentSocket` and `foreground` are empty. */
export interface EndedRow extends Row {
  /** `lost`: in a reboot, or a stop of its daemon. */
  reason: 'exited' | 'lost';
  exitCode: number | null;
  endedAt: number;
  /** The job that had its terminal, if that was not its own program. */
  running: string | null;
}

export interface NewOptions {
  /** Without one, the next number. */
  name?: string;
  /** Without one, the login shell. */
  command?: string[];
  cwd?: string;
  /** Laid over this process's environment, or over the far side's. */
  env?: Record<string, string>;
  tags?: Tags;
  size?: { cols: number; rows: number };
}

export interface Listing {
  sessions: Row[];
  unreachable: { socket: string; reason: string }[];
  /** Only where they were asked for. The latest to end comes first. */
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

/** The outcome in the first session, or in the first that exited with a failure; and under `sessions`, in each. */
export type Waited<Outcome> = Outcome & { sessions: (Outcome & { session: string })[] };

export interface Sent {
  /** Ids. */
  sent: string[];
}

export type TailEvent =
  /** The first event. All that happens from here on is reported. */
  | { type: 'attached'; id: string }
  | { type: 'output'; text: string }
  /** The reader fell too far behind. Events among these bytes are lost too. */
  | { type: 'skipped'; bytes: number }
  /** A shell with marks has started a command, or is back at its prompt. */
  | { type: 'command' }
  | { type: 'prompt'; exitCode: number | null }
  | { type: 'bell' }
  | { type: 'resize'; cols: number; rows: number }
  /** The last event. */
  | { type: 'exit'; exitCode: number | null };

export interface Told {
  /** Both as `host:name`. */
  from: string;
  to: string;
  /** `session`: the sender was verified with its daemon. `label`: it is only what the caller said. */
  mechanism: 'session' | 'label';
  /** `shown`: a shell would have run the line, so it was put on the screen instead, and raised attention. */
  delivery: 'typed' | 'shown';
}

export interface Up {
  /** Ids. */
  started: string[];
  kept: string[];
  /** Both kinds, in the roster's order. */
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
  /** Rejects with `busy` unless the shell is idle. After a timeout, the command goes on. */
  run(session: string, command: string, options?: Patience & { ansi?: boolean }): Promise<RunResult>;
  /** Types the text exactly as it is. */
  send(session: string, text: string, options?: { enter?: boolean }): Promise<void>;
  /** Types it in each, or in none if one is missing, or is named and lacks a tag. */
  send(sessions: Several, text: string, options?: { enter?: boolean }): Promise<Sent>;
  /** Keys are spelled as in tmux: `C-c`, `Enter`, `Up`. */
  keys(session: string, ...keys: string[]): Promise<void>;
  /** `lines`: only the last so many, of the history and the screen. All of a history past 32 MB is `too_large`. */
  capture(
    session: string,
    options?: { history?: boolean; lines?: number; ansi?: boolean; ended?: boolean },
  ): Promise<Capture>;
  /** Matches the screen and all later output. In a string, `^` and `$` match at each line. */
  wait(session: string, options: Patience & { for: string | RegExp }): Promise<Match>;
  wait(session: string, options: Patience & { idle: true }): Promise<Idle>;
  wait(session: string, options: Patience & { exit: true }): Promise<Exit>;
  /** These wait until it is so in all: those that are named, and those that have the tags now. */
  wait(sessions: Several, options: Patience & { for: string | RegExp }): Promise<Waited<Match>>;
  wait(sessions: Several, options: Patience & { idle: true }): Promise<Waited<Idle>>;
  wait(sessions: Several, options: Patience & { exit: true }): Promise<Waited<Exit>>;
  /** Resolves with the first that has attention, or gets it. Tags also select sessions that start later. */
  wait(sessions: Selection, options: Patience & { attention: true }): Promise<Row>;
  /** Begins when the first event is asked for, and ends with the session or the loop. */
  tail(session: string, options?: { ansi?: boolean; signal?: AbortSignal }): AsyncGenerator<TailEvent, void>;
  /** Resolves once their processes are gone. One that is named must have all `tags`. `ended` erases ended ones. */
  kill(sessions: Selection, options?: { tags?: Tags; ended?: boolean }): Promise<Killed>;
  /** Its id stays. */
  rename(session: string, name: string): Promise<Row>;
  /** Raises attention on the session that this process runs in. */
  notify(text: string): Promise<void>;
  /** The session that this process runs in, whichever daemon has it. */
  whoami(): Promise<Row>;
  /** Types `[host:sender -> host:session] text` as one line, and Enter, unless a shell would run it. */
  tell(session: string, text: string, options?: { from?: string }): Promise<Told>;
  /** With `start: false`, waits for a daemon that something else is starting. */
  up(roster: string, options?: { start?: boolean }): Promise<Up>;
  down(roster: string): Promise<Killed>;
  /** Gives up what is in progress. It is not needed for the process to exit. */
  close(): Promise<void>;
}

/** Dials only when a method is called, and holds the link only while it is in use. */
export type Connect = (options?: ConnectOptions) => Promise<Mux>;

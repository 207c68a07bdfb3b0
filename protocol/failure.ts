// The one kind of error that is meant for people, its codes, and what each code tells the program that gets it.

/** Exit status for wrong usage. */
export const EXIT_USAGE = 2;
/** Exit status for a failure to connect, a refusal, or giving up. */
export const EXIT_UNREACHABLE = 255;

export type Trait =
  /** Dialling again may succeed. */
  | 'redial'
  /** A link broke in the ordinary way, so "reconnecting" says all that there is to say. */
  | 'routine'
  /** A link ended, and its client may come back, so the daemon keeps its resume state. */
  | 'resumable'
  /** This daemon is on its way out, and the next dial may reach another. */
  | 'daemonLeaving'
  /** No daemon runs there. */
  | 'noDaemon'
  /** The session no longer exists, as opposed to being out of reach. */
  | 'sessionGone'
  /** If a dial over ssh fails with it, the login itself worked. */
  | 'afterLogin'
  /** The daemon logs a link that ends with it. */
  | 'logged'
  /** Scripts are promised this code. `muxa` reports any other as the nearest of these. */
  | 'script';

/** Codes travel on the wire. Those with the trait `script` are documented, and so are never renamed or removed. */
const TRAITS = {
  // Links.
  lost: ['redial', 'routine', 'resumable'],
  silent: ['redial', 'routine', 'resumable'],
  upgrading: ['redial', 'routine', 'resumable', 'daemonLeaving'],
  stopped: ['daemonLeaving', 'noDaemon'],
  replaced: ['resumable'],
  closed: [],
  moved: [],
  malformed: ['logged'],
  fault: ['logged'],
  // Dialling.
  unreachable: ['redial', 'script'],
  denied: ['redial'],
  no_direct: ['redial'],
  no_daemon: ['noDaemon', 'sessionGone', 'afterLogin', 'script'],
  no_muxd: ['afterLogin'],
  old_daemon: ['afterLogin'],
  old_client: ['afterLogin'],
  host_failed: ['afterLogin'],
  unsafe_folder: ['afterLogin'],
  bad_key: ['logged'],
  certificate: [],
  not_loopback: [],
  no_ssh: [],
  no_quic: [],
  // Listening.
  cannot_listen: [],
  port_in_use: [],
  port_taken: [],
  no_port: [],
  // Requests.
  no_such_session: ['sessionGone', 'script'],
  exists: ['script'],
  ambiguous: ['script'],
  busy: ['script'],
  timeout: ['script'],
  spawn_failed: ['script'],
  tag_mismatch: ['script'],
  unknown_sender: ['script'],
  no_such_run: [],
  nested: [],
  read_only: [],
  refused: [],
  too_large: ['script'],
  unsupported: [],
  // The user's input and this machine.
  usage: ['afterLogin', 'script'],
  bad_roster: ['script'],
  wall_format: [],
  no_agent: [],
  no_page: [],
  /** Anything else, including a code from a later version. */
  failed: [],
} as const satisfies Record<string, readonly Trait[]>;

export type FailureCode = keyof typeof TRAITS;

/** The words of a command, as it would be typed on the daemon's machine. */
export type SuggestedCommand = string[];

/** What to do about a failure. A command that is a part of its own can be adapted for a daemon on another machine. */
export type Advice = string | (string | SuggestedCommand)[];

export const SEE_LOG: Advice = ['see ', ['muxd', 'log']];

export function adviceText(advice: Advice, show = (command: SuggestedCommand) => `\`${command.join(' ')}\``): string {
  return typeof advice === 'string'
    ? advice
    : advice.map((part) => (typeof part === 'string' ? part : show(part))).join('');
}

/** Its message is one line: the summary, then the advice after a semicolon. */
export class Failure extends Error {
  constructor(
    readonly code: FailureCode,
    /** What failed. */
    readonly summary: string,
    readonly advice?: Advice,
    /** The exit status, where the failure calls for a particular one. */
    readonly status?: number,
  ) {
    super(advice ? `${summary}; ${adviceText(advice)}` : summary);
  }
}

/** Why either end gives up a link on which nothing arrives. */
export const SILENT = new Failure('silent', 'the link went silent');

export function usageFailure(summary: string, advice?: Advice): Failure {
  return new Failure('usage', summary, advice, EXIT_USAGE);
}

export function asFailure(error: unknown, code: FailureCode = 'failed'): Failure {
  return error instanceof Failure ? error : new Failure(code, messageOf(error));
}

/** For a failure that arrives as one line of text, on another program's stderr. */
export function failureFromLine(code: FailureCode, line: string, status?: number): Failure {
  const [, summary = line, advice] = /^(.*?); (.+)$/s.exec(line) ?? [];
  return new Failure(code, summary, advice, status);
}

/** Reads a code that came from the other end of a link. */
export function failureCode(code: string): FailureCode {
  return Object.hasOwn(TRAITS, code) ? (code as FailureCode) : 'failed';
}

export function hasCode(error: unknown, ...codes: FailureCode[]): boolean {
  return error instanceof Failure && codes.includes(error.code);
}

export function hasTrait(error: unknown, trait: Trait): boolean {
  return error instanceof Failure && (TRAITS[error.code] as readonly Trait[]).includes(trait);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The code of a system error, such as ENOENT. */
export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error && typeof error.code === 'string' ? error.code : undefined;
}

/** The action's value, or undefined if it throws. */
export function ignoringErrors<Value>(action: () => Value): Value | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}

/** Turns whatever the action throws into a Failure, with the cause in brackets after the summary. */
export function failingWith<Value>(code: FailureCode, summary: string, advice: string, action: () => Value): Value {
  try {
    return action();
  } catch (error) {
    throw new Failure(code, `${summary} (${messageOf(error)})`, advice);
  }
}

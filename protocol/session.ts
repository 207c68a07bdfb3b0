// How a session is described, and how one is asked for.

import * as v from 'valibot';
import { Attention } from './attention';
import { choice, count, dictionary, flag, Size, shortText } from './fields';
import { ProcessAttributes } from './inheritance';
import { built, lazyObject } from './lazy-schema';
import { LISTED_PORTS_MAX } from './limits';
import { ProgramStatus } from './status';

export const ClientInfo = lazyObject(() => ({
  /** "user@machine", as the client gave it. */
  label: shortText,
  transport: shortText,
  rttMs: v.nullish(v.number(), null),
  offers: flag,
  readOnly: flag,
  /** It is `mux -N`. */
  unattended: v.optional(v.boolean()),
}));
export type ClientInfo = v.InferOutput<typeof ClientInfo>;

const SessionPlace = lazyObject(() => ({
  workspace: shortText,
  /** Its window's place in that workspace, from 1. */
  window: count,
  /** A word that is the same for the sessions of one split. */
  split: v.nullable(shortText),
}));
export type SessionPlace = v.InferOutput<typeof SessionPlace>;

export const PortList = v.pipe(v.array(v.pipe(count, v.minValue(1), v.maxValue(65535))), v.maxLength(LISTED_PORTS_MAX));

export const SessionInfo = lazyObject(() => ({
  /** Never reused, by any daemon. */
  id: shortText,
  name: shortText,
  pid: count,
  command: v.array(v.string()),
  tags: dictionary,
  title: v.string(),
  cwd: v.string(),
  /** The name of the program that has the terminal. */
  foreground: shortText,
  /** `idle`: a shell has the terminal, and is at its prompt. */
  state: choice(['idle', 'running', 'unknown'], 'unknown'),
  lastExitCode: v.nullable(count),
  attention: v.nullable(Attention),
  status: v.nullish(ProgramStatus),
  /** The status for people: none once a later command has begun, and with a title where it has no message. */
  shownStatus: v.nullish(ProgramStatus),
  /** The TCP ports that its processes listen on, in rising order. */
  ports: v.optional(PortList, []),
  ...built(SessionPlace).entries,
  ...Size.entries,
  /** Milliseconds since 1970. */
  createdAt: count,
  usedAt: count,
  /** Empty where the session has none. */
  agentSocket: v.string(),
  clients: count,
  attached: v.array(ClientInfo),
  /** The client that would answer an agent request now. */
  signer: v.nullable(ClientInfo),
}));
export type SessionInfo = v.InferOutput<typeof SessionInfo>;

/** In a popup, and in a command that a key runs, this variable has the id of the session that it was started from. */
export const PARENT_VARIABLE = 'MUX_PARENT_SESSION';

/** The tag in which `muxa up` records its roster's file. A row shows it as `roster`. */
export const ROSTER_FILE_TAG = 'mux.roster';

export function hasTags(session: Pick<SessionInfo, 'tags'>, tags: Record<string, string>): boolean {
  return Object.entries(tags).every(([key, value]) => Object.hasOwn(session.tags, key) && session.tags[key] === value);
}

/** What to run in a new session. */
export const Launch = lazyObject(() => ({
  /** Without one, the login shell. */
  command: v.optional(v.array(v.string())),
  /** Without one, home. A relative folder, or one under `~`, starts there too. */
  cwd: v.optional(v.string()),
  /** The id of a session. If it runs, and its folder can be entered, that folder overrides `cwd`. */
  cwdOf: v.optional(shortText),
  /** The whole environment. Without one, that of the ssh login, or else the daemon's own. */
  env: v.optional(dictionary),
  /** Overrides the environment, exactly as given. */
  extraEnv: v.optional(dictionary),
  /** The client's TERM, COLORTERM and locale. They override the environment where the host supports them. */
  terminalEnv: v.optional(dictionary),
  /** Without them, those of the ssh login, or else the daemon's own. */
  attributes: v.optional(ProcessAttributes),
  /** The settings of the client's terminal. */
  terminalModes: v.optional(dictionary),
  /** The folder that was meant, and cannot be entered. The session's first line says so. */
  lostCwd: v.optional(v.string()),
  tags: v.optional(dictionary),
}));
export type Launch = v.InferOutput<typeof Launch>;

/** A session's exit status: 128 + n for a signal, and null where it could not be learnt. */
export const exitStatus = v.nullable(count);

/** Whether this is the status of a program that got SIGHUP or SIGTERM, the signals which a shutdown begins with. */
export function endedByShutdown(status: number | null): boolean {
  return status === 128 + 1 || status === 128 + 15;
}

/** How a session ended that is kept on disk. `lost`: in a reboot, or a stop of its daemon. */
export const SessionEnd = lazyObject(() => ({ reason: choice(['exited', 'lost'], 'exited'), exitCode: exitStatus }));
export type SessionEnd = v.InferOutput<typeof SessionEnd>;

export const EndedSession = lazyObject(() => ({
  ...v.pick(built(SessionInfo), ['id', 'name', 'command', 'tags', 'title', 'cols', 'rows', 'createdAt', 'usedAt'])
    .entries,
  attention: built(SessionInfo).entries.attention,
  status: built(SessionInfo).entries.status,
  workspace: shortText,
  cwd: v.string(),
  /** The job that had its terminal, if that was not its own program. */
  running: v.nullable(v.string()),
  endedAt: count,
  ...built(SessionEnd).entries,
}));
export type EndedSession = v.InferOutput<typeof EndedSession>;

/**
 * The ended session, if any, that a wait for attention or for a state returns at once. `ended` has the latest first.
 * Tags select only those that still have attention, so that no earlier run is taken for the present one.
 */
export function firstEnded<
  Ended extends Pick<EndedSession, 'id' | 'name' | 'tags' | 'attention' | 'status' | 'reason'>,
>(
  ended: Ended[],
  { sessions, tags }: { sessions: string[]; tags?: Record<string, string> },
  state: ProgramStatus['state'] | undefined,
): Ended | undefined {
  const named = sessions.map((handle) => ended.find(({ id, name }) => id === handle || name === handle));
  return ended
    .filter((each) => each.reason === 'exited' && (state ? each.status?.state === state : each.attention))
    .findLast((each) => named.includes(each) || (tags && each.attention && hasTags(each, tags)));
}

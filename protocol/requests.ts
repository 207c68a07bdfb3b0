// What a client can ask of a daemon outside an attachment.
import * as v from 'valibot';
import { Endpoint } from './endpoint';
import { count, dictionary, extent, flag, Point, Size, shortText } from './fields';
import { built, lazyObject } from './lazy-schema';
import { PROGRAM_ACTIONS } from './program-actions';
import { EndedSession, exitStatus, Launch, SessionInfo } from './session';
import { Operation } from './workspace/operations';
import { Placement } from './workspace/workspace';

/** A request's name and shapes. It ends with one reply, and may send events before that. */
export interface Method {
  name: string;
  params: v.GenericSchema;
  result: v.GenericSchema;
  event?: v.GenericSchema;
}

export type Params<M extends Method> = v.InferOutput<M['params']>;
export type DraftParams<M extends Method> = v.InferInput<M['params']>;
export type Result<M extends Method> = v.InferOutput<M['result']>;
export type DraftResult<M extends Method> = v.InferInput<M['result']>;
export type EventOf<M extends Method> = M['event'] extends v.GenericSchema ? v.InferOutput<M['event']> : never;

export const Nothing = v.object({});

const Status = lazyObject(() => ({
  pid: count,
  version: shortText,
  host: shortText,
  socket: v.string(),
  /** Its user's home folder, if the user has one. */
  home: v.optional(v.string()),
  startedAt: count,
  listeners: v.array(v.string()),
  sessions: v.array(SessionInfo),
  agent: v.object({ open: count, waiting: count, refused: v.record(v.string(), count) }),
}));
export type Status = v.InferOutput<typeof Status>;

export const STATUS = { name: 'status', params: Nothing, result: Status } as const;

/**
 * Keeps the daemon alive until it is cancelled. With `tags`, the caller is about to offer an agent to each new session
 * that has them all, so that session's first agent requests wait for it.
 */
export const HOLD = {
  name: 'hold',
  params: lazyObject(() => ({ tags: v.optional(dictionary) })),
  result: Nothing,
} as const;

/** Starts a session without attaching to it, and replies once its program is running. */
export const CREATE = {
  name: 'create',
  params: lazyObject(() => ({
    name: v.optional(shortText),
    launch: Launch,
    size: v.optional(Size),
    placement: v.optional(Placement),
  })),
  result: SessionInfo,
} as const;

/** Ends a session, named by id or name, if it has all of these tags. Replies once its processes are gone. */
export const KILL = {
  name: 'kill',
  /** `from`: the id of the session that the caller runs in. */
  params: lazyObject(() => ({ session: shortText, tags: v.optional(dictionary, {}), from: v.optional(v.string()) })),
  result: v.object({ id: shortText, status: exitStatus }),
} as const;

export const RENAME = {
  name: 'rename',
  /** `inWorkspace`: a name of one word is within the session's workspace, unless the session is alone there. */
  params: v.object({ session: shortText, name: shortText, inWorkspace: flag }),
  result: SessionInfo,
} as const;

/** Also renames the sessions that have the workspace in their names, and replies with every session of it. */
export const RENAME_WORKSPACE = {
  name: 'renameWorkspace',
  params: v.object({ workspace: shortText, name: shortText }),
  result: lazyObject(() => ({ sessions: v.array(v.pick(built(SessionInfo), ['id', 'name'])) })),
} as const;

/** Ends each session of a workspace, and erases those that have ended. Replies once their processes are gone. */
export const KILL_WORKSPACE = {
  name: 'killWorkspace',
  params: lazyObject(() => ({ workspace: shortText, from: built(KILL.params).entries.from })),
  result: Nothing,
} as const;

/** Has the client that drives the session `from` do an action. */
export const DO = {
  name: 'do',
  params: lazyObject(() => ({ from: shortText, action: v.picklist(PROGRAM_ACTIONS) })),
  result: Nothing,
} as const;

/** A client that shows windows is sent the changed workspaces before the reply. */
export const REARRANGE = { name: 'rearrange', params: Operation, result: Nothing } as const;

/**
 * Has the client that drives the session `from` turn to a workspace or a session, and replies once it has. `cwd` is for
 * a new session. With a `target`, the client looks the name up there, and the reply comes once it has been asked.
 */
export const SWITCH = {
  name: 'switch',
  params: lazyObject(() => ({
    from: shortText,
    session: shortText,
    cwd: v.optional(v.string()),
    target: v.optional(shortText),
  })),
  result: Nothing,
} as const;

/** The sessions that have ended and are kept on disk, the latest first, and the paths of records that cannot be read. */
export const ENDED = {
  name: 'ended',
  params: Nothing,
  result: lazyObject(() => ({ ended: v.array(EndedSession), damaged: v.array(v.string()) })),
} as const;

/** Starts a login shell in place of an ended session, or of each lost one whose name is free, in one workspace or in all. */
export const RESTORE = {
  name: 'restore',
  params: lazyObject(() => ({
    session: v.optional(shortText),
    /** With `session`: the new shell's name, in place of the old one. */
    name: v.optional(shortText),
    workspace: v.optional(shortText),
    launch: Launch,
  })),
  result: lazyObject(() => ({ restored: v.array(SessionInfo) })),
} as const;

/** Erases an ended session, if it has all of these tags. */
export const FORGET = { name: 'forget', params: KILL.params, result: v.object({ id: shortText }) } as const;

/** What a logout would do to the daemon. With a `problem`, it would end it. */
export const LOGOUT = {
  name: 'logout',
  params: Nothing,
  result: lazyObject(() => ({ problem: v.optional(v.object({ summary: v.string(), advice: v.string() })) })),
} as const;

/**
 * A session's history and screen, a row each, with SGR sequences. `wrapped` lists rows that continue the one above.
 * With `maxBytes` it is the newest page, and `older` says how to ask for the page before it, which has no screen.
 */
export const HISTORY = {
  name: 'history',
  params: lazyObject(() => ({
    session: shortText,
    maxBytes: v.optional(count),
    before: v.optional(count),
    cols: v.optional(extent),
  })),
  result: lazyObject(() => ({
    size: Size,
    lines: v.array(v.string()),
    wrapped: v.array(count),
    cursor: Point,
    /** `rows` is approximate, since they are not wrapped again until they are read. */
    older: v.optional(v.object({ before: count, rows: count })),
  })),
} as const;

/** The ids of the sessions in which a client is showing this one, directly or through others, and its program's pid. */
export const ENCLOSING = {
  name: 'enclosing',
  params: v.object({ session: shortText }),
  result: lazyObject(() => ({ sessions: v.array(shortText), pid: v.optional(count) })),
} as const;

/** Has a daemon that was started on demand keep running without sessions. */
export const STAY = { name: 'stay', params: Nothing, result: Nothing } as const;

export const STOP = { name: 'stop', params: Nothing, result: v.object({ sessions: count }) } as const;

/** Hands everything to a new daemon, run as `node program`. Replies once that one serves. */
export const UPGRADE = {
  name: 'upgrade',
  params: lazyObject(() => ({ node: v.string(), program: v.string() })),
  result: v.object({ pid: count, version: shortText, sessions: count }),
} as const;

/** From a daemon that has handed over, and is still the parent of this session's program. */
export const EXITED = {
  name: 'exited',
  params: v.object({ id: shortText, status: exitStatus }),
  result: Nothing,
} as const;

/** Listens at the URL, if the daemon does not already, and issues a key for it. */
export const LISTEN = {
  name: 'listen',
  params: lazyObject(() => ({ url: shortText, readOnly: flag, session: v.optional(shortText) })),
  result: lazyObject(() => ({ key: v.string(), url: shortText })),
} as const;

/** Closes the listener at the URL. Its keys stay good for the next time. */
export const UNLISTEN = { name: 'unlisten', params: v.object({ url: shortText }), result: Nothing } as const;

const KeyInfo = lazyObject(() => ({
  id: shortText,
  url: shortText,
  createdAt: count,
  readOnly: flag,
  session: v.optional(shortText),
}));
export type KeyInfo = v.InferOutput<typeof KeyInfo>;

export const KEYS = { name: 'keys', params: Nothing, result: lazyObject(() => ({ keys: v.array(KeyInfo) })) } as const;

/** Forgets a key, named by its id, and closes the links that use it. */
export const REVOKE = { name: 'revoke', params: v.object({ id: shortText }), result: Nothing } as const;

/** Over ssh: opens a listener at the address that ssh came in on, and issues a short-lived key for this client. */
export const DIRECT = {
  name: 'direct',
  params: lazyObject(() => ({ scheme: v.picklist(['wss', 'quic']) })),
  result: lazyObject(() => ({ address: shortText, port: count, key: v.string() })),
} as const;

/** Discards this client's short-lived key, because the listener could not be reached. */
export const RELEASE_DIRECT = { name: 'releaseDirect', params: Nothing, result: Nothing } as const;

/**
 * Listens for `-R` until it is cancelled or the link ends. One event says that it listens, and on which port. If another
 * link has that listener, an event with `shared` comes first, and the request waits for that link to give it up.
 */
export const FORWARD = {
  name: 'forward',
  params: v.object({ at: Endpoint }),
  result: Nothing,
  event: lazyObject(() => ({ port: v.optional(count), shared: v.optional(v.boolean()) })),
} as const;

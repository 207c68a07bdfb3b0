// What scripts can ask of a daemon. A `session` is an id or a name. Add to this; never rename or remove.
import * as v from 'valibot';
import { bytes, choice, count, dictionary, flag, Point, Size, shortText } from './fields';
import { Nothing } from './requests';
import { exitStatus, SessionInfo } from './session';

const session = shortText;

export const MECHANISMS = ['marks', 'pgid', 'settle', 'exit'] as const;

/** How the end of a command or a wait was detected. A mechanism that a later version adds reads as the weakest. */
const mechanism = choice(MECHANISMS, 'settle');
export type Mechanism = v.InferOutput<typeof mechanism>;

/** The first event of a long request: the session's id. After an upgrade, the caller asks again with this id. */
const Found = v.object({ id: shortText });

export const FIND = { name: 'find', params: v.object({ session }), result: SessionInfo } as const;

/** The sockets at which this user may have daemons, on the daemon's machine. `saved`: or has sessions on disk. */
export const SOCKETS = {
  name: 'sockets',
  params: v.object({ saved: flag }),
  result: v.object({ sockets: v.array(v.string()) }),
} as const;

/** The shell functions that `run` types around a command. Each prints a mark, and hands the last status on. */
export const MARK_IN = '_mux_in';
export const MARK_OUT = '_mux_out';

/** Types a command at an idle shell, and replies when it is over. Cancelling leaves the command running. */
export const RUN = {
  name: 'run',
  params: v.object({ session, command: v.string(), ansi: flag, token: v.optional(shortText) }),
  result: v.object({ output: v.string(), exitCode: exitStatus, mechanism, cutBytes: count }),
  event: Found,
} as const;

/** Resumes a `run` that an upgrade cut off, by the random token that it was given. It never types a second time. */
export const RESUME_RUN = { name: 'resumeRun', params: v.object({ token: shortText }), result: RUN.result } as const;

/** Types text in one piece. `paste`: inside brackets, if the program has asked for them. */
export const SEND = {
  name: 'send',
  params: v.object({ session, text: v.string(), paste: flag, enter: flag }),
  result: Nothing,
} as const;

/** Types one line and Enter, unless a shell would take it. Then it is shown there, and raises attention. */
export const TELL = {
  name: 'tell',
  params: v.object({ session, text: v.string() }),
  result: v.object({ delivery: choice(['typed', 'shown'], 'shown') }),
} as const;

export const NOTIFY = { name: 'notify', params: v.object({ session, text: v.string() }), result: Nothing } as const;

/** Presses keys that are named as in tmux. If one has no such name, none is pressed. */
export const PRESS = {
  name: 'press',
  params: v.object({ session, keys: v.array(v.string()) }),
  result: Nothing,
} as const;

/** A line for each row. `wrapped` lists the rows that continue the one above, and `cursor.y` is a row too. */
export const CAPTURE = {
  name: 'capture',
  /** `lines`: only that much history is needed. The reply may have more. */
  params: v.object({ session, history: flag, ansi: flag, lines: v.optional(v.pipe(count, v.minValue(1))) }),
  result: v.object({ lines: v.array(v.string()), wrapped: v.array(count), cursor: Point }),
} as const;

/** The same for an ended session, as it was last saved. */
export const CAPTURE_ENDED = { ...CAPTURE, name: 'captureEnded' } as const;

export const WAIT_IDLE = {
  name: 'waitIdle',
  params: v.object({ session }),
  result: v.object({ mechanism }),
  event: Found,
} as const;

export const WAIT_EXIT = {
  name: 'waitExit',
  params: v.object({ session }),
  result: v.object({ exitCode: exitStatus }),
  event: Found,
} as const;

/** Replies with the first that has attention, or gets it: of these sessions, and any that has all of these tags. */
export const WAIT_ATTENTION = {
  name: 'waitAttention',
  params: v.object({ sessions: v.array(session), tags: v.optional(dictionary) }),
  result: SessionInfo,
  event: v.object({ ids: v.array(shortText) }),
} as const;

/** `offset` is that of the first byte, so a gap between two events is output that was skipped. */
const TailEvent = v.variant('type', [
  v.object({ type: v.literal('attached'), id: shortText, offset: count }),
  /** `more`: these bytes may end inside a character or a sequence, which the next ones finish. */
  v.object({ type: v.literal('output'), bytes, offset: count, more: v.optional(v.boolean()) }),
  v.object({ type: v.literal('command') }),
  v.object({ type: v.literal('prompt'), exitCode: exitStatus }),
  v.object({ type: v.literal('bell') }),
  v.object({ type: v.literal('resize'), ...Size.entries }),
]);
export type TailEvent = v.InferOutput<typeof TailEvent>;

/** Sends what happens in a session, and replies when it has ended. A type that a later version adds reads as null. */
export const TAIL = {
  name: 'tail',
  /** `since`: the offset at which an earlier tail was cut off. Output goes on from there, where the daemon has it. */
  params: v.object({ session, since: v.optional(count) }),
  result: v.object({ exitCode: exitStatus }),
  event: v.fallback(v.nullable(TailEvent), null),
} as const;

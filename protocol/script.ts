// What scripts can ask of a daemon. A `session` is an id or a name. Add to this; never rename or remove.
import * as v from 'valibot';
import { bytes, choice, count, dictionary, flag, Point, Size, shortText } from './fields';
import { built, lazyObject, lazySchema } from './lazy-schema';
import { Nothing } from './requests';
import { EndedSession, exitStatus, SessionInfo } from './session';
import { ProgramStatus, STATES } from './status';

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
  result: lazyObject(() => ({ sockets: v.array(v.string()) })),
} as const;

/** The shell functions that `run` types around a command. Each prints a mark, and hands the last status on. */
export const MARK_IN = '_mux_in';
export const MARK_OUT = '_mux_out';

/** Types a command at an idle shell, and replies when it is over. Cancelling leaves the command running. */
export const RUN = {
  name: 'run',
  params: lazyObject(() => ({ session, command: v.string(), ansi: flag, token: v.optional(shortText) })),
  result: lazyObject(() => ({ output: v.string(), exitCode: exitStatus, mechanism, cutBytes: count })),
  event: Found,
} as const;

/** Resumes a `run` that an upgrade or a crash has cut off, by the random token that it was given. It never types a second time. */
export const RESUME_RUN = { name: 'resumeRun', params: v.object({ token: shortText }), result: RUN.result } as const;

/** Types text in one piece, and clears the session's attention. `paste`: inside brackets, if the program has asked for them. */
export const SEND = {
  name: 'send',
  params: lazyObject(() => ({ session, text: v.string(), paste: flag, enter: flag })),
  result: Nothing,
} as const;

/** Types one line and Enter, unless a shell would take it. Then it is shown there, and raises attention. A blocked program is `busy`. */
export const TELL = {
  name: 'tell',
  params: lazyObject(() => ({ session, text: v.string() })),
  result: lazyObject(() => ({ delivery: choice(['typed', 'shown'], 'shown') })),
} as const;

export const NOTIFY = {
  name: 'notify',
  params: lazyObject(() => ({ session, text: v.string() })),
  result: Nothing,
} as const;

/** Clears the attention of a session, live or ended. */
export const ACK = { name: 'ack', params: v.object({ session }), result: Nothing } as const;

/** The characters of a command to resume with. A terminal without a line editor takes no longer line. */
export const RESUME_COMMAND_MAX = 4000;

export function fitsResume(words: string[]): boolean {
  return words.join(' ').length <= RESUME_COMMAND_MAX;
}

/** Sets what a restore leaves typed at the prompt, while the job runs that the process `caller` belongs to. */
export const RESUME_WITH = {
  name: 'resumeWith',
  params: lazyObject(() => ({
    session,
    command: v.pipe(v.array(v.string()), v.minLength(1), v.check(fitsResume)),
    caller: count,
  })),
  result: Nothing,
} as const;

/** Presses keys that are named as in tmux. If one has no such name, none is pressed. */
export const PRESS = {
  name: 'press',
  params: lazyObject(() => ({ session, keys: v.array(v.string()) })),
  result: Nothing,
} as const;

/** A line for each row. `wrapped` lists the rows that continue the one above, and `cursor.y` is a row too. */
export const CAPTURE = {
  name: 'capture',
  /** `lines`: only that much history is needed. The reply may have more. */
  params: lazyObject(() => ({ session, history: flag, ansi: flag, lines: v.optional(v.pipe(count, v.minValue(1))) })),
  result: lazyObject(() => ({ lines: v.array(v.string()), wrapped: v.array(count), cursor: Point })),
} as const;

/** The same for an ended session, as it was last saved. That clears its attention, unless it is only a `preview`. */
export const CAPTURE_ENDED = {
  ...CAPTURE,
  name: 'captureEnded',
  params: lazyObject(() => ({ ...built(CAPTURE.params).entries, preview: flag })),
} as const;

export const WAIT_IDLE = {
  name: 'waitIdle',
  params: v.object({ session }),
  result: v.object({ mechanism }),
  event: Found,
} as const;

export const WAIT_EXIT = {
  name: 'waitExit',
  /** `keep`: the reply does not count as someone having seen the end, since the user has yet to read the output. */
  params: v.object({ session, keep: flag }),
  result: v.object({ exitCode: exitStatus }),
  event: Found,
} as const;

/**
 * Replies with the session that has had attention longest, or else the first to get it: of these sessions, and any that
 * has all of these tags. It may be one that has exited.
 */
export const WAIT_ATTENTION = {
  name: 'waitAttention',
  params: lazyObject(() => ({ sessions: v.array(session), tags: v.optional(dictionary) })),
  result: v.union([SessionInfo, EndedSession]),
  event: lazyObject(() => ({ ids: v.array(shortText) })),
} as const;

/** The same for a state of the program status. */
export const WAIT_STATUS = {
  ...WAIT_ATTENTION,
  name: 'waitStatus',
  params: lazyObject(() => ({ ...built(WAIT_ATTENTION.params).entries, state: v.picklist(STATES) })),
} as const;

/** What happens in a session besides its output. `crash`: its daemon died, and may have taken the last bytes with it. */
export const SessionEvent = lazySchema(() =>
  v.variant('type', [
    v.object({ type: v.literal('command') }),
    v.object({ type: v.literal('prompt'), exitCode: exitStatus }),
    v.object({ type: v.literal('bell') }),
    v.object({ type: v.literal('status'), status: v.nullable(ProgramStatus) }),
    v.object({ type: v.literal('resize'), ...Size.entries }),
    v.object({ type: v.literal('crash') }),
  ]),
);
export type SessionEvent = v.InferOutput<typeof SessionEvent>;

/** `offset` is that of the first byte, so a gap between two events is output that was skipped. */
const TailEvent = lazySchema(() =>
  v.variant('type', [
    v.object({ type: v.literal('attached'), id: shortText, offset: count, serial: count }),
    /** `more`: these bytes may end inside a character or a sequence, which the next ones finish. */
    v.object({ type: v.literal('output'), bytes, offset: count, more: v.optional(v.boolean()) }),
    v.object({ type: v.literal('event'), event: SessionEvent, serial: count }),
  ]),
);
export type TailEvent = v.InferOutput<typeof TailEvent>;

/** Sends what happens in a session, and replies when it has ended. A type that a later version adds reads as null. */
export const TAIL = {
  name: 'tail',
  params: lazyObject(() => ({
    session,
    /** Where an earlier tail was cut off: its output offset, and the serial of its last event. */
    since: v.optional(v.object({ offset: count, serial: count })),
    /** The caller sends READ_TO_END once its reader has taken all of the output. */
    confirms: flag,
  })),
  result: v.object({ exitCode: exitStatus }),
  event: v.fallback(v.nullable(TailEvent), null),
} as const;

/** Says that a tail's reader has seen this session's last output, so the daemon need not keep it. */
export const READ_TO_END = { name: 'readToEnd', params: v.object({ id: shortText }), result: Nothing } as const;

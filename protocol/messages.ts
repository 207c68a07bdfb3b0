// Every frame type, and the shape of each control message.

import * as v from 'valibot';
import { EchoReport } from './echo';
import { bytes, choice, count, flag, OutputKey, placeFields, Size, shortText } from './fields';
import { Origin } from './inheritance';
import { built, lazyObject } from './lazy-schema';
import { HistoryRange, ScreenUpdate, TerminalReport } from './screen';
import { exitStatus, Launch, SessionEnd, SessionInfo } from './session';
import { Placement, Workspace } from './workspace/workspace';

/**
 * Raise this when a frame, a field or a request changes its meaning, or when a client cannot work without a new one.
 * Both ends skip what they do not know, so builds with the same number mix freely. Give `early_attach` a new type
 * at the same time, so that an older daemon skips it and does not start its command.
 */
export const PROTOCOL = 1;

/** The part of every hello that names the protocol. A daemon of protocol 0 rejects a hello that has no `features`. */
export const PROTOCOL_FIELDS = { protocol: PROTOCOL, features: [] };

/** A Failure on the wire. `message` is the whole line, and so ends with the advice. */
const Problem = lazyObject(() => ({
  code: shortText,
  message: v.string(),
  advice: v.optional(v.string()),
  /** The same advice, where it has commands in it. */
  adviceParts: v.optional(v.array(v.union([v.string(), v.array(v.string())]))),
  status: v.optional(count),
}));
export type Problem = v.InferOutput<typeof Problem>;

const Hello = lazyObject(() => ({
  version: shortText,
  protocol: v.optional(count, 0),
  /** From a client: its key's secret, on a listener. */
  secret: v.optional(shortText),
  /** From a client: its random id, the same on all of its links, so that a redial replaces the link before it. */
  client: v.optional(shortText),
  /** From a client: its connection counter, so that a delayed hello cannot replace a later link. */
  dial: v.optional(count),
  /** From a client: "user@machine". */
  label: v.optional(shortText),
  /** From a client: this pipe takes over the client's live link, instead of beginning a new one. */
  move: flag,
  /** From a client: frames follow that were sent before the daemon's hello had come. */
  ahead: flag,
  /** From a client on the unix socket: it accepts `output` frames of up to LARGE_OUTPUT_MAX. */
  largeFrames: flag,
  /** From the daemon: its machine's name, its socket and its process. */
  host: v.optional(shortText),
  socket: v.optional(v.string()),
  pid: v.optional(count),
  /** From the daemon, to a far client that may type: the key of its saved output, and the ids of those that it lacks. */
  outputKeys: v.optional(
    v.object({ current: v.object({ id: shortText, key: OutputKey }), missing: v.array(shortText) }),
  ),
  /** The link is for watching only: because the client asks for that, or from the daemon, because of its key. */
  readOnly: flag,
}));
export type Hello = v.InferOutput<typeof Hello>;

/**
 * How an attachment shows its session. `stream` is the program's own bytes while the sizes agree, and a painted crop
 * while they do not. `screen` is always painted. `tile` is painted, and sets the session's size as its `sizing` says.
 * `none` gets no output, and keeps its rank and its offer.
 */
const VIEWS = ['stream', 'screen', 'tile', 'none'] as const;
export type ViewKind = (typeof VIEWS)[number];

/** Whether the view has its client's whole terminal. */
export function fillsScreen({ kind }: { kind: ViewKind }): boolean {
  return kind === 'stream' || kind === 'screen';
}

/**
 * When a tile gives its session its size. `always`: as a view that fills the screen does. `fallback`: where no such view
 * does. `typed`: the same, once someone has typed in it.
 */
const SIZINGS = ['typed', 'fallback', 'always'] as const;
export type Sizing = (typeof SIZINGS)[number];

/** Whether the view is one that people work in, and so wants the session at its size. */
export function claimsSize(view: { kind: ViewKind; sizing?: Sizing }): boolean {
  return fillsScreen(view) || (view.kind === 'tile' && view.sizing === 'always');
}

const View = lazyObject(() => ({
  kind: choice(VIEWS, 'none'),
  ...Size.entries,
  /** Counts up with each view. Snapshots and screens repeat it, so that a client can drop stale ones. */
  serial: count,
  /** The output offset that the client's terminal has been shown. A snapshot leaves out history from before it. */
  since: v.optional(count),
  /** The terminal still shows exactly that, so output may simply go on from there. */
  intact: flag,
  /** The terminal's scrollback ends with another session's lines, so the next snapshot must bring history again. */
  switched: flag,
  /**
   * What has happened to the terminal's normal screen since the last snapshot. `parked`: it is blank, and the client
   * undoes whatever a resize does to it. `resized`: it was resized with the session's rows on it, so `cursor` is wanted.
   */
  normalScreen: v.optional(v.picklist(['parked', 'resized'])),
  /** The user caused this view, by a resize or by switching to the session. It counts as activity. */
  active: flag,
  /** The user's keys go to this session, and nothing hides it. Without it, that is so for a view that fills the screen. */
  focused: v.optional(v.boolean()),
  sizing: v.optional(choice(SIZINGS, 'typed')),
  /** Its screens may have OSC 8 links in them. */
  links: v.optional(v.boolean()),
  /** It wants `attached.foreground`, in its session's row of the directory, kept current. */
  program: v.optional(v.boolean()),
  /** It wants `echo` frames. */
  echoes: v.optional(v.boolean()),
}));
export type View = v.InferOutput<typeof View>;

/**
 * Why a client offers its agent to a session that it does not show, from the strongest claim to the weakest: its user
 * works in that workspace; it is `mux -N`; or its user has `agent: all` for the daemon's host.
 */
export const STANDING_OFFERS = ['workspace', 'unattended', 'daemon'] as const;
export type StandingKind = (typeof STANDING_OFFERS)[number];

const Attach = lazyObject(() => ({
  /** A random id of this attachment, the same across redials. Its resume state is kept under it. */
  token: shortText,
  /** Which session. With neither, the most recently used one. */
  id: v.optional(shortText),
  name: v.optional(shortText),
  /** If the session with that id has ended, the one restored from it will do, and `create` restores it. Never in a redial. */
  orRestored: flag,
  /** A workspace of that name comes before a session of that name. The attach then goes to its current window. */
  orWorkspace: flag,
  /** `restored` starts a session only in place of one that has ended. */
  create: choice(['never', 'restored', 'missing', 'always'], 'never'),
  launch: v.optional(Launch),
  placement: v.optional(Placement),
  view: View,
  readOnly: flag,
  /** The input offset that the daemon last confirmed, for a daemon that no longer knows the token. */
  input: v.optional(count, 0),
  ...placeFields(),
  /** The client offers an agent from the start. `agent_offer` and `agent_withdraw` change that. */
  offers: flag,
  /** The attachment only holds an offer, and signs only where no other kind can. See server/agent/signer.ts. */
  standing: v.optional(choice(STANDING_OFFERS, 'unattended')),
  /** The hub attaches for a page, whose own link may be lost while this one is up. */
  relayed: flag,
  /** A `terminal` message is on its way. */
  probing: flag,
  /** The client hides the timing of keystrokes that are not echoed, and so wants `echoing` frames. */
  paces: flag,
  /** The client shows whole windows, and so gets `workspaces`, `switch` and `do`. The page and `mux -N` do not. */
  showsWindows: flag,
}));
export type Attach = v.InferOutput<typeof Attach>;

/** Where a client runs. */
export type Place = Pick<Attach, 'inside' | 'tty' | 'ptys'>;

/** A proxy's pid and the inodes of its stdin and stdout, so that the daemon can open those pipes itself. */
const LentPipes = v.object({ pid: count, input: count, output: count });
export type LentPipes = v.InferOutput<typeof LentPipes>;

/** Frames whose payload is a msgpack map. The id names an attachment, unless its entry says otherwise. */
export const MESSAGES = {
  /** Both ends' first frame. Id 0. */
  hello: { type: 0x01, schema: Hello },
  /** Why the link is about to close. Id 0. */
  bye: { type: 0x02, schema: Problem },
  attach: { type: 0x07, schema: Attach },
  /** An attach that is sent before the daemon's hello has told its protocol number. */
  early_attach: { type: 0x16, schema: Attach },
  view: { type: 0x0a, schema: View },
  /** The total of output and snapshot bytes on this link that the client has dealt with. */
  output_ack: { type: 0x0b, schema: v.object({ bytes: count }) },
  terminal: { type: 0x0c, schema: TerminalReport },
  /** The id is the client's own, and is repeated in events and the reply. */
  request: { type: 0x10, schema: lazyObject(() => ({ method: shortText, params: v.optional(v.unknown()) })) },
  /** From `muxd proxy`, before the client's hello: the environment of the ssh login. Id 0. */
  proxy: { type: 0x13, schema: lazyObject(() => ({ ...built(Origin).entries, lent: v.optional(LentPipes) })) },
  /** From a client: those of the keys that the daemon's hello says are missing. Id 0. */
  output_keys: { type: 0x15, schema: lazyObject(() => ({ keys: v.array(OutputKey) })) },
  /** The answer to `cursor`: the row of the terminal's cursor, if the client could learn it. */
  cursor_report: { type: 0x17, schema: lazyObject(() => ({ ...Size.entries, row: v.optional(count) })) },
  /** The id of each `channel_` frame is a channel's; see channels/table.ts. */
  channel_open: { type: 0x20, schema: lazyObject(() => ({ service: shortText, params: v.unknown() })) },
  /** The receiver has consumed this many more bytes. */
  channel_credit: { type: 0x22, schema: v.object({ bytes: count }) },
  /** The channel is over in both directions. With a reason, it was refused or cut short. */
  channel_close: { type: 0x24, schema: lazyObject(() => ({ reason: v.optional(shortText) })) },
  /**
   * `input` is the offset of the next input byte that the daemon expects. `needsView`: the view was chosen before the
   * client knew of the split, so it counts as `none` until the next.
   */
  attached: {
    type: 0x81,
    schema: v.object({
      session: SessionInfo,
      input: count,
      readOnly: flag,
      needsView: flag,
      /** A crash has dropped input from before that offset, so the rest of a paste must be dropped too. */
      inputCut: flag,
    }),
  },
  /** The attachment is over, or never began, for this reason. `kept`: its session has ended, and can be restored. */
  refused: { type: 0x82, schema: lazyObject(() => ({ ...built(Problem).entries, kept: v.optional(SessionEnd) })) },
  input_ack: { type: 0x84, schema: v.object({ offset: count }) },
  /** `length` bytes of `snapshot_data` follow, which draw the session as it stood at `offset`. */
  snapshot: {
    type: 0x85,
    schema: lazyObject(() => ({
      serial: count,
      offset: count,
      length: count,
      deflated: flag,
      history: v.optional(HistoryRange),
    })),
  },
  screen: { type: 0x86, schema: ScreenUpdate },
  /** A whole OSC 52 write. */
  clipboard: { type: 0x87, schema: v.object({ sequence: bytes }) },
  /** `needsOffer`: an agent request was refused, and an offer from this client would have answered it. */
  notice: { type: 0x88, schema: lazyObject(() => ({ text: v.string(), needsOffer: flag })) },
  reply: { type: 0x89, schema: lazyObject(() => ({ result: v.optional(v.unknown()), error: v.optional(Problem) })) },
  event: { type: 0x8a, schema: lazyObject(() => ({ event: v.unknown() })) },
  /**
   * The client answers with `detach`. `expected`: the person at this client has ended the session, or is not typing into
   * it and has had it killed.
   */
  exit: {
    type: 0x8b,
    schema: lazyObject(() => ({ status: exitStatus, kept: v.optional(SessionEnd), expected: flag })),
  },
  /** From a relay: whether much of this attachment's output waits there. `typed`: it did when a keystroke came. */
  relay_backlog: { type: 0x8f, schema: v.object({ behind: flag, typed: flag }) },
  /** From a relay: its link to the daemon has ended, after this much silence. This link ends next. Id 0. */
  relay_lost: { type: 0x90, schema: v.object({ silentMs: count }) },
  /**
   * The directory has the name too, but may lag. This frame comes before the reply to the rename, and before any later
   * `exit` or agent request, so the client's last line and its agent log have the new name.
   */
  renamed: { type: 0x93, schema: v.object({ name: shortText }) },
  /** For the desktop: from a session that is in focus, where the client does not get it in the program's own bytes. */
  notification: { type: 0x94, schema: v.object({ text: shortText }) },
  /**
   * A program asks this client to turn to another session. Without an id there is none of that name yet, or it is at
   * another `target`.
   */
  switch: {
    type: 0x95,
    schema: lazyObject(() => ({
      id: v.optional(shortText),
      name: shortText,
      cwd: v.optional(v.string()),
      target: v.optional(shortText),
    })),
  },
  /**
   * Workspaces that have changed, with only their running sessions, and the names of those sessions by id. One comes
   * before each `attached` if it is due. `complete`: this link has now been sent every workspace. Id 0.
   */
  workspaces: {
    type: 0x96,
    schema: lazyObject(() => ({
      changed: v.array(Workspace),
      gone: v.array(count),
      names: v.array(v.tuple([shortText, shortText])),
      complete: flag,
    })),
  },
  /** A program asks this client for one of PROGRAM_ACTIONS. */
  do: { type: 0x98, schema: v.object({ action: shortText }) },
  /** It comes in order with `output`, `snapshot` and `screen`. */
  echo: { type: 0x99, schema: EchoReport },
  /** Whether the session echoes keystrokes, as of this input offset. Enter turns that off without a frame. */
  echoing: { type: 0x9a, schema: lazyObject(() => ({ on: v.boolean(), input: count })) },
  /**
   * After a resize, the row of the session's cursor at this size; see server/session/output/alignment.ts. It comes in
   * order with `output`. `offset` is for a terminal that streams. With `alternate`, the row is on the hidden normal
   * screen, and no answer is wanted.
   */
  cursor: {
    type: 0x9b,
    schema: lazyObject(() => ({ ...Size.entries, row: count, offset: v.optional(count), alternate: flag })),
  },
} as const;

/** Frames whose payload is raw bytes, or nothing. */
export const RAW = {
  /** The id comes back in a pong, once everything before the ping has been dealt with. */
  ping: 0x03,
  pong: 0x04,
  /** The leading bytes of the next control message, for one that is larger than a frame. */
  part: 0x05,
  /** The last frame on this pipe: the link goes on over the next. */
  moved: 0x06,
  /** With the one byte 1: the client may be back, so the daemon acts as if its link had been lost. */
  detach: 0x08,
  /** `offset u64, flags u8, bytes`. Flag 1: a person typed this. */
  input: 0x09,
  agent_offer: 0x0d,
  /** Gives up the request with this id. */
  cancel: 0x11,
  agent_withdraw: 0x12,
  /** Padding; see link/chaff.ts. */
  chaff: 0x14,
  channel_data: 0x21,
  /** The sender will write no more on this channel. */
  channel_eof: 0x23,
  /** See output.ts. */
  output: 0x83,
  snapshot_data: 0x8c,
  /** For an attachment that is not getting the program's own bytes. */
  bell: 0x8d,
  /** To a proxy: the daemon has opened its pipes, and closes this link when it is done with them. */
  borrowed: 0x8e,
} as const;

/** The payload of a `detach` whose client may be back. */
export const SUSPEND = Uint8Array.of(1);

export type MessageName = keyof typeof MESSAGES;
export type RawName = keyof typeof RAW;
/** A message as it is received, with its defaults filled in. */
export type Message<Name extends MessageName> = v.InferOutput<(typeof MESSAGES)[Name]['schema']>;
/** A message as it may be sent. */
export type Draft<Name extends MessageName> = v.InferInput<(typeof MESSAGES)[Name]['schema']>;

// What a page can ask of its hub. The page is a client like any other, and opens two kinds of link:
//
//     /link      to the hub itself, for the requests below
//     /link/N    for its attachments on host N, which the hub checks and relays to that daemon; see hub/relay.ts
//
// The page and the hub come from one build, so these shapes need not stay the same between versions.
import * as v from 'valibot';
import { URL_MAX } from '../../protocol/channels/laptop';
import { count, flag, Size, shortText } from '../../protocol/fields';
import { Nothing } from '../../protocol/requests';
import type { SessionInfo } from '../../protocol/session';
import type { State } from '../../protocol/status';

export function linkPath(host?: number): string {
  return host === undefined ? '/link' : `/link/${host}`;
}

/** `host` is a position in the hub's list of targets. */
const SessionRef = v.object({ host: count, id: shortText });
export type SessionRef = v.InferOutput<typeof SessionRef>;

export function keyOf({ host, id }: SessionRef): string {
  return `${host}:${id}`;
}

export interface AttentionView {
  /** Such as "failed, exit 2". */
  text: string;
  /** Such as "build failed, exit 2". */
  withName: string;
  /** When this attention was raised. */
  at: number;
  /** When the session's oldest attention was raised. */
  since: number;
}

export interface SessionView
  extends Pick<SessionInfo, 'id' | 'name' | 'workspace' | 'title' | 'cols' | 'rows' | 'ports'> {
  /** What has its terminal, or had it last. */
  program: string;
  folder: string;
  attention?: AttentionView;
  /** What its program has reported. `text` is such as "blocked: Run the migration?". */
  status?: { state: State; text: string };
  /** For one that is kept on disk: what happened to it, as it follows its name. */
  ended?: string;
  /** The client that would answer an agent request now. */
  signer?: string;
  /** How many of its clients could give it a size. */
  sizers: number;
}

export interface HostView {
  label: string;
  /**
   * `empty`: no daemon runs there. `loggedOut`: the login for a redial was refused or cancelled. That and `failed` are
   * not tried again until the user asks.
   */
  state: 'dialling' | 'live' | 'reconnecting' | 'loggedOut' | 'empty' | 'failed';
  transport?: string;
  /** What is wrong, or what ssh last said. */
  detail: string;
  /** The hub has an agent that answers, and offers it to the session that a page has open there. */
  offers: boolean;
  question?: { id: number; prompt: string; secret: boolean };
  /** Those that run, and then those that have ended. */
  sessions: SessionView[];
  /** The latest sessions that raised attention as they ended, and are not kept. */
  gone: Pick<SessionView, 'id' | 'attention'>[];
}

export interface PageSettings {
  /** The control byte that begins a chord. */
  prefix: string;
  /** Lines. */
  history: number;
}

/** What a host asks of the user. One request shows at a time, in every page. */
export interface RequestView {
  id: number;
  /** Such as "box#api asks to open example.com". */
  text: string;
  /** The word on its button. */
  verb: string;
  /** How many requests wait behind it. */
  behind: number;
}

export type Update = { settings: PageSettings } | { hosts: HostView[]; request?: RequestView } | { notice: string };

/** Sends the settings, and then the hosts whenever they change. */
export const WATCH_HUB = {
  name: 'watch',
  params: Nothing,
  result: Nothing,
  event: v.custom<Update>(() => true),
} as const;

/** The hub follows folders and programs only while a page is in view. */
export const SET_VISIBLE = { name: 'visible', params: v.object({ visible: flag }), result: Nothing } as const;

export const CREATE_SESSION = {
  name: 'create',
  params: v.object({ host: count, name: v.optional(shortText), size: Size }),
  result: SessionRef,
} as const;

/** One that has ended already is erased. */
export const END_SESSION = { name: 'end', params: SessionRef, result: Nothing } as const;

export const RENAME_SESSION = {
  name: 'rename',
  params: v.object({ ...SessionRef.entries, name: shortText }),
  result: Nothing,
} as const;

/** Starts a shell in place of an ended session. Without a name, the shell gets that session's. */
export const RESTART_SESSION = {
  name: 'restart',
  params: v.object({ ...SessionRef.entries, name: v.optional(shortText) }),
  result: SessionRef,
} as const;

/** Clears an ended session's attention. The daemon clears a running session's when a page has it in focus. */
export const MARK_SEEN = { name: 'seen', params: SessionRef, result: Nothing } as const;

/** An ended session's output, with styles and newlines. */
export const SAVED_OUTPUT = { name: 'output', params: SessionRef, result: v.object({ text: v.string() }) } as const;

export const RETRY_HOST = { name: 'retry', params: v.object({ host: count }), result: Nothing } as const;

/** To the question that ssh asked. Without text, the question is cancelled. */
export const ANSWER = {
  name: 'answer',
  params: v.object({ host: count, question: count, text: v.optional(shortText) }),
  result: Nothing,
} as const;

/** `ticket` is a path at the hub that is good for one HTTP request, which carries the file `name`. */
export type TransferNews = { progress: string } | { ticket: string; name: string };
const TransferNews = v.custom<TransferNews>(() => true);

/** Replies with the URL to open, or once the browser has begun to save a download. To cancel the download, cancel this. */
export const ACCEPT = {
  name: 'accept',
  params: v.object({ id: count }),
  event: TransferNews,
  result: v.object({ url: v.optional(v.string()) }),
} as const;

export const DISMISS = { name: 'dismiss', params: v.object({ id: count }), result: Nothing } as const;

/** Forwards the port of a URL on a host's loopback, and replies with the URL as the hub's machine reaches it. */
export const FORWARD_PAGE = {
  name: 'forward',
  params: v.object({ host: count, url: v.pipe(v.string(), v.maxLength(URL_MAX)) }),
  result: v.object({ url: v.string() }),
} as const;

/** The page sends the content with PUT. The reply has the file's path on the host. */
export const UPLOAD_FILE = {
  name: 'upload',
  params: v.object({ host: count, name: shortText, size: count }),
  event: TransferNews,
  result: v.object({ path: v.string() }),
} as const;

/** The daemon pastes it, since it knows the paste mode of a session that the page has left. */
export const PASTE_PATH = {
  name: 'paste-path',
  params: v.object({ ...SessionRef.entries, path: v.string(), followsPath: flag }),
  result: Nothing,
} as const;

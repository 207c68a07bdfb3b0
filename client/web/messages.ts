// What a page can ask of its hub. The page is a client like any other, and opens two kinds of link:
//
//     /link      to the hub itself, for the requests below
//     /link/N    for its attachments on host N, which the hub checks and relays to that daemon; see hub/relay.ts
//
// The page and the hub come from one build, so these shapes need not stay the same between versions.
import * as v from 'valibot';
import { count, flag, Size, shortText } from '../../protocol/fields';
import { Nothing } from '../../protocol/requests';
import type { SessionInfo } from '../../protocol/session';

export function linkPath(host?: number): string {
  return host === undefined ? '/link' : `/link/${host}`;
}

/** `host` is a position in the hub's list of targets. */
const SessionRef = v.object({ host: count, id: shortText });
export type SessionRef = v.InferOutput<typeof SessionRef>;

export function keyOf({ host, id }: SessionRef): string {
  return `${host}:${id}`;
}

export interface SessionView extends Pick<SessionInfo, 'id' | 'name' | 'title' | 'cols' | 'rows'> {
  /** What has its terminal, or had it last. */
  program: string;
  folder: string;
  /** Such as "build failed, exit 2". */
  attention?: { text: string; at: number };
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
  /** The transport of a live link, or else what is wrong. */
  detail: string;
  /** The hub offers its agent to the session that a page has open there. */
  offers: boolean;
  question?: { id: number; prompt: string; secret: boolean };
  /** Those that run, and then those that have ended. */
  sessions: SessionView[];
}

export interface PageSettings {
  /** The control byte that begins a chord. */
  prefix: number;
  /** Lines. */
  history: number;
}

export type Update = { settings: PageSettings } | { hosts: HostView[] } | { notice: string };

/** Sends the settings, and then the hosts whenever they change. */
export const WATCH_HUB = {
  name: 'watch',
  params: Nothing,
  result: Nothing,
  event: v.custom<Update>(() => true),
} as const;

/** The hub looks for new daemons only while a page is in view. */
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

/** Starts a shell in place of an ended session. */
export const RESTART_SESSION = { name: 'restart', params: SessionRef, result: SessionRef } as const;

/** An ended session's output, with styles and newlines. */
export const SAVED_OUTPUT = { name: 'output', params: SessionRef, result: v.object({ text: v.string() }) } as const;

export const RETRY_HOST = { name: 'retry', params: v.object({ host: count }), result: Nothing } as const;

/** To the question that ssh asked. Without text, the question is cancelled. */
export const ANSWER = {
  name: 'answer',
  params: v.object({ host: count, question: count, text: v.optional(shortText) }),
  result: Nothing,
} as const;

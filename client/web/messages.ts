// What the hub and its page say to each other: JSON for control, and binary frames for a terminal's bytes.
// This is not the daemon's protocol, and nothing from a browser is passed on to a daemon as it came.
import * as v from 'valibot';
import { count, flag, Size, shortText } from '../../protocol/fields';
import { encodeFrame, FrameDecoder, malformed } from '../../protocol/frame';
import { decodeInput, encodeInputHead, type Input } from '../../protocol/input';
import { type ScreenUpdate, TerminalReport } from '../../protocol/screen';
import { TILES_MAX } from './limits';

export const SOCKET_PATH = '/link';

/** WebSocket close codes. */
export const CLOSE = { leaving: 1001, refused: 1008, badToken: 4001, stopped: 4002 } as const;

/** `host` is a position in the hub's list of targets. */
const SessionRef = v.object({ host: count, id: shortText });
export type SessionRef = v.InferOutput<typeof SessionRef>;

export function keyOf({ host, id }: SessionRef): string {
  return `${host}:${id}`;
}

/** The first message. `tab` is a random word that lasts until the page is reloaded. */
export const Hello = v.object({ type: v.literal('hello'), token: shortText, tab: shortText });

export const PageMessage = v.variant('type', [
  v.object({ type: v.literal('ping') }),
  /** The last `update` has been dealt with, so the next may come. */
  v.object({ type: v.literal('updated') }),
  /** What the user can see. A hidden page has no tiles. */
  v.object({ type: v.literal('look'), visible: flag, tiles: v.pipe(v.array(SessionRef), v.maxLength(TILES_MAX)) }),
  v.object({ type: v.literal('create'), host: count, name: v.optional(shortText), size: Size }),
  v.object({ type: v.literal('end'), session: SessionRef }),
  v.object({ type: v.literal('retry'), host: count }),
  /** To the question that ssh asked. Without text, it is cancelled. */
  v.object({ type: v.literal('answer'), host: count, question: count, text: v.optional(shortText) }),
  /**
   * Opens a session to work in, or on a new link goes on with it. The page numbers each `work` anew.
   * `active`: the user has just chosen it, so it takes the page's size. `received`: output that the page has had.
   */
  v.object({ type: v.literal('open'), work: count, session: SessionRef, size: Size, active: flag, received: count }),
  v.object({ type: v.literal('leave') }),
  v.object({ type: v.literal('resize'), size: Size, active: flag }),
  v.object({ type: v.literal('report'), terminal: TerminalReport }),
  /** The page's terminal has taken in the output before `offset`. */
  v.object({ type: v.literal('drawn'), work: count, offset: count }),
]);
export type PageMessage = v.InferOutput<typeof PageMessage>;

export interface SessionView extends Size {
  id: string;
  name: string;
  title: string;
  /** The client that would answer an agent request now. */
  signer?: string;
}

export interface HostView {
  label: string;
  /** `empty`: no daemon runs there. `failed`: it is not tried again until the user asks. */
  state: 'dialling' | 'live' | 'reconnecting' | 'empty' | 'failed';
  /** The transport of a live link, or else what is wrong. */
  detail: string;
  question?: { id: number; prompt: string; secret: boolean };
  sessions: SessionView[];
}

export interface WorkView {
  /** The hub offers its agent to this session. */
  offers: boolean;
  /** The session has another size, so the page shows a crop of it. */
  cropped: boolean;
  /** Why it is over. */
  ended?: string;
}

export interface PageSettings {
  /** The control byte that begins a chord. */
  prefix: number;
  /** Lines. */
  history: number;
}

/** Something of which only the latest matters. */
export type News =
  | { type: 'hosts'; hosts: HostView[] }
  | { type: 'tile'; key: string; update: ScreenUpdate }
  | { type: 'work'; work: number; view: WorkView }
  /** Without a session where it failed. */
  | { type: 'created'; session?: SessionRef }
  | { type: 'notice'; text: string }
  | { type: 'clipboard'; base64: string }
  | { type: 'bell'; key: string };

export type HubMessage =
  | { type: 'welcome'; settings: PageSettings }
  | { type: 'pong' }
  | { type: 'update'; news: News[] }
  /** `resumed`: the hub still had this work. `input` is the offset of the next byte that it expects. */
  | { type: 'opened'; work: number; resumed: boolean; input: number }
  | { type: 'taken'; work: number; offset: number };

/** The one type of binary frame, in both directions. Its id is the number of the work. */
const BYTES_FRAME = 0x09;

export function encodeBytes(work: number, piece: Input): Uint8Array {
  return encodeFrame(BYTES_FRAME, work, encodeInputHead(piece), piece.bytes);
}

/** Undefined for a frame of any other type, such as an agent's. */
export function decodeBytes(message: Uint8Array): { work: number; piece: Input } | undefined {
  const decoder = new FrameDecoder();
  decoder.push(message);
  const frame = decoder.next();
  if (!frame || decoder.buffered > 0) throw malformed('a binary message that is not one frame');
  return frame.type === BYTES_FRAME ? { work: frame.id, piece: decodeInput(frame.payload) } : undefined;
}

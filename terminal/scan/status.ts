// Reads and writes program status reports (OSC 7501, revision 0.4) and progress bars (OSC 9;4).
//
//     ESC ] 7501 ; state=blocked:kind=permission:id=build/test:app=make:progress=40:title=BASE64:msg=BASE64 ST
//     ESC ] 9 ; 4 ; STYLE ; PERCENT ST
//
// A pair with an unknown key or an unusable value is skipped. An unknown state, a malformed id, text that is not base64
// of UTF-8, or a control character in that text drops the whole report.

import { toBytes } from '../../protocol/bytes';
import { ignoringErrors } from '../../protocol/failure';
import {
  APP_PATTERN,
  BLOCK_KINDS,
  endsWithProgram,
  ID_PATTERN,
  type ProgressBar,
  STATES,
  type StatusRecord,
} from '../../protocol/status';
import { stripControls } from '../../protocol/text';
import { OSC, ST } from '../codes';

export const PROGRAM_STATUS = 7501;

export type StatusChange =
  | { type: 'record'; record: StatusRecord }
  /** Removes the record and those below it. The empty id is above all others. */
  | { type: 'clear'; id: string }
  | { type: 'bar'; bar: ProgressBar | undefined }
  /** A shell has begun a new prompt. */
  | { type: 'prompt' }
  /** A full reset of the terminal. */
  | { type: 'reset' };

const BASE64 = /^[A-Za-z\d+/]*={0,2}$/;
const UTF8 = new TextDecoder('utf-8', { fatal: true });

/** Null for no text, and undefined for text that drops its report. */
function decodeText(base64: string | undefined): string | null | undefined {
  if (!base64) return null;
  if (!BASE64.test(base64)) return undefined;
  const text = ignoringErrors(() => {
    const binary = atob(base64);
    const bytes = new Uint8Array(binary.length);
    for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at);
    return UTF8.decode(bytes);
  });
  return text === undefined || /\p{Cc}/u.test(text) ? undefined : stripControls(text) || null;
}

function percentOf(digits: string | undefined): number | null {
  return /^\d{1,3}$/.test(digits ?? '') && Number(digits) <= 100 ? Number(digits) : null;
}

/** `data` is what follows `7501;`. Undefined for a report that is dropped. */
export function parseReport(data: string): StatusChange | undefined {
  const pairs = new Map<string, string>();
  for (const pair of data.split(':')) {
    const at = pair.indexOf('=');
    if (at > 0) pairs.set(pair.slice(0, at).trim(), pair.slice(at + 1).trim());
  }
  const id = pairs.get('id') ?? '';
  if (pairs.has('id') && !ID_PATTERN.test(id)) return undefined;
  if (pairs.get('state') === 'clear') return { type: 'clear', id };
  const state = STATES.find((each) => each === pairs.get('state'));
  if (!state) return undefined;
  const [message, title] = [decodeText(pairs.get('msg')), decodeText(pairs.get('title'))];
  if (message === undefined || title === undefined) return undefined;
  const kind = (state === 'blocked' && BLOCK_KINDS.find((each) => each === pairs.get('kind'))) || null;
  const app = APP_PATTERN.exec(pairs.get('app') ?? '')?.[0] ?? null;
  const progress = endsWithProgram({ state }) ? percentOf(pairs.get('progress')) : null;
  return { type: 'record', record: { id, title, state, kind, message, app, progress } };
}

export function isProgress(code: number, data: string): boolean {
  return code === 9 && /^4(;|$)/.test(data);
}

/** `data` is what follows `9;`. Undefined for a style that does not exist. */
export function parseProgress(data: string): StatusChange | undefined {
  const [, digit = '', digits = ''] = data.split(';');
  if (digit === '' || digit === '0') return { type: 'bar', bar: undefined };
  const style = ([1, 2, 3, 4] as const).find((each) => String(each) === digit);
  const given = /^\d+$/.test(digits) ? Math.min(Number(digits), 100) : null;
  return style && { type: 'bar', bar: { style, percent: style === 3 ? null : (given ?? (style === 1 ? 0 : null)) } };
}

function encodeText(text: string | null): string | null {
  return text && btoa(String.fromCharCode(...toBytes(stripControls(text))));
}

export function formatReport({ id, state, kind, progress, app, title, message }: StatusRecord): string {
  const pairs = Object.entries({ state, kind, id, progress, app, title: encodeText(title), msg: encodeText(message) });
  const given = pairs.filter(([, value]) => value !== null && value !== '');
  return `${OSC}${PROGRAM_STATUS};${given.map((pair) => pair.join('=')).join(':')}${ST}`;
}

export const CLEAR_REPORTS = `${OSC}${PROGRAM_STATUS};state=clear${ST}`;

/** Without a bar, the sequence that removes one. */
export function formatProgress(bar: ProgressBar | undefined): string {
  return `${OSC}9;4;${[bar?.style ?? 0, bar?.percent ?? []].flat().join(';')}${ST}`;
}

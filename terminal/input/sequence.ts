// Reads one escape sequence of a terminal's input, and says what it is.
import { BEL, ESC } from '../codes';
import { type Key, sequenceKey } from './keys';
import { byteMouse, isMotion, type Mouse, sequenceMouse } from './mouse';

/** Every event carries its original bytes. */
export type InputEvent = { bytes: Uint8Array } & (
  | { kind: 'text' } // A run of characters and control bytes.
  | ({ kind: 'key' } & Key)
  | { kind: 'paste'; part: 'start' | 'text' | 'end' }
  | { kind: 'mouse'; mouse: Mouse }
  | { kind: 'focus' }
  | { kind: 'report' } // Something that a program asked its terminal to tell it.
  | { kind: 'reply' } // The answer to a query. The daemon answers those of programs, so this is not for them.
);

/** Whether a person did it. A key's release, a focus or motion report and a terminal's reply are not typing. */
export function isTyped(event: InputEvent): boolean {
  if (event.kind === 'mouse') return !isMotion(event.mouse);
  return event.kind === 'text' || event.kind === 'paste' || (event.kind === 'key' && !event.silent);
}

const BACKSLASH = 0x5c;

/** A kitty event with its text is the longest that a terminal sends, at well under this. */
const CSI_MAX = 256;

/** A control string is recognised only from its first few bytes, since Alt-], Alt-P and Alt-_ begin the same way. */
const STRING_OPENER = /^\x1b(\]\d{1,5};|P[>!]\||P\d[$+][a-z]|_G[a-zA-Z]=)/;
const PART_OF_OPENER = /^\x1b(\]\d{0,5}|P[>!\d]?|P\d[$+]|_G?|_G[a-zA-Z])$/;

/** The first bytes of a sequence, as text. */
export function headOf(bytes: Uint8Array, length = 8): string {
  return String.fromCharCode(...bytes.subarray(0, length));
}

/** Whether these bytes can only be the start of a reply, and not of a keystroke. */
export function beginsReply(bytes: Uint8Array): boolean {
  const head = headOf(bytes);
  return STRING_OPENER.test(head) || /^\x1b\[[?>]/.test(head);
}

export function unnamedKey(bytes: Uint8Array): InputEvent {
  return { kind: 'key', bytes, name: bytes.length === 1 ? 'Escape' : '', silent: false };
}

function classify(bytes: Uint8Array, parameters: string, final: string): InputEvent {
  const body = parameters + final;
  if (body === '200~') return { kind: 'paste', part: 'start', bytes };
  if (body === 'I' || body === 'O') return { kind: 'focus', bytes };
  const mouse = sequenceMouse(parameters, final);
  if (mouse) return { kind: 'mouse', mouse, bytes };
  // An in-band resize report.
  if (/^48;[\d;:]+t$/.test(body)) return { kind: 'report', bytes };
  // A cursor position report for the first row looks like F3 with a modifier, and is taken as that key.
  if (/^[?>=]|\$y$|\d[tn]$|^(?!1;([2-9]|1[0-6])R)\d+;\d+R$/.test(body)) return { kind: 'reply', bytes };
  return { kind: 'key', bytes, ...sequenceKey(parameters, final) };
}

function readCsi(bytes: Uint8Array): InputEvent | undefined {
  for (let end = 2; end < bytes.length; end++) {
    const byte = bytes[end] as number;
    if (byte < 0x20 || byte > 0x7e || end === CSI_MAX) {
      const cut = bytes.subarray(0, end);
      return beginsReply(cut) ? { kind: 'reply', bytes: cut } : unnamedKey(cut);
    }
    const final = String.fromCharCode(byte);
    if (end === 2 && final === 'M') {
      if (bytes.length < 6) return undefined;
      return { kind: 'mouse', mouse: byteMouse(bytes.subarray(3, 6)), bytes: bytes.subarray(0, 6) };
    }
    // rxvt ends a shifted editing key with a dollar sign.
    if (byte >= 0x40 || (final === '$' && /^\x1b\[\d$/.test(headOf(bytes, end)))) {
      return classify(bytes.subarray(0, end + 1), headOf(bytes, end).slice(2), final);
    }
  }
  return undefined;
}

/** Any other control byte cuts a string short, so that one without an end cannot swallow Ctrl-C or the prefix. */
function readString(bytes: Uint8Array): InputEvent | undefined {
  const at = bytes.findIndex((byte, index) => index > 0 && byte < 0x20);
  if (at < 0 || (bytes[at] === ESC && at + 1 === bytes.length)) return undefined;
  let end = at;
  if (bytes[at] === BEL) end += 1;
  else if (bytes[at] === ESC && bytes[at + 1] === BACKSLASH) end += 2;
  // An acknowledgement of a kitty image is for the program, since only the terminal can give it.
  return { kind: end > at && headOf(bytes, 2) === '\x1b_' ? 'report' : 'reply', bytes: bytes.subarray(0, end) };
}

/** Reads the event at the start of bytes that begin with ESC. Returns undefined if more bytes are needed. */
export function readSequence(bytes: Uint8Array): InputEvent | undefined {
  const head = headOf(bytes);
  const [, second, third] = head;
  if (second === undefined) return undefined;
  if (second === '[') return readCsi(bytes);
  if (second < ' ' || second > '~') return unnamedKey(bytes.subarray(0, 1));
  if (STRING_OPENER.test(head)) return readString(bytes);
  if (PART_OF_OPENER.test(head) || head === '\x1bO') return undefined;
  if (second === 'O' && third && third >= '@' && third <= '~') {
    return { kind: 'key', bytes: bytes.subarray(0, 3), ...sequenceKey('', third) };
  }
  return { kind: 'key', bytes: bytes.subarray(0, 2), name: `M-${second}`, silent: false };
}

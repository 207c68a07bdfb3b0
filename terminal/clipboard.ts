// Recognises a write to the clipboard: OSC 52, or iTerm2's `OSC 1337 ; Copy=`. A read never matches.
import { toBytes } from '../protocol/bytes';
import { OSC } from './codes';
import { OutputReader } from './scan/reader';
import type { ControlString } from './sequence';

export interface ClipboardWrite {
  /** For a terminal: the whole sequence, without leading zeros or control characters inside. */
  sequence: Uint8Array;
  base64: string;
}

const WRITE = /^0*((?:52;[\da-z]*;|1337;Copy=\w*:)([\w+/=!-]*))$/;

export function clipboardWrite(string: ControlString): ClipboardWrite | undefined {
  const [, command, base64 = ''] = (string.kind === ']' && WRITE.exec(string.text())) || [];
  return command ? { sequence: toBytes(OSC + command + string.terminator), base64 } : undefined;
}

/** Finds a clipboard write in bytes from a daemon, which a client does not trust. Everything else is discarded. */
export function findClipboardWrite(bytes: Uint8Array): ClipboardWrite | undefined {
  let write: ClipboardWrite | undefined;
  new OutputReader({
    string(string) {
      write ??= clipboardWrite(string);
    },
  }).read(bytes);
  return write;
}

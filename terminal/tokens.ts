// Separates text from escape sequences in a string of output, with the same parser that reads a program's output.
import { slices, toBytes, toText } from '../protocol/bytes';
import { ByteQueue } from './byte-queue';
import { ESC } from './codes';
import { OutputReader } from './scan/reader';
import { styleEnd } from './sequence';
import { finishSteps } from './steps';

export interface Token {
  /** `text` includes control characters. `style` is an SGR sequence, and `sequence` any other, or a control string. */
  kind: 'text' | 'style' | 'sequence';
  text: string;
}

/** Bytes that one step of `plainTextSteps` reads: about 2 ms. */
const STEP_BYTES = 64 * 1024;

/** Visits the tokens in order. A sequence that is malformed or unfinished is left out. */
function tokenReader(visit: (kind: Token['kind'], bytes: Uint8Array) => void): OutputReader {
  const visitSequence = ({ bytes, start, end }: { bytes: Uint8Array; start: number; end: number }) =>
    visit('sequence', bytes.subarray(start, end));
  return new OutputReader({
    text({ bytes, start, end, lastStyle }) {
      let at = start;
      while (at <= lastStyle) {
        const isStyle = bytes[at] === ESC;
        const next = isStyle ? styleEnd(bytes, at) : bytes.indexOf(ESC, at);
        visit(isStyle ? 'style' : 'text', bytes.subarray(at, next));
        at = next;
      }
      if (at < end) visit('text', bytes.subarray(at, end));
    },
    control: (bytes, at) => visit('text', bytes.subarray(at, at + 1)),
    sequence: visitSequence,
    string: visitSequence,
  });
}

export function tokenize(output: string): Token[] {
  if (!output.includes('\x1b')) return [{ kind: 'text', text: output }];
  const tokens: Token[] = [];
  tokenReader((kind, bytes) => tokens.push({ kind, text: toText(bytes) })).read(toBytes(output));
  return tokens;
}

/** What a program wrote, without the terminal driver's CR before each LF. Unless `ansi` is set, sequences go too. */
export function plainText(printed: string, options?: { ansi?: boolean }): string {
  return finishSteps(plainTextSteps(printed, options));
}

/** `plainText` in short steps, for a long output. */
export function* plainTextSteps(printed: string, { ansi = false } = {}): Generator<void, string> {
  const output = printed.replaceAll('\r\n', '\n');
  if (ansi || !output.includes('\x1b')) return output;
  const text = new ByteQueue();
  const reader = tokenReader((kind, bytes) => kind === 'text' && text.push(bytes));
  yield;
  for (const bytes of slices(toBytes(output), STEP_BYTES)) {
    reader.read(bytes);
    yield;
  }
  return toText(text.view());
}

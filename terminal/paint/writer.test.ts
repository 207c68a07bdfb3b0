import fc from 'fast-check';
import { expect, test } from 'vitest';
import { toBytes, toText } from '../../protocol/bytes';
import { seeded } from '../../protocol/testing/seeded';
import { RESET_PEN } from '../codes';
import { createModel } from '../testing/models';
import { program, split } from '../testing/programs';
import { firstSnapshot } from './first-snapshot';
import { UNPAINTED, wholeRow } from './frame';
import { TerminalWriter } from './writer';

const LINES = 'a \x1b[1;31mline\x1b[0m of a \x1b[Klog, é\r\n'.repeat(150);

/** What the writer writes as it leaves, after these frames. */
function undoAfter(frames) {
  let last;
  const writer = new TerminalWriter((output) => {
    last = typeof output === 'string' ? output : toText(output);
  });
  writer.snapshot(new Uint8Array(), { cols: 20, rows: 5 }, { source: frames });
  for (const { bytes, textOnly } of frames) writer.output(bytes, undefined, { textOnly });
  writer.leave();
  return last;
}

test('output that is said to be text only is not read, and may have set the pen', () => {
  const bytes = toBytes(`${LINES}\x1b[?2004h${LINES}`);
  const [read, skipped] = [false, true].map((textOnly) => undoAfter([{ bytes, textOnly }]));
  const undone = (undo) => [undo.includes('\x1b[?2004l'), undo.includes(RESET_PEN)];
  expect([undone(read), undone(skipped)]).toEqual([
    [true, false],
    [false, true],
  ]);
});

test('skipping what the model calls text leaves every mode undone, wherever the frames are cut', () => {
  let skipped = 0;
  const chunk = fc.array(fc.oneof(program, fc.constant(LINES)), { maxLength: 4 }).map((parts) => parts.join(''));
  const outputs = fc.array(chunk, { maxLength: 4 });
  const property = fc.property(outputs, fc.integer({ min: 4096, max: 6000 }), (chunks, frameLength) => {
    const model = createModel();
    const frames = chunks.flatMap((output) => {
      const start = model.offset;
      const pieces = split(model.write(toBytes(output)), [frameLength]);
      return pieces.map((bytes, at) => ({ bytes, textOnly: start + at * frameLength >= model.textFrom }));
    });
    skipped += frames.filter(({ bytes, textOnly }) => textOnly && bytes.length >= 4096).length;
    const [undo, whole] = [undoAfter(frames), undoAfter(frames.map(({ bytes }) => ({ bytes })))];
    expect(undo.replaceAll(RESET_PEN, '')).toBe(whole.replaceAll(RESET_PEN, ''));
    expect(undo.includes(RESET_PEN) || !whole.includes(RESET_PEN)).toBe(true);
  });
  fc.assert(property, seeded(200));
  expect(skipped).toBeGreaterThan(100);
});

test('a writer that adopts a first snapshot is as one that has drawn it', () => {
  const [bytes, size, source] = [toBytes('one\r\ntwo\x1b[?1000h'), { cols: 20, rows: 5 }, {}];
  const writtenBy = (begin) => {
    const written = [];
    const write = (output) => written.push(typeof output === 'string' ? output : toText(output));
    const writer = new TerminalWriter(write);
    begin(writer, write);
    writer.snapshot(bytes, size, { source });
    writer.leave();
    return written.join('');
  };
  const adopted = writtenBy((writer, write) => {
    write(firstSnapshot(bytes, size));
    writer.adoptSnapshot(bytes, size, { source });
  });
  expect(adopted).toBe(writtenBy((writer) => writer.snapshot(bytes, size, { source })));
});

test.each([
  ['a hidden cursor', { cursor: { ...UNPAINTED.cursor, visible: false } }, '\x1b[?25h'],
  ["a cursor's shape", { cursor: { ...UNPAINTED.cursor, shape: 4 } }, '\x1b[0 q'],
  ["a cursor's colour", { cursor: { ...UNPAINTED.cursor, colour: 0xff } }, '\x1b]112'],
  ['an input mode', { modes: { ...UNPAINTED.modes, focus: true } }, '\x1b[?1004l'],
])('%s that a later frame sets is undone', (_, change, undo) => {
  const frame = (text) => ({ ...UNPAINTED, size: { cols: 5, rows: 1 }, rows: [wholeRow(text, 5)] });
  const undoAfterFrame = (second) => {
    let last;
    const writer = new TerminalWriter((output) => (last = output));
    for (const each of [frame('one'), second]) writer.paint(each);
    writer.leave();
    return last;
  };
  expect(undoAfterFrame({ ...frame('two'), ...change })).toContain(undo);
  expect(undoAfterFrame(frame('two'))).not.toContain(undo);
});

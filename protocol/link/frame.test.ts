import fc from 'fast-check';
import { expect, test } from 'vitest';
import { FRAME_PAYLOAD_MAX } from '../limits';
import { framesOf } from '../testing/pipes';
import { seeded } from '../testing/seeded';
import { decodeOffset, encodeFrame, encodeOffsetAndFlags, FrameDecoder, HEADER_SIZE, PIECEWISE_MIN } from './frame';

const large = fc.integer({ min: FRAME_PAYLOAD_MAX - 2, max: FRAME_PAYLOAD_MAX });
const frame = fc.record({
  type: fc.nat(255),
  id: fc.integer({ min: 0, max: 2 ** 32 - 1 }),
  payload: fc.oneof(
    { weight: 12, arbitrary: fc.uint8Array({ maxLength: 40 }) },
    { weight: 1, arbitrary: large.map((length) => Buffer.alloc(length, 'seven b')) },
  ),
});

const comparable = ({ type, id, payload }) => [type, id, Buffer.from(payload).toString('latin1')];

function* cut(bytes, sizes) {
  let at = 0;
  for (const size of sizes) {
    yield bytes.subarray(at, at + size);
    at += size;
  }
  yield bytes.subarray(at);
}

test('the header is a type, then the id and the length in little endian', () => {
  const bytes = encodeFrame(0x92, 0xf1020304, Uint8Array.of(7), Uint8Array.of(8, 9));
  expect([...bytes]).toEqual([0x92, 4, 3, 2, 0xf1, 3, 0, 0, 0, 7, 8, 9]);
});

test('frames come out the same however the stream is split', () => {
  const sizes = fc.array(fc.oneof({ weight: 9, arbitrary: fc.nat(12) }, fc.nat(70_000)), { size: 'medium' });
  const property = fc.property(fc.array(frame), sizes, (frames, sizes) => {
    const stream = Buffer.concat(frames.map(({ type, id, payload }) => encodeFrame(type, id, payload)));
    expect(framesOf(cut(stream, sizes)).map(comparable)).toEqual(frames.map(comparable));
  });
  fc.assert(property, seeded(300));
});

test('pieces may pile up before any frame is taken', () => {
  const decoder = new FrameDecoder();
  const frames = [1, 2, 3].map((id) => ({ type: 1, id, payload: new Uint8Array(20).fill(id) }));
  const stream = Buffer.concat(frames.map(({ type, id, payload }) => encodeFrame(type, id, payload)));
  for (const piece of cut(stream, [4, 7, 20, 30])) decoder.push(piece);
  expect(frames.map(() => comparable(decoder.next()))).toEqual(frames.map(comparable));
});

test('a frame is held back until its last byte', () => {
  const decoder = new FrameDecoder();
  for (const byte of encodeFrame(1, 2, Uint8Array.of(3, 4))) {
    expect(decoder.next()).toBeUndefined();
    decoder.push(Uint8Array.of(byte));
  }
  expect(decoder.next()).toEqual({ type: 1, id: 2, payload: Uint8Array.of(3, 4) });
  expect(decoder.buffered).toBe(0);
});

test.each([FRAME_PAYLOAD_MAX + 1, 2 ** 31, 2 ** 32 - 1])(
  'a length of %d is refused from the header alone',
  (length) => {
    const header = Buffer.alloc(HEADER_SIZE);
    header.writeUInt32LE(length, 5);
    expect(() => framesOf([header])).toThrow(`a frame of ${length} bytes`);
  },
);

test('an oversized frame cannot be made', () => {
  expect(() => encodeFrame(1, 1, new Uint8Array(FRAME_PAYLOAD_MAX), Uint8Array.of(1))).toThrow(RangeError);
});

test('an offset keeps all 53 bits, and a short one is refused', () => {
  const property = fc.property(fc.maxSafeNat(), (offset) => decodeOffset(encodeOffsetAndFlags(offset, 1)) === offset);
  fc.assert(property, seeded(300));
  expect(() => decodeOffset(new Uint8Array(7))).toThrow('too short');
});

test('a large frame of the divisible type comes in its pieces, in order, once it is whole', () => {
  const payload = Uint8Array.from({ length: PIECEWISE_MIN }, (_, index) => index % 251);
  const sent = [encodeFrame(1, 7, payload), encodeFrame(1, 8, payload.subarray(1)), encodeFrame(2, 9, payload)];
  const decoder = new FrameDecoder(1);
  const frames = [...cut(Buffer.concat(sent), [4, 3000, 3000, 5000, 8000])].flatMap((piece) => {
    decoder.push(piece);
    const ready = [];
    for (let next = decoder.next(); next; next = decoder.next()) ready.push(next);
    return ready;
  });
  expect(frames.map(({ id }) => id)).toEqual([7, 7, 7, 8, 9]);
  expect(Buffer.concat(frames.slice(0, 3).map((each) => each.payload)).equals(payload)).toBe(true);
  expect(decoder.buffered).toBe(0);
});

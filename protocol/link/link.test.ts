import fc from 'fast-check';
import { describe, expect, test, vi } from 'vitest';
import { Failure } from '../failure';
import { FRAME_PAYLOAD_MAX, LARGE_OUTPUT_MAX, LINK_WINDOW_START, MESSAGE_MAX, PIPE_QUEUE_MAX } from '../limits';
import { MESSAGES, RAW } from '../messages';
import { linkPair } from '../testing/pipes';
import { seeded } from '../testing/seeded';
import { encodeFrame, encodeHeader } from './frame';
import { pack } from './msgpack';

/** A pair whose `b` records notices, and why each end closed. */
function listening() {
  const pair = linkPair();
  const heard = [];
  const reasons = {};
  pair.b.handle({ notice: (id, message) => heard.push({ id, ...message }) });
  for (const end of ['a', 'b']) pair[end].onClose((failure) => Object.assign(reasons, { [end]: failure }));
  return { ...pair, heard, reasons };
}

describe('what a later version may send', () => {
  test('an unknown frame is skipped, with its parts', () => {
    const { a, aPipe, settle, heard } = listening();
    aPipe.write(encodeFrame(RAW.part, 1, Uint8Array.of(0xc1)));
    aPipe.write(encodeFrame(0x7f, 1, Uint8Array.of(0xc1)));
    a.send('notice', 2, { text: 'after' });
    settle();
    expect(heard).toEqual([{ id: 2, text: 'after', needsOffer: false }]);
  });

  test('an unknown field is left out', () => {
    const { a, settle, heard } = listening();
    a.send('notice', 1, { text: 'hi', colour: { deep: [1] } });
    settle();
    expect(heard).toEqual([{ id: 1, text: 'hi', needsOffer: false }]);
  });

  test('an unknown word of a choice reads as the harmless one', () => {
    const { a, b, settle } = linkPair();
    const view = vi.fn();
    b.handle({ view });
    a.send('view', 1, { kind: 'hologram', cols: 1, rows: 1, serial: 0 });
    settle();
    expect(view).toHaveBeenCalledWith(1, expect.objectContaining({ kind: 'none', active: false }));
  });
});

describe('large messages', () => {
  test.each([-40, -9, 0, 3 * FRAME_PAYLOAD_MAX])('one of a frame and %d bytes arrives whole', (extra) => {
    const { a, settle, heard } = listening();
    const text = 'x'.repeat(FRAME_PAYLOAD_MAX + extra);
    a.send('notice', 1, { text });
    a.send('notice', 2, { text: 'next' });
    settle();
    expect(heard.map((notice) => notice.text.length)).toEqual([text.length, 4]);
  });

  test.each([FRAME_PAYLOAD_MAX, 0])('endless parts of %d bytes close the link', (size) => {
    const { aPipe, reasons } = listening();
    const part = encodeFrame(RAW.part, 1, new Uint8Array(size));
    for (let count = 0; count <= MESSAGE_MAX / 1024 && !reasons.b; count++) {
      aPipe.write(part);
      aPipe.deliver();
    }
    expect(reasons.b.message).toContain('a message of more than');
  });
});

describe('a bad peer', () => {
  test.each([
    ['not msgpack', Uint8Array.of(0x81)],
    ['a wrong text', pack({ text: 7 })],
    ['a wrong shape', pack('text')],
  ])('is told of a message that is or has %s, and nothing after it counts', (fault, payload) => {
    const { a, aPipe, settle, heard, reasons } = listening();
    aPipe.write(encodeFrame(MESSAGES.notice.type, 1, payload));
    a.send('notice', 1, { text: 'after' });
    settle();
    expect(heard).toEqual([]);
    expect(reasons.a).toMatchObject({ code: 'malformed', message: expect.stringContaining(fault) });
  });

  test('never makes the link throw, whatever frames it sends', () => {
    const types = [...Object.values(MESSAGES).map(({ type }) => type), ...Object.values(RAW), 0x7f];
    const key = fc.constantFrom('text', 'bytes', 'to', 'view', 'token', 'env', 'code', 'message', '__proto__');
    const payload = fc.oneof(fc.uint8Array(), fc.anything({ key, withTypedArray: true, maxDepth: 3 }).map(pack));
    const frames = fc.array(fc.tuple(fc.constantFrom(...types), fc.nat(3), payload), { minLength: 1 });
    const property = fc.property(frames, fc.uint8Array(), (frames, junk) => {
      const { b, aPipe, settle, reasons } = listening();
      for (const name of Object.keys(MESSAGES)) if (name !== 'bye') b.handle({ [name]: () => {} });
      for (const frame of frames) aPipe.write(encodeFrame(...frame));
      aPipe.write(junk);
      settle();
      expect(reasons.b?.code).not.toBe('fault');
    });
    fc.assert(property, seeded(1000));
  });

  test('may send only so much before it has shown a key', () => {
    const { a, b, settle, reasons } = listening();
    b.limitReceived(100);
    a.sendRaw('bell', 1, new Uint8Array(91));
    settle();
    expect(b.closed).toBe(false);
    a.sendRaw('bell', 1);
    settle();
    expect(reasons.b.code).toBe('malformed');
  });

  test('is dropped once it has left too much unread', () => {
    const { a, aPipe, reasons } = listening();
    aPipe.write(new Uint8Array(PIPE_QUEUE_MAX));
    a.sendRaw('bell', 1, new Uint8Array(FRAME_PAYLOAD_MAX));
    expect(reasons.a.message).toContain('stopped reading');
  });
});

describe('closing', () => {
  test("the peer gets what was sent before, and then the closer's reason", () => {
    const { a, settle, heard, reasons } = listening();
    a.send('notice', 1, { text: 'last' });
    void a.close(new Failure('stopped', 'it was stopped', undefined, 3));
    settle();
    expect(heard).toHaveLength(1);
    expect(reasons.b).toMatchObject({ code: 'stopped', message: 'it was stopped', status: 3 });
  });

  test('a cut is a lost link, also to a listener that comes late', () => {
    const { b, aPipe, settle } = linkPair();
    aPipe.destroy();
    settle();
    const late = vi.fn();
    b.onClose(late);
    expect(late).toHaveBeenCalledExactlyOnceWith(expect.objectContaining({ code: 'lost' }));
  });
});

describe('lanes', () => {
  function source(link, lane, id, frames = Infinity) {
    let left = frames;
    const pull = (budget) => {
      if (left-- <= 0) return false;
      link.sendRaw('channel_data', id, new Uint8Array(budget));
      return true;
    };
    return { lane, pull };
  }

  test('bulk stops at the window, while control still leaves at once', () => {
    const { a, aPipe } = linkPair();
    a.wake(source(a, 'output', 1));
    expect(aPipe.queued).toBeGreaterThanOrEqual(LINK_WINDOW_START);
    expect(aPipe.queued).toBeLessThan(LINK_WINDOW_START * 1.3);
    a.sendRaw('agent_offer', 9);
    expect(aPipe.frames().at(-1).type).toBe(RAW.agent_offer);
  });

  test('output goes first, a port is not starved, and sources of one lane take turns', () => {
    const { a, b, settle } = linkPair({ now: () => 0 });
    const order = [];
    b.handle({ channel_data: (id) => order.push(id) });
    a.sendRaw('bell', 0, new Uint8Array(LINK_WINDOW_START));
    a.wake(source(a, 'bulk', 3, 40));
    a.wake(source(a, 'output', 1, 40));
    a.wake(source(a, 'output', 2, 40));
    settle();
    const early = (id) => order.slice(0, 64).filter((each) => each === id).length;
    expect([early(1), early(2), early(3), order.length]).toEqual([24, 24, 16, 120]);
  });

  test('a batch leaves in one write', () => {
    const { a, aPipe } = linkPair();
    a.batch(() => {
      a.sendRaw('bell', 1);
      a.batch(() => a.sendRaw('bell', 2));
    });
    expect(aPipe.writes).toHaveLength(1);
    expect(aPipe.frames().map(({ id }) => id)).toEqual([1, 2]);
  });
});

describe('a move to another pipe', () => {
  test('loses and reorders nothing, whichever pipe is faster', () => {
    const steps = fc.array(fc.tuple(fc.nat(5), fc.integer({ min: 1, max: 30 })), { size: 'medium' });
    const property = fc.property(steps, steps, (before, after) => {
      const [old, next] = [linkPair(), linkPair()];
      const links = [old.a, old.b];
      const pipes = [old.aPipe, old.bPipe, next.aPipe, next.bPipe];
      const sent = [[], []];
      const got = [[], []];
      for (const end of [0, 1]) links[1 - end].handle({ bell: (id) => got[end].push(id) });
      const step = ([which, count]) => {
        if (which < 2) links[which].sendRaw('bell', sent[which].push(sent[which].length) - 1);
        else pipes[which - 2].deliver(count);
      };
      old.b.adopt(next.b);
      before.forEach(step);
      old.a.adopt(next.a);
      old.a.move();
      after.forEach(step);
      for (const pair of [next, old, next, old]) pair.settle();
      expect(got).toEqual(sent);
      expect([old.a.closed, old.b.closed]).toEqual([false, false]);
      expect(pipes.map(({ closed }) => closed)).toEqual([true, true, false, false]);
    });
    fc.assert(property, seeded(500));
  });

  test('what waits on the new pipe is no sign of life while the old one is stuck', () => {
    const [old, next] = [linkPair(), linkPair()];
    old.b.adopt(next.b);
    old.a.adopt(next.a);
    old.a.move();
    old.a.ping();
    next.settle();
    expect(old.b.received).toBe(0);
    old.settle();
    expect(old.b.received).toBeGreaterThan(0);
  });

  test('a new pipe that fails before the move costs nothing', () => {
    const { a, b, settle, heard } = listening();
    const next = linkPair();
    b.adopt(next.b);
    next.aPipe.destroy();
    next.settle();
    a.send('notice', 1, { text: 'still here' });
    settle();
    expect(heard).toHaveLength(1);
  });

  test('a move with no pipe to go to closes the link', () => {
    const { a, settle, reasons } = listening();
    a.sendRaw('moved', 0);
    settle();
    expect(reasons.b.code).toBe('malformed');
  });
});

test.for([
  [false, 'output', FRAME_PAYLOAD_MAX + 1, 'malformed'],
  [true, 'output', LARGE_OUTPUT_MAX, undefined],
  [true, 'output', LARGE_OUTPUT_MAX + 1, 'malformed'],
  [true, 'chaff', FRAME_PAYLOAD_MAX, undefined],
  [true, 'chaff', FRAME_PAYLOAD_MAX + 1, 'malformed'],
])('with large frames accepted %s, %s of %i bytes ends the link as %s', ([accepts, name, length, code]) => {
  const { b, aPipe, settle, reasons } = listening();
  const handler = vi.fn();
  b.handle({ [name]: handler });
  if (accepts) b.acceptLargeFrames();
  aPipe.write(encodeHeader(RAW[name], 1, length));
  aPipe.write(new Uint8Array(length));
  settle();
  expect([reasons.b?.code, handler.mock.calls.length]).toEqual([code, code ? 0 : 1]);
});

test.for([
  ['channel_data', FRAME_PAYLOAD_MAX],
  ['output', LARGE_OUTPUT_MAX],
])('a %s frame that is sent in pieces holds at most %i bytes', ([name, most]) => {
  const { a, aPipe } = linkPair();
  aPipe.writev = vi.fn();
  a.sendPieces(name, 1, [new Uint8Array(most)]);
  expect(() => a.sendPieces(name, 1, [new Uint8Array(most + 1)])).toThrow(RangeError);
  expect(aPipe.writev).toHaveBeenCalledOnce();
});

import { expect, test, vi } from 'vitest';
import { toBytes, toText } from '../../../protocol/bytes';
import { INPUT_GAP_MS } from '../../../protocol/limits';
import { Work } from './open-session';

const piece = (offset, text) => ({ offset, bytes: toBytes(text), typed: false });

/** A work that sent "ab" and showed "old", then lost its link at time 0 and had "cd" typed into it. */
function interrupted({ resumed } = { resumed: false }) {
  const seen = { sent: [], shown: '' };
  const notify = vi.fn();
  const work = new Work(1, { host: 0, id: 'id' }, true, 0, {
    send() {},
    sendInput: (_, { offset, bytes }) => seen.sent.push([offset, toText(bytes)]),
    write: (bytes) => Object.assign(seen, { shown: seen.shown + toText(bytes) }),
    reset: () => Object.assign(seen, { shown: '' }),
    notify,
  });
  work.onOpened({ resumed, input: 0 }, 0);
  work.type(toBytes('ab'), true);
  work.onOutput(piece(0, 'old'));
  work.onLost(0);
  work.type(toBytes('cd'), true);
  seen.sent = [];
  return { work, seen, notify };
}

test('after a short gap, only what the hub lacks is sent, and only what the page lacks is shown', () => {
  const { work, seen, notify } = interrupted();
  work.onOpened({ resumed: true, input: 2 }, INPUT_GAP_MS);
  work.onOutput(piece(0, 'old, new'));
  expect(seen).toEqual({ sent: [[2, 'cd']], shown: 'old, new' });
  expect(notify).not.toHaveBeenCalled();
});

test('after a long gap, what the hub lacks is dropped, and later typing follows on', () => {
  const { work, seen, notify } = interrupted();
  work.onOpened({ resumed: true, input: 2 }, INPUT_GAP_MS + 1);
  work.type(toBytes('e'), true);
  expect(seen.sent).toEqual([[2, 'e']]);
  expect(notify).toHaveBeenCalledWith(expect.stringContaining('dropped 2 bytes'));
});

test.each([false, true])('a hub that has forgotten the work is sent nothing twice (first resumed: %s)', (resumed) => {
  const { work, seen } = interrupted({ resumed });
  work.onOpened({ resumed: false, input: 0 }, 1);
  work.type(toBytes('e'), true);
  work.onOutput(piece(0, 'anew'));
  expect(seen).toEqual({ sent: [[0, 'e']], shown: 'anew' });
});

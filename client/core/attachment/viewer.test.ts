import { expect, test } from 'vitest';
import { toBytes, toText } from '../../../protocol/bytes';
import { Viewer } from './viewer';

function pausedWith(text) {
  const drawn = [];
  const draw = (bytes) => drawn.push(toText(bytes));
  const viewer = new Viewer({ kind: 'stream', cols: 80, rows: 24 }, { output: draw, snapshot: draw });
  viewer.onSnapshot({ serial: 0, offset: 100, length: 0 });
  viewer.setPaused(true);
  viewer.onOutput({ offset: 100, bytes: toBytes(text) });
  expect(drawn.splice(0)).toEqual(['']);
  return { viewer, drawn };
}

test('output waits while the terminal is paused, and does not count as shown', () => {
  const { viewer, drawn } = pausedWith('one');
  viewer.onOutput({ offset: 103, bytes: toBytes('two') });
  expect(viewer.message(false).since).toBe(100);
  viewer.setPaused(false);
  expect([drawn, viewer.message(false).since]).toEqual([['onetwo'], 106]);
});

test('what waits is drawn ahead of a snapshot that the daemon began by itself, and at an exit', () => {
  const skipped = pausedWith('one');
  skipped.viewer.onSnapshot({ serial: 0, offset: 900, length: 1 });
  skipped.viewer.onSnapshotData(toBytes('S'));
  const ended = pausedWith('one');
  ended.viewer.onExit();
  expect([skipped.drawn, ended.drawn]).toEqual([['one', 'S'], ['one']]);
});

test('what waits is drawn once when a redial sends it again, cut differently', () => {
  const { viewer, drawn } = pausedWith('one');
  viewer.restart({ overwritten: false });
  viewer.onOutput({ offset: 100, bytes: toBytes('onetwo') });
  viewer.setPaused(false);
  expect(drawn).toEqual(['onetwo']);
});

test('output that has waited is text only if all of it came as such', () => {
  const known = [];
  const viewer = new Viewer({ kind: 'stream' }, { output: (_, { textOnly }) => known.push(textOnly) });
  viewer.onSnapshot({ serial: 0, offset: 0, length: 0 });
  let offset = 0;
  for (const frames of [
    [true, false],
    [false, true],
    [true, true],
  ]) {
    viewer.setPaused(true);
    for (const textOnly of frames) viewer.onOutput({ offset: offset++, bytes: toBytes('x'), textOnly });
    viewer.setPaused(false);
  }
  expect(known).toEqual([false, false, true]);
});

test('a large frame is drawn in pieces of the size that the terminal asks for, with a pause between them', () => {
  const drawn = [];
  const output = (bytes) => {
    drawn.push(toText(bytes));
    viewer.setPaused(true);
  };
  const viewer = new Viewer({ kind: 'stream' }, { output });
  viewer.resumeFrom(7);
  viewer.setPaused(false, 2);
  viewer.onOutput({ offset: 7, bytes: toBytes('abcdef') });
  expect(drawn).toEqual(['ab']);
  viewer.setPaused(false, 4);
  expect([drawn, viewer.message(false).since]).toEqual([['ab', 'cdef'], 13]);
});
